/* Operations, and the waits for them. Every rank goes through the same script: the origin of an
 * operation posts it, and the rank whose memory it changes enters it in that window's model. */
#pragma once

#include "tools/conform/model.h"

/* A put, unless it says otherwise. The bytes that it reads must still be the window's pattern. */
struct conform_op {
    bool is_get;
    uint32_t origin, peer;
    int context;
    struct conform_window *source, *target; /* NULL gives NULL handles */
    size_t source_offset, target_offset, bytes;
    bool more_follows;

    struct conform_window *signals; /* NULL: no signal */
    size_t word;                    /* the signal's index in it */
    bool is_add;                    /* otherwise an increment */
    uint64_t value;
    bool is_weak;
};

/* Makes the call and nothing else. `op_code` 0 is the one that `op` asks for. */
gantry_plugin_result conform_try_post(struct conform_team *team, const struct conform_op *op,
                                      uint32_t op_code, void **request);

/* Waits for room if the advertised depth is reached, and posts. Like NCCL, it calls progress after
 * runs of uneven length, so a plugin that works in batches gets some. */
void conform_post(struct conform_team *team, const struct conform_op *op);
void conform_expect(const struct conform_op *op);

/* Does this rank's part of the operation, which may be none. */
void conform_play(struct conform_team *team, const struct conform_op *op);

/* Every rank does the operation to the rank `distance` after it. 0 is itself. */
void conform_play_around(struct conform_team *team, struct conform_op op, uint32_t distance);
#define conform_ring(team, ...) conform_play_around(team, (struct conform_op){ __VA_ARGS__ }, 1)

/* Posts an iflush. Returns whether it gave a request. */
bool conform_flush(struct conform_team *team, int context, struct conform_window *window,
                   uint32_t peer);

/* Polls a team's fixture, and those of the teams that it keeps moving. */
void conform_poll(void *team);

/* Waits until at most `left` requests are in flight. */
void conform_drain(struct conform_team *team, size_t left);

/* Waits until that part of the window matches its model. */
void conform_await_range(struct conform_team *team, struct conform_window *window, size_t offset,
                         size_t bytes);

/* Waits until this rank's requests are done and its windows match their models. */
void conform_await(struct conform_team *team);

/* Polls the team while it waits for the other ranks. */
void conform_barrier(struct conform_team *team);

/* Awaits, on every rank. All that NCCL may assume is that data arrives in the end. */
void conform_settle(struct conform_team *team);
