/* Signals to GPU words: copies do not wait for them, and none is lost or applied twice. */
#include "rma/ranks.h"

#include "fakes/cuda/fake_cuda.h"
#include "rma/api/post.h"
#include "rma/core/engine.h"
#include "rma/core/team.h"
#include "rma/core/window.h"
#include "rma/mem/gpu/gpu.h"
#include "util/clock.h"
#include "util/random.h"

#include <pthread.h>

#define WORD sizeof(uint64_t)

/* The helper applies the first add of each context in one turn, so these finish out of order. */
static void interleaved(struct rank *me)
{
    enum {
        CONTEXTS = 5,
        WORDS = 48,
        POSTS = 6000,
        BYTES = 4 * KIB
    };
    struct region data = region_open(me, GPU_ALLOCATED, 2 * BYTES);
    struct region words = region_open(me, GPU_ALLOCATED, WORDS * WORD);
    gantry_context *contexts[CONTEXTS] = { me->context };
    uint64_t sums[WORDS] = { 0 };

    for (int i = 1; i < CONTEXTS; i++)
        assert_ok(gantry_context_open(me->team, &contexts[i]));
    region_fill(&data, 0, BYTES, 1);
    for (uint64_t i = 1; i <= POSTS; i++) {
        uint64_t dice = gantry_mix64(i), word = dice % WORDS;
        gantry_signal signal = add_to(&words, word * WORD, i);

        sums[word] += i;
        assert_ok(gantry_rma_put_lagging_signal(contexts[(dice >> 16) % CONTEXTS], 0,
                                                at(&data, BYTES), at(&data, 0),
                                                dice >> 32 & 3 ? 0 : BYTES, &signal, NULL));
    }
    for (int i = 0; i < CONTEXTS; i++) {
        gantry_signal last = add_to(&words, 0, 0);

        assert_ok(gantry_rma_signal(contexts[i], 0, &last, NULL));
        assert_ok(gantry_context_wait(contexts[i], SOON));
    }
    for (size_t word = 0; word < WORDS; word++)
        assert_int_equal(region_word(&words, word * WORD), sums[word]);
    region_expect(&data, BYTES, BYTES, 1);

    /* A copy that ended twice would leave a backlog that launches blocks for ever. */
    gantry_rma_engine_lock(me->team->engine);
    uint64_t backlog = data.window->own.gpu->inbound.backlog[RMA_OP_SMALL];

    gantry_rma_engine_unlock(me->team->engine);
    assert_int_equal(backlog, 0);
}

static void signals_of_several_contexts_are_each_applied_once(void **state)
{
    RUN(1, interleaved, .uses_gpu = true);
}

static void put_behind_slow_signals(struct rank *me)
{
    enum {
        ROUNDS = 20
    };
    struct region data = region_open(me, GPU_ALLOCATED, 2 * KIB);
    struct region words = region_open(me, GPU_ALLOCATED, WORD);
    gantry_signal signal = add_to(&words, 0, 1);

    FAKE(fake_cuda_hold_adds, true);
    for (unsigned round = 1; round <= ROUNDS; round++) {
        region_fill(&data, 0, KIB, round);
        assert_ok(gantry_rma_put_lagging_signal(me->context, 0, at(&data, KIB), at(&data, 0), KIB,
                                                &signal, NULL));
        assert_ok(gantry_context_wait(me->context, SOON));
        region_expect(&data, KIB, KIB, round);
        gantry_sleep_ns(GANTRY_NS_PER_MS);
    }
    /* The copy engines apply those that come before the helper has started. */
    assert_in_range(region_word(&words, 0), 0, ROUNDS - 1);

    /* An ordinary signal still finishes only once it has been applied. */
    assert_ok(gantry_rma_signal(me->context, 0, &signal, NULL));
    assert_int_equal(gantry_context_wait(me->context, gantry_deadline_after_ms(20)),
                     GANTRY_ERR_TIMEOUT);
    FAKE(fake_cuda_hold_adds, false);
    assert_ok(gantry_context_wait(me->context, SOON));
    assert_int_equal(region_word(&words, 0), ROUNDS + 1);
}

static void a_put_does_not_wait_for_signals_that_may_lag(void **state)
{
    if (on_real_gpu)
        skip();
    RUN(1, put_behind_slow_signals, .uses_gpu = true);
}

static void *release_streams(void *is_released)
{
    gantry_sleep_ns(50 * GANTRY_NS_PER_MS);
    *(atomic_bool *)is_released = true;
    FAKE(fake_cuda_hold_streams, false);
    return NULL;
}

