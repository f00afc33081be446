/* The kinds and shapes of memory that NCCL registers. */
#include "tools/conform/cases/common.h"

#define SEGMENTS 4

static void mixed(CONFORM_CASE)
{
    size_t bytes = 96 * KIB, slot = 0;
    struct conform_window *sources[2], *targets[2], *signals[2];

    for (int on_host = 0; on_host < 2; on_host++) {
        struct conform_window_spec spec = { "source", bytes, .is_on_host = on_host };

        sources[on_host] = conform_window_open(team, &spec);
        spec.name = on_host ? "host target" : "GPU target";
        spec.bytes = 32 * bytes;
        targets[on_host] = conform_window_open(team, &spec);
        spec.name = on_host ? "host signals" : "GPU signals";
        spec.bytes = sizeof(uint64_t);
        spec.holds_signals = true;
        spec.flags = GANTRY_PLUGIN_REGION_STRICT_ORDER;
        signals[on_host] = conform_window_open(team, &spec);
    }
    for (unsigned choice = 0; choice < 16; choice++) {
        struct conform_op op = { .source = sources[choice & 1],
                                 .target = targets[choice >> 1 & 1],
                                 .signals = signals[choice >> 2 & 1],
                                 .bytes = choice >> 3 ? bytes - 1 : 8,
                                 .target_offset = slot++ * bytes };

        conform_play_around(team, op, 1);
        op.is_get = true;
        op.signals = NULL;
        op.target_offset = slot++ * bytes;
        if (team->fixture.session.api->has_get)
            conform_play_around(team, op, 1);
    }
}

static void inline_values(CONFORM_CASE)
{
    size_t values = 32;
    struct conform_op op = conform_simple_op(team);

    op.source = conform_window_open(team, &(struct conform_window_spec){
                                              .name = "inline values",
                                              .bytes = values * sizeof(uint64_t),
                                              .is_on_host = true,
                                              .buffer_flags = PLUGIN_BUFFER_HEAP,
                                              .lead = sizeof(uint64_t),
                                          });
    for (size_t i = 0; i < values; i++) {
        op.bytes = (size_t)1 << (i % 4);
        op.source_offset = i * sizeof(uint64_t);
        op.target_offset = 2 * op.source_offset;
        conform_play_around(team, op, 1);
    }
}

/* Puts and gets on either side of one edge: up to it, from it, and across it. */
static void straddle(struct conform_team *team, struct conform_op op, size_t edge, size_t reach)
{
    const size_t ranges[][2] = { { edge - reach, reach },
                                 { edge, reach },
                                 { edge - reach, 2 * reach } };

    for (size_t i = 0; i < GANTRY_LENGTH(ranges); i++) {
        op.target_offset = ranges[i][0];
        op.bytes = ranges[i][1];
        /* Another edge at the source, and never the bytes that the target has already. */
        op.source_offset = PLUGIN_SEGMENT_BYTES - op.bytes / 2 + i + (op.is_get ? 3 : 0);
        conform_play_around(team, op, 1);
        conform_drain(team, 0);
        conform_await_range(team, op.target, op.target_offset, op.bytes);
        conform_barrier(team);
    }
}

static void segments(CONFORM_CASE)
{
    static const size_t reaches[] = { 1,  65,          4 * KIB + 1, 64 * KIB - 1, 63,
                                      64, 4 * KIB - 1, 4 * KIB,     64 * KIB + 1, 64 * KIB };
    struct conform_window_spec spec = { "source", SEGMENTS * PLUGIN_SEGMENT_BYTES,
                                        .buffer_flags = PLUGIN_BUFFER_SEGMENTED };
    struct conform_op op = { .source = conform_window_open(team, &spec) };

    spec.name = "target";
    op.target = conform_window_open(team, &spec);
    op.target->is_rewritten = true;
    for (int pass = 0; pass < (team->fixture.session.api->has_get ? 2 : 1); pass++) {
        op.is_get = pass == 1;
        for (size_t i = 0; i < conform_rounds(GANTRY_LENGTH(reaches), 3); i++)
            straddle(team, op, (1 + i % (SEGMENTS - 1)) * PLUGIN_SEGMENT_BYTES, reaches[i]);
        conform_settle(team);
        op.source_offset = (size_t)pass;
        op.bytes = spec.bytes - op.source_offset;
        conform_play_around(team, op, 1);
        conform_settle(team);
    }
}

