/* Shared handles on a real GPU. Each test has a process of its own. */
#include "gpu/handle/operations.h"

#include <gantry/cuda.h>

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 16

static void start(void)
{
    CUcontext context = NULL;

    CALL(CUDA, cuInit, 0);
    CALL(CUDA, cuDevicePrimaryCtxRetain, &context, 0);
    CALL(CUDA, cuCtxSetCurrent, context);
}

static gantry_handles_info stats(void)
{
    gantry_handles_info found = { sizeof(found) };

    assert_ok(gantry_handles_describe(&found));
    return found;
}

static void on_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, run, argument), 0);
    pthread_join(thread, NULL);
}

static void run_all(const struct problem *problem, gantry_scope *scope, CUstream stream)
{
    for (int operation = 0; operation < OPERATIONS; operation++)
        problem_enqueue(problem, scope, stream, operation);
    for (int operation = 0; operation < OPERATIONS; operation++)
        problem_check(problem, stream, operation);
}

static pthread_barrier_t barrier;

static void *work_beside_others(void *argument)
{
    const struct problem *problem = argument;

    pthread_barrier_wait(&barrier);
    for (int round = 0; round < 20; round++)
        run_all(problem, NULL, problem->stream);
    pthread_barrier_wait(&barrier);
    return NULL;
}

/* The threads start with no current context. The second wave inherits the first one's handles. */
static void sixteen_threads_match_the_cpu(void)
{
    struct problem *problems[THREADS];
    pthread_t threads[THREADS];

    start();
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        problems[i] = problem_create((uint64_t)i);
    for (int wave = 0; wave < 2; wave++) {
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, work_beside_others, problems[i]), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    assert_int_equal(stats().cublas.created, THREADS);
    assert_int_equal(stats().cudnn.pooled, THREADS);
    assert_int_equal(stats().workspaces.created, THREADS);
    for (int i = 0; i < THREADS; i++)
        problem_destroy(problems[i]);
    assert_ok(gantry_handles_trim());
    assert_int_equal(stats().cublaslt.destroyed, THREADS);
    assert_int_equal(stats().workspace_bytes, 0);
}

static void *get_cold(void *stream)
{
    struct cublasLtContext *lt;
    struct cublasContext *blas;
    struct cudnnContext *dnn;

    assert_ok(gantry_cublas_get(NULL, stream, &blas));
    assert_ok(gantry_cublaslt_get(NULL, stream, &lt, NULL));
    assert_ok(gantry_cudnn_get(NULL, stream, &dnn, NULL));
    return NULL;
}

static void end_capture_and_replay(const struct problem *problem)
{
    CUgraphExec runnable;
    CUgraph graph;

    CALL(CUDA, cuStreamEndCapture, problem->stream, &graph);
    CALL(CUDA, cuGraphInstantiate, &runnable, graph, 0);
    for (int round = 0; round < 3; round++) {
        CALL(CUDA, cuGraphLaunch, runnable, problem->stream);
        for (int operation = 0; operation < OPERATIONS; operation++)
            problem_check(problem, problem->stream, operation);
    }
    CALL(CUDA, cuGraphExecDestroy, runnable);
    CALL(CUDA, cuGraphDestroy, graph);
}

