/* The main loop of a rank's process. */
#include "tools/conform/rank_main.h"

#include "tools/conform/cases/common.h"

#include <stdio.h>
#include <unistd.h>

/* A coll comm of one rank with one window, which is never used. */
static struct conform_team idle;

static void discover(void)
{
    unsigned char has_abi[CONFORM_PAYLOAD_BYTES] = { 0 };
    int wanted = conform_self.command.abi;

    for (int abi = 0; abi < PLUGIN_ABI_COUNT; abi++) {
        has_abi[abi] = wanted < 0 ? conform_self.plugin.apis[abi] != NULL : abi == wanted;
        if (has_abi[abi] &&
            gantry_plugin_library_api(&conform_self.plugin, abi, &conform_self.api) != GANTRY_OK)
            conform_fail("%s", gantry_last_error());
    }
    conform_rank_report(CONFORM_DONE, has_abi, conform_self.plugin.path);
}

static void open_memory(void)
{
    const struct conform_settings *settings = &conform_self.settings;

    if (conform_self.memory.ops)
        return;
    conform_require(gantry_plugin_memory_open(PLUGIN_MEMORY_HOST, 0, &conform_self.host));
    if (gantry_plugin_memory_open(settings->memory, settings->local_rank, &conform_self.memory) !=
        GANTRY_OK)
        conform_stop(CONFORM_DECLINED, "there is no %s memory: %s",
                     gantry_plugin_memory_name(settings->memory), gantry_last_error());
}

/* Why this ABI version, this memory or this many ranks cannot run the case, or NULL. */
static const char *unmet_need(const struct conform_case *variant)
{
    static char why[64];
    const struct conform_rule *rule = variant->rule;
    const struct plugin_api *api = &conform_self.api;
    enum plugin_memory_kind memory = conform_self.settings.memory;

    if (api->version < rule->oldest || (rule->newest && api->version > rule->newest)) {
        snprintf(why, sizeof(why), "does not apply to v%d", api->version);
        return why;
    }
    if (conform_self.settings.ranks < rule->min_ranks) {
        snprintf(why, sizeof(why), "needs %u ranks or more", rule->min_ranks);
        return why;
    }
    if ((variant->needs & CONFORM_NEEDS_GET) && !api->has_get)
        return "this ABI version has no iget";
    if ((variant->needs & CONFORM_NEEDS_FLUSH) && !api->flush)
        return "this ABI version has no iflush";
    if ((variant->needs & CONFORM_NEEDS_CONTEXTS) && api->version == 11)
        return "a v11 coll comm has one context";
    if ((variant->needs & CONFORM_NEEDS_GPU) && memory == PLUGIN_MEMORY_HOST)
        return "needs --memory cuda or hip";
    if ((variant->needs & CONFORM_NEEDS_SEGMENTS) && memory == PLUGIN_MEMORY_HIP)
        return "the tester makes no segmented HIP memory";
    return NULL;
}

static const char *why_no_export(void)
{
    struct plugin_buffer buffer;
    struct plugin_dmabuf dmabuf;

    conform_require(
        gantry_plugin_buffer_allocate(&conform_self.memory, 1, PLUGIN_BUFFER_DMABUF, &buffer));
    gantry_status status = gantry_plugin_buffer_export(&buffer, 0, 1, &dmabuf);

    if (status == GANTRY_OK)
        close(dmabuf.fd);
    gantry_plugin_buffer_free(&buffer);
    return status == GANTRY_OK ? NULL : gantry_last_error();
}

/* The same, for what only the device's properties tell. */
static const char *unmet_by_device(const struct conform_team *team, unsigned needs)
{
    bool has_dmabuf = team->fixture.session.properties.memory_types & GANTRY_PLUGIN_MEMORY_DMABUF;

    if ((needs & CONFORM_NEEDS_SEGMENTS) && conform_self.settings.memory != PLUGIN_MEMORY_HOST &&
        !has_dmabuf)
        return "NCCL refuses segmented windows unless ptrSupport has NCCL_PTR_DMABUF";
    if (!(needs & CONFORM_NEEDS_DMABUF))
        return NULL;
    return has_dmabuf ? why_no_export() : "ptrSupport lacks NCCL_PTR_DMABUF";
}

static void run_case(const struct conform_case *variant)
{
    const char *why = unmet_need(variant);

    if (why) {
        conform_rank_report(CONFORM_NOT_RUN, NULL, why);
        return;
    }
    struct conform_team team = conform_team_plan(variant->contexts);

    team.quirks.rccl_order = variant->rule->as_rccl;
    if ((why = conform_team_try_init(&team)))
        conform_stop(CONFORM_DECLINED, "%s", why);
    if (team.fixture.session.api->abi <= PLUGIN_GIN_V13 &&
        team.fixture.session.properties.device_type >= GANTRY_PLUGIN_DEVICE_GIN_GDAKI)
        conform_stop(CONFORM_DECLINED, "this ABI version is device-driven: its netDeviceType is %d",
                     team.fixture.session.properties.device_type);
    if ((why = unmet_by_device(&team, variant->needs))) {
        conform_team_finalize(&team);
        conform_rank_report(CONFORM_NOT_RUN, NULL, why);
        return;
    }
    if (!variant->rule->opens_itself)
        conform_team_open(&team);
    variant->rule->run(&team, variant);
    if (team.fixture.session.gin_ctx)
        conform_settle(&team);
    conform_team_close(&team);
    conform_rank_report(CONFORM_DONE, NULL, conform_self.remark);
}

static void open_idle_team(void)
{
    plugin_handle handle;

    if (idle.fixture.session.coll_comm)
        return;
    idle = conform_team_plan(1);
    idle.rank = 0;
    idle.ranks = 1;
    idle.quirks.is_in_one_process = true;
    conform_team_init(&idle);
    conform_team_listen(&idle, handle);
    conform_team_join(&idle, &handle);
    conform_data(&idle, "idle", 4 * KIB);
}

static void execute(const struct conform_command *command)
{
    struct conform_case variant = { 0 };
    bool is_case =
        command->task == CONFORM_RUN_CASE && conform_case_at(command->case_index, &variant);

    if (!conform_self.plugin.library)
        conform_load_plugin();
    if (command->task == CONFORM_DISCOVER) {
        discover();
        return;
    }
    if (command->abi != (int)conform_self.api.abi || (is_case && variant.rule->starts_cold))
        conform_team_close(&idle);
    conform_find_api();
    open_memory();
    if (is_case) {
        run_case(&variant);
    } else {
        open_idle_team();
        conform_rank_report(CONFORM_DONE, NULL, "");
    }
}

bool conform_serve_as_rank(void)
{
    if (!conform_rank_attach())
        return false;
    while (conform_rank_next_command())
        execute(&conform_self.command);
    conform_team_close(&idle);
    gantry_plugin_memory_close(&conform_self.memory);
    return true;
}
