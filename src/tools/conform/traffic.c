#include "tools/conform/traffic.h"

#include "util/random.h"

#include <stdlib.h>
#include <string.h>

#define MEAN_POSTS_PER_PROGRESS 8

static gantry_gin_buffer *buffer_of(struct conform_window *window)
{
    return window ? &window->buffer : NULL;
}

static gantry_gin_op as_fixture_op(const struct conform_op *op)
{
    return (gantry_gin_op){
        .kind = op->is_get ? GANTRY_GIN_GET : GANTRY_GIN_PUT,
        .peer = op->peer,
        .context = op->context,
        .source = buffer_of(op->source),
        .target = buffer_of(op->target),
        .signal = buffer_of(op->signals),
        .source_offset = op->source_offset,
        .target_offset = op->target_offset,
        .signal_offset = op->word * sizeof(uint64_t),
        .bytes = op->bytes,
        .signal_value = op->value,
        .signal_op = op->is_add ? GANTRY_PLUGIN_SIGNAL_ADD : GANTRY_PLUGIN_SIGNAL_INCREMENT,
        .flags = (op->is_weak ? GANTRY_GIN_OP_WEAK : 0) |
                 (op->more_follows ? GANTRY_GIN_OP_MORE_FOLLOWS : 0),
    };
}

gantry_plugin_result conform_try_post(struct conform_team *team, const struct conform_op *op,
                                      uint32_t op_code, void **request)
{
    gantry_gin_op call = as_fixture_op(op);
    struct fixture_request made;

    call.signal_op = op_code ? op_code : call.signal_op;
    gantry_plugin_result result = gantry_fixture_call(&team->fixture, &call, &made);

    *request = made.handle;
    return result;
}

static uint32_t *in_flight_to(struct conform_team *team, int context, uint32_t peer)
{
    if (!team->in_flight)
        team->in_flight = conform_allocate((size_t)team->contexts * team->ranks, sizeof(uint32_t));
    return &team->in_flight[(size_t)context * team->ranks + peer];
}

/* Waits for room, makes the call, and keeps its request if it gives one. */
static gantry_plugin_result post(struct conform_team *team, gantry_gin_op op,
                                 struct fixture_request *request)
{
    uint32_t *in_flight = in_flight_to(team, op.context, op.peer);

    while (*in_flight >= team->fixture.session.depth)
        conform_drain(team, team->fixture.request_count - 1);
    gantry_plugin_result result = gantry_fixture_call(&team->fixture, &op, request);

    request->counter = in_flight;
    if (result == GANTRY_PLUGIN_SUCCESS && request->handle)
        conform_require(gantry_fixture_keep(&team->fixture, request));
    return result;
}

void conform_post(struct conform_team *team, const struct conform_op *op)
{
    struct fixture_request request;
    gantry_plugin_result result = post(team, as_fixture_op(op), &request);

    if (result != GANTRY_PLUGIN_SUCCESS || !request.handle)
        conform_fail("%s of %zu bytes to rank %u on context %d, with %u in flight, returned %d "
                     "(%s)%s",
                     request.call, op->bytes, op->peer, op->context, *request.counter, (int)result,
                     gantry_plugin_result_name(result),
                     result == GANTRY_PLUGIN_SUCCESS ? " but a NULL request" : "");
    if (gantry_mix64(conform_self.settings.seed + team->posts++) % MEAN_POSTS_PER_PROGRESS == 0)
        conform_insist(gantry_fixture_progress(&team->fixture));
}

void conform_expect(const struct conform_op *op)
{
    if (op->bytes)
        conform_window_pattern(op->source, op->is_get ? op->peer : op->origin, op->source_offset,
                               op->bytes, op->target->expected + op->target_offset);
    if (op->signals) {
        unsigned char *at = op->signals->expected + op->word * sizeof(uint64_t);
        uint64_t word;

        memcpy(&word, at, sizeof(word));
        word += op->is_add ? op->value : 1;
        memcpy(at, &word, sizeof(word));
    }
}

void conform_play(struct conform_team *team, const struct conform_op *op)
{
    if (team->rank == (op->is_get ? op->origin : op->peer))
        conform_expect(op);
    if (team->rank == op->origin)
        conform_post(team, op);
}

void conform_play_around(struct conform_team *team, struct conform_op op, uint32_t distance)
{
    distance %= team->ranks;
    op.origin = team->rank;
    op.peer = (team->rank + distance) % team->ranks;
    conform_play(team, &op);
    if (distance == 0)
        return;
    op.origin = (team->rank + team->ranks - distance) % team->ranks;
    op.peer = team->rank;
    conform_play(team, &op);
}

bool conform_flush(struct conform_team *team, int context, struct conform_window *window,
                   uint32_t peer)
{
    gantry_gin_op op = { .kind = GANTRY_GIN_FLUSH, peer, context, .target = buffer_of(window) };
    struct fixture_request request;

    conform_insist(gantry_plugin_status("iflush", post(team, op, &request)));
    return request.handle != NULL;
}

void conform_poll(void *team)
{
    struct conform_team *first = team, *each = first;

    do
        conform_insist(gantry_fixture_poll(&each->fixture));
    while ((each = each->also_polled) && each != first);
}

void conform_drain(struct conform_team *team, size_t left)
{
    struct conform_wait wait = conform_wait_start(CONFORM_REQUEST);

    while (team->fixture.request_count > left) {
        size_t before = team->fixture.request_count;

        conform_poll(team);
        if (team->fixture.request_count < before) {
            wait = conform_wait_start(CONFORM_REQUEST);
        } else if (!conform_pause(&wait)) {
            gantry_fixture_fail_pending(&team->fixture);
            conform_time_out(&wait, "%s", gantry_last_error());
        }
    }
}

void conform_await_range(struct conform_team *team, struct conform_window *window, size_t offset,
                         size_t bytes)
{
    struct conform_wait wait = conform_wait_start(CONFORM_REQUEST);
    struct conform_mismatch mismatch;
    size_t from = offset;

    while (!conform_window_matches(window, from, offset + bytes - from, &mismatch)) {
        if (mismatch.is_final)
            conform_fail("%s", mismatch.text);
        if (mismatch.offset > from)
            wait = conform_wait_start(CONFORM_REQUEST);
        from = mismatch.offset;
        conform_poll(team);
        /* From the start again: what matched earlier may have been overwritten since. */
        if (!conform_pause(&wait) && !conform_window_matches(window, offset, bytes, &mismatch))
            conform_time_out(&wait, "%s%s",
                             !conform_window_is_untouched(window) ? ""
                             : window->spec.holds_signals         ? "no signal ever arrived: "
                                                                  : "no data ever arrived: ",
                             mismatch.text);
    }
}

void conform_await(struct conform_team *team)
{
    conform_drain(team, 0);
    for (CONFORM_EACH_WINDOW(team, window))
        conform_await_range(team, window, 0, window->bytes);
}

void conform_barrier(struct conform_team *team)
{
    if (!team->quirks.is_in_one_process)
        conform_gather(NULL, 0, NULL, conform_poll, team);
}

void conform_settle(struct conform_team *team)
{
    conform_await(team);
    conform_barrier(team);
}