static void close_under_a_signal(struct rank *me)
{
    struct region words = region_open(me, GPU_PLAIN, WORD);
    gantry_signal signal = add_to(&words, 0, 1);
    atomic_bool is_released = false;
    pthread_t thread;

    FAKE(fake_cuda_fill_gpu, true);
    FAKE(fake_cuda_hold_streams, true);
    assert_ok(gantry_rma_put_lagging_signal(me->context, 0, at(&words, 0), at(&words, 0), 0,
                                            &signal, NULL));
    assert_ok(gantry_context_wait(me->context, SOON));
    assert_int_equal(pthread_create(&thread, NULL, release_streams, &is_released), 0);
    if (me->argument)
        gantry_team_abort(me->team);
    gantry_window_close(words.window);
    assert_true(is_released);
    assert_int_equal(region_word(&words, 0), 1);
    pthread_join(thread, NULL);
    FAKE(fake_cuda_fill_gpu, false);
}

static void a_window_outlives_the_signals_that_lag(void **state)
{
    if (on_real_gpu)
        skip();
    RUN(1, close_under_a_signal, .uses_gpu = true);
    RUN(1, close_under_a_signal, "aborted", .uses_gpu = true);
}

static void signal_a_host_word_next(struct rank *me)
{
    struct region on_gpu = region_open(me, GPU_PLAIN, WORD);
    struct region on_host = region_open(me, HOST_ALLOCATED, WORD);
    gantry_signal first = add_to(&on_gpu, 0, 1), second = add_to(&on_host, 0, 1);

    FAKE(fake_cuda_fill_gpu, true);
    FAKE(fake_cuda_hold_streams, true);
    assert_ok(
        gantry_rma_put_lagging_signal(me->context, 0, first.word, first.word, 0, &first, NULL));
    assert_ok(gantry_context_wait(me->context, SOON));
    assert_ok(gantry_rma_signal(me->context, 0, &second, NULL));
    gantry_sleep_ns(10 * GANTRY_NS_PER_MS);
    assert_int_equal(region_word(&on_host, 0), 0);
    FAKE(fake_cuda_fill_gpu, false);
    FAKE(fake_cuda_hold_streams, false);
    region_spin_until(&on_host, 0, 1);
    assert_int_equal(region_word(&on_gpu, 0), 1);
}

static void no_signal_overtakes_one_that_lags(void **state)
{
    if (on_real_gpu)
        skip();
    RUN(1, signal_a_host_word_next, .uses_gpu = true);
}

/* The second signal is left for the next round, which nobody but the engine's thread makes. */
static void signal_behind_a_put_and_walk_away(struct rank *me)
{
    struct region data = region_open(me, GPU_ALLOCATED, 2 * KIB);
    struct region words = region_open(me, GPU_ALLOCATED, WORD);
    gantry_signal signal = add_to(&words, 0, 1);

    region_fill(&data, 0, KIB, 1);
    for (int i = 0; i < 2; i++)
        assert_ok(gantry_rma_put_lagging_signal(me->context, 0, at(&data, KIB), at(&data, 0), KIB,
                                                &signal, NULL));
    region_spin_until(&words, 0, 2);
    region_expect(&data, KIB, KIB, 1);
    assert_ok(gantry_context_wait(me->context, SOON));
}

static void a_signal_that_joins_a_batch_needs_no_further_call(void **state)
{
    RUN(1, signal_behind_a_put_and_walk_away, .uses_gpu = true);
}

static void fail_under_a_signal(struct rank *me)
{
    struct region words = region_open(me, GPU_PLAIN, WORD);
    gantry_signal signal = add_to(&words, 0, 1);

    FAKE(fake_cuda_fill_gpu, true);
    FAKE(fake_cuda_fail, "cuMemcpyAsync", 0, 700);
    if (me->rank == 1)
        reach_stage(me, 1);
    await_stage(me, 1);
    if (me->rank == 0)
        assert_ok(gantry_rma_put_lagging_signal(me->context, 1, signal.word, signal.word, 0,
                                                &signal, NULL));
    for (gantry_deadline deadline = SOON; gantry_team_status(me->team) == GANTRY_OK;) {
        assert_true(gantry_deadline_left_ms(deadline) > 0);
        gantry_sleep_ns(GANTRY_NS_PER_MS);
    }
    assert_contains(gantry_last_error(), me->rank == 0 ? "rank 1" : "our GPU failed");
    FAKE(fake_cuda_fill_gpu, false);
}

static void both_ranks_learn_that_a_signal_was_lost(void **state)
{
    if (on_real_gpu)
        skip();
    RUN(2, fail_under_a_signal, .uses_gpu = true);
}

int run_signal_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signals_of_several_contexts_are_each_applied_once),
        cmocka_unit_test(a_put_does_not_wait_for_signals_that_may_lag),
        cmocka_unit_test(a_window_outlives_the_signals_that_lag),
        cmocka_unit_test(no_signal_overtakes_one_that_lags),
        cmocka_unit_test(a_signal_that_joins_a_batch_needs_no_further_call),
        cmocka_unit_test(both_ranks_learn_that_a_signal_was_lost),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