static void dmabuf_offset(CONFORM_CASE)
{
    struct conform_window_spec spec = { "source", 12 * KIB, .registration = PLUGIN_DMABUF,
                                        .lead = 68 * KIB + 256 };
    struct conform_op op = { .source = conform_window_open(team, &spec), .bytes = spec.bytes };

    spec.name = "target";
    spec.lead = 512;
    op.target = conform_window_open(team, &spec);
    conform_play_around(team, op, 1);
}

static void uneven_sizes(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);

    op.target = conform_data(team, "uneven", (team->rank + 1) * 64 * KIB);
    for (op.peer = 0; op.peer < team->ranks; op.peer++) {
        op.origin = (op.peer + team->ranks - 1) % team->ranks;
        op.target_offset = (op.peer + 1) * 64 * KIB - op.bytes;
        conform_play(team, &op);
    }
}

static void many_windows(CONFORM_CASE)
{
    struct conform_window *windows[64];
    size_t count = conform_rounds(GANTRY_LENGTH(windows), 24);
    struct conform_op op = conform_simple_op(team);

    for (size_t i = 0; i < count; i++) {
        windows[i] =
            conform_window_prepare(team, &(struct conform_window_spec){ "one of many", op.bytes });
        conform_window_register(windows[i]);
    }
    for (size_t i = 0; i < count; i += 3)
        conform_window_close(windows[i]);
    conform_barrier(team);
    for (size_t i = 0; i < count; i++) {
        op.target = windows[i];
        if (i % 3)
            conform_play_around(team, op, 1);
    }
}

static void register_again(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);

    conform_exchange(team, op);
    /* The same address, with a larger size. */
    for (size_t round = 0; round < conform_rounds(6, 2); round++) {
        struct conform_window *window = conform_window_prepare(
            team, &(struct conform_window_spec){ "registered again", 2 * op.bytes });

        op.target = window;
        for (size_t half = 0; half < 2; half++) {
            window->bytes = (half + 1) * op.bytes;
            op.target_offset = half * op.bytes;
            conform_window_register(window);
            conform_barrier(team);
            conform_exchange(team, op);
            conform_window_deregister(window);
        }
        /* The next is likely to get this address too, with other pages behind it. */
        conform_window_close(window);
    }
}

static void register_twice(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);
    struct conform_window *whole = op.target, front = *whole;

    front.bytes = op.bytes /= 2;
    conform_window_register(&front);
    conform_barrier(team);
    op.target = &front;
    conform_exchange(team, op);
    conform_window_deregister(&front);
    conform_barrier(team);
    op.target = whole;
    op.target_offset = op.bytes;
    conform_play_around(team, op, 1);
}

const struct conform_rule conform_memory_rules[] = {
    { "memory/host-and-gpu", "source, target and signal may each be in host or GPU memory", mixed,
      .needs = CONFORM_NEEDS_GPU },
    { "memory/inline-values", "a source may be a few bytes of the heap", inline_values },
    { "memory/segments", "a window may span several allocations, and a transfer their edges",
      segments, .needs = CONFORM_NEEDS_SEGMENTS },
    { "memory/dmabuf-offset", "a window may start anywhere in its dma-buf", dmabuf_offset,
      .needs = CONFORM_NEEDS_DMABUF },
    { "memory/uneven-sizes", "a window's size may differ from rank to rank", uneven_sizes,
      .oldest = 13, .min_ranks = 2 },
    { "memory/many-windows", "a coll comm has many windows, and each outlives the others",
      many_windows },
    { "memory/register-again", "an address may be registered anew once it is deregistered",
      register_again },
    { "memory/register-twice",
      "memory may be registered twice, and one registration outlives the other", register_twice },
    { NULL },
};
