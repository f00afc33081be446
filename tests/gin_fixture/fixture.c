/* The public fixture, with one rank, on Gantry's plugin and on faulty ones. The example runs it on
 * several. */
#include "support/harness.h"

#include <gantry/gin_fixture.h>

#include <stdlib.h>

#define OURS "lib/libnccl-gin-gantry.so"
#define SOON gantry_deadline_after_ms(60000)
#define NOW ((gantry_deadline){ 0 })
#define OPTS(...) (&GANTRY_SIZED(gantry_gin_fixture_opts, __VA_ARGS__))
#define POST(...) gantry_gin_fixture_post(fixture, &GANTRY_SIZED(gantry_gin_op, __VA_ARGS__))

enum {
    BYTES = 100000 /* several chunks of a comparison, and no whole number of pages */
};

static gantry_gin_fixture *fixture;
static gantry_gin_buffer *source, *target, *signals;

static gantry_gin_fixture_info describe(void)
{
    gantry_gin_fixture_info info = { .size = sizeof(info) };

    assert_ok(gantry_gin_fixture_describe(fixture, &info));
    return info;
}

static void open_all(const char *plugin, const char *abi, gantry_memory_kind memory, uint32_t flags)
{
    assert_ok(gantry_gin_fixture_open(
        OPTS(.plugin = test_build_path(plugin), .abi = abi, .memory = memory), &fixture));
    assert_ok(gantry_gin_buffer_open(fixture, BYTES, flags, &source));
    assert_ok(gantry_gin_buffer_open(fixture, BYTES, flags, &target));
    assert_ok(gantry_gin_buffer_open(fixture, 64, GANTRY_GIN_BUFFER_SIGNALS, &signals));
    assert_ok(gantry_gin_buffer_fill(source, 0, BYTES, 7));
}

static void open_faulty(const char *fault)
{
    setenv("GANTRY_TEST_FAULT", fault, 1);
    open_all("tests/fakes/libfaulty_plugin.so", NULL, GANTRY_MEMORY_HOST, 0);
}

static void exchange_and_close(void)
{
    uint64_t word;

    assert_ok(POST(.source = source, .target = target, .target_offset = 3, .bytes = BYTES - 8,
                   .signal = signals, .signal_offset = 8, .signal_op = 2, .signal_value = 5));
    assert_ok(gantry_gin_buffer_wait_signal(signals, 8, 1, SOON, &word));
    assert_int_equal(word, 5);
    assert_ok(gantry_gin_buffer_verify(target, 0, 3, GANTRY_GIN_SENTINEL, NOW));
    assert_ok(gantry_gin_buffer_verify(target, 3, BYTES - 8, 7, NOW));
    assert_ok(gantry_gin_buffer_verify(target, BYTES - 5, 5, GANTRY_GIN_SENTINEL, NOW));
    assert_ok(gantry_gin_fixture_drain(fixture, 0, SOON));
    if (describe().features & GANTRY_GIN_HAS_GET) {
        assert_ok(POST(.kind = GANTRY_GIN_GET, .source = source, .target = target, .bytes = BYTES));
        assert_ok(POST(.kind = GANTRY_GIN_FLUSH, .target = target));
        assert_ok(gantry_gin_buffer_verify(target, 0, BYTES, 7, SOON));
    } else {
        assert_fails(POST(.kind = GANTRY_GIN_GET), GANTRY_ERR_NOT_SUPPORTED, "has no iget");
    }
    assert_ok(gantry_gin_fixture_close(fixture));
}

static void every_abi_version_has_the_same_life_cycle(void)
{
    static const char *const abis[] = { "gin-v11", "gin-v12", "gin-v13", "rma-v13",
                                        "rma-v14", "rma-v15", "rma-v16", NULL };

    for (size_t i = 0; i < GANTRY_LENGTH(abis); i++) {
        open_all(OURS, abis[i], GANTRY_MEMORY_AUTO, i % 2 ? GANTRY_GIN_BUFFER_DMABUF : 0);
        assert_string_equal(describe().abi, abis[i] ? abis[i] : "rma-v17");
        exchange_and_close();
    }
}

static void buffers_may_be_on_a_gpu(void)
{
    test_use_fake("GANTRY_CUDA_LIBRARY", "fake_cuda");
    open_all(OURS, NULL, GANTRY_MEMORY_CUDA, GANTRY_GIN_BUFFER_DMABUF);
    exchange_and_close();
}

static void a_refusal_has_the_plugins_code_and_words(void)
{
    open_all(OURS, NULL, GANTRY_MEMORY_HOST, 0);
    assert_fails(POST(.signal = signals, .signal_op = 0x99), GANTRY_ERR_VENDOR,
                 "iputSignal returned 4 (ncclInvalidArgument); the plugin logged \"Gantry: ");
    assert_int_equal(describe().last_result, 4);
    exchange_and_close();
}

