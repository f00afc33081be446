#include "faulty.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TOP_BIT (UINT64_C(1) << 63)

gantry_plugin_rma_v15 ncclRmaPlugin_v15, correct;
gantry_plugin_gin_v13 ncclGinPlugin_v13;
struct history history;

static const gantry_plugin_rma_v15 *base;
static result (*post)(struct op op) = forward;

bool fault_is(const char *name)
{
    const char *chosen = getenv("GANTRY_TEST_FAULT");

    return chosen && strcmp(chosen, name) == 0;
}

const struct registration *registration_of(const void *handle)
{
    for (int i = history.registered; i-- > 0;) {
        if (history.registrations[i].handle == handle)
            return &history.registrations[i];
    }
    return NULL;
}

result forward(struct op op)
{
    history.posts++;
    history.in_flight++;
    if (op.kind == GET)
        return base->get(op.block, op.context, op.source_offset, op.source, op.bytes,
                         op.target_offset, op.target, op.peer, op.options, op.request);
    if (op.kind == PUT)
        return base->put(op.block, op.context, op.source_offset, op.source, op.bytes,
                         op.target_offset, op.target, op.peer, op.options, op.request);
    return base->put_signal(op.block, op.context, op.source_offset, op.source, op.bytes,
                            op.target_offset, op.target, op.peer, op.signal_offset, op.signal,
                            op.value, op.signal_op, op.is_strong, op.options, op.request);
}

/* The calls that go into the history */

static result init(void **instance, uint64_t communicator, gantry_plugin_logger logger)
{
    history.logger = logger;
    return base->init(instance, communicator, logger);
}

static result finalize(void *instance)
{
    history.finalized++;
    return base->finalize(instance);
}

static result connect_group(void *instance, void *handles[], int ranks, int rank, void *listener,
                            void **group)
{
    result connected = base->connect(instance, handles, ranks, rank, listener, group);

    if (history.groups++ == 0) {
        history.group = *group;
        history.rank = (uint32_t)rank;
        history.ranks = (uint32_t)ranks;
    }
    return connected;
}

static result close_group(void *group)
{
    history.groups--;
    return base->close_group(group);
}

static result create_context(void *group, gantry_plugin_config_v14 *config, void **block)
{
    history.blocks++;
    return base->create_context(group, config, block);
}

static result destroy_context(void *block)
{
    history.blocks--;
    history.destroyed_blocks++;
    return base->destroy_context(block);
}

static result note(result registered, struct registration registration)
{
    history.registrations[history.registered++] = registration;
    return registered;
}

static result register_memory(void *group, void *at, size_t bytes, int type, uint64_t flags,
                              void **handle)
{
    result registered = base->register_memory(group, at, bytes, type, flags, handle);

    return note(registered, (struct registration){ *handle, at, bytes, type, flags });
}

static result register_dmabuf(void *group, void *at, size_t bytes, int type, uint64_t offset,
                              int fd, uint64_t flags, void **handle)
{
    result registered = base->register_dmabuf(group, at, bytes, type, offset, fd, flags, handle);

    return note(registered, (struct registration){ *handle, at, bytes, type, flags });
}

static result test(void *group, void *request, int *done)
{
    result tested = base->test(group, request, done);

    history.in_flight -= *done;
    return tested;
}

/* The data calls, which all go through post() */

static result put_signal(void *block, int context, uint64_t source_offset, void *source,
                         size_t bytes, uint64_t target_offset, void *target, uint32_t peer,
                         uint64_t signal_offset, void *signal, uint64_t value, uint32_t op,
                         bool strong, uint32_t options, void **request)
{
    return post((struct op){ PUT_SIGNAL, block, context, peer, options, source, target, signal,
                             source_offset, target_offset, signal_offset, value, bytes, op, strong,
                             request });
}

static result put(void *block, int context, uint64_t source_offset, void *source, size_t bytes,
                  uint64_t target_offset, void *target, uint32_t peer, uint32_t options,
                  void **request)
{
    return post((struct op){ PUT, block, context, peer, options, source, target, NULL,
                             source_offset, target_offset, .bytes = bytes, .request = request });
}

static result get(void *block, int context, uint64_t source_offset, void *source, size_t bytes,
                  uint64_t target_offset, void *target, uint32_t peer, uint32_t options,
                  void **request)
{
    return post((struct op){ GET, block, context, peer, options, source, target, NULL,
                             source_offset, target_offset, .bytes = bytes, .request = request });
}

/* Gin v13, for the faults that only its extra outputs allow */

static result create_context_v13(void *group, gantry_plugin_config_v13 *config, void **block,
                                 gantry_plugin_device_handle **device_handle)
{
    if (device_handle || fault_is("writes-device-handle"))
        *device_handle = NULL; /* NOLINT: that fault is to write through NULL */
    return ncclRmaPlugin_v15.create_context(
        group, &(gantry_plugin_config_v14){ config->contexts, config->traffic_class, 1 }, block);
}

