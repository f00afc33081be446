#include "handle/fixture.h"
#include "util/random.h"

#define THREADS 16

static pthread_barrier_t step;

static void a_thousand_gets_and_releases_create_once(void)
{
    gantry_cublas_handle handle = get_cublas(NULL, NULL);
    void *workspace = get_workspace(NULL, NULL);

    for (int i = 0; i < 1000; i++) {
        gantry_handles_release();
        assert_ptr_equal(get_cublas(NULL, NULL), handle);
        assert_ptr_equal(get_workspace(NULL, NULL), workspace);
    }
    assert_int_equal(fake_cuda_calls("cublasCreate_v2"), 1);
    assert_int_equal(fake_cuda_calls("cublasDestroy_v2"), 0);
}

static void ten_thousand_threads_leave_one_handle(void)
{
    for (int i = 0; i < 10000; i++)
        on_thread(thread_get_workspace, NULL);
    assert_int_equal(fake_cublas_live(), 1);
    assert_int_equal(fake_cuda_live().allocations, 1);
    assert_int_equal(stats().cublas.pooled, 1);
}

struct holding {
    gantry_cu_stream stream;
    void *things[4];
};

static void *hold_beside_others(void *argument)
{
    struct holding *holding = argument;
    gantry_cublaslt_handle lt;
    gantry_cudnn_handle cudnn;
    gantry_workspace workspace;

    pthread_barrier_wait(&step);
    assert_ok(gantry_cudnn_get(NULL, holding->stream, &cudnn, NULL));
    assert_ok(gantry_cublaslt_get(NULL, holding->stream, &lt, &workspace));
    *holding = (struct holding){ holding->stream,
                                 { get_cublas(NULL, holding->stream), lt, cudnn, workspace.data } };
    pthread_barrier_wait(&step);
    return NULL;
}

/* Even on one stream: one operation is several kernels, and two threads' would interleave. */
static void two_threads_never_hold_the_same_thing(void)
{
    struct holding holdings[THREADS];
    pthread_t threads[THREADS];

    fake_cuda_use_device(0);
    pthread_barrier_init(&step, NULL, THREADS);

    gantry_cu_stream stream = new_stream();

    for (int wave = 0; wave < 3; wave++) {
        for (int i = 0; i < THREADS; i++) {
            holdings[i].stream = stream;
            threads[i] = start_thread(hold_beside_others, &holdings[i]);
        }
        for (int i = 0; i < THREADS; i++) {
            pthread_join(threads[i], NULL);
            for (int other = 0; other < i; other++)
                for (int thing = 0; thing < 4; thing++)
                    assert_ptr_not_equal(holdings[i].things[thing], holdings[other].things[thing]);
        }
    }
    assert_int_equal(fake_cudnn_live(), THREADS);
    assert_int_equal(stats().workspaces.created, THREADS);
}

static void modes_stay_with_a_holder_and_not_beyond(void)
{
    int (*const setters[])(gantry_cublas_handle, int) = {
        cublasSetPointerMode_v2,
        cublasSetMathMode,
        cublasSetAtomicsMode,
        cublasSetSmCountTarget,
        cublasSetEmulationSpecialValuesSupport,
        cublasSetFixedPointEmulationMantissaControl,
        cublasSetFixedPointEmulationMaxMantissaBitCount,
        cublasSetFixedPointEmulationMantissaBitOffset,
    };

    for (size_t i = 0; i < GANTRY_LENGTH(setters); i++) {
        OK(setters[i](get_cublas(NULL, NULL), 1));
        assert_false(fake_cublas_use(get_cublas(NULL, NULL)).has_default_modes);
        gantry_handles_release();
        assert_true(fake_cublas_use(get_cublas(NULL, NULL)).has_default_modes);
    }
    OK(cublasSetFixedPointEmulationMantissaBitCountPointer(get_cublas(NULL, NULL), &(int){ 0 }));
    gantry_handles_release();
    assert_true(fake_cublas_use(get_cublas(NULL, NULL)).has_default_modes);
}

static void *hold_through_a_shutdown(void *unused)
{
    get_all(NULL, NULL);
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    get_all(NULL, NULL);
    return unused;
}

static void trim_takes_the_pool_and_shutdown_takes_all(void)
{
    pthread_barrier_init(&step, NULL, 2);

    pthread_t thread = start_thread(hold_through_a_shutdown, NULL);

    pthread_barrier_wait(&step);
    get_all(NULL, NULL);
    on_thread(thread_get_all, NULL);
    assert_ok(gantry_handles_trim());
    assert_int_equal(fake_cublas_live() + fake_cublaslt_live() + fake_cudnn_live(), 6);
    assert_int_equal(stats().workspace_bytes, fake_cuda_live().bytes);
    assert_ok(gantry_handles_shutdown());
    assert_int_equal(fake_cublas_live() + fake_cublaslt_live() + fake_cudnn_live(), 0);
    assert_int_equal(fake_cuda_live().allocations, 0);
    pthread_barrier_wait(&step);
    pthread_join(thread, NULL);
    assert_int_equal(stats().cublas.created, 4);
}

static void *do_anything(void *argument)
{
    uint64_t seed = (uintptr_t)argument;
    gantry_cu_context contexts[2] = { fake_cuda_use_device(1), fake_cuda_use_device(0) };

    for (int i = 0; i < 300; i++) {
        OK(cuCtxSetCurrent(contexts[gantry_random_below(&seed, 2)]));

        gantry_cu_stream stream = new_stream();

        get_all(NULL, gantry_random_below(&seed, 4) ? stream : PER_THREAD_STREAM);
        assert_ok(gantry_handles_retire_stream(stream));
        OK(cuStreamDestroy_v2(stream));

        uint64_t choice = gantry_random_below(&seed, 16);

        if (choice < 6)
            gantry_handles_release();
        else if (choice == 6)
            assert_ok(gantry_handles_trim());
        else if (choice == 7)
            assert_ok(gantry_handles_warm(NULL));
        stats();
    }
    return NULL;
}

static void every_call_may_race_with_every_other(void)
{
    pthread_t threads[6];

    for (uintptr_t i = 0; i < GANTRY_LENGTH(threads); i++)
        threads[i] = start_thread(do_anything, (void *)i);
    for (size_t i = 0; i < GANTRY_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    assert_ok(gantry_handles_trim());
    assert_int_equal(fake_cublas_live() + fake_cublaslt_live() + fake_cudnn_live(), 0);
    assert_int_equal(fake_cuda_live().allocations, 0);
}

int run_thread_tests(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(a_thousand_gets_and_releases_create_once),
        isolated_test(ten_thousand_threads_leave_one_handle),
        isolated_test(two_threads_never_hold_the_same_thing),
        isolated_test(modes_stay_with_a_holder_and_not_beyond),
        isolated_test(trim_takes_the_pool_and_shutdown_takes_all),
        isolated_test(every_call_may_race_with_every_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
