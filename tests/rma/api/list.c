/* Puts of many pieces. */
#include "rma/ranks.h"

#include "fakes/cuda/fake_cuda.h"
#include "rma/api/pieces.h"
#include "rma/api/post.h"
#include "util/random.h"

#include <signal.h>
#include <string.h>

enum {
    PAGES = 4500, /* more than a link takes at once */
    PAGE = 96,
    LARGE = 700 * KIB,
    BYTES = PAGES * PAGE + LARGE,
};

/* The pages in another order, some short or empty, with one large piece among them. */
static void draw_pieces(gantry_piece pieces[static PAGES], uint64_t seed)
{
    for (size_t i = 0; i < PAGES; i++)
        pieces[i] = (gantry_piece){ i * 7 % PAGES * PAGE, (PAGES - 1 - i) * PAGE,
                                    gantry_random_below(&seed, PAGE + 1) };
    pieces[PAGES / 2] = (gantry_piece){ PAGES * PAGE + 3, PAGES * PAGE, LARGE - 3 };
    pieces[0].bytes = pieces[PAGES - 1].bytes = 0;
}

static void put_pages(struct rank *me, enum flavour from, enum flavour to)
{
    static gantry_piece pieces[PAGES];
    static char sent[BYTES], expected[BYTES], found[BYTES];
    struct region source = region_open(me, from, 16 + BYTES),
                  target = region_open(me, to, 8 + BYTES);
    gantry_signal signal = add_to(&target, 0, 1);
    gantry_request *request;

    draw_pieces(pieces, from * FLAVOURS + to);
    make_pattern(sent, BYTES, 1);
    memset(expected, 0, BYTES);
    for (const gantry_piece *it = pieces; it < pieces + PAGES; it++)
        memcpy(expected + it->target_offset, sent + it->source_offset, it->bytes);
    if (me->rank == 0) {
        region_write(&source, 16, sent, BYTES);
        assert_ok(gantry_rma_put_list(me->context, 1, at(&target, 8), at(&source, 16), pieces,
                                      PAGES, &signal, &request));
        memset(pieces, 0xff, sizeof(pieces));
        assert_ok(gantry_request_wait(request, SOON));
    } else {
        assert_ok(gantry_signal_wait(signal.word, 1, 0, SOON, NULL));
        region_read(&target, 8, found, BYTES);
        assert_true(memcmp(found, expected, BYTES) == 0);
    }
    barrier(me);
    assert_int_equal(region_word(&target, 0), me->rank);
    region_close(&source);
    region_close(&target);
}

static void put_on_each_route(struct rank *me)
{
    put_pages(me, HOST_HEAP, HOST_ALLOCATED);
    put_pages(me, HOST_HEAP, HOST_HEAP);
    put_pages(me, GPU_SEGMENTS, GPU_PLAIN);
    put_pages(me, GPU_ALLOCATED, GPU_NEVER_RESET);
    put_pages(me, GPU_NEVER_RESET, GPU_NEVER_RESET);
}

static void a_list_arrives_whole_before_its_one_signal(void **state)
{
    RUN(2, put_on_each_route, .uses_gpu = true);
}

static void put_mapped(struct rank *me)
{
    if (me->argument && !on_real_gpu)
        FAKE(fake_cuda_fill_gpu, true);
    put_pages(me, GPU_SEGMENTS, GPU_ALLOCATED);
    if (!on_real_gpu)
        FAKE(fake_cuda_fill_gpu, false);
}

static void two_gpus(uint32_t rank)
{
    setenv("GANTRY_TEST_CUDA_DEVICES", "2", 1);
}

/* Registered cuMemAlloc memory is out of reach for kernels in the engine's own context. */
static void put_without_kernels(struct rank *me)
{
    put_pages(me, GPU_PLAIN, GPU_PLAIN);
}

static void a_mapped_list_needs_no_kernel_and_crosses_gpus(void **state)
{
    RUN(2, put_without_kernels, .uses_gpu = true, .prepare = no_helper);
    if (on_real_gpu)
        return;
    RUN(2, put_mapped, "on a full GPU", .uses_gpu = true);
    RUN(2, put_mapped, "on a full GPU", .uses_gpu = true, .prepare = two_gpus);
    RUN(2, put_mapped, .uses_gpu = true, .prepare = two_gpus);
}