static result register_v13(void *group, void *at, size_t bytes, int type, uint64_t flags,
                           void **handle, void **token)
{
    result registered = ncclRmaPlugin_v15.register_memory(group, at, bytes, type, flags, handle);

    *token = *handle;
    if (fault_is("null-gpu-handle"))
        *token = NULL;
    if (fault_is("wide-gpu-handle"))
        *token = (void *)(uintptr_t)((uintptr_t)*handle | TOP_BIT);
    return registered;
}

static result get_properties_v13(int device, gantry_plugin_properties_v12 *out)
{
    result got = ncclRmaPlugin_v15.get_properties(device, out);

    if (fault_is("gin-is-gdaki"))
        out->common.device_type = GANTRY_PLUGIN_DEVICE_GIN_GDAKI;
    out->common.memory_types &= ~GANTRY_PLUGIN_MEMORY_DMABUF;
    return got;
}

static result put_signal_v13(void *block, int context, uint64_t source_offset, void *source,
                             size_t bytes, uint64_t target_offset, void *target, uint32_t peer,
                             uint64_t signal_offset, void *signal, uint64_t value, uint32_t op,
                             void **request)
{
    return put_signal(block, context, source_offset, source, bytes, target_offset, target, peer,
                      signal_offset, signal, value, op, true, 0, request);
}

static result put_v13(void *block, int context, uint64_t source_offset, void *source, size_t bytes,
                      uint64_t target_offset, void *target, uint32_t peer, void **request)
{
    return put(block, context, source_offset, source, bytes, target_offset, target, peer, 0,
               request);
}

/* It leaves out every call that is optional, but for progress. */
static gantry_plugin_gin_v13 as_v13(const gantry_plugin_rma_v15 *table)
{
    return (gantry_plugin_gin_v13){
        .name = table->name,
        .init = table->init,
        .devices = table->devices,
        .get_properties = get_properties_v13,
        .listen = table->listen,
        .connect = table->connect,
        .create_context = create_context_v13,
        .register_memory = register_v13,
        .deregister = table->deregister,
        .destroy_context = table->destroy_context,
        .close_group = table->close_group,
        .close_listener = table->close_listener,
        .put = put_v13,
        .put_signal = put_signal_v13,
        .test = table->test,
        .progress = table->progress,
        .finalize = table->finalize,
    };
}

static const gantry_plugin_rma_v15 *load_base(void)
{
    const char *chosen = getenv("GANTRY_TEST_BASE_PLUGIN");
    char here[PATH_MAX], path[2 * PATH_MAX];
    Dl_info self;

    dladdr(&history, &self);
    snprintf(here, sizeof(here), "%s", self.dli_fname);
    snprintf(path, sizeof(path), "%s/libnccl-rma-minimal.so", dirname(here));
    void *library = dlopen(chosen ? chosen : path, RTLD_NOW | RTLD_LOCAL);

    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        abort();
    }
    return dlsym(library, "ncclRmaPlugin_v15");
}

static void apply(const struct fault *fault)
{
    void *slots[sizeof(fault->slots) / sizeof(void *)];

    memcpy(slots, &fault->slots, sizeof(slots));
    for (size_t i = 0; i < sizeof(slots) / sizeof(*slots); i++) {
        if (slots[i])
            memcpy((void **)&ncclRmaPlugin_v15 + i, &slots[i], sizeof(*slots));
    }
    if (fault->post)
        post = fault->post;
}

__attribute__((constructor)) static void choose_member(void)
{
    const struct fault *const families[] = { data_faults, setup_faults, NULL };

    if (fault_is("crashes-when-loaded"))
        abort();
    while (fault_is("hangs-when-loaded"))
        pause();
    base = load_base();
    correct = *base;
    correct.init = init;
    correct.finalize = finalize;
    correct.connect = connect_group;
    correct.close_group = close_group;
    correct.create_context = create_context;
    correct.destroy_context = destroy_context;
    correct.register_memory = register_memory;
    correct.register_dmabuf = register_dmabuf;
    correct.test = test;
    correct.put = put;
    correct.put_signal = put_signal;
    correct.get = get;
    ncclRmaPlugin_v15 = correct;
    for (size_t i = 0; families[i]; i++) {
        for (const struct fault *fault = families[i]; fault->name; fault++) {
            if (fault_is(fault->name))
                apply(fault);
        }
    }
    ncclGinPlugin_v13 = as_v13(&ncclRmaPlugin_v15);
    if (fault_is("gin-has-no-puts")) {
        ncclGinPlugin_v13.put = NULL;
        ncclGinPlugin_v13.put_signal = NULL;
    }
    if (fault_is("lacks-iputSignal"))
        ncclRmaPlugin_v15.put_signal = NULL;
}
