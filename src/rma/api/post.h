#pragma once

#include <gantry/rma.h>

/* Refuses a place that is not a whole, aligned word of that rank's. Needs no lock. */
gantry_status gantry_rma_word_check(const gantry_team *team, gantry_place word, uint32_t rank);

/* Like gantry_rma_put(), but a short put between mapped GPU windows may join one that has not
 * started, as a piece of one list. It then gets the same request, which finishes for both, and must
 * be tested until done once for each. The caller keeps polling: the engine's thread stands back. */
gantry_status gantry_rma_put_gathered(gantry_context *context, uint32_t peer, gantry_place target,
                                      gantry_place source, size_t bytes, gantry_request **out);

/* Like gantry_rma_put_signal(), but the request may finish once the data is at its target and the
 * signal is queued for the target's GPU. Closing the signal's window still waits for it. Behind
 * operations that are in flight it starts with the next round, so the caller keeps polling. */
gantry_status gantry_rma_put_lagging_signal(gantry_context *context, uint32_t peer,
                                            gantry_place target, gantry_place source, size_t bytes,
                                            const gantry_signal *signal, gantry_request **out);
