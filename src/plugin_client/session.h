/* One instance of a plugin, taken through the steps of NCCL's life cycle, with the checks that its
 * outputs need. A step that the plugin fails gives GANTRY_ERR_VENDOR, and names the call. The
 * tester, the benchmark and the public fixture all run on this. */
#pragma once

#include "plugin_client/api.h"
#include "plugin_client/memory.h"

typedef unsigned char plugin_handle[GANTRY_PLUGIN_HANDLE_BYTES];

struct plugin_session {
    const struct plugin_api *api;
    /* Optional: gets the name of each call of the plugin before it is made, and NULL after. */
    void (*on_call)(const char *name);

    /* The rest starts as zero. */
    void *net_instance, *instance, *listener, *coll_comm, *gin_ctx;
    bool has_net, is_initialised, is_listening; /* since a plugin may give NULL for each */
    int device;
    gantry_plugin_properties properties;
    uint32_t depth; /* NCCL keeps at most this many requests in flight a context and peer */
    gantry_plugin_result result; /* of the latest call that failed */
};

/* "CALL returned 3 (ncclInternalError)", unless `result` is success. */
gantry_status gantry_plugin_status(const char *call, gantry_plugin_result result);

/* The library's net table if it has one; then init, devices and getProperties. Ranks take the
 * devices in turn. Gives GANTRY_ERR_NOT_SUPPORTED if the plugin declines this host. */
gantry_status gantry_plugin_session_init(struct plugin_session *session, uint64_t communicator,
                                         gantry_plugin_logger logger, uint32_t local_rank);

gantry_status gantry_plugin_session_listen(struct plugin_session *session, plugin_handle handle);

/* `instance` is what connect gets. NCCL does not always pass the session's own. */
gantry_status gantry_plugin_session_connect(struct plugin_session *session, void *instance,
                                            plugin_handle *handles,
                                            const struct plugin_connect_config *config);

/* The caller keeps the first one in session->gin_ctx. */
gantry_status gantry_plugin_session_create_context(struct plugin_session *session,
                                                   const struct plugin_context_config *config,
                                                   void **out);
gantry_status gantry_plugin_session_destroy_context(struct plugin_session *session, void *gin_ctx);

enum plugin_registration_method {
    PLUGIN_AS_NCCL, /* a dma-buf for GPU memory if both sides can, else plain */
    PLUGIN_PLAIN,
    PLUGIN_DMABUF,
};

struct plugin_registration {
    const struct plugin_buffer *buffer;
    size_t offset, bytes;
    uint64_t flags;
    enum plugin_registration_method method;

    /* The outcome. */
    void *handle, *token;
    bool is_fake_dmabuf;
};

/* Gives GANTRY_ERR_NOT_SUPPORTED if no dma-buf can be made, or if the plugin refuses what it never
 * offered or what NCCL never passes. */
gantry_status gantry_plugin_session_register(struct plugin_session *session,
                                             struct plugin_registration *registration);
gantry_status gantry_plugin_session_deregister(struct plugin_session *session, void *handle);

/* These do nothing if there is nothing to close, and forget the object even if the call fails. */
gantry_status gantry_plugin_session_close_listener(struct plugin_session *session);
gantry_status gantry_plugin_session_close_coll(struct plugin_session *session);
gantry_status gantry_plugin_session_finalize(struct plugin_session *session);

/* Those three, once the GIN context and the windows have gone. Gives the last failure. */
gantry_status gantry_plugin_session_close(struct plugin_session *session);
