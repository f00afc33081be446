/* The engine's lock, and when its thread sleeps.
 *
 * Lock order: the set-up lock, then that of an I/O thread's worker, then the engine's. Nothing
 * blocks under the engine's.
 *
 * Wake-up rule: after a round in which nothing moved, the engine's thread sleeps until its
 * doorbell rings, a peer hangs up, or a link's descriptor is readable. So whoever leaves work that
 * will cause none of those calls gantry_rma_engine_keep_polling() before unlocking. The unlock then
 * wakes the thread. Each round withdraws the request, and work that still waits repeats it. */
#pragma once

struct rma_engine;

void gantry_rma_engine_lock(struct rma_engine *engine);
void gantry_rma_engine_unlock(struct rma_engine *engine);

/* The rest need the lock. */
void gantry_rma_engine_begin_round(struct rma_engine *engine);
void gantry_rma_engine_keep_polling(struct rma_engine *engine);
/* Something has moved, so more may follow: the thread spins for a moment before it sleeps. */
void gantry_rma_engine_note_work(struct rma_engine *engine);
