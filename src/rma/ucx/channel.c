#include "rma/ucx/channel.h"

#include "rma/ucx/context.h"

#include <string.h>

/* Closing by force waits for no peer, so it ends within a few. */
#define CLOSING_ROUNDS 1000

void gantry_ucx_channel_break(struct gantry_ucx_channel *channel, gantry_ucs_status failure)
{
    if (channel->failure == GANTRY_UCS_OK)
        channel->failure = failure;
    channel->worker->has_broken_channel = true;
}

static void on_failure(void *channel, struct ucp_ep *endpoint, gantry_ucs_status failure)
{
    (void)endpoint;
    gantry_ucx_channel_break(channel, failure);
}

static gantry_status open_endpoint(struct gantry_ucx_channel *channel, const void *address)
{
    const struct gantry_ucx_worker *worker = channel->worker;
    const struct gantry_ucp_ep_params params = { GANTRY_UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                                     GANTRY_UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                                     GANTRY_UCP_EP_PARAM_FIELD_ERR_HANDLER,
                                                 address, GANTRY_UCP_ERR_HANDLING_MODE_PEER,
                                                 on_failure, channel };

    gantry_ucx_enter();
    gantry_ucs_status status =
        worker->ucx->ucp_ep_create(worker->handle, &params, &channel->endpoint);

    gantry_ucx_leave();
    return gantry_ucx_check(worker->ucx, status, "no endpoint");
}

gantry_status gantry_ucx_channel_acquire(struct gantry_ucx_worker *worker, uint64_t remote_id,
                                         const void *address, struct gantry_ucx_channel **out)
{
    struct gantry_ucx_channel *channel;

    GANTRY_LIST_EACH (node, &worker->channels) {
        channel = GANTRY_LIST_ITEM(node, struct gantry_ucx_channel, in_worker);
        if (channel->remote_id == remote_id && channel->failure == GANTRY_UCS_OK) {
            channel->references++;
            *out = channel;
            return GANTRY_OK;
        }
    }
    if (!(channel = malloc(sizeof(*channel))))
        return gantry_fail_memory("a UCX endpoint");
    *channel =
        (struct gantry_ucx_channel){ .worker = worker, .remote_id = remote_id, .references = 1 };

    gantry_status st = open_endpoint(channel, address);

    if (st != GANTRY_OK) {
        free(channel);
        return st;
    }
    gantry_list_append(&worker->channels, &channel->in_worker);
    *out = channel;
    return GANTRY_OK;
}

void gantry_ucx_channel_release(struct gantry_ucx_channel *channel)
{
    channel->references--;
    channel->worker->has_broken_channel |= channel->failure != GANTRY_UCS_OK;
}

/* Before 1.14 UCX tells the transport only in a report, whose first lane carries the messages:
 *     #   lane[0]:  1:tcp/eth0.0 md[0]  -> md[0]/tcp/sysdev[255] rma_bw#0 am wireup */
void gantry_ucx_channel_describe(const struct gantry_ucx_channel *channel, char *text, size_t size)
{
    char report[1024] = "", name[64] = "unknown";
    FILE *stream = channel->endpoint ? fmemopen(report, sizeof(report) - 1, "w") : NULL;

    if (stream) {
        gantry_ucx_enter();
        channel->worker->ucx->ucp_ep_print_info(channel->endpoint, stream);
        gantry_ucx_leave();
        fclose(stream);
    }
    const char *lane = strstr(report, "lane[0]:");

    if (lane && sscanf(lane, "lane[0]: %*[0-9]:%63s", name) == 1 && strrchr(name, '.'))
        *strrchr(name, '.') = '\0';
    snprintf(text, size, "%s", name);
}

static void close_endpoint(struct gantry_ucx_channel *channel)
{
    const struct gantry_ucx *ucx = channel->worker->ucx;
    const struct gantry_ucp_request_param by_force = { GANTRY_UCP_OP_ATTR_FIELD_FLAGS,
                                                       GANTRY_UCP_EP_CLOSE_FLAG_FORCE };
    void *result = ucx->ucp_ep_close_nbx(channel->endpoint, &by_force);

    if (result && !gantry_ucs_is_failure(result))
        ucx->ucp_request_free(result);
    channel->endpoint = NULL;
}

void gantry_ucx_channels_sweep(struct gantry_ucx_worker *worker)
{
    worker->has_broken_channel = false;
    for (struct gantry_list *node = worker->channels.next; node != &worker->channels;) {
        struct gantry_ucx_channel *channel =
            GANTRY_LIST_ITEM(node, struct gantry_ucx_channel, in_worker);

        node = node->next;
        if (channel->failure == GANTRY_UCS_OK)
            continue;
        if (channel->endpoint)
            close_endpoint(channel);
        if (channel->references == 0) {
            gantry_list_remove(&channel->in_worker);
            free(channel);
        }
    }
}

void gantry_ucx_channels_close(struct gantry_ucx_worker *worker)
{
    GANTRY_LIST_EACH (node, &worker->channels)
        gantry_ucx_channel_break(GANTRY_LIST_ITEM(node, struct gantry_ucx_channel, in_worker),
                                 GANTRY_UCS_ERR_CANCELED);
    gantry_ucx_channels_sweep(worker);
    for (int i = 0; i < CLOSING_ROUNDS && worker->ucx->ucp_worker_progress(worker->handle); i++)
        continue;
}
