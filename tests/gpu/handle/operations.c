#include "gpu/handle/operations.h"

#include "util/random.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cudnn.h>

#define OUTPUT_BYTES (sizeof(float) * ROWS * COLUMNS)

static const float one = 1, zero = 0;

void *vendor_symbol(gantry_library library, const char *name)
{
    void *symbol = NULL;

    assert_ok(gantry_library_symbol(library, name, &symbol));
    return symbol;
}

/* Small whole numbers, so that every order of summing gives the same float. */
static float *upload_random(uint64_t *seed, size_t count, CUstream stream, CUdeviceptr *out)
{
    float *values = malloc(count * sizeof(*values));

    assert_non_null(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)gantry_random_below(seed, 7) - 3;
    CALL(CUDA, cuMemAlloc, out, count * sizeof(*values));
    CALL(CUDA, cuMemcpyHtoDAsync, *out, values, count * sizeof(*values), stream);
    return values;
}

struct problem *problem_create(uint64_t seed)
{
    struct problem *problem = calloc(1, sizeof(*problem));

    assert_non_null(problem);
    CALL(CUDA, cuStreamCreate, &problem->stream, CU_STREAM_NON_BLOCKING);

    float *a = upload_random(&seed, (size_t)ROWS * INNER, problem->stream, &problem->a);
    float *b = upload_random(&seed, (size_t)INNER * COLUMNS, problem->stream, &problem->b);

    for (int column = 0; column < COLUMNS; column++)
        for (int k = 0; k < INNER; k++)
            for (int row = 0; row < ROWS; row++)
                problem->product[column * ROWS + row] += a[k * ROWS + row] * b[column * INNER + k];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        problem->rectified[i] = a[i] > 0 ? a[i] : 0;
    for (int operation = 0; operation < OPERATIONS; operation++)
        CALL(CUDA, cuMemAlloc, &problem->outputs[operation], OUTPUT_BYTES);
    CALL(CUDA, cuStreamSynchronize, problem->stream);
    free(a);
    free(b);
    return problem;
}

void problem_destroy(struct problem *problem)
{
    CALL(CUDA, cuStreamSynchronize, problem->stream);
    assert_ok(gantry_handles_retire_stream(problem->stream));
    CALL(CUDA, cuStreamDestroy, problem->stream);
    CALL(CUDA, cuMemFree, problem->a);
    CALL(CUDA, cuMemFree, problem->b);
    for (int operation = 0; operation < OPERATIONS; operation++)
        CALL(CUDA, cuMemFree, problem->outputs[operation]);
    free(problem);
}

static void enqueue_gemm(const struct problem *problem, gantry_scope *scope, CUstream stream)
{
    cublasHandle_t handle;

    assert_ok(gantry_cublas_get(scope, stream, &handle));
    CALL(CUBLAS, cublasSgemm, handle, CUBLAS_OP_N, CUBLAS_OP_N, ROWS, COLUMNS, INNER, &one,
         (float *)problem->a, ROWS, (float *)problem->b, INNER, &zero,
         (float *)problem->outputs[GEMM], ROWS);
}

static void enqueue_matmul(const struct problem *problem, gantry_scope *scope, CUstream stream)
{
    void *output = (void *)problem->outputs[LT_MATMUL];
    cublasLtMatrixLayout_t a, b, c;
    cublasLtMatmulDesc_t matmul;
    cublasLtHandle_t handle;
    gantry_workspace workspace;

    assert_ok(gantry_cublaslt_get(scope, stream, &handle, &workspace));
    CALL(CUBLASLT, cublasLtMatmulDescCreate, &matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    CALL(CUBLASLT, cublasLtMatrixLayoutCreate, &a, CUDA_R_32F, ROWS, INNER, ROWS);
    CALL(CUBLASLT, cublasLtMatrixLayoutCreate, &b, CUDA_R_32F, INNER, COLUMNS, INNER);
    CALL(CUBLASLT, cublasLtMatrixLayoutCreate, &c, CUDA_R_32F, ROWS, COLUMNS, ROWS);
    CALL(CUBLASLT, cublasLtMatmul, handle, matmul, &one, (void *)problem->a, a, (void *)problem->b,
         b, &zero, output, c, output, c, NULL, workspace.data, workspace.bytes, stream);
    CALL(CUBLASLT, cublasLtMatrixLayoutDestroy, a);
    CALL(CUBLASLT, cublasLtMatrixLayoutDestroy, b);
    CALL(CUBLASLT, cublasLtMatrixLayoutDestroy, c);
    CALL(CUBLASLT, cublasLtMatmulDescDestroy, matmul);
}

/* cuDNN 9 deprecates these calls, but its graph interface would take pages to say the same. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static void enqueue_relu(const struct problem *problem, gantry_scope *scope, CUstream stream)
{
    cudnnActivationDescriptor_t relu;
    cudnnTensorDescriptor_t shape;
    cudnnHandle_t handle;

    assert_ok(gantry_cudnn_get(scope, stream, &handle, NULL));
    CALL(CUDNN, cudnnCreateTensorDescriptor, &shape);
    CALL(CUDNN, cudnnSetTensor4dDescriptor, shape, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, ROWS,
         COLUMNS);
    CALL(CUDNN, cudnnCreateActivationDescriptor, &relu);
    CALL(CUDNN, cudnnSetActivationDescriptor, relu, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0);
    CALL(CUDNN, cudnnActivationForward, handle, relu, &one, shape, (void *)problem->a, &zero, shape,
         (void *)problem->outputs[RELU]);
    CALL(CUDNN, cudnnDestroyActivationDescriptor, relu);
    CALL(CUDNN, cudnnDestroyTensorDescriptor, shape);
}

void problem_enqueue(const struct problem *problem, gantry_scope *scope, CUstream stream,
                     enum operation operation)
{
    if (operation == GEMM)
        enqueue_gemm(problem, scope, stream);
    else if (operation == LT_MATMUL)
        enqueue_matmul(problem, scope, stream);
    else
        enqueue_relu(problem, scope, stream);
}

void problem_check(const struct problem *problem, CUstream stream, enum operation operation)
{
    const float *expected = operation == RELU ? problem->rectified : problem->product;
    float found[ROWS * COLUMNS];

    CALL(CUDA, cuMemcpyDtoHAsync, found, problem->outputs[operation], OUTPUT_BYTES, stream);
    CALL(CUDA, cuMemsetD8Async, problem->outputs[operation], 0xff, OUTPUT_BYTES, stream);
    CALL(CUDA, cuStreamSynchronize, stream);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        if (found[i] != expected[i])
            fail_msg("operation %d, element %d: %g, not %g", operation, i, found[i], expected[i]);
}
