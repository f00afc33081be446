/* What a request promises when it is done, and how many there may be. */
#include "tools/conform/cases/common.h"

static void source_reuse(CONFORM_CASE)
{
    static const size_t sizes[] = { 8, 4 * KIB, 64 * KIB, 2 * MIB };
    struct conform_window *signals = conform_signals(team, 1);
    size_t room = 0;

    for (size_t i = 0; i < 2 * GANTRY_LENGTH(sizes); i++)
        room += sizes[i / 2];
    struct conform_op op = { .source = conform_data(team, "source", room) };

    op.target = conform_data(team, "target", room);
    for (size_t i = 0; i < 2 * GANTRY_LENGTH(sizes); i++) {
        op.bytes = sizes[i / 2];
        op.signals = i % 2 ? signals : NULL;
        op.origin = team->rank;
        op.peer = (team->rank + 1) % team->ranks;
        conform_post(team, &op);
        conform_drain(team, 0);
        /* The end first, which a plugin that is still reading has yet to reach. */
        conform_window_fill(op.source, op.source_offset + op.bytes - 8, 8, 0xEE);
        conform_window_fill(op.source, op.source_offset, op.bytes, 0xEE);
        op.origin = (team->rank + team->ranks - 1) % team->ranks;
        conform_expect(&op);
        op.source_offset = op.target_offset += op.bytes;
    }
}

static void get_has_arrived(CONFORM_CASE)
{
    size_t rounds = conform_rounds(24, 6), most = 2 * MIB;
    struct conform_op op = { .is_get = true };

    op.source = conform_data(team, "source", most + rounds);
    op.target = conform_data(team, "target", most);
    op.target->is_rewritten = true;
    for (op.source_offset = 0; op.source_offset < rounds; op.source_offset++) {
        op.bytes = most >> (op.source_offset % 3 * 8);
        conform_play_around(team, op, 1);
        conform_drain(team, 0);
        /* Only a GPU needs the flush. */
        if (op.target->buffer.memory.memory->kind != PLUGIN_MEMORY_HOST &&
            team->fixture.session.api->flush)
            conform_flush(team, 0, op.target, team->rank);
        conform_drain(team, 0);
        conform_window_verify(op.target, op.bytes - 8, 8, "when the get was done");
        conform_window_verify(op.target, 0, op.bytes, "when the get was done");
    }
}

static void flush_as_nccl(CONFORM_CASE)
{
    struct conform_window *signals = conform_signals(team, 1);

    for (int context = 0; context < team->contexts; context++) {
        conform_flush(team, context, signals, team->rank);
        conform_flush(team, context, NULL, team->rank);
    }
}

static void any_order(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);

    op.bytes /= 16;
    for (; op.target_offset < op.target->bytes; op.target_offset += op.bytes)
        conform_play_around(team, op, 1);
    /* Newest first. NCCL goes on testing the others too, and a plugin may rely on that. */
    for (struct conform_wait wait = conform_wait_start(CONFORM_REQUEST);
         team->fixture.request_count;) {
        for (size_t i = team->fixture.request_count; i-- > 0;)
            conform_insist(gantry_fixture_test(&team->fixture, i, i + 1));
        conform_insist(gantry_fixture_progress(&team->fixture));
        if (!conform_pause(&wait))
            conform_time_out(&wait, "%zu requests are not done", team->fixture.request_count);
    }
}

void conform_fill_queues(struct conform_team *team)
{
    struct conform_op op = { .bytes = 64 };
    struct conform_window *signals = conform_signals(team, 1);
    size_t count = (size_t)team->fixture.session.depth * (size_t)team->contexts * team->ranks;

    op.source = conform_data(team, "source", team->fixture.session.depth * op.bytes);
    op.target = conform_data(team, "target", count * op.bytes);
    for (size_t i = 0; i < count; i++) {
        size_t queue = i % (count / team->fixture.session.depth),
               slot = i / (count / team->fixture.session.depth);

        op.context = (int)(queue / team->ranks);
        op.signals = slot % 2 ? signals : NULL;
        op.source_offset = slot * op.bytes;
        op.target_offset = i * op.bytes;
        conform_play_around(team, op, (uint32_t)(queue % team->ranks));
    }
}

static void full_depth(CONFORM_CASE)
{
    conform_fill_queues(team);
}

static void more_follows(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);
    struct conform_window *signals = op.signals;
    size_t count = 16;

    op.bytes /= count;
    for (size_t i = 0; i < count; i++) {
        op.more_follows = i % 8 < 7;
        op.is_get = i % 4 == 1 && team->fixture.session.api->has_get;
        op.signals = i % 4 == 2 ? signals : NULL;
        op.source_offset = op.target_offset = i * op.bytes;
        conform_play_around(team, op, 1);
    }
}

const struct conform_rule conform_request_rules[] = {
    { "request/source-reuse", "once a put is done, its source may be overwritten", source_reuse },
    { "request/get-has-arrived", "once a get is done, its data is there", get_has_arrived,
      .needs = CONFORM_NEEDS_GET },
    { "request/flush", "a flush may name the caller's own rank, and a NULL handle", flush_as_nccl,
      .contexts = 2, .needs = CONFORM_NEEDS_FLUSH },
    { "request/any-order", "requests may be tested in any order", any_order },
    { "request/full-depth", "32 x maxRecvs requests may be in flight to each context and peer",
      full_depth, .contexts = 2 },
    { "request/more-follows", "the hint that more operations follow changes no result",
      more_follows, .oldest = 15 },
    { NULL },
};
