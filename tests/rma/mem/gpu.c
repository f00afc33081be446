/* What is special to GPUs: a target that is full, the kernels, and a driver that fails. */
#include "rma/ranks.h"

#include "fakes/cuda/fake_cuda.h"
#include "util/clock.h"

#include <limits.h>
#include <string.h>

/* Spins until *word >= value; traps after 20 s. */
static const char spin_ptx[] = ".version 6.3\n.target sm_70\n.address_size 64\n"
                               ".visible .entry spin(.param .u64 word, .param .u64 value) {\n"
                               "    .reg .u64 %word, %value, %seen, %now, %end;\n"
                               "    .reg .pred %p;\n"
                               "    ld.param.u64 %word, [word];\n"
                               "    ld.param.u64 %value, [value];\n"
                               "    mov.u64 %end, %globaltimer;\n"
                               "    add.u64 %end, %end, 20000000000;\n"
                               "again:\n"
                               "    mov.u64 %now, %globaltimer;\n"
                               "    setp.gt.u64 %p, %now, %end;\n"
                               "    @%p trap;\n"
                               "    nanosleep.u32 2000;\n"
                               "    ld.volatile.u64 %seen, [%word];\n"
                               "    setp.lt.u64 %p, %seen, %value;\n"
                               "    @%p bra again;\n"
                               "}\n";

/* Fills a real GPU with a kernel that waits for the word, queues another behind it,
 * and blocks in cuMemFree until the kernel ends. */
static void occupy_real_gpu(struct rank *me, const struct region *words, uint64_t value,
                            unsigned stage)
{
    const struct gantry_cuda *cuda;
    gantry_cu_pointer spare, word = (uintptr_t)words->base;
    gantry_cu_function spin;
    gantry_cu_module module;
    gantry_cu_stream stream;

    assert_ok(gantry_cuda_load(&cuda));
    assert_cuda(cuda->cuModuleLoadData(&module, spin_ptx));
    assert_cuda(cuda->cuModuleGetFunction(&spin, module, "spin"));
    assert_cuda(cuda->cuStreamCreateWithPriority(&stream, GANTRY_CU_STREAM_NON_BLOCKING, 0));
    assert_cuda(cuda->cuMemAlloc_v2(&spare, 4 * MIB));
    for (int launch = 0; launch < 2; launch++)
        assert_cuda(cuda->cuLaunchKernel(spin, 4096, 1, 1, 512, 1, 1, 0, stream,
                                         (void *[]){ &word, &value }, NULL));
    gantry_sleep_ns(20 * GANTRY_NS_PER_MS);
    reach_stage(me, stage);
    if (words->flavour != GPU_PLAIN)
        assert_cuda(cuda->cuMemFree_v2(spare));
    assert_cuda(cuda->cuStreamSynchronize(stream));
    assert_cuda(cuda->cuModuleUnload(module));
}

static void occupy_gpu(struct rank *me, const struct region *words, uint64_t value, unsigned stage)
{
    if (on_real_gpu) {
        occupy_real_gpu(me, words, value, stage);
        return;
    }
    FAKE(fake_cuda_fill_gpu, true);
    reach_stage(me, stage);
    region_spin_until(words, 0, value);
}

static void full_target(struct rank *me)
{
    static const size_t sizes[] = { 1, 8, 4097, 200 * KIB, 3 * MIB + 1 };
    enum {
        REPEATS = 12,
        ROOM = 4 * MIB
    };
    unsigned stage = 0;

    for (int flavour = HOST_FLAVOURS; flavour < FLAVOURS; flavour++) {
        struct region source = region_open(me, flavour, ROOM),
                      target = region_open(me, flavour, ROOM);
        struct region words = region_open(me, flavour, 8);
        gantry_signal signal = add_to(&words, 0, 1);

        for (size_t i = 0; i < GANTRY_LENGTH(sizes); i++) {
            region_fill(&source, 0, sizes[i], ++stage);
            if (me->rank == 1) {
                occupy_gpu(me, &words, (i + 1) * REPEATS, stage);
                region_expect(&target, 0, sizes[i], stage);

                /* A revoked launch that starts now must not bring the old bytes back. */
                region_fill(&target, 0, sizes[i], 0);
                if (!on_real_gpu)
                    FAKE(fake_cuda_fill_gpu, false);
                gantry_sleep_ns(2 * GANTRY_NS_PER_MS);
                region_expect(&target, 0, sizes[i], 0);
                assert_int_equal(region_word(&words, 0), (i + 1) * REPEATS);
            } else {
                await_stage(me, stage);
                for (int repeat = 0; repeat < REPEATS; repeat++)
                    assert_ok(gantry_rma_put_signal(me->context, 1, at(&target, 0), at(&source, 0),
                                                    sizes[i], &signal, NULL));
                assert_ok(gantry_context_wait(me->context, SOON));
            }
            barrier(me);
        }
        region_close(&source);
        region_close(&target);
        region_close(&words);
    }
}

