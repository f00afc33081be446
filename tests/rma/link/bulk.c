/* Large payloads: the I/O threads that carry them, and the loans that they wait for. */
#include "rma/link/suites.h"

#include "fakes/cuda/fake_cuda.h"
#include "rma/core/engine.h"
#include "rma/core/team.h"
#include "rma/link/net/link.h"
#include "rma/link/net/worker.h"
#include "rma/mem/gpu/gpu.h"
#include "rma/mem/gpu/progress.h"
#include "rma/proto/progress.h"
#include "util/clock.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <signal.h>
#include <unistd.h>

#define MAX_DESCRIPTORS 256

/* A digit for each rank. */
static const char *threads;

static void set_threads(uint32_t rank)
{
    set_io_threads((char[]){ threads[rank], '\0' });
}

static unsigned count_busy_connections(void)
{
    unsigned count = 0;

    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++) {
        struct tcp_info info;

        count += getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) }) == 0 &&
                 info.tcpi_bytes_received >= MIB;
    }
    return count;
}

static void spread(struct rank *me)
{
    exchange_all(me, HOST_HEAP, 9 * MIB);
    exchange_all(me, GPU_PLAIN, 9 * MIB);
    assert_int_equal(count_busy_connections(), *(const unsigned *)me->argument);
    barrier(me);
}

static void a_link_is_as_wide_as_its_narrower_end(void **state)
{
    static const struct {
        const char *threads;
        unsigned connections;
    } cases[] = { { "88", 8 }, { "32", 2 }, { "14", 1 }, { "02", 1 } };

    for (size_t i = 0; i < GANTRY_LENGTH(cases); i++) {
        threads = cases[i].threads;
        RUN(2, spread, &cases[i].connections, .uses_gpu = true, .prepare = set_threads);
    }
}

static void stream_short_puts(struct rank *me)
{
    enum {
        SHORT = 512,
        BYTES = 8 * MIB
    };
    struct region region = region_open(me, HOST_HEAP, BYTES);

    for (size_t offset = 0; me->rank == 0 && offset < BYTES; offset += SHORT)
        assert_ok(
            gantry_rma_put(me->context, 1, at(&region, offset), at(&region, offset), SHORT, NULL));
    assert_ok(gantry_context_wait(me->context, SOON));
    barrier(me);
    assert_int_equal(count_busy_connections(), me->rank);
    region_close(&region);
}

static void short_messages_wake_no_io_thread(void **state)
{
    threads = "22";
    RUN(2, stream_short_puts, .prepare = set_threads);
}

/* More pieces than the ring of messages holds, behind a signal that shifts them. */
static void overfill_the_ring(struct rank *me)
{
    struct region region = region_open(me, GPU_PLAIN, 33 * MIB);
    gantry_signal signal = add_to(&region, 0, 1);
    gantry_place place = at(&region, MIB);

    if (me->rank == 1) {
        gantry_rma_engine_lock(me->team->engine);
        reach_stage(me, 1);
        await_stage(me, 2);
        gantry_rma_engine_unlock(me->team->engine);
        region_spin_until(&region, 0, RMA_MESSAGES_IN_FLIGHT - 1);
        region_expect(&region, MIB, 32 * MIB, 5);
    } else {
        region_fill(&region, MIB, 32 * MIB, 5);
        await_stage(me, 1);
        for (int i = 0; i < RMA_MESSAGES_IN_FLIGHT - 2; i++)
            assert_ok(gantry_rma_signal(me->context, 1, &signal, NULL));
        assert_ok(gantry_rma_put_signal(me->context, 1, place, place, 32 * MIB, &signal, NULL));
        reach_stage(me, 2);
        assert_ok(gantry_context_wait(me->context, SOON));
    }
    barrier(me);
    assert_int_equal(region_word(&region, 0), me->rank * (RMA_MESSAGES_IN_FLIGHT - 1));
    region_close(&region);
}

static void a_fragment_is_cut_to_the_room_for_its_pieces(void **state)
{
    RUN(2, overfill_the_ring, .uses_gpu = true);
}

#define TOKENS 400

/* Bursts of one size, some ragged, with shorter payloads and host memory in between. */
static size_t token_bytes(size_t i)
{
    static const size_t sizes[] = { 7168, 14352, 4097, 32 * KIB, 5001 };

    return i % 37 == 36 || (i / 80 == 1 && i % 2) ? i % 100 + 1 : sizes[i / 80];
}

