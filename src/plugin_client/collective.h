/* A session whose ranks are those of a job. Each call is collective. */
#pragma once

#include "plugin_client/session.h"

#include <gantry/job.h>

struct plugin_collective {
    struct plugin_session *session;
    gantry_job *job;
    uint64_t timeout_ms; /* for the other ranks to come */
    uint32_t rank, ranks;
};

/* Every step from init to createContext. The caller has set `session` with its `api`, `job` and
 * `timeout_ms`. If a rank fails before connect, all do. Close the session after a failure too. */
gantry_status gantry_plugin_collective_open(struct plugin_collective *collective, int contexts,
                                            gantry_plugin_logger logger);

/* A finished request may still be on its way, so the plugin gets progress calls meanwhile. As under
 * NCCL, they come from another thread. */
gantry_status gantry_plugin_collective_barrier(struct plugin_collective *collective);
