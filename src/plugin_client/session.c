#include "plugin_client/session.h"

#include "base/status.h"

#include <string.h>
#include <unistd.h>

/* Outputs are followed by this much, to see whether the plugin overruns them. */
#define GUARD_BYTES 256
#define GUARD_VALUE 0xA5
#define MAX_DEPTH 65536

gantry_status gantry_plugin_status(const char *call, gantry_plugin_result result)
{
    if (result == GANTRY_PLUGIN_SUCCESS)
        return GANTRY_OK;
    return gantry_fail(GANTRY_ERR_VENDOR, "%s returned %d (%s)", call, (int)result,
                       gantry_plugin_result_name(result));
}

static void begin(const struct plugin_session *session, const char *call)
{
    if (session->on_call)
        session->on_call(call);
}

static gantry_status end(struct plugin_session *session, const char *call,
                         gantry_plugin_result result)
{
    begin(session, NULL);
    if (result != GANTRY_PLUGIN_SUCCESS)
        session->result = result;
    return gantry_plugin_status(call, result);
}

#define CALL(session, name, call) (begin(session, name), end(session, name, call))

struct guarded {
    union {
        union plugin_properties properties;
        unsigned char bytes[sizeof(union plugin_properties) + sizeof(plugin_handle) + GUARD_BYTES];
    };
    size_t size;
};

static struct guarded guard(size_t size)
{
    struct guarded output = { .size = size };

    memset(output.bytes, 0, size);
    memset(output.bytes + size, GUARD_VALUE, GUARD_BYTES);
    return output;
}

static gantry_status check_guard(const struct guarded *output, const char *call)
{
    for (size_t at = output->size; at < output->size + GUARD_BYTES; at++) {
        if (output->bytes[at] != GUARD_VALUE)
            return gantry_fail(GANTRY_ERR_VENDOR,
                               "%s wrote past the %zu bytes that it was given: offset %zu: "
                               "expected %02x, found %02x",
                               call, output->size, at, GUARD_VALUE, output->bytes[at]);
    }
    return GANTRY_OK;
}

static gantry_status read_properties(struct plugin_session *session)
{
    struct guarded output = guard(gantry_plugin_api_properties_bytes(session->api));

    GANTRY_CHECK(
        CALL(session, "getProperties",
             gantry_plugin_api_properties(session->api, session->device, &output.properties)));
    session->properties = output.properties.common;
    int64_t depth =
        (int64_t)GANTRY_PLUGIN_MAX_REQUESTS * GANTRY_MAX(session->properties.max_receives, 1);

    session->depth = (uint32_t)GANTRY_MIN(depth, MAX_DEPTH);
    return check_guard(&output, "getProperties");
}

gantry_status gantry_plugin_session_init(struct plugin_session *session, uint64_t communicator,
                                         gantry_plugin_logger logger, uint32_t local_rank)
{
    const struct plugin_api *api = session->api;
    int devices = 0;

    /* If this fails NCCL takes another net plugin, and goes on. */
    session->has_net =
        api->net->table && CALL(session, "the net table's init",
                                gantry_plugin_net_init(api->net, communicator, logger,
                                                       &session->net_instance)) == GANTRY_OK;
    if (CALL(session, "init", api->init(&session->instance, communicator, logger)) != GANTRY_OK)
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "%s%s",
                           api->net->table && !session->has_net
                               ? "the library's net table did not start, and then "
                               : "",
                           gantry_last_error());
    session->is_initialised = true;
    GANTRY_CHECK(CALL(session, "devices", api->devices(&devices)));
    if (devices <= 0)
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "the plugin finds no device");
    session->device = (int)(local_rank % (uint32_t)devices);
    return read_properties(session);
}

gantry_status gantry_plugin_session_listen(struct plugin_session *session, plugin_handle handle)
{
    struct guarded output = guard(sizeof(plugin_handle));

    GANTRY_CHECK(CALL(session, "listen",
                      session->api->listen(session->instance, session->device, output.bytes,
                                           &session->listener)));
    session->is_listening = true;
    memcpy(handle, output.bytes, sizeof(plugin_handle));
    return check_guard(&output, "listen");
}