static void data_arrives_while_the_target_gpu_is_full(void **state)
{
    RUN(2, full_target, .uses_gpu = true);
}

/* Bursts and gaps, so that the helper comes and goes with work in its hands. */
static void dense_traffic(struct rank *me)
{
    enum {
        BURSTS = 150,
        MAX_COUNT = 40,
        SLOT = 9000
    };
    struct region source = region_open(me, GPU_ALLOCATED, MAX_COUNT * SLOT);
    struct region target = region_open(me, GPU_ALLOCATED, MAX_COUNT * SLOT);
    struct region words = region_open(me, GPU_ALLOCATED, 8);
    gantry_signal signal = add_to(&words, 0, 1);
    uint64_t sent = 0;

    for (size_t burst = 1; burst <= BURSTS; burst++) {
        size_t count = 1 + burst * 7 % MAX_COUNT, bytes = 1 + burst * 611 % (SLOT - 16);
        size_t from = burst % 16, to = burst % 3 ? from : burst / 3 % 16;

        region_fill(&source, from, count * bytes, burst);
        gantry_sleep_ns(burst % 5 * 60 * GANTRY_NS_PER_US);
        for (size_t i = 0; i < count; i++, sent++)
            assert_ok(gantry_rma_put_signal(me->context, 0, at(&target, to + i * bytes),
                                            at(&source, from + i * bytes), bytes, &signal, NULL));
        assert_ok(gantry_context_wait(me->context, SOON));
        assert_int_equal(region_word(&words, 0), sent);
        region_expect(&target, to, count * bytes, burst);
    }
    if (!on_real_gpu)
        assert_int_equal(FAKE(fake_cuda_calls, "cuLaunchKernel") > 0, me->argument == NULL);
}

static void the_helper_does_each_op_once(void **state)
{
    RUN(1, dense_traffic, .uses_gpu = true);
    RUN(1, dense_traffic, "without", .uses_gpu = true, .prepare = no_helper);
}

/* The target reads the tokens the moment that their signal shows. */
static void scattered_tokens(struct rank *me)
{
    enum {
        ROUNDS = 4,
        TOKENS = 100,
        SLOT = 20 * KIB
    };
    struct region source = region_open(me, GPU_ALLOCATED, TOKENS * SLOT);
    struct region target = region_open(me, GPU_ALLOCATED, TOKENS * SLOT);
    struct region words = region_open(me, GPU_NEVER_RESET, 8);
    gantry_signal signal = add_to(&words, 0, 1);

    for (unsigned round = 1; round <= ROUNDS; round++) {
        size_t bytes = round % 2 ? 7 * KIB : SLOT;

        if (!on_real_gpu)
            FAKE(fake_cuda_limit_blocks, round <= 2 ? 3 : UINT_MAX);
        region_fill(&source, 0, TOKENS * bytes, round);
        barrier(me);
        for (size_t i = 0; me->rank == 0 && i < TOKENS; i++)
            assert_ok(gantry_rma_put(me->context, 1, at(&target, i * 7 % TOKENS * bytes),
                                     at(&source, i * 7 % TOKENS * bytes), bytes, NULL));
        if (me->rank == 0) {
            assert_ok(gantry_rma_signal(me->context, 1, &signal, NULL));
            assert_ok(gantry_context_wait(me->context, SOON));
        } else {
            region_spin_until(&words, 0, round);
            region_expect(&target, 0, TOKENS * bytes, round);
        }
    }
    barrier(me);
    assert_int_equal(region_word(&words, 0), me->rank * ROUNDS);
}

static void staged(uint32_t rank)
{
    (void)rank;
    setenv("GANTRY_MAP_PEERS", "no", 1);
}

static void a_signal_follows_copies_that_other_blocks_make(void **state)
{
    (void)state;
    RUN(2, scattered_tokens, .uses_gpu = true);
    RUN(2, scattered_tokens, .uses_gpu = true, .prepare = staged);
}

