/* The sending half of a network link. All of it needs the engine's lock. */
#pragma once

#include "rma/link/net/credit.h"

/* The link's slots of these names. */
bool gantry_rma_net_send(struct rma_link *base, const struct rma_message *message,
                         const void *payload);
void gantry_rma_net_flush(struct rma_link *base);

/* At the end of a round: sends what it can. Returns whether anything is left. */
bool gantry_rma_net_push(struct rma_net_link *link);

/* Discards what has not been handed to a worker. */
void gantry_rma_net_stop_sending(struct rma_net_link *link);
