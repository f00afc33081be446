#include "handle/fixture.h"

static void without_a_gpu_a_get_says_so_and_cleanup_is_fine(void)
{
    gantry_cublas_handle handle = NULL;

    setenv("GANTRY_TEST_CUDA_DEVICES", "0", 1);
    assert_ok(gantry_handles_shutdown());
    assert_int_equal(fake_cuda_calls(NULL), 0);
    assert_fails(gantry_cublas_get(NULL, NULL, &handle), GANTRY_ERR_NOT_FOUND, "no GPU");
    assert_null(handle);
    gantry_handles_release();
    assert_ok(gantry_handles_trim());
}

static void a_missing_library_affects_only_its_own_handles(void)
{
    gantry_cudnn_handle handle;

    test_use_fake("GANTRY_CUDNN_LIBRARY", "absent");
    assert_fails(gantry_cudnn_get(NULL, NULL, &handle, NULL), GANTRY_ERR_NO_LIBRARY, "cuDNN");
    get_cublas(NULL, NULL);
}

/* Each call of a cold get fails in turn. Only a handle from the pool has its modes set. */
static void a_failed_get_loses_nothing_and_a_retry_works(void)
{
    static const char *const calls[] = {
        "cuCtxGetCurrent",    "cuCtxGetDevice",        "cuStreamIsCapturing",
        "cuStreamGetCtx",     "cublasCreate_v2",       "cuMemAlloc_v2",
        "cublasSetStream_v2", "cublasSetWorkspace_v2", "cublasSetMathMode",
    };
    gantry_cublas_handle handle;

    fake_cuda_use_device(0);
    for (size_t i = 0; i < GANTRY_LENGTH(calls); i++) {
        assert_ok(gantry_handles_shutdown());
        if (i == GANTRY_LENGTH(calls) - 1) {
            OK(cublasSetMathMode(get_cublas(NULL, NULL), 3));
            gantry_handles_release();
        }
        fake_cuda_fail(calls[i], 1, 999);
        assert_fails(gantry_cublas_get(NULL, NULL, &handle), GANTRY_ERR_VENDOR, calls[i]);
        assert_true(fake_cublas_use(get_cublas(NULL, NULL)).has_default_modes);
        assert_int_equal(fake_cublas_live(), 1);
        assert_int_equal(fake_cuda_live().allocations, 1);
        assert_int_equal(stats().cublas.held, 1);
    }
}

static void a_full_gpu_is_out_of_memory(void)
{
    gantry_cublas_handle handle;

    fake_cuda_fail("cublasCreate_v2", 1, 3);
    assert_fails(gantry_cublas_get(NULL, NULL, &handle), GANTRY_ERR_NO_MEMORY, "ALLOC_FAILED");
    fake_cuda_fail("cuMemAlloc_v2", 1, GANTRY_CU_ERROR_OUT_OF_MEMORY);
    assert_fails(gantry_cublas_get(NULL, NULL, &handle), GANTRY_ERR_NO_MEMORY,
                 "no workspace of 32 MiB");
}

static void shutdown_reports_a_broken_device_and_still_empties(void)
{
    get_all(NULL, NULL);
    fake_cuda_set_sticky_error(700);
    assert_fails(gantry_handles_shutdown(), GANTRY_ERR_VENDOR, "ILLEGAL_ADDRESS");
    assert_int_equal(stats().cudnn.destroyed, 1);
    assert_int_equal(stats().workspace_bytes, 0);
}

static void bad_arguments_are_named(void)
{
    const gantry_status bad = GANTRY_ERR_INVALID_ARGUMENT;
    gantry_handles_opts half = { sizeof(half), .allocator = ledger_allocator(NULL) };
    gantry_scope *scope;

    half.allocator.release = NULL;
    assert_fails(gantry_handles_configure(&half), bad, "both");
    assert_fails(gantry_handles_configure(&(gantry_handles_opts){ 0 }), bad, "size");
    assert_fails(gantry_cublas_get(NULL, NULL, NULL), bad, "out is NULL");
    assert_fails(gantry_cublaslt_get(NULL, NULL, NULL, NULL), bad, "out is NULL");
    assert_fails(gantry_cudnn_get(NULL, NULL, NULL, NULL), bad, "out is NULL");
    assert_fails(gantry_handles_describe(NULL), bad, "out is NULL");
    assert_fails(gantry_scope_attach(NULL, NULL, &scope), bad, "key");
    assert_fails(gantry_handles_set_workspace(NULL, NULL, (void *)128, 8), bad, "256");
    assert_fails(gantry_handles_set_workspace(NULL, NULL, NULL, 8), bad, "NULL");
    assert_fails(gantry_handles_retire_stream(PER_THREAD_STREAM), bad, "default stream");
    assert_fails(gantry_handles_configure(&GANTRY_SIZED(gantry_handles_opts, .reserved = 1)), bad,
                 "reserved member");
    assert_fails(gantry_handles_warm(&GANTRY_SIZED(gantry_handles_warm_opts, .cudnn = -1u)), bad,
                 "limit is 1024");
    gantry_scope_detach(NULL);
    assert_int_equal(fake_cuda_calls(NULL), 0);
}

static void a_bad_setting_is_named(void)
{
    gantry_cublas_handle handle;

    setenv("GANTRY_WORKSPACE_BYTES", "plenty", 1);
    assert_fails(gantry_cublas_get(NULL, NULL, &handle), GANTRY_ERR_INVALID_ARGUMENT,
                 "GANTRY_WORKSPACE_BYTES");
}

int run_failure_tests(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(without_a_gpu_a_get_says_so_and_cleanup_is_fine),
        isolated_test(a_missing_library_affects_only_its_own_handles),
        isolated_test(a_failed_get_loses_nothing_and_a_retry_works),
        isolated_test(a_full_gpu_is_out_of_memory),
        isolated_test(shutdown_reports_a_broken_device_and_still_empties),
        isolated_test(bad_arguments_are_named),
        isolated_test(a_bad_setting_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
