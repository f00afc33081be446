/* A server that starts a thread and a stream for each request, and never thinks about handles.
 *
 *     cc requests.c $(pkg-config --cflags --libs gantry) -I/usr/local/cuda/include \
 *        -L/usr/local/cuda/lib64 -lcublas -lcudart -pthread
 */
#include <gantry/gantry.h>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <inttypes.h>
#include <pthread.h>

enum {
    AT_ONCE = 4,
    WAVES = 25
};

struct request {
    float matrix[4]; /* 2 by 2, replaced by its square */
    float *on_device;
};

/* The operator: ask for the handle each time, and keep nothing. */
static gantry_status square(const float *matrix, float *out, cudaStream_t stream)
{
    const float one = 1, zero = 0;
    cublasHandle_t blas;

    GANTRY_CHECK(gantry_cublas_get(NULL, stream, &blas));
    return GANTRY_CUBLAS(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, matrix, 2,
                                     matrix, 2, &zero, out, 2));
}

static void *serve(void *argument)
{
    struct request *request = argument;
    float *in = request->on_device, *out = in + 4;
    size_t bytes = sizeof(request->matrix);
    cudaStream_t stream;

    GANTRY_REQUIRE_CUDART(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    GANTRY_REQUIRE_CUDART(cudaMemcpyAsync(in, request->matrix, bytes, cudaMemcpyDefault, stream));
    GANTRY_REQUIRE(square(in, out, stream));
    GANTRY_REQUIRE_CUDART(cudaMemcpyAsync(request->matrix, out, bytes, cudaMemcpyDefault, stream));
    GANTRY_REQUIRE_CUDART(cudaStreamSynchronize(stream));
    /* The stream's workspace is now free for the next request's. */
    GANTRY_REQUIRE(gantry_handles_retire_stream(stream));
    GANTRY_REQUIRE_CUDART(cudaStreamDestroy(stream));
    return NULL;
}

/* Returns how many answers were wrong. */
static int serve_wave(float *memory, int wave)
{
    struct request requests[AT_ONCE];
    pthread_t threads[AT_ONCE];
    int wrong = 0;

    for (int i = 0; i < AT_ONCE; i++) {
        requests[i] = (struct request){ { 1, 0, (float)(wave + i), 1 }, memory + 8 * i };
        if (pthread_create(&threads[i], NULL, serve, &requests[i]) != 0)
            abort();
    }
    for (int i = 0; i < AT_ONCE; i++) {
        pthread_join(threads[i], NULL);
        wrong += requests[i].matrix[2] != (float)(2 * (wave + i));
    }
    return wrong;
}

int main(void)
{
    gantry_handles_info stats = { sizeof(stats) };
    int devices, wrong = 0;
    void *memory;

    if (gantry_cuda_device_count(&devices) != GANTRY_OK) {
        printf("skipped: %s\n", gantry_last_error());
        return 77;
    }
    GANTRY_REQUIRE_CUDART(cudaMalloc(&memory, sizeof(float) * 8 * AT_ONCE));
    for (int wave = 0; wave < WAVES; wave++)
        wrong += serve_wave(memory, wave);
    GANTRY_REQUIRE(gantry_handles_describe(&stats));
    printf("%d requests, %d wrong, with %" PRIu64 " handles and %" PRIu64 " workspaces\n",
           AT_ONCE * WAVES, wrong, stats.cublas.created, stats.workspaces.created);
    return wrong != 0;
}
