/* A shared handle of each library computes something that the CPU can confirm. */
#include "tools/check/calls.h"
#include "tools/check/gpu.h"

#include <gantry/handles.h>

#define SIDE 64
#define ELEMENTS ((size_t)SIDE * SIDE)

static const float one = 1, zero = 0;

/* Square matrices on the GPU, by columns. */
struct operands {
    void *a, *b, *result;
};

static gantry_status multiply(const struct operands *on)
{
    struct cublasContext *handle;

    GANTRY_CHECK(gantry_cublas_get(NULL, NULL, &handle));
    return CHECK_CALL(cublasSgemm_v2, handle, CHECK_CUBLAS_OP_N, CHECK_CUBLAS_OP_N, SIDE, SIDE,
                      SIDE, &one, on->a, SIDE, on->b, SIDE, &zero, on->result, SIDE);
}

static gantry_status multiply_lt(const struct operands *on)
{
    struct cublasLtContext *handle;
    gantry_workspace workspace;
    void *matmul, *layout;

    GANTRY_CHECK(gantry_cublaslt_get(NULL, NULL, &handle, &workspace));
    CHECK_TRY(cublasLtMatmulDescCreate, &matmul, CHECK_CUBLAS_COMPUTE_32F, CHECK_CUDA_R_32F);
    CHECK_TRY(cublasLtMatrixLayoutCreate, &layout, CHECK_CUDA_R_32F, SIDE, SIDE, SIDE);
    CHECK_TRY(cublasLtMatmul, handle, matmul, &one, on->a, layout, on->b, layout, &zero, on->result,
              layout, on->result, layout, NULL, workspace.data, workspace.bytes, NULL);
    CHECK_TRY(cublasLtMatrixLayoutDestroy, layout);
    return CHECK_CALL(cublasLtMatmulDescDestroy, matmul);
}

/* This also makes cuDNN load a second of its files, which broken installations lack. */
static gantry_status rectify(const struct operands *on)
{
    struct cudnnContext *handle;
    void *shape, *relu;

    GANTRY_CHECK(gantry_cudnn_get(NULL, NULL, &handle, NULL));
    CHECK_TRY(cudnnCreateTensorDescriptor, &shape);
    CHECK_TRY(cudnnSetTensor4dDescriptor, shape, CHECK_CUDNN_TENSOR_NCHW, CHECK_CUDNN_DATA_FLOAT, 1,
              1, SIDE, SIDE);
    CHECK_TRY(cudnnCreateActivationDescriptor, &relu);
    CHECK_TRY(cudnnSetActivationDescriptor, relu, CHECK_CUDNN_ACTIVATION_RELU,
              CHECK_CUDNN_PROPAGATE_NAN, 0);
    CHECK_TRY(cudnnActivationForward, handle, relu, &one, shape, on->a, &zero, shape, on->result);
    CHECK_TRY(cudnnDestroyActivationDescriptor, relu);
    return CHECK_CALL(cudnnDestroyTensorDescriptor, shape);
}

static float product_at(const float *a, const float *b, size_t at)
{
    float sum = 0;

    for (size_t k = 0; k < SIDE; k++)
        sum += a[k * SIDE + at % SIDE] * b[at / SIDE * SIDE + k];
    return sum;
}

static float rectified_at(const float *a, const float *b, size_t at)
{
    (void)b;
    return a[at] > 0 ? a[at] : 0;
}

static const struct subject {
    const char *name;
    gantry_library library;
    const char *operation;
    gantry_status (*compute)(const struct operands *on);
    float (*expected_at)(const float *a, const float *b, size_t at);
} subjects[] = {
    { "handles.cublas", GANTRY_LIBRARY_CUBLAS, "matrix product", multiply, product_at },
    { "handles.cublaslt", GANTRY_LIBRARY_CUBLASLT, "matrix product", multiply_lt, product_at },
    { "handles.cudnn", GANTRY_LIBRARY_CUDNN, "activation", rectify, rectified_at },
};

static gantry_status try_subject(int ordinal, const struct subject *subject)
{
    static float a[ELEMENTS], b[ELEMENTS], expected[ELEMENTS];
    struct operands on;

    GANTRY_CHECK(check_gpu_use(ordinal));
    check_fill_small(a, ELEMENTS, 1);
    check_fill_small(b, ELEMENTS, 2);
    for (size_t i = 0; i < ELEMENTS; i++)
        expected[i] = subject->expected_at(a, b, i);
    GANTRY_CHECK(check_gpu_upload(a, ELEMENTS, &on.a));
    GANTRY_CHECK(check_gpu_upload(b, ELEMENTS, &on.b));
    GANTRY_CHECK(check_gpu_upload(b, ELEMENTS, &on.result));
    GANTRY_CHECK(subject->compute(&on));
    return check_gpu_expect(on.result, expected, ELEMENTS);
}

static const char *part_at(size_t position)
{
    return position < GANTRY_LENGTH(subjects) ? subjects[position].name : NULL;
}

static void run(struct check_worker *worker)
{
    for (const struct subject *it = subjects; it < subjects + GANTRY_LENGTH(subjects); it++) {
        char advice[160];
        int ordinal = 0;

        if (!check_begin_part(worker, it->name) ||
            !check_has_library(worker, it->library, it->name))
            continue;
        check_doing(worker, "computing with %s", gantry_library_name(it->library));
        gantry_status status = check_gpu_choose(worker, &ordinal, NULL);

        if (status == GANTRY_OK)
            status = try_subject(ordinal, it);

        snprintf(advice, sizeof(advice),
                 "Install a %s that suits this driver and GPU, or name one in %s",
                 gantry_library_name(it->library), check_library_setting(it->library));
        if (status == GANTRY_OK)
            check_report(worker, CHECK_PASS, it->name, NULL, "a %dx%d %s equals the CPU's", SIDE,
                         SIDE, it->operation);
        else if (status == GANTRY_ERR_CORRUPT || status == GANTRY_ERR_DEVICE_LOST)
            check_gpu_report_error(worker, ordinal, it->name, status, advice);
        else
            check_report_error(worker, it->name, status, advice);
    }
}

const struct check_step check_handles = {
    .name = "handles",
    .heading = "Shared handles",
    .timeout_ms = 40000,
    .needs_gpu = true,
    .part_at = part_at,
    .run = run,
    .advice = "Reinstall that library, and keep the files of other versions off LD_LIBRARY_PATH",
};
