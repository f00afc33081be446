#include "tools/conform/team.h"

#include "tools/conform/traffic.h"

#include <stdlib.h>
#include <string.h>

static void on_call(const char *name)
{
    if (name)
        conform_enter(CONFORM_SETUP, name);
    else
        conform_leave(GANTRY_PLUGIN_SUCCESS);
}

static void on_data_call(const char *name)
{
    if (name)
        conform_enter(CONFORM_REQUEST, name);
    else
        conform_leave(GANTRY_PLUGIN_SUCCESS);
}

struct conform_team conform_team_plan(int contexts)
{
    static uint32_t never_set;

    return (struct conform_team){
        .fixture = { { &conform_self.api, on_call }, on_data_call },
        .rank = conform_self.settings.rank,
        .ranks = conform_self.settings.ranks,
        .contexts = conform_self.api.version == 11 ? 1 : contexts,
        .rank_stride = 1,
        .abort_flag = &never_set,
    };
}

const char *conform_team_try_init(struct conform_team *team)
{
    gantry_status status = gantry_plugin_session_init(
        &team->fixture.session, conform_self.command.communicator,
        team->quirks.null_logger ? NULL : conform_logger, conform_self.settings.local_rank);

    if (status == GANTRY_ERR_NOT_SUPPORTED)
        return gantry_last_error();
    conform_team_expect(team, status);
    return NULL;
}

void conform_team_init(struct conform_team *team)
{
    const char *why = conform_team_try_init(team);

    if (why)
        conform_fail("%s", why);
}

void conform_team_listen(struct conform_team *team, plugin_handle handle)
{
    conform_team_expect(team, gantry_plugin_session_listen(&team->fixture.session, handle));
}

gantry_status conform_team_try_join(struct conform_team *team, plugin_handle *handles)
{
    static unsigned char junk[4096];
    struct plugin_session *session = &team->fixture.session;
    struct plugin_connect_config config = { team->rank, team->ranks, team->contexts,
                                            team->abort_flag };
    void *instance = session->instance;

    if (team->quirks.foreign_instance)
        instance = session->has_net ? session->net_instance : memset(junk, 0xA5, sizeof(junk));
    return gantry_plugin_session_connect(session, instance, handles, &config);
}

void conform_team_join(struct conform_team *team, plugin_handle *handles)
{
    conform_team_expect(team, conform_team_try_join(team, handles));
    if (!team->quirks.rccl_order)
        conform_team_expect(team, gantry_plugin_session_close_listener(&team->fixture.session));
}

void conform_team_connect(struct conform_team *team)
{
    plugin_handle mine, *all = conform_allocate(team->ranks, sizeof(*all));

    conform_team_listen(team, mine);
    conform_gather(mine, sizeof(mine), all, NULL, NULL);
    conform_team_join(team, all);
    free(all);
}

void *conform_team_create_context(struct conform_team *team)
{
    struct plugin_context_config config = {
        .rank = team->rank,
        .ranks = team->ranks,
        .contexts = team->contexts,
        .peers = team->peers,
        .peer_count = team->peer_count,
        .rank_stride = team->rank_stride,
        .null_device_handle = team->quirks.null_device_handle,
    };
    void *gin_ctx = NULL;

    conform_team_expect(
        team, gantry_plugin_session_create_context(&team->fixture.session, &config, &gin_ctx));
    return gin_ctx;
}

void conform_team_destroy_context(struct conform_team *team, void *gin_ctx)
{
    conform_team_expect(team,
                        gantry_plugin_session_destroy_context(&team->fixture.session, gin_ctx));
}

void conform_team_close_context(struct conform_team *team)
{
    conform_team_destroy_context(team, team->fixture.session.gin_ctx);
    team->fixture.session.gin_ctx = NULL;
}

void conform_team_open(struct conform_team *team)
{
    if (!team->fixture.session.is_initialised)
        conform_team_init(team);
    if (!team->fixture.session.coll_comm)
        conform_team_connect(team);
    if (!team->fixture.session.gin_ctx)
        team->fixture.session.gin_ctx = conform_team_create_context(team);
}

void conform_team_close_coll(struct conform_team *team)
{
    conform_team_expect(team, gantry_plugin_session_close_coll(&team->fixture.session));
    conform_team_expect(team, gantry_plugin_session_close_listener(&team->fixture.session));
    free(team->fixture.requests);
    free(team->in_flight);
    team->fixture.requests = NULL;
    team->in_flight = NULL;
    team->fixture.request_count = team->fixture.request_capacity = 0;
}

void conform_team_finalize(struct conform_team *team)
{
    conform_team_expect(team, gantry_plugin_session_finalize(&team->fixture.session));
}

void conform_team_close(struct conform_team *team)
{
    /* A stray or repeated write may have come late. */
    for (CONFORM_EACH_WINDOW(team, window)) {
        conform_window_verify(window, 0, window->bytes, "at the end");
        conform_window_verify_guard(window);
    }
    if (!team->quirks.rccl_order)
        conform_team_close_context(team);
    conform_close_windows(team);
    conform_team_close_context(team);
    conform_team_close_coll(team);
    conform_team_finalize(team);
}

void conform_team_expect_no_error(struct conform_team *team)
{
    bool has_error = false;

    if (team->fixture.session.api->query_last_error)
        CONFORM_CALL(
            CONFORM_REQUEST, "queryLastError",
            team->fixture.session.api->query_last_error(team->fixture.session.gin_ctx, &has_error));
    if (has_error)
        conform_fail("queryLastError reports an error");
}