static bool has_coalesced(struct rank *me)
{
    const struct rma_net_sender *sender = &link_to(me, 1 - me->rank)->sender;
    bool has_any = false;

    gantry_rma_engine_lock(me->team->engine);
    for (size_t i = 0; i < GANTRY_LENGTH(sender->entries); i++)
        has_any |= sender->entries[i].bytes > sender->entries[i].message.bytes;
    gantry_rma_engine_unlock(me->team->engine);
    return has_any;
}

static void scatter_tokens(struct rank *me)
{
    const size_t stride = 32 * KIB + 3, bytes = TOKENS * stride;
    struct region sources[] = { region_open(me, GPU_PLAIN, bytes),
                                region_open(me, HOST_HEAP, bytes) },
                  target = region_open(me, GPU_PLAIN, bytes);
    gantry_deadline deadline = SOON;

    for (size_t i = 0; i < TOKENS; i++)
        region_fill(&sources[i % 74 == 73], i * stride, token_bytes(i), 1 + i);
    /* Only tokens that leave the GPU together share a write. UCX has no writes over TCP. */
    do {
        assert_true(gantry_deadline_left_ms(deadline) > 0);
        for (size_t i = 0; i < TOKENS; i++)
            assert_ok(gantry_rma_put(me->context, 1 - me->rank,
                                     at(&target, (TOKENS - 1 - i) * stride),
                                     at(&sources[i % 74 == 73], i * stride), token_bytes(i), NULL));
        assert_ok(gantry_context_wait(me->context, SOON));
    } while (!is_over_ucx() && !has_coalesced(me));
    barrier(me);
    for (size_t i = 0; i < TOKENS; i++)
        region_expect(&target, (TOKENS - 1 - i) * stride, token_bytes(i), 1 + i);
    region_close(&target);
    region_close(&sources[1]);
    region_close(&sources[0]);
}

static void staged_tokens_share_writes(void **state)
{
    RUN(2, scatter_tokens, .uses_gpu = true);
}

/* NCCL EP's high-throughput dispatch puts a token, and then its weights from another array. */
#define TOKEN_BYTES (14 * KIB)
#define WEIGHTS_BYTES 512
#define ENTRY_BYTES (TOKEN_BYTES + WEIGHTS_BYTES)
#define SLOTS 4
#define ENTRIES (SLOTS * (RMA_MEDIUM_SLOT_BYTES / ENTRY_BYTES))

/* Ends a hold on the streams so that all copies have ended before the link sees the first. */
static void stage_at_once(struct rma_engine *engine)
{
    gantry_rma_engine_lock(engine);
    gantry_rma_engine_progress(engine);
    FAKE(fake_cuda_hold_streams, false);
    for (gantry_deadline deadline = SOON; rma_gpu_queue_is_busy(&engine->gpus->outbound);) {
        assert_true(gantry_deadline_left_ms(deadline) > 0);
        gantry_rma_gpu_progress(engine->gpus);
        gantry_sleep_ns(GANTRY_NS_PER_MS / 10);
    }
    gantry_rma_engine_keep_polling(engine);
    gantry_rma_engine_unlock(engine);
}

static void expect_two_writes_a_slot(struct rank *me)
{
    const struct rma_net_sender *sender = &link_to(me, 1)->sender;
    size_t tokens = 0;

    gantry_rma_engine_lock(me->team->engine);
    uint64_t writes = sender->transfers_begun;

    for (uint64_t i = 0; i < writes; i++)
        tokens += sender->entries[sender->transfers[i]].bytes / TOKEN_BYTES;
    gantry_rma_engine_unlock(me->team->engine);
    assert_int_equal(writes, 2 * SLOTS);
    assert_int_equal(tokens, ENTRIES);
}

