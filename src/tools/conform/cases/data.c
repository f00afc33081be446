/* Sizes, offsets and destinations of puts and gets. */
#include "tools/conform/cases/common.h"

#define GAP_BYTES 16

static const size_t odd_sizes[] = { 1,     2,     3,     4,      5,     7,    8,    9,
                                    15,    17,    31,    33,     63,    64,   65,   127,
                                    129,   255,   257,   1000,   4095,  4096, 4097, 8191,
                                    16385, 65535, 65537, 131071, 262147 };

/* Every size once a context, between offsets whose alignments differ, with gaps as guards. */
static void sweep(struct conform_team *team, struct conform_op op)
{
    size_t count = GANTRY_LENGTH(odd_sizes), shifts = conform_rounds(4, 1), room = 0;

    for (size_t i = 0; i < count; i++)
        room += odd_sizes[i] + GAP_BYTES + count;
    op.source = conform_data(team, "source", room);
    op.target = conform_data(team, "target", room * (size_t)team->contexts * shifts);
    op.target_offset = GAP_BYTES / 2;
    for (size_t pass = 0; pass < (size_t)team->contexts * shifts; pass++) {
        op.context = (int)(pass % (size_t)team->contexts);
        for (size_t i = 0; i < count; i++) {
            op.bytes = odd_sizes[i];
            op.source_offset = (3 * i + 5 * pass) % 67;
            op.target_offset += (i + pass) % count;
            conform_play_around(team, op, 1);
            op.target_offset += op.bytes + GAP_BYTES;
        }
    }
}

static void odd_puts(CONFORM_CASE)
{
    sweep(team, (struct conform_op){ 0 });
}

static void odd_signalled_puts(CONFORM_CASE)
{
    sweep(team, (struct conform_op){ .signals = conform_signals(team, 3), .word = 1 });
}

static void odd_gets(CONFORM_CASE)
{
    sweep(team, (struct conform_op){ .is_get = true });
}

static void last_byte(CONFORM_CASE)
{
    size_t bytes = 4 * KIB + 3;
    struct conform_op op = { .source_offset = bytes - 1, .target_offset = bytes - 1, .bytes = 1 };

    op.source = conform_data(team, "source", bytes);
    op.target = conform_data(team, "target", bytes);
    conform_play_around(team, op, 1);
    /* From the middle, so that any byte too many differs from the guard behind the target. */
    op.source_offset = KIB;
    op.target_offset = bytes - 1;
    op.target = conform_data(team, "second target", bytes);
    conform_play_around(team, op, 1);
}

static void empty_put(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);

    conform_ring(team, .source = op.source, .target = op.target, .target_offset = 8);
}

static void large(CONFORM_CASE)
{
    size_t bytes = conform_rounds(64, 9) * MIB;
    struct conform_op op = { .peer = conform_last(team),
                             .target_offset = 64,
                             .bytes = bytes - 125 };

    op.source = conform_data(team, "source", bytes);
    op.target = conform_data(team, "target", bytes);
    op.signals = conform_signals(team, 1);
    conform_play(team, &op);
}

static void to_self(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);
    struct conform_window *signals = op.signals;

    op.bytes = KIB;
    for (int kind = 0; kind < (team->fixture.session.api->has_get ? 3 : 2); kind++) {
        op.signals = kind == 1 ? signals : NULL;
        op.is_get = kind == 2;
        op.target_offset = (size_t)kind * (op.bytes + GAP_BYTES);
        conform_play_around(team, op, 0);
    }
}

static void in_place(CONFORM_CASE)
{
    struct conform_window *flush = conform_data(team, "flush buffer", 64);

    team->fixture.never_progresses = true;
    conform_play_around(team, (struct conform_op){ .source = flush, .target = flush, .bytes = 8 },
                        0);
    conform_drain(team, 0);
    team->fixture.never_progresses = false;
}

const struct conform_rule conform_data_rules[] = {
    { "data/odd-puts", "a put of any size and alignment changes its bytes and no others", odd_puts,
      .contexts = 3 },
    { "data/odd-signalled-puts", "the payload of a signal may have any size and alignment",
      odd_signalled_puts, .contexts = 3 },
    { "data/odd-gets", "a get of any size and alignment changes its bytes and no others", odd_gets,
      .contexts = 3, .needs = CONFORM_NEEDS_GET },
    { "data/last-byte", "a window of any size can be used to its last byte, and no further",
      last_byte },
    { "data/empty-put", "a put of no bytes succeeds, and changes nothing", empty_put },
    { "data/large", "a put may be larger than any staging buffer", large },
    { "self/operations", "a rank may put to, signal and get from itself", to_self },
    { "self/in-place", "a put of 8 bytes onto themselves finishes without the progress call",
      in_place, .oldest = 13 },
    { NULL },
};
