/* What the test suites of RCCL and of aws-ofi-nccl assume, though NCCL does not. */
#include "tools/conform/cases/common.h"

#include "util/clock.h"

static void no_progress(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);

    team->fixture.never_progresses = true;
    op.peer = conform_last(team);
    conform_play(team, &op);
    if (team->fixture.session.api->has_get)
        conform_play(team, &(struct conform_op){ .is_get = true,
                                                 .peer = op.peer,
                                                 .source = op.source,
                                                 .target = op.target,
                                                 .bytes = op.bytes });
}

static void done_means_visible(CONFORM_CASE)
{
    size_t rounds = conform_rounds(16, 4);
    struct conform_op op = { .peer = conform_last(team), .bytes = 4 * MIB };
    bool is_target = team->rank == op.peer;

    op.source = conform_data(team, "source", op.bytes + rounds);
    op.target = conform_data(team, "target", op.bytes);
    for (; op.source_offset < rounds; op.source_offset++) {
        if (is_target)
            conform_expect(&op);
        conform_barrier(team);
        if (team->rank == op.origin)
            conform_post(team, &op);
        conform_drain(team, 0);
        /* Only the target goes on calling, since the origin's request may be waiting for it. */
        conform_gather(NULL, 0, NULL, is_target ? conform_poll : NULL, team);
        if (!is_target)
            continue;
        conform_window_verify(op.target, op.bytes - 8, 8, "after done and a barrier");
        conform_window_verify(op.target, 0, op.bytes, "after done and a barrier");
    }
}

static void register_is_barrier(CONFORM_CASE)
{
    uint64_t delay_ns = conform_rounds(200, 50) * GANTRY_NS_PER_MS;
    struct conform_window *window =
        conform_window_prepare(team, &(struct conform_window_spec){ "late", 4 * KIB });

    conform_barrier(team);
    /* The last rank's delay starts after this, so a slow machine cannot fail the case. */
    uint64_t start = gantry_now_ns();

    conform_barrier(team);
    if (team->rank == conform_last(team))
        gantry_sleep_ns(delay_ns + delay_ns / 8);
    conform_window_register(window);
    if (gantry_now_ns() - start < delay_ns)
        conform_fail("the registration returned before rank %u had begun its own",
                     conform_last(team));
}

static void flush_request(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);

    op.is_get = true;
    op.signals = NULL;
    conform_play_around(team, op, 1);
    conform_drain(team, 0);
    if (!conform_flush(team, 0, op.target, (team->rank + 1) % team->ranks))
        conform_fail("iflush gave a NULL request");
}

static void signals_without_flags(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);

    op.signals = conform_window_open(
        team, &(struct conform_window_spec){ "signals with flags 0", 64, .holds_signals = true });
    conform_play_around(team, op, 1);
}

static void null_logger(CONFORM_CASE)
{
    conform_team_finalize(team);
    team->quirks.null_logger = true;
    conform_cycle(team);
}

static void stride_zero(CONFORM_CASE)
{
    team->rank_stride = 0;
    conform_cycle(team);
}

static void beyond_depth(CONFORM_CASE)
{
    team->fixture.session.depth = GANTRY_MAX(2 * team->fixture.session.depth, 128);
    conform_fill_queues(team);
}

static void same_handle(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);
    struct conform_window twin = *op.target;

    conform_window_register(&twin);
    if (twin.buffer.registration.handle != op.target->buffer.registration.handle)
        conform_fail("the second registration's handle: expected %p, found %p",
                     op.target->buffer.registration.handle, twin.buffer.registration.handle);
    conform_window_deregister(&twin);
    conform_barrier(team);
    conform_play_around(team, op, 1);
}

static void shorter_duplicate(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);
    struct conform_window front = *op.target;

    front.bytes /= 2;
    conform_window_register(&front);
    if (front.buffer.registration.handle != op.target->buffer.registration.handle)
        conform_fail("the shorter registration's handle: expected %p, found %p",
                     op.target->buffer.registration.handle, front.buffer.registration.handle);
    conform_window_deregister(&front);
    conform_barrier(team);
    conform_play_around(team, op, 1);
}

#define VENDOR .is_vendor_only = true

const struct conform_rule conform_vendor_rules[] = {
    { "vendor/done-means-visible", "a put that is done is visible at its target",
      done_means_visible, VENDOR, .min_ranks = 2 },
    { "vendor/register-is-barrier", "a registration returns only once every rank has made it",
      register_is_barrier, VENDOR, .min_ranks = 2 },
    { "vendor/flush-request", "a flush gives a request", flush_request, VENDOR,
      .needs = CONFORM_NEEDS_GET | CONFORM_NEEDS_FLUSH },
    { "vendor/signals-without-flags", "signals work in memory that was registered with flags 0",
      signals_without_flags, VENDOR },
    { "vendor/null-logger", "init accepts a NULL logger", null_logger, VENDOR,
      .opens_itself = true },
    { "vendor/stride-zero", "a rank stride of 0 means 1", stride_zero, VENDOR, .opens_itself = true,
      .oldest = 14 },
    { "vendor/beyond-depth", "128 requests, and twice the advertised depth, may be in flight",
      beyond_depth, VENDOR },
    { "vendor/same-handle", "memory that is registered twice has one handle, which is counted",
      same_handle, VENDOR },
    { "vendor/shorter-duplicate", "the front of a registered buffer gets that buffer's handle",
      shorter_duplicate, VENDOR },
    { "vendor/no-progress", "operations finish though progress is never called, on either rank",
      no_progress, VENDOR, .min_ranks = 2 },
    { NULL },
};
