/* The last rank is killed, or never comes, and the others must not wait for it for ever. */
#include "tools/conform/cases/common.h"

#include "util/clock.h"

#include <stdlib.h>

#define ABORT_DELAY_NS (50 * GANTRY_NS_PER_MS)

static struct conform_op lose_peer(struct conform_team *team)
{
    struct conform_op op = conform_simple_op(team);

    conform_exchange(team, op);
    if (team->rank == conform_last(team))
        conform_die();
    conform_gather(NULL, 0, NULL, NULL, NULL);
    team->quirks.ignores_errors = true;
    op.peer = conform_last(team);
    return op;
}

static bool reports_error(struct conform_team *team)
{
    const struct plugin_api *api = team->fixture.session.api;
    bool has_error = false;

    /* NCCL's GIN proxy drops the result of progress, so an error there is not reported. */
    if (api->progress)
        CONFORM_TRY(CONFORM_REQUEST, "progress", api->progress(team->fixture.session.gin_ctx));
    return api->query_last_error &&
           (CONFORM_TRY(CONFORM_REQUEST, "queryLastError",
                        api->query_last_error(team->fixture.session.gin_ctx, &has_error)) !=
                GANTRY_PLUGIN_SUCCESS ||
            has_error);
}

enum outcome {
    SUCCEEDED,
    FAILED, /* by any of the ways that NCCL looks at */
    PENDING,
};

static enum outcome send_to_dead(struct conform_team *team, const struct conform_op *op,
                                 struct conform_wait *wait)
{
    void *request;
    int done = 0;

    if (conform_try_post(team, op, 0, &request) != GANTRY_PLUGIN_SUCCESS)
        return FAILED;
    if (!request)
        conform_fail("iputSignal to the dead rank %u returned success but a NULL request",
                     op->peer);
    while (!done) {
        if (CONFORM_TRY(CONFORM_REQUEST, "test",
                        team->fixture.session.api->test(team->fixture.session.coll_comm, request,
                                                        &done)) != GANTRY_PLUGIN_SUCCESS ||
            reports_error(team))
            return FAILED;
        if (!done && !conform_pause(wait))
            return PENDING;
    }
    return SUCCEEDED;
}

static void abandon(struct conform_team *team)
{
    conform_gather(NULL, 0, NULL, NULL, NULL);
    conform_team_close(team);
}

/* ncclCommAbort waits for no request, so one may still be pending. */
static void dead(CONFORM_CASE)
{
    struct conform_op op = lose_peer(team);
    struct conform_wait wait = conform_wait_start(CONFORM_REQUEST);

    for (int i = 0; i < 4 && send_to_dead(team, &op, &wait) == SUCCEEDED; i++)
        continue;
    abandon(team);
}

static void death_is_reported(CONFORM_CASE)
{
    struct conform_op op = lose_peer(team);
    struct conform_wait wait = conform_wait_start(CONFORM_REQUEST);

    op.bytes = 8;
    for (;;) {
        /* A NIC gives up only after its retries. */
        struct conform_wait retries = conform_wait_start(CONFORM_SETUP);
        enum outcome outcome = send_to_dead(team, &op, &retries);

        if (outcome == FAILED)
            break;
        if (outcome == PENDING)
            conform_time_out(&retries,
                             "an iputSignal to the dead rank %u has neither finished nor failed",
                             op.peer);
        if (!conform_pause(&wait))
            conform_time_out(&wait, "puts to the dead rank %u still succeed", op.peer);
    }
    abandon(team);
}

static void set_flag_soon(void *flag)
{
    gantry_sleep_ns(ABORT_DELAY_NS);
    __atomic_store_n((uint32_t *)flag, 1, __ATOMIC_RELEASE);
}

/* The last rank stays alive and makes no call, so only the flag can end the others' call. */
static void abort_call(struct conform_team *team, uint32_t *flag, plugin_handle *handles,
                       struct conform_window *window)
{
    struct conform_thread thread;

    team->quirks.ignores_errors = true;
    if (team->rank != conform_last(team)) {
        conform_thread_start(&thread, set_flag_soon, flag);
        (void)(window ? conform_window_try_register(window) : conform_team_try_join(team, handles));
        conform_thread_join(&thread, NULL, NULL);
    }
    conform_gather(NULL, 0, NULL, NULL, NULL);
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    conform_team_close(team);
    /* A plugin may have left a call behind, so the next case gets new processes. */
    if (team->rank == conform_last(team))
        conform_die();
    conform_gather(NULL, 0, NULL, NULL, NULL);
}

static void abort_connect(CONFORM_CASE)
{
    plugin_handle mine, *all = conform_allocate(team->ranks, sizeof(*all));
    static uint32_t flag;

    team->abort_flag = &flag;
    conform_team_listen(team, mine);
    conform_gather(mine, sizeof(mine), all, NULL, NULL);
    abort_call(team, &flag, all, NULL);
    free(all);
}

static void abort_register(CONFORM_CASE)
{
    static uint32_t flag;

    team->abort_flag = &flag;
    conform_team_open(team);
    abort_call(team, &flag, NULL,
               conform_window_prepare(team, &(struct conform_window_spec){ "aborted", 4 * KIB }));
}

#define ABORT .is_vendor_only = true, .opens_itself = true, .oldest = 17, .min_ranks = 2

const struct conform_rule conform_peer_rules[] = {
    { "peer/dead", "with a peer dead, every call returns, also while a request is pending", dead,
      .min_ranks = 2 },
    { "peer/death-is-reported", "a peer's death ends in an error from a post, test or query",
      death_is_reported, .is_vendor_only = true, .min_ranks = 2 },
    { "peer/abort-connect", "the abort flag ends a connect that waits for a rank", abort_connect,
      ABORT },
    { "peer/abort-register", "the abort flag ends a registration that waits for a rank",
      abort_register, ABORT },
    { NULL },
};
