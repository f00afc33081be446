/* What a link hands to its workers: packets, and the transfers of payloads that are not packed. All
 * of it needs the engine's lock. */
#pragma once

#include "rma/link/net/state.h"

#define RMA_MAX_LINK_OPS 64 /* with this many in flight, a link starts no transfer */
/* Up to this size, an I/O thread would take longer to wake than the engine takes to send. */
#define RMA_MAX_UNTHREADED ((size_t)32 << 10)

/* Gives the op outgoing pages. A link never holds more than it leaves, so stalled peers do not
 * starve the others. */
bool gantry_rma_net_take_pages(struct rma_net_op *op, size_t bytes, bool may_use_reserve);

bool gantry_rma_net_is_in_burst(const struct rma_net_link *link);
/* Gives 0 for the engine's own. The I/O threads take turns, unless one has less to do than the
 * others. */
unsigned gantry_rma_net_choose_endpoint(struct rma_net_link *link, size_t bytes, bool is_lone);
/* Writes the envelope, and hands the packet to that endpoint's worker. */
void gantry_rma_net_start_packet(struct rma_net_link *link, struct rma_net_op *packet,
                                 unsigned endpoint);

/* The payload of the message with that number has a place at the peer. */
void gantry_rma_net_queue_transfer(struct rma_net_link *link, uint16_t number);
/* Starts as many of the queued ones as it can, in order. */
void gantry_rma_net_start_transfers(struct rma_net_link *link);
/* Discards the queued ones that have not started. */
void gantry_rma_net_drop_transfers(struct rma_net_link *link);