gantry_status gantry_plugin_session_connect(struct plugin_session *session, void *instance,
                                            plugin_handle *handles,
                                            const struct plugin_connect_config *config)
{
    size_t ranks = config->ranks;
    plugin_handle *copies = calloc(ranks, sizeof(*copies));
    void **list = calloc(ranks, sizeof(*list)), *coll_comm = NULL;
    gantry_status status;

    if (copies && list) {
        for (size_t rank = 0; rank < ranks; rank++)
            list[rank] = memcpy(copies[rank], handles[rank], sizeof(*copies));
        status = CALL(session, "connect",
                      gantry_plugin_api_connect(session->api, instance, list, config,
                                                session->listener, &coll_comm));
        /* NCCL frees them too, so a plugin must keep no pointer to them. */
        explicit_bzero(copies, ranks * sizeof(*copies));
    } else {
        status = gantry_fail_memory("the ranks' handles");
    }
    free(copies);
    free(list);
    GANTRY_CHECK(status);
    session->coll_comm = coll_comm;
    return coll_comm ? GANTRY_OK : gantry_fail(GANTRY_ERR_VENDOR, "connect gave a NULL coll comm");
}

gantry_status gantry_plugin_session_create_context(struct plugin_session *session,
                                                   const struct plugin_context_config *config,
                                                   void **out)
{
    struct plugin_context_config full = *config;
    int *peers = config->peers ? NULL : calloc(config->ranks, sizeof(*peers));
    void *gin_ctx = NULL;

    if (!config->peers && !peers)
        return gantry_fail_memory("a list of peers");
    for (uint32_t stride = (uint32_t)GANTRY_MAX(config->rank_stride, 1),
                  rank = config->rank % stride;
         peers && rank < config->ranks; rank += stride)
        peers[full.peer_count++] = (int)rank;
    full.peers = peers ? peers : config->peers;
    gantry_status status =
        CALL(session, "createContext",
             gantry_plugin_api_create_context(session->api, session->coll_comm, &full, &gin_ctx));

    free(peers);
    GANTRY_CHECK(status);
    *out = gin_ctx;
    return gin_ctx ? GANTRY_OK
                   : gantry_fail(GANTRY_ERR_VENDOR, "createContext gave a NULL GIN context");
}

gantry_status gantry_plugin_session_destroy_context(struct plugin_session *session, void *gin_ctx)
{
    return gin_ctx ? CALL(session, "destroyContext",
                          gantry_plugin_api_destroy_context(session->api, gin_ctx))
                   : GANTRY_OK;
}

/* Leaves out->fd at -1 if the memory is to be registered by its address alone. */
static gantry_status export_if_wanted(const struct plugin_session *session,
                                      const struct plugin_registration *wanted,
                                      struct plugin_dmabuf *out)
{
    bool is_offered = session->properties.memory_types & GANTRY_PLUGIN_MEMORY_DMABUF;
    bool is_on_gpu = wanted->buffer->memory->kind != PLUGIN_MEMORY_HOST;
    bool is_required = wanted->method == PLUGIN_DMABUF;

    *out = (struct plugin_dmabuf){ .fd = -1 };
    if (is_required && !is_offered)
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "ptrSupport lacks NCCL_PTR_DMABUF");
    if (!is_required && !(wanted->method == PLUGIN_AS_NCCL && is_on_gpu && is_offered))
        return GANTRY_OK;
    if (!session->api->has_dmabuf)
        return gantry_fail(GANTRY_ERR_VENDOR,
                           "ptrSupport has NCCL_PTR_DMABUF, but regMrSymDmaBuf is NULL");
    if (gantry_plugin_buffer_export(wanted->buffer, wanted->offset, wanted->bytes, out) ==
        GANTRY_OK)
        return GANTRY_OK;
    out->fd = -1;
    return is_required ? gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "%s", gantry_last_error())
                       : GANTRY_OK;
}

