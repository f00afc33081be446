#include "suites.h"

#include <gantry/check.h>

#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>

static int calls;

static int vendorCall(int code)
{
    calls++;
    return code;
}

/* Only the check numbered `failing` gets an error. */
static gantry_status check_each(int failing)
{
    GANTRY_CHECK_CUDA(vendorCall(failing == 0));
    GANTRY_CHECK_CUDART(vendorCall(failing == 1));
    GANTRY_CHECK_CUBLAS(vendorCall(failing == 2));
    GANTRY_CHECK_CUDNN(vendorCall(failing == 3));
    GANTRY_CHECK_NCCL(vendorCall(failing == 4));
    GANTRY_CHECK_NVML(vendorCall(failing == 5));
    GANTRY_CHECK_HIP(vendorCall(failing == 6));
    return GANTRY_OK;
}

static void require_each(void)
{
    GANTRY_REQUIRE_CUDA(vendorCall(0));
    GANTRY_REQUIRE_CUDART(vendorCall(0));
    GANTRY_REQUIRE_CUBLAS(vendorCall(0));
    GANTRY_REQUIRE_CUDNN(vendorCall(0));
    GANTRY_REQUIRE_NCCL(vendorCall(0));
    GANTRY_REQUIRE_NVML(vendorCall(0));
    GANTRY_REQUIRE_HIP(vendorCall(0));
}

/* A second evaluation would report the code 6. */
static void require_a_failure(void)
{
    int code = 5;

    GANTRY_REQUIRE_NCCL(vendorCall(code++));
}

static void a_check_evaluates_once_and_returns_at_the_failure(void)
{
    static const char *const words[] = { "CUDA error 1",  "CUDA runtime error 1", "cuBLAS error 1",
                                         "cuDNN error 1", "NCCL error 1",         "NVML error 1",
                                         "HIP error 1" };

    for (int i = 0; i < 7; i++) {
        calls = 0;
        assert_fails(check_each(i), GANTRY_ERR_VENDOR, words[i]);
        assert_int_equal(calls, i + 1);
    }
    calls = 0;
    assert_ok(check_each(-1));
    require_each();
    assert_int_equal(calls, 14);
}

static void a_requirement_prints_and_aborts(void)
{
    char text[512];
    int status = capture_errors(require_a_failure, text);

    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    assert_contains(text, "vendorCall failed: NCCL error 5 at ");
    assert_contains(text, "check.c:");
}

static void the_message_names_the_function_or_else_the_expression(void)
{
    const struct {
        int (*cuInit)(int);
    } table = { vendorCall }, *api = &table;

    assert_int_equal(GANTRY_CUDA(api->cuInit(3)), GANTRY_ERR_VENDOR);
    assert_memory_equal(gantry_last_error(), "cuInit failed: CUDA error 3", 27);
    assert_fails(GANTRY_CUDA(calls < 0 ? 0 : 4), GANTRY_ERR_VENDOR, "failed: CUDA error 4");
    assert_fails(GANTRY_CUDA((*api->cuInit)(3)), GANTRY_ERR_VENDOR, "(*api->cuInit)(3) failed");
    assert_fails(gantry_library_status(99, 1, "x", NULL, 0), GANTRY_ERR_INVALID_ARGUMENT, "99");
}

static void common_codes_have_a_status_of_their_own(void)
{
    assert_int_equal(GANTRY_CUDA(2), GANTRY_ERR_NO_MEMORY);
    assert_int_equal(GANTRY_CUDA(801), GANTRY_ERR_NOT_SUPPORTED);
    assert_int_equal(GANTRY_CUBLAS(3), GANTRY_ERR_NO_MEMORY);
    assert_int_equal(GANTRY_NVML(3), GANTRY_ERR_NOT_SUPPORTED);
}

static void only_a_library_that_is_loaded_names_its_code(void)
{
    assert_fails(GANTRY_CUBLAS(vendorCall(13)), GANTRY_ERR_VENDOR, "failed: cuBLAS error 13");
    assert_null(dlopen("libcublas.so.13", RTLD_LAZY | RTLD_NOLOAD));
    assert_non_null(dlopen(test_build_path(OLD_CUBLAS), RTLD_NOW | RTLD_LOCAL));
    assert_fails(GANTRY_CUBLAS(vendorCall(13)), GANTRY_ERR_VENDOR,
                 "failed: CUBLAS_STATUS_EXECUTION_FAILED (cuBLAS error 13)");
}

int test_check(void)
{
    const struct CMUnitTest check_tests[] = {
        isolated_test(a_check_evaluates_once_and_returns_at_the_failure),
        isolated_test(a_requirement_prints_and_aborts),
        isolated_test(the_message_names_the_function_or_else_the_expression),
        isolated_test(common_codes_have_a_status_of_their_own),
        isolated_test(only_a_library_that_is_loaded_names_its_code),
    };

    return cmocka_run_group_tests(check_tests, NULL, NULL);
}
