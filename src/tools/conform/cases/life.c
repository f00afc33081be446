/* The orders and the odd arguments in which NCCL and RCCL make their set-up calls. */
#include "tools/conform/cases/common.h"

#include "util/clock.h"

static void properties(CONFORM_CASE)
{
    const gantry_plugin_properties *found = &team->fixture.session.properties;
    gantry_plugin_rma_properties_v16 rma;

    if (found->device_type != GANTRY_PLUGIN_DEVICE_GIN_PROXY)
        conform_fail("netDeviceType: expected 2 (NCCL_NET_DEVICE_GIN_PROXY), found %d",
                     found->device_type);
    if (found->max_receives <= 0 || (found->max_receives & (found->max_receives - 1)))
        conform_fail("maxRecvs: expected a power of two, found %d", found->max_receives);
    if (!found->name || !*found->name)
        conform_fail("the device has no name");
    if ((found->memory_types & GANTRY_PLUGIN_MEMORY_DMABUF) &&
        !team->fixture.session.api->has_dmabuf)
        conform_fail("ptrSupport has NCCL_PTR_DMABUF, but regMrSymDmaBuf is NULL");
    conform_team_connect(team);
    CONFORM_CALL(CONFORM_SETUP, "getRmaProperties",
                 gantry_plugin_api_rma_properties(team->fixture.session.api,
                                                  team->fixture.session.coll_comm, &rma));
    conform_barrier(team);
}

static void plain_cycle(CONFORM_CASE)
{
    conform_exchange(team, conform_simple_op(team));
    conform_team_expect_no_error(team);
}

static void init_again(CONFORM_CASE)
{
    conform_cycle(team);
    conform_cycle(team);
}

static void gpu_handle(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);

    for (CONFORM_EACH_WINDOW(team, window)) {
        if (!window->buffer.registration.token ||
            (uint64_t)(uintptr_t)window->buffer.registration.token >> 63)
            conform_fail("the GPU's handle of window \"%s\": expected 1 to 2^63 - 1, found %p",
                         window->spec.name, window->buffer.registration.token);
    }
    team->fixture.uses_tokens = true;
    conform_exchange(team, op);
}

static void foreign_instance(CONFORM_CASE)
{
    team->quirks.foreign_instance = true;
    conform_cycle(team);
}

static void null_device_handle(CONFORM_CASE)
{
    team->quirks.null_device_handle = true;
    conform_cycle(team);
}

static void windows_first(CONFORM_CASE)
{
    conform_team_connect(team);
    struct conform_op op = conform_simple_op(team);

    conform_team_open(team);
    conform_barrier(team);
    conform_exchange(team, op);
}

static void poll_along_with(struct conform_team *team, struct conform_team *other, void *gin_ctx)
{
    *other = conform_team_plan(1);
    other->fixture.session.gin_ctx = gin_ctx;
    team->also_polled = other;
}

static void several_gin_contexts(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);
    struct conform_team idle;
    void *first = team->fixture.session.gin_ctx;

    conform_exchange(team, op);
    team->fixture.session.gin_ctx = conform_team_create_context(team);
    poll_along_with(team, &idle, first);
    conform_barrier(team);
    conform_exchange(team, op);
    team->also_polled = NULL;
    conform_team_destroy_context(team, first);
    conform_barrier(team);
    conform_exchange(team, op);
}

static void several_coll_comms(CONFORM_CASE)
{
    struct conform_team teams[4];
    size_t count = GANTRY_LENGTH(teams);

    for (size_t i = 0; i < count; i++) {
        teams[i] = *team;
        teams[i].windows_made = (uint32_t)(i * 8);
        conform_team_open(&teams[i]);
    }
    for (size_t i = 0; i < count; i++)
        teams[i].also_polled = &teams[(i + 1) % count];
    struct conform_op ops[GANTRY_LENGTH(teams)];

    for (size_t i = 0; i < count; i++)
        ops[i] = conform_simple_op(&teams[i]);
    for (size_t i = 0; i < count; i++)
        conform_play_around(&teams[i], ops[i], 1);
    for (size_t i = 0; i < count; i++)
        conform_settle(&teams[i]);
    for (size_t i = 0; i < count; i++) {
        /* The instances are the team's. */
        teams[i].fixture.session.is_initialised = teams[i].fixture.session.has_net = false;
        conform_team_close(&teams[i]);
    }
}

static void many_contexts(CONFORM_CASE)
{
    team->contexts = (int)conform_rounds(256, 16);
    conform_cycle(team);
}

static void freed_first(CONFORM_CASE)
{
    struct conform_op op = conform_simple_op(team);

    op.source = conform_window_open(
        team, &(struct conform_window_spec){ "freed", op.bytes, .is_on_host = true });
    conform_exchange(team, op);
    conform_team_close_context(team);
    gantry_plugin_buffer_free(&op.source->buffer.memory);
    conform_window_close(op.source);
}

static void live_gin_contexts(CONFORM_CASE)
{
    conform_exchange(team, conform_simple_op(team));
    conform_team_create_context(team);
    conform_close_windows(team);
    conform_team_close_coll(team);
}

static void unload(CONFORM_CASE)
{
    conform_cycle(team);
    conform_enter(CONFORM_SETUP, "dlclose");
    gantry_plugin_library_close(&conform_self.plugin);
    conform_leave(GANTRY_PLUGIN_SUCCESS);
    /* A thread that was left running crashes as soon as it wakes. */
    gantry_sleep_ns(conform_rounds(250, 50) * GANTRY_NS_PER_MS);
    conform_load_plugin();
    conform_find_api();
    conform_cycle(team);
}

const struct conform_rule conform_life_rules[] = {
    { "life/properties", "a device has a name, the proxy's type, and a power of two for maxRecvs",
      properties, .opens_itself = true },
    { "life/nccl-order",
      "the listener may be closed after connect, and the GIN context before the windows",
      plain_cycle },
    { "life/rccl-order",
      "the listener may stay to the end, and windows may go before the GIN context", plain_cycle,
      .as_rccl = true },
    { "life/init-again", "init works again after finalize", init_again, .opens_itself = true,
      .starts_cold = true },
    { "life/gpu-handle", "the GPU's handle is not NULL, fits 63 bits, and works in data calls",
      gpu_handle },
    { "life/foreign-instance", "connect does not rely on its instance pointer", foreign_instance,
      .opens_itself = true, .oldest = 13 },
    { "life/null-device-handle", "createContext accepts NULL for the device handle",
      null_device_handle, .opens_itself = true, .oldest = 13, .newest = 13 },
    { "life/windows-first", "a GIN context can use windows that were registered before it",
      windows_first, .opens_itself = true, .oldest = 13 },
    { "life/several-blocks", "a coll comm has several GIN contexts, and each outlives the others",
      several_gin_contexts, .contexts = 2, .oldest = 13 },
    { "life/several-groups", "an instance has up to four coll comms at once", several_coll_comms,
      .opens_itself = true },
    { "life/many-contexts", "createContext may ask for up to 256 contexts", many_contexts,
      .opens_itself = true, .needs = CONFORM_NEEDS_CONTEXTS },
    { "life/freed-first", "host memory may be freed before it is deregistered", freed_first },
    { "life/live-blocks", "closeColl may come while GIN contexts are alive", live_gin_contexts,
      .oldest = 13 },
    { "life/unload", "the library may be unloaded after finalize, and loaded again", unload,
      .opens_itself = true, .starts_cold = true },
    { NULL },
};
