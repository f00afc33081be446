/* Life in someone else's process: exit, dlclose, fork, and their copy of the library. */
#include "handle/fixture.h"

#include <dlfcn.h>
#include <unistd.h>

#define THREADS 8

static pthread_barrier_t step;
static pthread_t threads[THREADS];

static void *hold_until_told(void *unused)
{
    get_all(NULL, NULL);
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    return unused;
}

static void end_threads(void)
{
    pthread_barrier_wait(&step);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* The handler is registered first, so it runs after any that the library might register. */
static void exit_calls_no_vendor_while_threads_end(void)
{
    gantry_scope *scope;

    atexit(end_threads);
    pthread_barrier_init(&step, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(hold_until_told, NULL);
    pthread_barrier_wait(&step);
    assert_ok(gantry_scope_attach(&step, &GANTRY_SIZED(gantry_scope_opts, .destroy = 1), &scope));
    get_all(scope, NULL);
    get_all(NULL, NULL);
    on_thread(thread_get_all, NULL);
    fake_cuda_forbid(FAKE_CUDA_ALL_CALLS);
}

static void *use_plugin_and_close_it(void *plugin)
{
    gantry_status (*get)(void) = (gantry_status(*)(void))dlsym(plugin, "plugin_get");

    assert_non_null(get);
    assert_int_equal(get(), GANTRY_OK);
    OK(dlclose(plugin));
    fake_cuda_forbid(FAKE_CUDA_ALL_CALLS);
    return NULL;
}

static void a_thread_may_end_after_dlclose(void)
{
    void *plugin = dlopen(test_build_path("tests/fakes/libhandle_plugin.so"), RTLD_NOW);

    assert_non_null(plugin);
    on_thread(use_plugin_and_close_it, plugin);
    assert_int_equal(fake_cublas_live(), 1);
    assert_int_equal(stats().cublas.created, 0); /* the plugin has a Gantry of its own */
}

static void get_in_destructor(void *unused)
{
    (void)unused;
    get_all(NULL, NULL);
}

static void *set_late_destructor(void *unused)
{
    pthread_key_t key;

    get_all(NULL, NULL);
    OK(pthread_key_create(&key, get_in_destructor));
    OK(pthread_setspecific(key, &step));
    return unused;
}

static void a_get_in_a_later_destructor_is_pooled_too(void)
{
    on_thread(set_late_destructor, NULL);
    assert_int_equal(stats().cublas.created, 1);
    assert_int_equal(stats().cublas.pooled, 1);
}

static void a_forked_child_gets_an_error(void)
{
    const gantry_status refused = GANTRY_ERR_INVALID_STATE;
    gantry_cublas_handle handle = get_cublas(NULL, NULL);
    gantry_scope *scope;

    assert_ok(gantry_scope_attach(&step, &GANTRY_SIZED(gantry_scope_opts, .destroy = 1), &scope));
    get_all(scope, NULL);

    pid_t child = test_fork();

    if (child == 0) {
        fake_cuda_forbid(FAKE_CUDA_ALL_CALLS);
        assert_fails(gantry_cublas_get(NULL, NULL, &handle), refused, "forked");
        assert_fails(gantry_cublas_get(scope, NULL, &handle), refused, "forked");
        assert_fails(gantry_handles_set_workspace(scope, NULL, NULL, 0), refused, "forked");
        assert_fails(gantry_handles_warm(NULL), refused, "forked");
        assert_fails(gantry_handles_shutdown(), refused, "forked");
        gantry_scope_detach(scope);
        gantry_handles_release();
        _exit(0);
    }
    test_join(child);
    assert_ptr_equal(get_cublas(NULL, NULL), handle);
}

static void a_child_of_another_cuda_user_gets_an_error(void)
{
    gantry_cublas_handle handle;

    fake_cuda_use_device(0);

    pid_t child = test_fork();

    if (child == 0) {
        assert_fails(gantry_cublas_get(NULL, NULL, &handle), GANTRY_ERR_INVALID_STATE, "forked");
        _exit(0);
    }
    test_join(child);
}

static void a_child_forked_before_cuda_has_it_all(void)
{
    gantry_scope *scope;

    assert_ok(gantry_scope_attach(&step, NULL, &scope));

    pid_t child = test_fork();

    if (child == 0) {
        get_all(scope, NULL);
        _exit(0);
    }
    test_join(child);
}

static size_t live_in(void *copy)
{
    assert_non_null(copy);
    return ((size_t(*)(void))dlsym(copy, "fake_cublas_live"))();
}

static void the_copy_in_the_process_beats_a_newer_one_on_the_path(void)
{
    void *private = dlopen(test_build_path("tests/fakes/cuda12/libcublas.so.12"), RTLD_NOW);
    gantry_cublas_handle handle;

    unsetenv("GANTRY_CUBLAS_LIBRARY");
    assert_ok(gantry_cublas_get(NULL, NULL, &handle));
    assert_int_equal(live_in(private), 1);
    assert_null(dlopen("libcublas.so.13", RTLD_NOW | RTLD_NOLOAD));
}

int run_lifetime_tests(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(exit_calls_no_vendor_while_threads_end),
        isolated_test(a_thread_may_end_after_dlclose),
        isolated_test(a_get_in_a_later_destructor_is_pooled_too),
        isolated_test(a_forked_child_gets_an_error),
        isolated_test(a_child_of_another_cuda_user_gets_an_error),
        isolated_test(a_child_forked_before_cuda_has_it_all),
        isolated_test(the_copy_in_the_process_beats_a_newer_one_on_the_path),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