static void dispatch(struct rank *me)
{
    struct region tokens = region_open(me, GPU_PLAIN, ENTRIES * TOKEN_BYTES),
                  weights = region_open(me, GPU_PLAIN, ENTRIES * WEIGHTS_BYTES),
                  target = region_open(me, GPU_PLAIN, ENTRIES * ENTRY_BYTES);

    if (me->rank == 0) {
        for (size_t i = 0; i < ENTRIES; i++) {
            region_fill(&tokens, i * TOKEN_BYTES, TOKEN_BYTES, 2 * i + 1);
            region_fill(&weights, i * WEIGHTS_BYTES, WEIGHTS_BYTES, 2 * i + 2);
        }
        FAKE(fake_cuda_hold_streams, true);
        for (size_t i = 0; i < ENTRIES; i++) {
            assert_ok(gantry_rma_put(me->context, 1, at(&target, i * ENTRY_BYTES),
                                     at(&tokens, i * TOKEN_BYTES), TOKEN_BYTES, NULL));
            assert_ok(gantry_rma_put(me->context, 1, at(&target, i * ENTRY_BYTES + TOKEN_BYTES),
                                     at(&weights, i * WEIGHTS_BYTES), WEIGHTS_BYTES, NULL));
        }
        stage_at_once(me->team->engine);
        assert_ok(gantry_context_wait(me->context, SOON));
        if (!is_over_ucx())
            expect_two_writes_a_slot(me);
    }
    barrier(me);
    for (size_t i = 0; me->rank == 1 && i < ENTRIES; i++) {
        region_expect(&target, i * ENTRY_BYTES, TOKEN_BYTES, 2 * i + 1);
        region_expect(&target, i * ENTRY_BYTES + TOKEN_BYTES, WEIGHTS_BYTES, 2 * i + 2);
    }
    region_close(&target);
    region_close(&weights);
    region_close(&tokens);
}

static void staged_tokens_take_short_payloads_along(void **state)
{
    RUN(2, dispatch, .uses_gpu = true, .prepare = no_helper);
}

static void break_an_io_threads_endpoint(struct rank *me)
{
    struct region region = region_open(me, HOST_HEAP, 8);
    struct rma_endpoint *endpoint = &link_to(me, 1 - me->rank)->endpoints[1];

    barrier(me);
    if (me->rank == 0) {
        gantry_rma_worker_lock(endpoint->worker);
        gantry_rma_endpoint_fail(endpoint, "on purpose");
        gantry_rma_worker_unlock(endpoint->worker);
    }
    assert_fails(gantry_signal_wait(at(&region, 0), 1, 1 - me->rank, SOON, NULL),
                 GANTRY_ERR_PEER_LOST, "its connection broke");
    region_close(&region);
}

static void a_link_ends_with_any_of_its_connections(void **state)
{
    threads = "11";
    RUN(2, break_an_io_threads_endpoint, .prepare = set_threads);
}

/* As if stalled peers held all but that much of the memory for loans. */
static char *occupy_loans(struct rank *me, size_t left)
{
    gantry_rma_engine_lock(me->team->engine);
    char *run = gantry_rma_pages_take(&link_to(me, 1)->domain->loans, RMA_LOANS_BYTES - left);

    gantry_rma_engine_unlock(me->team->engine);
    assert_non_null(run);
    return run;
}

static void vacate_loans(struct rank *me, const char *run)
{
    gantry_rma_engine_lock(me->team->engine);
    gantry_rma_pages_give(&link_to(me, 1)->domain->loans, run);
    gantry_rma_engine_keep_polling(me->team->engine);
    gantry_rma_engine_unlock(me->team->engine);
}

static void forget_the_ring(struct rank *me)
{
    gantry_rma_engine_lock(me->team->engine);
    link_to(me, me->rank == 0)->sender.ring.bytes = 0;
    gantry_rma_engine_unlock(me->team->engine);
}

/* Rank 0 has no room for rank 1's reply until the timeout is past. Each awaits the other. */
static void hold_back_a_reply(struct rank *me)
{
    static char got[MIB], wanted[MIB];
    struct region region = region_open(me, HOST_HEAP, MIB);

    region_fill(&region, 0, MIB, 1 + me->rank);
    barrier(me);
    if (me->rank == 0) {
        char *run = occupy_loans(me, 0);

        assert_ok(gantry_rma_get(me->context, 1, gantry_place_of(got), at(&region, 0), MIB, NULL));
        assert_int_equal(
            gantry_context_wait(me->context, gantry_deadline_after_ms(me->team->timeout_ms + 500)),
            GANTRY_ERR_TIMEOUT);
        vacate_loans(me, run);
        assert_ok(gantry_context_wait(me->context, SOON));
        make_pattern(wanted, MIB, 2);
        assert_memory_equal(got, wanted, MIB);
    }
    barrier(me);
    assert_ok(gantry_team_status(me->team));
    region_close(&region);
}

static void waiting_for_room_loses_no_one(void **state)
{
    RUN(2, hold_back_a_reply, .timeout_ms = 2000);
}

static void await_requests_for_loans(struct rank *me, uint32_t rank, size_t count)
{
    const struct rma_rx_queue *queue = &link_to(me, rank)->receiver.queue;
    size_t found = 0;

    for (gantry_deadline deadline = SOON; found < count; gantry_sleep_ns(GANTRY_NS_PER_MS)) {
        assert_true(gantry_deadline_left_ms(deadline) > 0);
        gantry_rma_engine_lock(me->team->engine);
        found = 0;
        for (size_t i = 0; i < GANTRY_LENGTH(queue->entries); i++)
            found += queue->entries[i].place == RMA_PLACE_WANTED;
        gantry_rma_engine_unlock(me->team->engine);
    }
}

