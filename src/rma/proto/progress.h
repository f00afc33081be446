/* Who drives the engine. */
#pragma once

struct rma_engine;
struct rma_peer;

/* With the lock: one round of all that there is to do. */
void gantry_rma_engine_progress(struct rma_engine *engine);
/* With the lock, once a request is queued: starts it, or with no `peer` leaves it to a round. */
void gantry_rma_engine_posted(struct rma_engine *engine, struct rma_peer *peer);
/* Says that the caller is about to poll, so that the engine's thread does not compete with it. */
void gantry_rma_engine_count_poll(struct rma_engine *engine);
/* Without the lock: one round, unless another thread is at it. */
void gantry_rma_engine_poll(struct rma_engine *engine);

/* The body of the engine's thread. */
void *gantry_rma_engine_run(void *argument);
