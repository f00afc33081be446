/* The sending half of a network link. All of it needs the engine's lock. */
#pragma once

#include "rma/link/net/state.h"
#include "rma/mem/staging.h"

/* Staged payloads from this size on go from their slot to the peer's ring with no copy, many in one
 * write. Shorter ones are cheaper to pack, unless they lie among those. */
#define RMA_MIN_COALESCED (RMA_SMALL_SLOT_BYTES / 2 + 1)

/* The link's slots of these names. */
bool gantry_rma_net_send(struct rma_link *base, const struct rma_message *message,
                         const void *payload);
void gantry_rma_net_flush(struct rma_link *base);

/* At the end of a round: sends what it can. Returns whether anything is left. */
bool gantry_rma_net_push(struct rma_net_link *link);

/* The peer has lent a place for a payload. Returns NULL, or says what is wrong with that. */
const char *gantry_rma_net_take_loan(struct rma_net_link *link, const struct rma_record *loan);

/* Discards what has not been handed to a worker. */
void gantry_rma_net_stop_sending(struct rma_net_link *link);