/* Signals to itself until the helper has been launched, and returns how many that took. */
static uint64_t signal_until_launched(struct rank *me, const gantry_signal *signal)
{
    gantry_deadline deadline = SOON;
    uint64_t sent = 0;

    while (FAKE(fake_cuda_calls, "cuLaunchKernel") == 0) {
        assert_true(gantry_deadline_left_ms(deadline) > 0);
        for (int i = 0; i < 16; i++, sent++) {
            gantry_signal next = *signal;

            next.word.offset += sent % 2 * sizeof(uint64_t);
            assert_ok(gantry_rma_signal(me->context, 0, &next, NULL));
        }
        assert_ok(gantry_context_wait(me->context, SOON));
    }
    return sent;
}

static void lone_signal(struct rank *me)
{
    struct region words = region_open(me, GPU_NEVER_RESET, 8);
    gantry_signal signal = add_to(&words, 0, 1);
    bool is_stuck = me->argument;

    FAKE(fake_cuda_fill_gpu, is_stuck);
    assert_ok(gantry_rma_signal(me->context, 0, &signal, NULL));
    assert_ok(gantry_context_wait(me->context, SOON));
    assert_int_equal(region_word(&words, 0), 1);
    for (gantry_deadline deadline = SOON; FAKE(fake_cuda_calls, "cuLaunchKernel") <= is_stuck;) {
        assert_true(gantry_deadline_left_ms(deadline) > 0);
        gantry_sleep_ns(GANTRY_NS_PER_MS);
    }
    FAKE(fake_cuda_fill_gpu, false);
}

/* Signals that wait for each other on a slow stream would never add up to dense traffic. */
static void one_signal_is_enough_to_launch_the_helper(void **state)
{
    (void)state;
    if (on_real_gpu)
        skip();
    RUN(1, lone_signal, .uses_gpu = true);
}

static void a_launch_that_is_stuck_is_followed_by_another(void **state)
{
    (void)state;
    if (on_real_gpu)
        skip();
    RUN(1, lone_signal, "stuck", .uses_gpu = true);
}

static void preempted(struct rank *me)
{
    enum {
        COUNT = 200
    };
    struct region words = region_open(me, GPU_ALLOCATED, 16);
    gantry_signal signal = add_to(&words, 0, 1);

    FAKE(fake_cuda_preempt, GANTRY_NS_PER_S);
    uint64_t sent = signal_until_launched(me, &signal);

    for (int i = 0; i < COUNT; i++) {
        assert_ok(gantry_rma_signal(me->context, 0, &signal, NULL));
        assert_ok(gantry_context_wait(me->context, SOON));
    }
    assert_int_equal(region_word(&words, 0), sent / 2 + COUNT);
    /* One launch for each second of rest. Without the rest, there is one for every few signals. */
    assert_in_range(FAKE(fake_cuda_calls, "cuLaunchKernel"), 1, COUNT / 10);
}

static void a_preempted_helper_rests_and_loses_nothing(void **state)
{
    (void)state;
    if (on_real_gpu)
        skip();
    RUN(1, preempted, .uses_gpu = true);
}

static void close_on_full_gpu(struct rank *me)
{
    struct region words = region_open(me, GPU_ALLOCATED, 16);
    gantry_signal signal = add_to(&words, 0, 1);
    gantry_deadline deadline = SOON;

    FAKE(fake_cuda_fill_gpu, true);
    signal_until_launched(me, &signal);
    gantry_team_close(me->team);
    me->team = NULL;

    /* The launch still has its mailboxes, and all is given back once it has run. */
    assert_int_equal(FAKE(fake_cuda_live).registrations, 1);
    FAKE(fake_cuda_fill_gpu, false);
    while (FAKE(fake_cuda_live).primary_retains > 1) {
        assert_true(gantry_deadline_left_ms(deadline) > 0);
        gantry_sleep_ns(GANTRY_NS_PER_MS);
    }
    assert_int_equal(FAKE(fake_cuda_live).registrations, 0);
}

static void closing_does_not_wait_for_a_launch_that_is_stuck(void **state)
{
    (void)state;
    if (on_real_gpu)
        skip();
    RUN(1, close_on_full_gpu, .uses_gpu = true);
}

static void exclusive(uint32_t rank)
{
    (void)rank;
    setenv("GANTRY_TEST_CUDA_ATTRIBUTES", "20=3", 1);
}

static void put_in_primary_context(struct rank *me)
{
    struct region region = region_open(me, GPU_ALLOCATED, 2 * MIB);

    region_fill(&region, 0, MIB, 1);
    assert_ok(gantry_rma_put(me->context, 0, at(&region, MIB), at(&region, 0), MIB, NULL));
    assert_ok(gantry_context_wait(me->context, SOON));
    region_expect(&region, MIB, MIB, 1);
    assert_int_equal(FAKE(fake_cuda_calls, "cuCtxCreate_v2"), 0);
}

