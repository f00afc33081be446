#include "rma/ucx/operation.h"

#include "base/log.h"
#include "rma/engine.h"
#include "rma/ucx/channel.h"
#include "rma/ucx/context.h"

static const struct gantry_ucp_request_param on_host = {
    GANTRY_UCP_OP_ATTR_FIELD_FLAGS | GANTRY_UCP_OP_ATTR_FIELD_MEMORY_TYPE,
    .memory_type = GANTRY_UCS_MEMORY_TYPE_HOST,
};

/* UCX would do this itself, but up to 1.20 it then crashes when the peer is lost, unless it has a
 * registration cache. */
static void register_payload(struct gantry_ucx_operation *operation,
                             struct gantry_ucx_channel *channel, const void *payload, size_t bytes,
                             struct gantry_ucp_request_param *param)
{
    const struct gantry_ucx_worker *worker = channel->worker;
    const struct gantry_ucp_mem_map_params range = { GANTRY_UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                         GANTRY_UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                                                         GANTRY_UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
                                                     (void *)payload, bytes,
                                                     .memory_type = GANTRY_UCS_MEMORY_TYPE_HOST };
    gantry_ucs_status status = worker->ucx->ucp_mem_map(worker->context, &range, &param->memh);

    if (status != GANTRY_UCS_OK) {
        gantry_ucx_channel_break(channel, status);
        return;
    }
    operation->registration = param->memh;
    param->op_attr_mask |= GANTRY_UCP_OP_ATTR_FIELD_MEMH;
}

static void end(struct gantry_ucx_operation *operation, const struct gantry_ucx_worker *worker)
{
    if (operation->request)
        worker->ucx->ucp_request_free(operation->request);
    if (operation->registration)
        worker->ucx->ucp_mem_unmap(worker->context, operation->registration);
    *operation = (struct gantry_ucx_operation){ 0 };
}

static void take_result(struct gantry_ucx_operation *operation, struct gantry_ucx_channel *channel,
                        void *result)
{
    if (gantry_ucs_is_failure(result))
        gantry_ucx_channel_break(channel, (gantry_ucs_status)(intptr_t)result);
    else
        operation->request = result;
    if (!operation->request)
        end(operation, channel->worker);
    channel->worker->engine->must_poll |= channel->failure != GANTRY_UCS_OK;
}

void gantry_ucx_operation_send(struct gantry_ucx_operation *operation,
                               struct gantry_ucx_channel *channel, const void *header,
                               size_t header_bytes, const void *data, size_t bytes, bool is_eager)
{
    struct gantry_ucp_request_param param = on_host;
    void *result = NULL;

    param.flags = is_eager ? GANTRY_UCP_AM_SEND_FLAG_EAGER : GANTRY_UCP_AM_SEND_FLAG_RNDV;
    gantry_ucx_enter();
    if (!is_eager)
        register_payload(operation, channel, data, bytes, &param);
    if (channel->failure == GANTRY_UCS_OK)
        result = channel->worker->ucx->ucp_am_send_nbx(channel->endpoint, GANTRY_UCX_PACKET_ID,
                                                       header, header_bytes, data, bytes, &param);
    take_result(operation, channel, result);
    gantry_ucx_leave();
}

void gantry_ucx_operation_fetch(struct gantry_ucx_operation *operation,
                                struct gantry_ucx_channel *channel, void *remote, void *target,
                                size_t bytes)
{
    const struct gantry_ucx_worker *worker = channel->worker;
    struct gantry_ucp_request_param param = on_host;
    void *result = NULL;

    gantry_ucx_enter();
    register_payload(operation, channel, target, bytes, &param);
    if (channel->failure == GANTRY_UCS_OK)
        result = worker->ucx->ucp_am_recv_data_nbx(worker->handle, remote, target, bytes, &param);
    else
        worker->ucx->ucp_am_data_release(worker->handle, remote);
    take_result(operation, channel, result);
    gantry_ucx_leave();
}

bool gantry_ucx_operation_reap(struct gantry_ucx_operation *operation,
                               struct gantry_ucx_channel *channel, bool gives_up)
{
    if (!operation->request)
        return true;
    gantry_ucs_status status = channel->worker->ucx->ucp_request_check_status(operation->request);

    if (status == GANTRY_UCS_INPROGRESS && !gives_up)
        return false;
    if (status == GANTRY_UCS_INPROGRESS) {
        gantry_log(GANTRY_LOG_INFO, "UCX never ended an operation on a closed endpoint");
        operation->registration = NULL; /* the request still points at it */
    } else if (status != GANTRY_UCS_OK) {
        gantry_ucx_channel_break(channel, status);
    }
    gantry_ucx_enter();
    end(operation, channel->worker);
    gantry_ucx_leave();
    channel->worker->engine->work++;
    return true;
}