static void wrong_data_is_found(void)
{
    open_faulty("drops-payload");
    assert_ok(POST(.source = source, .target = target, .bytes = BYTES, .signal = signals));
    assert_ok(gantry_gin_buffer_wait_signal(signals, 0, 1, SOON, NULL));
    assert_fails(gantry_gin_buffer_verify(target, 0, BYTES, 7, gantry_deadline_after_ms(5)),
                 GANTRY_ERR_CORRUPT, "found cc (the sentinel)");
    assert_ok(gantry_gin_buffer_write(source, 70000, 2, "ab"));
    assert_fails(gantry_gin_buffer_verify(source, 0, BYTES, 7, NOW), GANTRY_ERR_CORRUPT,
                 "offset 70000: ");
    assert_fails(gantry_gin_buffer_wait_signal(signals, 0, 2, NOW, NULL), GANTRY_ERR_TIMEOUT,
                 "is 1, and not 2");
    ((char *)gantry_gin_buffer_address(target))[BYTES] = 0;
    assert_fails(gantry_gin_fixture_close(fixture), GANTRY_ERR_CORRUPT,
                 "a buffer, offset 100000, past its end");
}

static void a_request_that_never_ends_times_out(void)
{
    setenv("GANTRY_TIMEOUT_MS", "5", 1);
    open_faulty("never-done");
    assert_ok(POST(.signal = signals));
    assert_ok(gantry_gin_fixture_drain(fixture, 1, NOW));
    assert_fails(gantry_gin_fixture_close(fixture), GANTRY_ERR_TIMEOUT, "is not done; 1 in flight");
}

static void bad_arguments_are_refused(void)
{
    const char *ours = test_build_path(OURS);
    char byte;

    assert_fails(gantry_gin_fixture_open(NULL, &fixture), GANTRY_ERR_INVALID_ARGUMENT, "no plugin");
    assert_fails(gantry_gin_fixture_open(OPTS(.plugin = "./absent.so"), &fixture),
                 GANTRY_ERR_NOT_FOUND, "absent.so");
    assert_fails(gantry_gin_fixture_open(OPTS(.plugin = ours, .abi = "v9"), &fixture),
                 GANTRY_ERR_INVALID_ARGUMENT, "from gin-v11 to rma-v17");
    assert_fails(
        gantry_gin_fixture_open(OPTS(.plugin = ours, .abi = "gin-v11", .contexts = 2), &fixture),
        GANTRY_ERR_NOT_SUPPORTED, "one context");
    setenv("GANTRY_TEST_FAULT", "declines", 1);
    assert_fails(gantry_gin_fixture_open(
                     OPTS(.plugin = test_build_path("tests/fakes/libfaulty_plugin.so")), &fixture),
                 GANTRY_ERR_NOT_SUPPORTED, "init returned 2 (ncclSystemError); the plugin logged");
    assert_null(fixture);

    open_all(OURS, NULL, GANTRY_MEMORY_HOST, 0);
    assert_fails(gantry_gin_buffer_open(fixture, 0, 0, &source), GANTRY_ERR_INVALID_ARGUMENT,
                 "0 bytes");
    assert_fails(gantry_gin_buffer_open(fixture, SIZE_MAX, 0, &source), GANTRY_ERR_NO_MEMORY, "");
    assert_fails(gantry_gin_buffer_read(source, BYTES, 1, &byte), GANTRY_ERR_INVALID_ARGUMENT,
                 "not within");
    assert_fails(gantry_gin_buffer_fill(source, SIZE_MAX, 2, 1), GANTRY_ERR_INVALID_ARGUMENT,
                 "not within");
    assert_fails(gantry_gin_buffer_wait_signal(signals, 4, 0, NOW, NULL),
                 GANTRY_ERR_INVALID_ARGUMENT, "not aligned");
    assert_fails(POST(.flags = 64), GANTRY_ERR_INVALID_ARGUMENT, "flags 0x40");
    exchange_and_close();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(every_abi_version_has_the_same_life_cycle),
        isolated_test(buffers_may_be_on_a_gpu),
        isolated_test(a_refusal_has_the_plugins_code_and_words),
        isolated_test(wrong_data_is_found),
        isolated_test(a_request_that_never_ends_times_out),
        isolated_test(bad_arguments_are_refused),
    };

    setenv("GANTRY_GIN_PLUGIN", "on", 1);
    setenv("GANTRY_NET_PLUGIN", "off", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