static void put_slots(struct rank *me, size_t count, size_t slot)
{
    gantry_piece *pieces = calloc(count, sizeof(*pieces));
    struct region source = region_open(me, GPU_ALLOCATED, count * slot);
    struct region target = region_open(me, GPU_ALLOCATED, count * slot);
    struct region words = region_open(me, GPU_NEVER_RESET, 8);
    gantry_signal signal = add_to(&words, 0, 1);

    assert_non_null(pieces);
    for (size_t i = 0; i < count; i++)
        pieces[i] = (gantry_piece){ i * 5 % count * slot, i * 5 % count * slot, slot };
    region_fill(&source, 0, count * slot, 1);
    assert_ok(gantry_rma_put_list(me->context, 0, at(&target, 0), at(&source, 0), pieces, count,
                                  &signal, NULL));
    free(pieces);
    region_spin_until(&words, 0, 1);
    region_expect(&target, 0, count * slot, 1);
    assert_ok(gantry_context_wait(me->context, SOON));
    assert_int_equal(region_word(&words, 0), 1);
}

/* The first is more than a GPU's queue takes at once. It outlasts a launch of the helper, so blocks
 * leave in the middle of their runs. The second is long enough to start with longer runs. */
static void put_long_list(struct rank *me)
{
    put_slots(me, 70001, 16);
    put_slots(me, 2201, 16 * KIB);
}

static void a_list_may_be_longer_than_the_queue_of_a_gpu(void **state)
{
    RUN(1, put_long_list, .uses_gpu = true);
}

/* If the long piece were taken for one of the short ones, it would overrun the bounce buffer. */
static void put_nearly_equal_pieces(struct rank *me)
{
    enum {
        SHORT = 64,
        LONG = 1100 * KIB,
        ALL = 2 * SHORT + LONG
    };
    const gantry_piece a = { 0, 0, SHORT }, b = { SHORT, SHORT, SHORT }, empty = { 0 };
    const gantry_piece rest = { 2 * SHORT, 2 * SHORT, LONG };
    const gantry_piece lists[][4] = {
        { a, b, rest, empty }, { a, rest, empty, b }, { a, b, empty, rest }, { a, empty, rest, b }
    };
    struct region source = region_open(me, GPU_PLAIN, ALL),
                  target = region_open(me, GPU_PLAIN, ALL);

    for (unsigned i = 0; i < GANTRY_LENGTH(lists); i++) {
        region_fill(&source, 0, ALL, i + 1);
        assert_ok(gantry_rma_put_list(me->context, 0, at(&target, 0), at(&source, 0), lists[i],
                                      GANTRY_LENGTH(lists[i]), NULL, NULL));
        assert_ok(gantry_context_wait(me->context, SOON));
        region_expect(&target, 0, ALL, i + 1);
    }
    put_slots(me, 3, LONG);
}

static void a_long_piece_stays_out_of_the_runs_of_short_ones(void **state)
{
    RUN(1, put_nearly_equal_pieces, .uses_gpu = true, .prepare = no_helper);
}

static void post_bad_lists(struct rank *me)
{
    static const gantry_piece bad[] = { { 57, 0, 8 },
                                        { 0, 57, 8 },
                                        { 8, 8, UINT64_MAX - 3 },
                                        { UINT64_MAX - 3, 0, 1 },
                                        { 0, UINT64_MAX - 3, 1 } };
    struct region source = region_open(me, HOST_HEAP, 68),
                  target = region_open(me, HOST_ALLOCATED, 68);
    gantry_signal signal = add_to(&target, 0, 1);
    gantry_place to = at(&target, 4), from = at(&source, 4);

    region_fill(&source, 0, 68, 1);
    for (size_t i = 0; i < GANTRY_LENGTH(bad); i++)
        assert_fails(gantry_rma_put_list(me->context, 0, to, from,
                                         (gantry_piece[]){ { 8, 0, 8 }, bad[i] }, 2, &signal, NULL),
                     GANTRY_ERR_INVALID_ARGUMENT, "piece 1: the ");
    assert_fails(gantry_rma_put_list(me->context, 0, to, from, NULL, 1, NULL, NULL),
                 GANTRY_ERR_INVALID_ARGUMENT, "pieces is NULL");
    assert_fails(gantry_rma_put_list(me->context, 0, to, gantry_place_of(NULL),
                                     &(gantry_piece){ 0, 8, 8 }, 1, NULL, NULL),
                 GANTRY_ERR_INVALID_ARGUMENT, "neither");
    region_expect(&target, 0, 68, 0);
    assert_ok(gantry_rma_put_list(me->context, 0, to, from, NULL, 0, &signal, NULL));
    assert_ok(gantry_signal_wait(signal.word, 1, 0, SOON, NULL));
    region_close(&source);
}

