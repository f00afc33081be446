/* The receiving half of a network link. */
#pragma once

#include "rma/link/net/state.h"

/* For a worker's driver: a packet has arrived, or a write with that tag has landed. */
void gantry_rma_net_deliver(struct rma_worker *worker, struct rma_reader packet);
void gantry_rma_net_deliver_write(struct rma_worker *worker, uint32_t tag);

/* The rest need the engine's lock. */

/* The link's slots of these names. */
bool gantry_rma_net_receive(struct rma_link *base, struct rma_message *message,
                            const void **payload);
void gantry_rma_net_release(struct rma_link *base, const void *payload);

/* Lends memory to the peers that wait for some, in turn. */
void gantry_rma_net_lend(struct rma_net_domain *domain);

/* Once the link has quiesced, these take back the loans of what the engine has not taken; and, as
 * it closes, its rings. What the peer may yet write to goes into quarantine. */
void gantry_rma_net_recall_loans(struct rma_net_link *link);
void gantry_rma_net_recall_rings(struct rma_net_link *link);

/* The first of its endpoints that has failed, or NULL. */
const struct rma_endpoint *gantry_rma_net_find_failed(const struct rma_net_link *link);