static void an_exclusive_gpu_gets_no_context_of_ours(void **state)
{
    (void)state;
    if (on_real_gpu)
        skip();
    RUN(1, put_in_primary_context, .uses_gpu = true, .prepare = exclusive);
}

/* Densely, for the helper to take them: up to the size that a command holds, and just past it. */
static void tiny_puts(struct rank *me)
{
    enum {
        COUNT = 512,
        SLOT = 32
    };
    static char expected[COUNT * SLOT], found[sizeof(expected)], source[sizeof(expected)];
    struct region target = region_open(me, GPU_ALLOCATED, sizeof(expected));

    for (uint64_t round = 1; round <= 8; round++) {
        make_pattern(source, sizeof(source), round);
        for (size_t i = 0; i < COUNT; i++) {
            size_t bytes = 1 + i % 9, offset = i * SLOT + i % 16;

            memcpy(expected + offset, source + i, bytes);
            assert_ok(gantry_rma_put(me->context, 0, at(&target, offset),
                                     gantry_place_of(source + i), bytes, NULL));
            if (round % 2)
                assert_ok(gantry_context_wait(me->context, SOON));
        }
        assert_ok(gantry_context_wait(me->context, SOON));
        region_read(&target, 0, found, sizeof(found));
        assert_memory_equal(found, expected, sizeof(found));
    }
}

static void tiny_puts_keep_to_their_bytes(void **state)
{
    RUN(1, tiny_puts, .uses_gpu = true);
}

static void bulk_copies(struct rank *me)
{
    enum {
        COPIES = 20,
        SLOT = 700 * KIB
    };
    struct region source = region_open(me, GPU_SEGMENTS, COPIES * SLOT);
    struct region target = region_open(me, GPU_ALLOCATED, COPIES * SLOT);
    struct region words = region_open(me, GPU_NEVER_RESET, 8);
    gantry_signal signal = add_to(&words, 0, 1);

    for (size_t i = 0; i < COPIES; i++)
        region_fill(&source, i * SLOT + i % 2 * i, SLOT - 32 - i, i + 1);
    for (size_t i = 0; i < COPIES; i++)
        assert_ok(gantry_rma_put_signal(me->context, 0, at(&target, i * SLOT + i % 5 * 4),
                                        at(&source, i * SLOT + i % 2 * i), SLOT - 32 - i, &signal,
                                        NULL));
    assert_ok(gantry_context_wait(me->context, SOON));
    assert_int_equal(region_word(&words, 0), COPIES);
    for (size_t i = 0; i < COPIES; i++) {
        region_expect(&target, i * SLOT + i % 5 * 4, SLOT - 32 - i, i + 1);
        region_expect(&target, (i + 1) * SLOT + i % 5 * 4 - 32 - i, 16, 0);
    }
    if (!on_real_gpu)
        assert_true(FAKE(fake_cuda_calls, "cuLaunchKernel") > 0);
    region_close(&source);
}

static void large_copies_keep_to_their_range_at_any_alignment(void **state)
{
    RUN(1, bulk_copies, .uses_gpu = true);
}

static void mapped_or_not(struct rank *me)
{
    gantry_peer_info info = { sizeof(info) };
    const struct gantry_cuda *cuda;
    gantry_cu_context before, after;

    assert_ok(gantry_cuda_load(&cuda));
    assert_ok(gantry_team_describe_peer(me->team, 1 - me->rank, &info));
    assert_cuda(cuda->cuCtxGetCurrent(&before));
    for (int flavour = HOST_FLAVOURS; flavour < FLAVOURS; flavour++) {
        struct region region = region_open(me, flavour, 5 * MIB);
        bool can_map = flavour != GPU_NEVER_RESET;

        assert_int_equal(gantry_window_is_mapped(region.window, 1 - me->rank),
                         can_map && strcmp(info.link, "shm") == 0);
        assert_ok(gantry_rma_put(me->context, 1 - me->rank, at(&region, 0), at(&region, 2 * MIB),
                                 MIB, NULL));
        assert_ok(gantry_context_wait(me->context, SOON));
        barrier(me);
        region_close(&region);
    }
    gantry_team_close(me->team);
    me->team = NULL;
    assert_cuda(cuda->cuCtxGetCurrent(&after));
    assert_ptr_equal(before, after);
    if (!on_real_gpu) {
        struct fake_cuda_counts live = FAKE(fake_cuda_live);

        assert_int_equal(live.primary_retains, 1);
        assert_int_equal(live.contexts + live.streams + live.allocations + live.registrations +
                             live.handles + live.reservations + live.mappings,
                         0);
    }
}

