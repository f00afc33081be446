/* NCCL's proxy threads, as the plugin sees them. A proxy goes round in laps: it tests its requests,
 * posts some of what kernels have queued, and calls progress for each GIN context. */
#pragma once

#include "nccl_plugin/comm.h"

void gin_proxy_note_post(struct gin_context *gin);

gantry_plugin_object_fn gin_progress;

/* Waits until the comm's proxies have posted all that kernels have queued so far. NCCL does not: it
 * destroys a context with its last signals unsent, and the peers' kernels then wait for ever. But
 * it deregisters memory first. A proxy that makes no lap for a second is not waited for. */
void gin_proxy_drain(struct gin_comm *comm);
