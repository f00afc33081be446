#include "nccl_plugin/net_dial.h"

#include "base/status.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum state {
    RUNNING,
    ENDED,
    ABANDONED
};

struct gantry_nccl_dial {
    gantry_listener *listener;
    gantry_team_handle handle;
    pthread_t thread;
    atomic_int state; /* whoever finds that it is no longer RUNNING frees the dial */

    struct gantry_nccl_channel *channel;
    gantry_status status;
    char message[GANTRY_MESSAGE_BYTES];
};

static void discard(struct gantry_nccl_dial *dial)
{
    gantry_nccl_channel_close(dial->channel);
    free(dial);
}

static void *run(void *argument)
{
    struct gantry_nccl_dial *dial = argument;

    dial->status = gantry_nccl_channel_open(dial->listener, &dial->handle, &dial->channel);
    snprintf(dial->message, sizeof(dial->message), "%s", gantry_last_error());
    gantry_listener_close(dial->listener);
    if (atomic_exchange(&dial->state, ENDED) == ABANDONED)
        discard(dial);
    return NULL;
}

gantry_status gantry_nccl_dial_start(gantry_listener *listener, const gantry_team_handle *handle,
                                     struct gantry_nccl_dial **out)
{
    struct gantry_nccl_dial *dial = calloc(1, sizeof(*dial));

    if (!dial)
        return gantry_fail_memory("a connection");
    dial->listener = listener;
    dial->handle = *handle;
    gantry_status status = gantry_thread_start("gantry-connect", run, dial, &dial->thread);

    if (status != GANTRY_OK) {
        free(dial);
        return status;
    }
    *out = dial;
    return GANTRY_OK;
}

bool gantry_nccl_dial_has_ended(struct gantry_nccl_dial *dial)
{
    return atomic_load(&dial->state) == ENDED;
}

gantry_status gantry_nccl_dial_finish(struct gantry_nccl_dial *dial,
                                      struct gantry_nccl_channel **out)
{
    gantry_status status = dial->status;

    pthread_join(dial->thread, NULL);
    if (status == GANTRY_OK)
        *out = dial->channel;
    else
        status = gantry_fail(status, "%s", dial->message);
    free(dial);
    return status;
}

void gantry_nccl_dial_abandon(struct gantry_nccl_dial *dial)
{
    pthread_detach(dial->thread);
    if (atomic_exchange(&dial->state, ABANDONED) == ENDED)
        discard(dial);
}