static void a_bad_piece_is_named_and_nothing_is_posted(void **state)
{
    RUN(1, post_bad_lists);
}

static bool ends_within(uint64_t offset, uint64_t bytes, uint64_t room)
{
    uint64_t end;

    return !__builtin_add_overflow(offset, bytes, &end) && end <= room;
}

/* Appends to a list of one piece. All fit, the last places included, but for `odd` at `at`. */
static void append_pages_around(gantry_piece odd, size_t at, size_t count, const uint64_t rooms[2])
{
    gantry_piece *from = calloc(count, sizeof(*from)), *to = calloc(1 + count, sizeof(*to));
    struct rma_pieces list = { to, 1, PAGE };
    bool is_empty = odd.bytes == 0;
    bool fits = !is_empty && ends_within(odd.target_offset, odd.bytes, rooms[0]) &&
                ends_within(odd.source_offset, odd.bytes, rooms[1]);

    assert_true(from && to);
    for (size_t i = 0; i < count; i++)
        from[i] = (gantry_piece){ i % 3 ? i : GANTRY_MIN(rooms[0], INT64_MAX) - PAGE,
                                  i % 5 ? 2 * i : GANTRY_MIN(rooms[1], INT64_MAX) - PAGE, PAGE };
    from[at] = odd;
    assert_int_equal(gantry_rma_pieces_append(&list, from, count, rooms[0], rooms[1]),
                     fits || is_empty ? count : at);
    if (is_empty)
        memmove(from + at, from + at + 1, (count - at - 1) * sizeof(*from));
    assert_int_equal(list.count - 1, fits || is_empty ? count - is_empty : at);
    assert_true(memcmp(to + 1, from, (list.count - 1) * sizeof(*to)) == 0);
    assert_int_equal(list.bytes, fits && odd.bytes != PAGE ? 0 : PAGE);
    free(from);
    free(to);
}

/* Each word in turn is near a limit, or half the range of a word away from it. */
static void an_odd_piece_is_found_anywhere_among_equal_ones(void **state)
{
    static const uint64_t rooms[][2] = { { 1000, 2000 },
                                         { 2000, 1000 },
                                         { 1000, UINT64_MAX - 4096 } };
    uint64_t seed = 1;

    for (int round = 0; round < 50000; round++) {
        const uint64_t *room = rooms[gantry_random_below(&seed, GANTRY_LENGTH(rooms))];
        const uint64_t limits[] = { 0, PAGE, room[0] - PAGE, room[1] - PAGE, room[0], room[1] };
        uint64_t words[] = { 0, 0, PAGE }, *word = &words[gantry_random_below(&seed, 3)];
        size_t count = 1 + gantry_random_below(&seed, 100), at = gantry_random_below(&seed, count);

        *word = limits[gantry_random_below(&seed, GANTRY_LENGTH(limits))] - 1;
        *word += gantry_random_below(&seed, 3);
        *word += gantry_random_below(&seed, 2) << 63;
        append_pages_around((gantry_piece){ words[0], words[1], words[2] }, at, count, room);
    }
}