static void gpu_memory_is_mapped_and_all_is_given_back(void **state)
{
    RUN(2, mapped_or_not, .uses_gpu = true);
}

static void failing_target(struct rank *me)
{
    struct region data = region_open(me, GPU_PLAIN, MIB), words = region_open(me, HOST_HEAP, 8);
    gantry_signal signal = add_to(&words, 0, 1);
    gantry_request *request;

    if (me->rank == 1)
        FAKE(fake_cuda_fail, "cuMemcpyAsync", 2, 700);
    barrier(me);
    if (me->rank == 0) {
        assert_ok(gantry_rma_put_signal(me->context, 1, at(&data, 0), at(&data, 0), MIB, &signal,
                                        &request));
        assert_fails(gantry_request_wait(request, SOON), GANTRY_ERR_PEER_LOST, "rank 1");
    } else {
        assert_fails(gantry_signal_wait(signal.word, 1, 0, SOON, NULL), GANTRY_ERR_VENDOR,
                     "cuMemcpyAsync failed");
        FAKE(fake_cuda_drain);
    }
    assert_int_equal(region_word(&words, 0), 0);
    region_close(&words);
}

static void a_failed_copy_gives_neither_signal_nor_success(void **state)
{
    if (on_real_gpu)
        skip();
    RUN(2, failing_target, .uses_gpu = true, .prepare = no_helper);
}

static void stalled_word(struct rank *me)
{
    struct region words = region_open(me, GPU_PLAIN, 8);
    gantry_signal signal = add_to(&words, 0, 1);

    FAKE(fake_cuda_hold_streams, true);
    for (int i = 0; i < 2; i++)
        assert_fails(gantry_signal_wait(signal.word, 1, 0, gantry_deadline_after_ms(1), NULL),
                     GANTRY_ERR_TIMEOUT, "could not be read");
    FAKE(fake_cuda_hold_streams, false);
    assert_ok(gantry_rma_signal(me->context, 0, &signal, NULL));
    assert_ok(gantry_signal_wait(signal.word, 1, 0, SOON, NULL));
    region_close(&words);
}

static void a_wait_on_a_stalled_gpu_keeps_its_deadline(void **state)
{
    if (on_real_gpu)
        skip();
    RUN(1, stalled_word, .uses_gpu = true, .prepare = no_helper);
}

static void with_a_failing_call(struct rank *me)
{
    FAKE(fake_cuda_fail, me->argument, 0, GANTRY_CU_ERROR_OUT_OF_MEMORY);

    struct region region = region_open(me, GPU_ALLOCATED, 2 * MIB);

    region_fill(&region, 0, MIB, 1 + me->rank);
    barrier(me);
    assert_ok(
        gantry_rma_put(me->context, 1 - me->rank, at(&region, MIB), at(&region, 0), MIB, NULL));
    assert_ok(gantry_context_wait(me->context, SOON));
    barrier(me);
    region_expect(&region, MIB, MIB, 2 - me->rank);
}

static void what_only_adds_speed_may_fail(void **state)
{
    static const char *const calls[] = { "cuCtxCreate_v2", "cuModuleLoadData", "cuLaunchKernel",
                                         "cuMemExportToShareableHandle",
                                         "cuMemImportFromShareableHandle" };

    if (on_real_gpu)
        skip();
    for (size_t i = 0; i < GANTRY_LENGTH(calls); i++)
        RUN(2, with_a_failing_call, calls[i], .uses_gpu = true);
}

int run_gpu_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_arrives_while_the_target_gpu_is_full),
        cmocka_unit_test(the_helper_does_each_op_once),
        cmocka_unit_test(a_signal_follows_copies_that_other_blocks_make),
        cmocka_unit_test(one_signal_is_enough_to_launch_the_helper),
        cmocka_unit_test(a_launch_that_is_stuck_is_followed_by_another),
        cmocka_unit_test(a_preempted_helper_rests_and_loses_nothing),
        cmocka_unit_test(closing_does_not_wait_for_a_launch_that_is_stuck),
        cmocka_unit_test(an_exclusive_gpu_gets_no_context_of_ours),
        cmocka_unit_test(tiny_puts_keep_to_their_bytes),
        cmocka_unit_test(large_copies_keep_to_their_range_at_any_alignment),
        cmocka_unit_test(gpu_memory_is_mapped_and_all_is_given_back),
        cmocka_unit_test(a_failed_copy_gives_neither_signal_nor_success),
        cmocka_unit_test(a_wait_on_a_stalled_gpu_keeps_its_deadline),
        cmocka_unit_test(what_only_adds_speed_may_fail),
    };

    return cmocka_run_group_tests_name("gpu", tests, NULL, NULL);
}
