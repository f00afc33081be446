/* A fixture, taken through NCCL's life cycle step by step, with the runner in place of a job.
 * Every function fails the case if the plugin fails it. */
#pragma once

#include "tools/conform/rank.h"

/* How a team departs from what NCCL usually does. */
struct conform_quirks {
    bool null_logger;
    bool foreign_instance; /* connect gets the net table's instance, or else junk */
    bool null_device_handle;
    bool rccl_order;        /* the listener stays, and windows go before the GIN context */
    bool ignores_errors;    /* while closing */
    bool is_in_one_process; /* there is no other rank to wait for at a barrier */
};

struct conform_team {
    gantry_gin_fixture fixture;
    struct conform_quirks quirks;
    uint32_t rank, ranks;
    int contexts;
    int rank_stride;
    int *peers, peer_count;        /* v17: NULL is the ranks of the stride */
    volatile uint32_t *abort_flag; /* v17 */

    uint32_t windows_made;
    uint32_t *in_flight; /* by context and peer */
    uint64_t posts;

    struct conform_team *also_polled; /* another team that this one's waits keep moving */
};

/* Calls nothing. A v11 team has one context whatever is asked. */
struct conform_team conform_team_plan(int contexts);

/* The net table's init, then init, devices and getProperties. Returns why the plugin offers no
 * device, or NULL. */
const char *conform_team_try_init(struct conform_team *team);
void conform_team_init(struct conform_team *team);

/* listen, the all-gather of handles, connect and closeListen; or the same in two halves. */
void conform_team_connect(struct conform_team *team);
void conform_team_listen(struct conform_team *team, plugin_handle handle);
void conform_team_join(struct conform_team *team, plugin_handle *handles);
gantry_status conform_team_try_join(struct conform_team *team, plugin_handle *handles);

/* Fails the case unless the step of the session worked, or the team ignores errors. */
static inline void conform_team_expect(const struct conform_team *team, gantry_status status)
{
    if (!team->quirks.ignores_errors)
        conform_insist(status);
}

void *conform_team_create_context(struct conform_team *team);
void conform_team_destroy_context(struct conform_team *team, void *gin_ctx);

/* Whatever is left of init, connect and createContext. */
void conform_team_open(struct conform_team *team);

/* Closing, step by step. Each step may be repeated. */
void conform_team_close_context(struct conform_team *team);
void conform_team_close_coll(struct conform_team *team);
void conform_team_finalize(struct conform_team *team);

/* Checks the windows a last time, and takes down all that is left. The team can be opened again. */
void conform_team_close(struct conform_team *team);

/* Fails the case if queryLastError reports an error. */
void conform_team_expect_no_error(struct conform_team *team);