static void empty_pieces_are_not_appended_to_a_mixed_list(void **state)
{
    const gantry_piece empty[100] = { 0 };
    gantry_piece array[2 + GANTRY_LENGTH(empty)] = { { 0, 0, 1 }, { 1, 1, 2 } };
    struct rma_pieces list = { array, 2, 0 };

    assert_int_equal(gantry_rma_pieces_append(&list, empty, GANTRY_LENGTH(empty), PAGE, PAGE),
                     GANTRY_LENGTH(empty));
    assert_int_equal(list.count, 2);
}

/* To a rank that is stopped, so that the puts pile up. They come from two windows, 50 from each in
 * turn, with flushes between them. With an argument, the team is aborted before any has finished.
 */
static void gather_puts(struct rank *me)
{
    enum {
        PUTS = 1500, /* more than may be in flight */
        ROOM = PUTS * PAGE
    };
    static char expected[ROOM], found[ROOM], patterns[2][ROOM];
    static gantry_request *requests[PUTS];
    struct region sources[2], target = region_open(me, GPU_ALLOCATED, ROOM),
                              words = region_open(me, GPU_NEVER_RESET, 8);
    gantry_signal signal = add_to(&words, 0, 1);
    gantry_request *flush;
    unsigned shared = 0;

    for (int i = 0; i < 2; i++) {
        sources[i] = region_open(me, GPU_ALLOCATED, ROOM);
        make_pattern(patterns[i], ROOM, 1 + i);
        region_write(&sources[i], 0, patterns[i], ROOM);
    }
    barrier(me);
    if (me->rank == 0)
        stop_rank(me, 1);
    for (size_t i = 0; i < PUTS; i++) {
        size_t to = i * 7 % PUTS * PAGE, from = (PUTS - 1 - i) * PAGE, bytes = 1 + i % PAGE;

        memcpy(expected + to, patterns[i / 50 % 2] + from, bytes);
        if (me->rank == 1)
            continue;
        assert_ok(gantry_rma_put_gathered(me->context, 1, at(&target, to),
                                          at(&sources[i / 50 % 2], from), bytes, &requests[i]));
        shared += i > 0 && requests[i] == requests[i - 1];
        if (i % 333 == 0)
            assert_ok(gantry_rma_flush(me->context, 1, &flush));
    }
    if (me->rank == 0) {
        assert_int_equal(shared > 0, gantry_window_is_mapped(target.window, 1));
        assert_fails(gantry_rma_put_gathered(me->context, 1, at(&target, ROOM), at(sources + 1, 0),
                                             1, &flush),
                     GANTRY_ERR_INVALID_ARGUMENT, "exceeds");
        assert_ok(gantry_rma_signal(me->context, 1, &signal, NULL));
        if (me->argument)
            gantry_team_abort(me->team);
        assert_int_equal(kill(me->shared->pids[1], SIGCONT), 0);
        for (size_t i = 0; i < PUTS; i++)
            assert_int_equal(gantry_request_wait(requests[i], SOON),
                             me->argument ? GANTRY_ERR_INVALID_STATE : GANTRY_OK);
        reach_stage(me, 1);
    } else if (me->argument) {
        await_stage(me, 1);
    } else {
        region_spin_until(&words, 0, 1);
        region_read(&target, 0, found, ROOM);
        assert_memory_equal(found, expected, ROOM);
        await_stage(me, 1);
    }
}

static void gathered_puts_arrive_or_fail_and_each_is_told(void **state)
{
    RUN(2, gather_puts, .uses_gpu = true);
    RUN(2, gather_puts, "abort", .uses_gpu = true);
}

int run_list_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_arrives_whole_before_its_one_signal),
        cmocka_unit_test(a_mapped_list_needs_no_kernel_and_crosses_gpus),
        cmocka_unit_test(a_list_may_be_longer_than_the_queue_of_a_gpu),
        cmocka_unit_test(a_long_piece_stays_out_of_the_runs_of_short_ones),
        cmocka_unit_test(a_bad_piece_is_named_and_nothing_is_posted),
        cmocka_unit_test(an_odd_piece_is_found_anywhere_among_equal_ones),
        cmocka_unit_test(empty_pieces_are_not_appended_to_a_mixed_list),
        cmocka_unit_test(gathered_puts_arrive_or_fail_and_each_is_told),
    };

    return cmocka_run_group_tests_name("list", tests, NULL, NULL);
}