static void a_capture_survives_cold_gets_and_replays_warm_ones(void)
{
    struct cublasContext *handle;
    CUstream other;
    CUgraph graph;

    start();

    struct problem *problem = problem_create(1);

    CALL(CUDA, cuStreamCreate, &other, CU_STREAM_NON_BLOCKING);
    CALL(CUDA, cuStreamBeginCapture, problem->stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    assert_fails(gantry_cublas_get(NULL, problem->stream, &handle), GANTRY_ERR_INVALID_STATE,
                 "graph capture");
    on_thread(get_cold, other);
    CALL(CUDA, cuStreamEndCapture, problem->stream, &graph);
    CALL(CUDA, cuGraphDestroy, graph);

    /* This thread holds nothing yet: all that it captures with comes from the pool. */
    assert_ok(gantry_handles_warm(NULL));
    CALL(CUDA, cuStreamBeginCapture, problem->stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    for (int operation = 0; operation < OPERATIONS; operation++)
        problem_enqueue(problem, NULL, problem->stream, operation);
    on_thread(get_cold, other);
    end_capture_and_replay(problem);
    assert_int_equal(stats().cublas.created, 2);
    problem_destroy(problem);
}

static void a_reset_context_gets_new_handles(void)
{
    struct cublasContext *handle;
    gantry_scope *scope = NULL;

    start();
    assert_ok(gantry_scope_attach("key", &GANTRY_SIZED(gantry_scope_opts, .destroy = 1), &scope));
    for (uint64_t round = 0; round < 3; round++) {
        /* After a reset, this get is the first call to need the context. */
        assert_ok(gantry_cublas_get(NULL, NULL, &handle));

        struct problem *problem = problem_create(round);

        run_all(problem, NULL, problem->stream);
        run_all(problem, scope, problem->stream);
        assert_int_equal(stats().cublas.abandoned, 2 * round);
        free(problem);
        if (round == 0)
            assert_int_equal(
                ((int (*)(void))vendor_symbol(GANTRY_LIBRARY_CUDART, "cudaDeviceReset"))(), 0);
        else
            CALL(CUDA, cuDevicePrimaryCtxReset, 0);
    }
    gantry_scope_detach(scope);
    assert_ok(gantry_handles_shutdown());
    assert_int_equal(stats().cudnn.abandoned, 6);
    assert_int_equal(stats().cudnn.destroyed, 0);
}

static void *get_on_own_stream(void *context)
{
    struct cublasContext *handle;
    CUstream stream;

    CALL(CUDA, cuCtxSetCurrent, context);
    CALL(CUDA, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    assert_ok(gantry_cublas_get(NULL, stream, &handle));
    assert_ok(gantry_handles_retire_stream(stream));
    CALL(CUDA, cuStreamDestroy, stream);
    return NULL;
}

static void *multiply_on_per_thread_stream(void *problem)
{
    problem_enqueue(problem, NULL, CU_STREAM_PER_THREAD, GEMM);
    problem_check(problem, CU_STREAM_PER_THREAD, GEMM);
    return NULL;
}

static void ten_thousand_threads_leave_one_handle(void)
{
    CUcontext context = NULL;

    start();
    CALL(CUDA, cuCtxGetCurrent, &context);

    struct problem *problem = problem_create(1);

    for (int i = 0; i < 10000; i++)
        on_thread(get_on_own_stream, context);
    for (int i = 0; i < 200; i++)
        on_thread(multiply_on_per_thread_stream, problem);
    assert_int_equal(stats().cublas.created, 1);
    assert_int_equal(stats().workspaces.created, 1);
    problem_destroy(problem);
}

static atomic_bool has_lingered;

static void linger(void *unused)
{
    usleep(500000);
    has_lingered = true;
}

static void *take_per_thread_workspace(void *workspace)
{
    struct cublasLtContext *handle;

    assert_ok(gantry_cublaslt_get(NULL, CU_STREAM_PER_THREAD, &handle, workspace));
    return NULL;
}

static void *leave_work_behind(void *workspace)
{
    take_per_thread_workspace(workspace);
    CALL(CUDA, cuLaunchHostFunc, CU_STREAM_PER_THREAD, linger, NULL);
    return NULL;
}

/* The pool relies on the legacy stream being busy while any per-thread stream is. */
static void a_finished_threads_busy_workspace_goes_to_no_other(void)
{
    gantry_workspace first, second;

    start();
    on_thread(leave_work_behind, &first);
    on_thread(take_per_thread_workspace, &second);
    assert_true(second.data != first.data || has_lingered);
    CALL(CUDA, cuStreamSynchronize, NULL);
}

static void a_forked_child_gets_an_error(void)
{
    struct cublasContext *handle;

    assert_ok(gantry_cublas_get(NULL, NULL, &handle));

    pid_t child = test_fork();

    if (child == 0) {
        assert_fails(gantry_cublas_get(NULL, NULL, &handle), GANTRY_ERR_INVALID_STATE, "forked");
        _exit(0);
    }
    test_join(child);
    assert_ok(gantry_cublas_get(NULL, NULL, &handle));
}

static void attributes_and_versions_are_the_vendors(void)
{
    gantry_cuda_device_info device = { sizeof(device) };
    int pools, major, version;

    assert_ok(gantry_cuda_device_describe(0, &device));
    CALL(CUDA, cuDeviceGetAttribute, &pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 0);
    CALL(CUDA, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    assert_true(device.memory_pools == pools && device.compute_major == major);
    assert_int_equal(strlen(device.uuid), 40);
    print_message("%s %s %s\n", device.name, device.uuid, device.pci_bus_id);
    CALL(CUDA, cuDriverGetVersion, &version);
    for (gantry_library library = 0; library <= GANTRY_LIBRARY_CUDNN; library++) {
        gantry_library_version_info info = { sizeof(info) };

        assert_ok(gantry_library_version(library, &info));
        print_message("%s %s\n", gantry_library_name(library), info.text);
        if (library == GANTRY_LIBRARY_CUDA)
            assert_int_equal(info.major * 1000 + info.minor * 10, version);
    }
}

/* What a fresh handle reads is the default. A mode that this cuBLAS lacks is left out. */
static void a_new_holder_finds_the_default_modes(void)
{
    static const char *const modes[][2] = {
        { "cublasGetPointerMode_v2", "cublasSetPointerMode_v2" },
        { "cublasGetAtomicsMode", "cublasSetAtomicsMode" },
        { "cublasGetEmulationStrategy", "cublasSetEmulationStrategy" },
        { "cublasGetEmulationSpecialValuesSupport", "cublasSetEmulationSpecialValuesSupport" },
        { "cublasGetFixedPointEmulationMantissaControl",
          "cublasSetFixedPointEmulationMantissaControl" },
        { "cublasGetFixedPointEmulationMaxMantissaBitCount",
          "cublasSetFixedPointEmulationMaxMantissaBitCount" },
        { "cublasGetFixedPointEmulationMantissaBitOffset",
          "cublasSetFixedPointEmulationMantissaBitOffset" },
    };
    struct cublasContext *handle;
    void *get, *set;
    int fresh, inherited;

    start();
    for (size_t i = 0; i < GANTRY_LENGTH(modes); i++) {
        if (gantry_library_symbol(GANTRY_LIBRARY_CUBLAS, modes[i][0], &get) != GANTRY_OK)
            continue;
        assert_ok(gantry_library_symbol(GANTRY_LIBRARY_CUBLAS, modes[i][1], &set));
        assert_ok(gantry_cublas_get(NULL, NULL, &handle));
        assert_int_equal(((int (*)(struct cublasContext *, int *))get)(handle, &fresh), 0);
        assert_int_equal(((int (*)(struct cublasContext *, int))set)(handle, fresh != 1), 0);
        gantry_handles_release();
        assert_ok(gantry_cublas_get(NULL, NULL, &handle));
        assert_int_equal(((int (*)(struct cublasContext *, int *))get)(handle, &inherited), 0);
        assert_int_equal(inherited, fresh);
        assert_ok(gantry_handles_shutdown());
    }
}

/* In a child, because the tests fork and CUDA does not survive that. */
static bool has_gpu_and_libraries(void)
{
    pid_t child = fork();
    const char *path;
    int status;

    if (child == 0) {
        if (gantry_cuda_device_count(&status) == GANTRY_OK &&
            gantry_library_path(GANTRY_LIBRARY_CUBLAS, &path) == GANTRY_OK &&
            gantry_library_path(GANTRY_LIBRARY_CUDNN, &path) == GANTRY_OK)
            _exit(0);
        fprintf(stderr, "skipped: %s\n", gantry_last_error());
        _exit(1);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        isolated_test(sixteen_threads_match_the_cpu),
        isolated_test(a_capture_survives_cold_gets_and_replays_warm_ones),
        isolated_test(a_reset_context_gets_new_handles),
        isolated_test(ten_thousand_threads_leave_one_handle),
        isolated_test(a_finished_threads_busy_workspace_goes_to_no_other),
        isolated_test(a_new_holder_finds_the_default_modes),
        isolated_test(a_forked_child_gets_an_error),
        isolated_test(attributes_and_versions_are_the_vendors),
    };

    if (!has_gpu_and_libraries())
        return TEST_EXIT_SKIPPED;
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
