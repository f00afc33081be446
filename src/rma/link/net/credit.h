/* Where a payload goes at the peer: its window, the ring that we hold on credit, or a loan. All of
 * it needs the engine's lock. */
#pragma once

#include "rma/link/net/state.h"
#include "rma/mem/staging.h"

/* Staged payloads from this size on go from their slot to the peer's ring with no copy, many in one
 * write. Shorter ones are cheaper to pack, unless they lie among those. */
#define RMA_MIN_COALESCED (RMA_SMALL_SLOT_BYTES / 2 + 1)

/* The position in the peer's ring before which all is acknowledged. */
uint64_t gantry_rma_net_ring_tail(const struct rma_net_link *link);

/* Fills in the record's place, and moves *head past it. False if the payload has to wait. */
bool gantry_rma_net_find_place(const struct rma_net_link *link, const struct rma_message *message,
                               struct rma_record *record, uint64_t *head);

/* The peer has lent a place for a payload. Returns NULL, or says what is wrong with that. */
const char *gantry_rma_net_take_loan(struct rma_net_link *link, const struct rma_record *loan);