#define LOAN_BYTES (80 * KIB) /* a whole number of pages */
#define LOANS 8

static void ask_for_loans(struct rank *me, const struct region *target, const struct region *words)
{
    static const char source[LOAN_BYTES];
    gantry_signal signal = add_to(words, 8 * (uint64_t)me->rank, 1);

    forget_the_ring(me);
    await_stage(me, 1);
    for (int i = 0; i < LOANS; i++)
        assert_ok(gantry_rma_put_signal(me->context, 0, at(target, 0), gantry_place_of(source),
                                        LOAN_BYTES, &signal, NULL));
}

/* Ranks 1 and 2 ask for several loans each, and rank 0 can make only one at a time. */
static void share_the_last_loan(struct rank *me)
{
    struct region target = region_open(me, GPU_PLAIN, LOAN_BYTES),
                  words = region_open(me, HOST_HEAP, 24);

    if (me->rank == 0) {
        char *all = occupy_loans(me, 0);
        uint64_t others;

        reach_stage(me, 1);
        await_requests_for_loans(me, 1, LOANS);
        await_requests_for_loans(me, 2, LOANS);
        gantry_rma_engine_lock(me->team->engine);
        gantry_rma_pages_trim(&link_to(me, 1)->domain->loans, all, RMA_LOANS_BYTES - LOAN_BYTES);
        for (gantry_deadline deadline = SOON; region_word(&words, 8) < LOANS;) {
            assert_true(gantry_deadline_left_ms(deadline) > 0);
            gantry_rma_engine_progress(me->team->engine);
            gantry_sleep_ns(GANTRY_NS_PER_MS / 10);
        }
        others = region_word(&words, 16);
        gantry_rma_engine_keep_polling(me->team->engine);
        gantry_rma_engine_unlock(me->team->engine);
        assert_in_range(others, LOANS - 1, LOANS);
    } else {
        ask_for_loans(me, &target, &words);
    }
    assert_ok(gantry_context_wait(me->context, SOON));
    barrier(me);
    region_close(&words);
    region_close(&target);
}

static void senders_take_turns(void **state)
{
    threads = "000"; /* an I/O thread would wait for the lock */
    RUN(3, share_the_last_loan, .uses_gpu = true, .prepare = set_threads);
}

/* Rank 1 asks for loans, and is stopped. Rank 0 has posted nothing, but must get them back. */
static void stop_in_mid_put(struct rank *me)
{
    struct region target = region_open(me, GPU_PLAIN, LOAN_BYTES),
                  words = region_open(me, HOST_HEAP, 24);

    if (me->rank == 1) {
        ask_for_loans(me, &target, &words);
        await_stage(me, 99);
    }
    char *all = occupy_loans(me, 0);

    reach_stage(me, 1);
    await_requests_for_loans(me, 1, LOANS);
    stop_rank(me, 1);
    vacate_loans(me, all);
    assert_fails(gantry_signal_wait(at(&words, 8), 1, 1, SOON, NULL), GANTRY_ERR_PEER_LOST,
                 "has not answered");
    assert_non_null(occupy_loans(me, 0));
    kill(atomic_load(&me->shared->pids[1]), SIGKILL);
    region_close(&words);
    region_close(&target);
}

static void a_sender_that_stalls_is_lost_at_the_deadline(void **state)
{
    threads = "22";
    RUN(2, stop_in_mid_put, .uses_gpu = true, .timeout_ms = 2000, .killed = 1 << 1,
        .prepare = set_threads);
}

int run_bulk_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_is_as_wide_as_its_narrower_end),
        cmocka_unit_test(short_messages_wake_no_io_thread),
        cmocka_unit_test(a_fragment_is_cut_to_the_room_for_its_pieces),
        cmocka_unit_test(staged_tokens_share_writes),
        cmocka_unit_test(staged_tokens_take_short_payloads_along),
        cmocka_unit_test(a_link_ends_with_any_of_its_connections),
        cmocka_unit_test(waiting_for_room_loses_no_one),
        cmocka_unit_test(senders_take_turns),
        cmocka_unit_test(a_sender_that_stalls_is_lost_at_the_deadline),
    };

    return cmocka_run_group_tests_name("bulk", tests, NULL, NULL);
}