static gantry_status excuse(const struct plugin_session *session,
                            const struct plugin_registration *refused,
                            const struct plugin_dmabuf *dmabuf, gantry_status status)
{
    bool is_on_gpu = refused->buffer->memory->kind != PLUGIN_MEMORY_HOST;

    if (!is_on_gpu && dmabuf->fd >= 0)
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "the plugin takes no %s for host memory",
                           dmabuf->is_fake ? "memfd in place of a dma-buf" : "dma-buf");
    if (is_on_gpu && dmabuf->fd < 0 &&
        !(session->properties.memory_types & GANTRY_PLUGIN_MEMORY_CUDA))
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED,
                           "the plugin takes no GPU memory by its address");
    return status;
}

gantry_status gantry_plugin_session_register(struct plugin_session *session,
                                             struct plugin_registration *registration)
{
    struct plugin_dmabuf dmabuf;

    GANTRY_CHECK(export_if_wanted(session, registration, &dmabuf));
    struct plugin_region region = {
        .base = (char *)registration->buffer->address + registration->offset,
        .bytes = registration->bytes,
        .type = registration->buffer->memory->plugin_type,
        .flags = registration->flags,
        .is_dmabuf = dmabuf.fd >= 0,
        .fd = dmabuf.fd,
        .fd_offset = dmabuf.offset,
    };
    const char *call = region.is_dmabuf ? "regMrSymDmaBuf" : "regMrSym";
    void *handle = NULL, *token = NULL;
    gantry_status status = CALL(
        session, call,
        gantry_plugin_api_register(session->api, session->coll_comm, &region, &handle, &token));
    bool was_closed = region.is_dmabuf && close(dmabuf.fd) != 0;

    if (status != GANTRY_OK)
        return excuse(session, registration, &dmabuf, status);
    registration->handle = handle;
    registration->token = token;
    registration->is_fake_dmabuf = dmabuf.is_fake;
    if (was_closed)
        return gantry_fail(GANTRY_ERR_VENDOR, "regMrSymDmaBuf closed the caller's descriptor");
    return handle ? GANTRY_OK : gantry_fail(GANTRY_ERR_VENDOR, "%s gave a NULL handle", call);
}

gantry_status gantry_plugin_session_deregister(struct plugin_session *session, void *handle)
{
    return CALL(session, "deregMrSym", session->api->deregister(session->coll_comm, handle));
}

gantry_status gantry_plugin_session_close_listener(struct plugin_session *session)
{
    if (!session->is_listening)
        return GANTRY_OK;
    session->is_listening = false;
    return CALL(session, "closeListen", session->api->close_listener(session->listener));
}

gantry_status gantry_plugin_session_close_coll(struct plugin_session *session)
{
    void *coll_comm = session->coll_comm;

    session->coll_comm = session->gin_ctx = NULL;
    return coll_comm ? CALL(session, "closeColl", session->api->close_group(coll_comm)) : GANTRY_OK;
}

/* The net table goes first here too, as in NCCL. */
gantry_status gantry_plugin_session_finalize(struct plugin_session *session)
{
    gantry_status net = GANTRY_OK, own = GANTRY_OK;

    if (session->has_net)
        net = CALL(session, "the net table's finalize",
                   gantry_plugin_net_finalize(session->api->net, session->net_instance));
    if (session->is_initialised)
        own = CALL(session, "finalize", session->api->finalize(session->instance));
    session->has_net = session->is_initialised = false;
    return own != GANTRY_OK ? own : net;
}

gantry_status gantry_plugin_session_close(struct plugin_session *session)
{
    gantry_status (*const steps[])(struct plugin_session *) = {
        gantry_plugin_session_close_listener,
        gantry_plugin_session_close_coll,
        gantry_plugin_session_finalize,
    };
    gantry_status latest = GANTRY_OK;

    for (size_t i = 0; i < GANTRY_LENGTH(steps); i++) {
        gantry_status status = steps[i](session);

        latest = status == GANTRY_OK ? latest : status;
    }
    return latest;
}
