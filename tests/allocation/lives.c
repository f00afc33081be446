#include "allocation/lives.h"

#include "support/harness.h"

#include "vendor/nccl_plugin.h"

#include <gantry/gantry.h>

#include <pthread.h>
#include <string.h>

#define SOON gantry_deadline_after_ms(30000)

/* Makes the call, unless an earlier one has failed. */
#define THEN(call) (st = st == GANTRY_OK ? (call) : st)

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
extern const gantry_plugin_rma_v16 ncclRmaPlugin_v16;

static gantry_status use_team(gantry_team *team, gantry_memory_kind memory)
{
    const uint32_t next = (gantry_team_rank(team) + 1) % gantry_team_size(team);
    const gantry_window_opts opts = { sizeof(opts), memory, GANTRY_WINDOW_NEVER_RESET };
    gantry_status st = GANTRY_OK;
    gantry_context *context = NULL;
    gantry_window *window = NULL;
    char back[8] = "";

    THEN(gantry_window_allocate(team, 64, &opts, &window));
    THEN(gantry_context_open(team, &context));
    THEN(gantry_rma_put_signal(context, next, (gantry_place){ window, 8 },
                               gantry_place_of("payload"), 8,
                               &(gantry_signal){ { window }, GANTRY_SIGNAL_INCREMENT }, NULL));
    THEN(gantry_context_wait(context, SOON));
    THEN(
        gantry_rma_get(context, next, gantry_place_of(back), (gantry_place){ window, 8 }, 8, NULL));
    THEN(gantry_context_wait(context, SOON));
    THEN(gantry_team_barrier(team, SOON));
    gantry_context_close(context);
    if (st == GANTRY_OK)
        assert_string_equal(back, "payload");
    return st;
}

static gantry_status live_team(gantry_listener *listener, const gantry_team_handle *handles,
                               uint32_t ranks, uint32_t rank, gantry_memory_kind memory)
{
    /* A rank that failed before it called leaves the other to wait this long. */
    const gantry_team_opts opts = { sizeof(opts), .timeout_ms = ranks > 1 ? 300 : 0 };
    gantry_team *team = NULL;
    gantry_status st = gantry_team_connect(listener, handles, ranks, rank, &opts, &team);

    gantry_listener_close(listener);
    THEN(use_team(team, memory));
    gantry_team_close(team);
    return st;
}

gantry_status live_host_team(void)
{
    return live_team(NULL, NULL, 1, 0, GANTRY_MEMORY_HOST);
}

gantry_status live_gpu_team(void)
{
    return live_team(NULL, NULL, 1, 0, GANTRY_MEMORY_CUDA);
}

struct client {
    gantry_team_handle handles[2];
    gantry_status status;
};

static void *live_client(void *argument)
{
    struct client *client = argument;

    client->status = live_team(NULL, client->handles, 2, 1, GANTRY_MEMORY_HOST);
    return NULL;
}

gantry_status live_two_ranks(void)
{
    struct client client = { 0 };
    gantry_listener *listener;
    pthread_t thread;

    GANTRY_CHECK(gantry_listener_open(&client.handles[0], &listener));
    assert_int_equal(__real_pthread_create(&thread, NULL, live_client, &client), 0);
    gantry_status st = live_team(listener, client.handles, 2, 0, GANTRY_MEMORY_HOST);

    pthread_join(thread, NULL);
    if (st == GANTRY_OK && client.status != GANTRY_OK)
        return gantry_fail(client.status, "the client failed");
    return st;
}

gantry_status live_plugin(void)
{
    const gantry_plugin_rma_v16 *plugin = &ncclRmaPlugin_v16;
    void *instance = NULL, *listener = NULL, *group = NULL, *block = NULL, *region = NULL;
    gantry_plugin_config_v14 config = { 3, 0, 1 };
    char handle[128], memory[64];

    bool has_failed = plugin->init(&instance, 1, NULL) ||
                      plugin->listen(instance, 0, handle, &listener) ||
                      plugin->connect(instance, (void *[]){ handle }, 1, 0, listener, &group) ||
                      plugin->create_context(group, &config, &block) ||
                      plugin->register_memory(group, memory, sizeof(memory),
                                              GANTRY_PLUGIN_MEMORY_HOST, 0, &region);

    if (listener)
        plugin->close_listener(listener);
    if (block)
        plugin->destroy_context(block);
    if (region)
        plugin->deregister(group, region);
    if (group)
        plugin->close_group(group);
    if (instance)
        plugin->finalize(instance);
    return has_failed ? GANTRY_ERR_NO_MEMORY : GANTRY_OK;
}

gantry_status live_snapshot(void)
{
    gantry_snapshot *snapshot = NULL;
    gantry_host *host = NULL;
    gantry_status st = gantry_host_open(NULL, &host);

    THEN(gantry_snapshot_take(host, NULL, &snapshot));
    if (st == GANTRY_OK)
        assert_int_equal(gantry_snapshot_gpu_count(snapshot), 1);
    gantry_snapshot_free(snapshot);
    gantry_host_close(host);
    return st;
}

gantry_status live_recording(void)
{
    static const char text[] =
        "{\"format\": 1, \"driver_version\": \"580.1\", \"gpus\": [{\"index\": 0,"
        " \"name\": \"Simulated\", \"nvlinks\": [{\"link\": 0}]}]}";
    gantry_snapshot *snapshot = NULL;
    char *json = NULL;
    gantry_status st = gantry_snapshot_from_json(text, strlen(text), &snapshot);

    THEN(gantry_snapshot_to_json(snapshot, &json));
    if (st == GANTRY_OK)
        assert_contains(json, "\"Simulated\"");
    free(json);
    gantry_snapshot_free(snapshot);
    return st;
}

gantry_status live_handles(void)
{
    struct cublasContext *blas;
    struct cublasLtContext *lt;
    struct cudnnContext *dnn;
    gantry_workspace workspace;
    gantry_scope *scope = NULL;
    gantry_status st =
        gantry_scope_attach("key", &GANTRY_SIZED(gantry_scope_opts, .name = "a"), &scope);

    THEN(gantry_cublas_get(NULL, NULL, &blas));
    THEN(gantry_cublaslt_get(scope, NULL, &lt, &workspace));
    THEN(gantry_cudnn_get(scope, NULL, &dnn, NULL));
    THEN(gantry_handles_warm(NULL));
    gantry_scope_detach(scope);
    gantry_handles_release();
    assert_ok(gantry_handles_shutdown());
    return st;
}

gantry_status live_communicator(void)
{
    gantry_job *job = NULL;
    gantry_comm *comm = NULL;
    gantry_team *team = NULL;
    gantry_status st = gantry_job_open(&GANTRY_SIZED(gantry_job_opts, .world_size = 1), &job);

    THEN(gantry_comm_get(job, NULL, GANTRY_ALL_RANKS, NULL, &comm));
    THEN(gantry_job_connect_team(job, NULL, GANTRY_ALL_RANKS, NULL, NULL, &team));
    gantry_team_close(team);
    gantry_comm_release(comm);

    /* A shutdown may itself lack memory, and can then be repeated. */
    if (job && gantry_comm_shutdown(job, SOON) != GANTRY_OK)
        assert_ok(gantry_comm_shutdown(job, SOON));
    gantry_job_close(job);
    return st;
}
