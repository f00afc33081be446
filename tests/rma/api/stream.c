/* Operations that follow one of the application's streams. */
#include "rma/ranks.h"

#include "fakes/cuda/fake_cuda.h"
#include "util/clock.h"

#include <string.h>

static gantry_cu_stream open_stream(const struct gantry_cuda **cuda)
{
    gantry_cu_stream stream;

    assert_ok(gantry_cuda_load(cuda));
    assert_cuda((*cuda)->cuStreamCreateWithPriority(&stream, GANTRY_CU_STREAM_NON_BLOCKING, 0));
    return stream;
}

static void wait_for_release(gantry_cu_stream stream, int code, void *is_released)
{
    while (!atomic_load((atomic_bool *)is_released))
        gantry_sleep_ns(GANTRY_NS_PER_MS);
}

/* The fake runs every stream on one thread, which a callback must not keep. */
static void hold(const struct gantry_cuda *cuda, gantry_cu_stream stream, bool is_held)
{
    static atomic_bool is_released;

    atomic_store(&is_released, !is_held);
    if (!on_real_gpu)
        FAKE(fake_cuda_hold_stream, stream, is_held);
    else if (is_held)
        assert_cuda(cuda->cuStreamAddCallback(stream, wait_for_release, &is_released, 0));
}

static void follow_stream(struct rank *me)
{
    struct region data = region_open(me, *(const enum flavour *)me->argument, 2 * MIB);
    struct region words = region_open(me, HOST_ALLOCATED, 16);
    gantry_signal after = add_to(&words, 0, 1), other = add_to(&words, 8, 1);
    const struct gantry_cuda *cuda;
    gantry_cu_stream stream = open_stream(&cuda);
    gantry_context *unrelated;
    static char found[MIB];

    if (me->rank == 0) {
        hold(cuda, stream, true);
        assert_cuda(cuda->cuMemsetD8Async((uintptr_t)data.base, 7, MIB, stream));
        assert_ok(gantry_context_after_stream(me->context, GANTRY_MEMORY_CUDA, stream));
        assert_ok(gantry_rma_signal(me->context, 1, &after, NULL));
        assert_ok(
            gantry_rma_put_signal(me->context, 1, at(&data, MIB), at(&data, 0), MIB, &after, NULL));
        assert_ok(gantry_context_open(me->team, &unrelated));
        assert_ok(gantry_rma_signal(unrelated, 1, &other, NULL));
        await_stage(me, 1);
        hold(cuda, stream, false); /* and no call after it */
    } else {
        assert_ok(gantry_signal_wait(other.word, 1, 0, SOON, NULL));
        assert_fails(gantry_signal_wait(after.word, 1, 0, gantry_deadline_after_ms(20), NULL),
                     GANTRY_ERR_TIMEOUT, "the signal is 0");
        reach_stage(me, 1);
        assert_ok(gantry_signal_wait(after.word, 2, 0, SOON, NULL));
        region_read(&data, MIB, found, MIB);
        assert_true(found[0] == 7 && memcmp(found, found + 1, MIB - 1) == 0);
    }
    barrier(me);
    assert_ok(gantry_context_after_stream(me->context, GANTRY_MEMORY_CUDA, stream));
    assert_ok(gantry_rma_signal(me->context, 1, &other, NULL));
    barrier(me); /* or rank 1 may have left by then */
    region_close(&data);
}

static void operations_wait_for_a_stream_and_the_host_does_not(void **state)
{
    RUN(2, follow_stream, &(enum flavour){ GPU_PLAIN }, .uses_gpu = true);
    RUN(2, follow_stream, &(enum flavour){ GPU_NEVER_RESET }, .uses_gpu = true);
}

static void follow_bad_stream(struct rank *me)
{
    struct region data = region_open(me, GPU_ALLOCATED, 8),
                  words = region_open(me, HOST_ALLOCATED, 8);
    gantry_signal signal = add_to(&words, 0, 1);
    const struct gantry_cuda *cuda;
    gantry_cu_stream stream = open_stream(&cuda), captured = open_stream(&cuda);
    struct CUgraph_st *graph;

    assert_fails(gantry_context_after_stream(me->context, GANTRY_MEMORY_HOST, stream),
                 GANTRY_ERR_INVALID_ARGUMENT, "CUDA or HIP");
    assert_cuda(FAKE(cuStreamBeginCapture_v2, captured, 0));
    assert_fails(gantry_context_after_stream(me->context, GANTRY_MEMORY_CUDA, captured),
                 GANTRY_ERR_INVALID_STATE, "captured");
    assert_ok(gantry_context_after_stream(me->context, GANTRY_MEMORY_CUDA, stream));
    assert_cuda(FAKE(cuStreamEndCapture, captured, &graph));

    hold(cuda, stream, true);
    assert_cuda(cuda->cuMemsetD8Async((uintptr_t)data.base, 7, 8, stream));
    assert_ok(gantry_context_after_stream(me->context, GANTRY_MEMORY_CUDA, stream));
    assert_ok(gantry_rma_signal(me->context, 0, &signal, NULL));
    if (me->argument) {
        FAKE(fake_cuda_set_sticky_error, 700);
        hold(cuda, stream, false);
        assert_fails(gantry_context_wait(me->context, SOON), GANTRY_ERR_VENDOR,
                     "failed with error 700");
        FAKE(fake_cuda_set_sticky_error, 0);
    } else {
        assert_ok(gantry_team_set_timeout(me->team, 20));
        assert_fails(gantry_context_wait(me->context, SOON), GANTRY_ERR_DEVICE_LOST,
                     "20 ms for a stream");
        gantry_context_close(me->context);
        hold(cuda, stream, false);
    }
    FAKE(fake_cuda_drain);
    assert_int_equal(region_word(&words, 0), 0);
}

static void nothing_follows_a_stream_that_fails_or_hangs(void **state)
{
    if (on_real_gpu)
        skip();
    RUN(1, follow_bad_stream, "fails", .uses_gpu = true);
    RUN(1, follow_bad_stream, .uses_gpu = true);
}

int run_stream_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_wait_for_a_stream_and_the_host_does_not),
        cmocka_unit_test(nothing_follows_a_stream_that_fails_or_hangs),
    };

    return cmocka_run_group_tests_name("stream", tests, NULL, NULL);
}
