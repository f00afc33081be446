#include "nccl_plugin/transfer.h"

#include "nccl_plugin/host.h"
#include "nccl_plugin/proxy.h"
#include "rma/api/post.h"
#include "util/random.h"

_Static_assert((int)GANTRY_SIGNAL_INCREMENT == GANTRY_PLUGIN_SIGNAL_INCREMENT &&
                   (int)GANTRY_SIGNAL_ADD == GANTRY_PLUGIN_SIGNAL_ADD,
               "NCCL's signal ops are passed on as they are");

#define SIGNALS_PER_REQUEST 1024

static char done_request;

/* Checks what the engine would take for something else: to it, a NULL window means a plain address,
 * and a NULL output that no request is wanted. */
static inline gantry_status prepare(struct gin_context *gin, int context, bool has_handles,
                                    void **request, gantry_context **out)
{
    if ((uint32_t)context >= gin->context_count)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "there is no context %d among %u", context,
                           gin->context_count);
    if (!has_handles)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "a memory handle is NULL");
    if (!request)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "there is no place to return the request");
    gin_proxy_note_post(gin);
    *out = gin->contexts[context];
    return GANTRY_OK;
}

static bool is_gin_proxy(const struct gin_context *gin)
{
    return atomic_load_explicit(&gin->comm->is_gin_proxy, memory_order_relaxed);
}

/* Only NCCL's proxy is known not to mind if two puts have one request. */
gantry_plugin_result gin_put(void *gin, int context, uint64_t source_offset, void *source,
                             size_t bytes, uint64_t target_offset, void *target, uint32_t peer,
                             uint32_t options, void **request)
{
    gantry_context *chosen = NULL;
    gantry_status status = prepare(gin, context, !bytes || (source && target), request, &chosen);

    (void)options;
    if (status == GANTRY_OK)
        status = (is_gin_proxy(gin) ? gantry_rma_put_gathered : gantry_rma_put)(
            chosen, peer, (gantry_place){ target, target_offset },
            (gantry_place){ source, source_offset }, bytes, (gantry_request **)request);
    return nccl_host_result(status);
}

/* To NCCL, "done" says only that the source may be reused, and a lone signal has none. Saying so at
 * once ends the polling of the warps that flush. Vendors' tests take it to mean "visible", so only
 * NCCL's proxy gets this. A random few keep their request, so that a stalled peer fills its queue
 * and not our memory. */
static bool is_done_at_once(struct gin_context *gin, size_t bytes)
{
    return bytes == 0 && is_gin_proxy(gin) &&
           gantry_mix64(atomic_fetch_add_explicit(&gin->lone_signals, 1, memory_order_relaxed) +
                        1) %
                   SIGNALS_PER_REQUEST !=
               0;
}

/* For the same reason, the proxy's request for a put with a signal ends with the put. */
gantry_plugin_result gin_put_signal(void *gin, int context, uint64_t source_offset, void *source,
                                    size_t bytes, uint64_t target_offset, void *target,
                                    uint32_t peer, uint64_t signal_offset, void *signal,
                                    uint64_t value, uint32_t op, bool strong, uint32_t options,
                                    void **request)
{
    const gantry_signal update = { { signal, signal_offset }, (gantry_signal_op)op, value };
    gantry_context *chosen = NULL;
    gantry_status status =
        prepare(gin, context, signal && (!bytes || (source && target)), request, &chosen);

    (void)strong;
    (void)options;
    if (status != GANTRY_OK)
        return nccl_host_result(status);
    bool is_done = is_done_at_once(gin, bytes);

    status = (is_gin_proxy(gin) ? gantry_rma_put_lagging_signal : gantry_rma_put_signal)(
        chosen, peer, (gantry_place){ target, target_offset },
        (gantry_place){ source, source_offset }, bytes, &update,
        is_done ? NULL : (gantry_request **)request);
    if (status == GANTRY_OK && is_done)
        *request = &done_request;
    return nccl_host_result(status);
}

gantry_plugin_result gin_get(void *gin, int context, uint64_t remote_offset, void *remote,
                             size_t bytes, uint64_t local_offset, void *local, uint32_t peer,
                             uint32_t options, void **request)
{
    gantry_context *chosen = NULL;
    gantry_status status = prepare(gin, context, !bytes || (remote && local), request, &chosen);

    (void)options;
    if (status == GANTRY_OK)
        status = gantry_rma_get(chosen, peer, (gantry_place){ local, local_offset },
                                (gantry_place){ remote, remote_offset }, bytes,
                                (gantry_request **)request);
    return nccl_host_result(status);
}

/* A finished get is visible already. Vendors' tests expect a request nonetheless, and that it
 * covers the gets still under way. */
gantry_plugin_result gin_flush(void *gin, int context, void *region, uint32_t peer, void **request)
{
    gantry_context *chosen = NULL;
    gantry_status status = prepare(gin, context, true, request, &chosen);

    (void)region;
    if (status == GANTRY_OK && peer == GANTRY_ANY_RANK)
        status = gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "there is no rank %u", peer);
    if (status == GANTRY_OK)
        status = gantry_rma_flush(chosen, peer, (gantry_request **)request);
    return nccl_host_result(status);
}

gantry_plugin_result gin_test(void *comm, void *request, int *done)
{
    bool finished = request == &done_request;
    gantry_status status = finished ? GANTRY_OK : gantry_request_test(request, &finished);

    (void)comm;
    *done = finished;
    return nccl_host_result(status);
}

gantry_plugin_result gin_put_v13(void *gin, int context, uint64_t source_offset, void *source,
                                 size_t bytes, uint64_t target_offset, void *target, uint32_t peer,
                                 void **request)
{
    return gin_put(gin, context, source_offset, source, bytes, target_offset, target, peer, 0,
                   request);
}

gantry_plugin_result gin_get_v13(void *gin, int context, uint64_t remote_offset, void *remote,
                                 size_t bytes, uint64_t local_offset, void *local, uint32_t peer,
                                 void **request)
{
    return gin_get(gin, context, remote_offset, remote, bytes, local_offset, local, peer, 0,
                   request);
}
