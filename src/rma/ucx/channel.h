/* A channel is the endpoint to one other worker, shared by every link to that process. UCX pairs
 * the endpoints of two workers in the order of their making, which teams that connect side by side
 * would not keep; and so that both ends agree on it, a channel lasts until it breaks. */
#ifndef GANTRY_RMA_UCX_CHANNEL_H
#define GANTRY_RMA_UCX_CHANNEL_H

#include "rma/ucx/worker.h"

struct gantry_ucx_channel {
    struct gantry_list in_worker;
    struct gantry_ucx_worker *worker;
    uint64_t remote_id;
    unsigned references;
    struct ucp_ep *endpoint;
    gantry_ucs_status failure; /* for good */
};

/* All need the engine's lock. */

gantry_status gantry_ucx_channel_acquire(struct gantry_ucx_worker *worker, uint64_t remote_id,
                                         const void *address, struct gantry_ucx_channel **out);
void gantry_ucx_channel_release(struct gantry_ucx_channel *channel);

/* Such as "tcp/eth0". */
void gantry_ucx_channel_describe(const struct gantry_ucx_channel *channel, char *text, size_t size);

/* The next sweep closes its endpoint, which ends all operations on it. */
void gantry_ucx_channel_break(struct gantry_ucx_channel *channel, gantry_ucs_status failure);
void gantry_ucx_channels_sweep(struct gantry_ucx_worker *worker);

/* When the worker has no links left, and the engine no longer knows it. */
void gantry_ucx_channels_close(struct gantry_ucx_worker *worker);

#endif
