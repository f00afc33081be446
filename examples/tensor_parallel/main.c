/* Plays the engine: runs the operator of projection.h, and compares the result with the CPU's.
 *
 *     gantry run -n 4 -- build/examples/example_tensor_parallel
 *
 * mpirun, srun and torchrun work too, given a GPU for each rank. */
#include "projection.h"
#include "vendor.h"

#include <gantry/check.h>
#include <gantry/cuda.h>

#define TOKENS 5
#define HIDDEN 24
#define INNER 8 /* for each rank */
#define EXIT_SKIPPED 77

/* Small whole numbers, so that the result is exact in whatever order it is summed. */
static float x_at(int token, int i)
{
    return (float)((token + 2 * i) % 5 - 2);
}

static float a_at(int i, int inner)
{
    return (float)((3 * i + inner) % 7 - 3);
}

static float b_at(int inner, int j)
{
    return (float)((inner + j) % 3 - 1);
}

static float expected_at(int token, int j, int ranks)
{
    float sum = 0;

    for (int inner = 0; inner < INNER * ranks; inner++) {
        for (int i = 0; i < HIDDEN; i++)
            sum += x_at(token, i) * a_at(i, inner) * b_at(inner, j);
    }
    return sum;
}

static struct matrices {
    float x[TOKENS][HIDDEN], a[HIDDEN][INNER], b[INNER][HIDDEN], y[TOKENS][HIDDEN];
} host;

static void fill_share(int rank)
{
    for (int i = 0; i < HIDDEN; i++) {
        for (int token = 0; token < TOKENS; token++)
            host.x[token][i] = x_at(token, i);
        for (int inner = 0; inner < INNER; inner++) {
            host.a[i][inner] = a_at(i, rank * INNER + inner);
            host.b[inner][i] = b_at(rank * INNER + inner, i);
        }
    }
}

static struct projection *create(uint32_t ranks)
{
    int32_t *group = calloc(ranks, sizeof(*group));
    const gantry_plugin_field fields[] = {
        { "hidden_size", &(int32_t){ HIDDEN }, GANTRY_PLUGIN_FIELD_INT32, 1 },
        { "inner_size", &(int32_t){ INNER }, GANTRY_PLUGIN_FIELD_INT32, 1 },
        { "group", group, GANTRY_PLUGIN_FIELD_INT32, (int32_t)ranks },
    };
    struct projection *projection;

    for (uint32_t rank = 0; group && rank < ranks; rank++)
        group[rank] = (int32_t)rank;
    GANTRY_REQUIRE(projection_create(&(gantry_plugin_fields){ 3, fields }, &projection));
    free(group);
    return projection;
}

static void run(const struct projection *projection)
{
    struct CUstream_st *stream;
    struct matrices *gpu;
    size_t workspace_bytes;
    void *workspace;

    GANTRY_REQUIRE(projection_workspace_size(projection, TOKENS, &workspace_bytes));
    GANTRY_REQUIRE_CUDA(vendor.cuMemAlloc_v2(&workspace, workspace_bytes));
    GANTRY_REQUIRE_CUDA(vendor.cuMemAlloc_v2((void **)&gpu, sizeof(*gpu)));
    GANTRY_REQUIRE_CUDA(vendor.cuMemcpy(gpu, &host, sizeof(host)));
    GANTRY_REQUIRE_CUDA(vendor.cuStreamCreate(&stream, 0));
    struct projection_tensors tensors = { TOKENS, gpu->x[0], gpu->a[0], gpu->b[0], gpu->y[0] };

    GANTRY_REQUIRE(projection_enqueue(projection, &tensors, workspace, workspace_bytes, stream));
    GANTRY_REQUIRE_CUDA(vendor.cuStreamSynchronize(stream));
    GANTRY_REQUIRE_CUDA(vendor.cuMemcpy(host.y, gpu->y, sizeof(host.y)));
    GANTRY_REQUIRE_CUDA(vendor.cuMemFree_v2(gpu));
    GANTRY_REQUIRE_CUDA(vendor.cuMemFree_v2(workspace));
}

int main(void)
{
    gantry_job_info job = { .size = sizeof(job) };
    struct CUctx_st *context;
    int devices, wrong = 0;

    if (gantry_cuda_device_count(&devices) != GANTRY_OK || vendor_load() != GANTRY_OK) {
        fprintf(stderr, "skipped: %s\n", gantry_last_error());
        return EXIT_SKIPPED;
    }
    GANTRY_REQUIRE(gantry_job_describe(NULL, &job));
    uint32_t place = job.local_rank == GANTRY_RANK_UNKNOWN ? job.rank : job.local_rank;

    GANTRY_REQUIRE_CUDA(vendor.cuDevicePrimaryCtxRetain(&context, (int)place % devices));
    GANTRY_REQUIRE_CUDA(vendor.cuCtxSetCurrent(context));
    struct projection *projection = create(job.world_size);

    fill_share((int)job.rank);
    GANTRY_REQUIRE(projection_attach(projection, context));
    run(projection);
    projection_destroy(projection);
    GANTRY_REQUIRE(gantry_comm_shutdown(NULL, gantry_deadline_after_ms(60000)));

    for (int token = 0; token < TOKENS; token++) {
        for (int j = 0; j < HIDDEN; j++)
            wrong += host.y[token][j] != expected_at(token, j, (int)job.world_size);
    }
    printf("rank %u of %u: %d of %d values differ from the CPU's\n", job.rank, job.world_size,
           wrong, TOKENS * HIDDEN);
    return wrong != 0;
}
