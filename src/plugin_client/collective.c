#include "plugin_client/collective.h"

#include "base/status.h"
#include "base/thread.h"
#include "util/clock.h"

#include <stdatomic.h>
#include <string.h>

#define PROGRESS_PAUSE_NS (50 * GANTRY_NS_PER_US)

struct offer {
    plugin_handle handle;
    gantry_status status;
    char message[252];
};

static gantry_status gather(const struct plugin_collective *collective, const void *mine,
                            size_t bytes, void *all)
{
    return gantry_job_allgather(collective->job, NULL, GANTRY_ALL_RANKS, "plugin session", mine,
                                bytes, gantry_deadline_after_ms(collective->timeout_ms), all);
}

static gantry_status exchange_and_connect(struct plugin_collective *collective, int contexts,
                                          const struct offer *mine, struct offer *all,
                                          plugin_handle *handles)
{
    static uint32_t never_set;
    struct plugin_connect_config config = { collective->rank, collective->ranks, contexts,
                                            &never_set };

    GANTRY_CHECK(gather(collective, mine, sizeof(*mine), all));
    if (mine->status != GANTRY_OK)
        return gantry_fail(mine->status, "%s", mine->message);
    for (uint32_t rank = 0; rank < collective->ranks; rank++) {
        if (all[rank].status != GANTRY_OK)
            return gantry_fail(all[rank].status, "rank %u: %.*s", rank,
                               (int)sizeof(all[rank].message), all[rank].message);
        memcpy(handles[rank], all[rank].handle, sizeof(*handles));
    }
    return gantry_plugin_session_connect(collective->session, collective->session->instance,
                                         handles, &config);
}

gantry_status gantry_plugin_collective_open(struct plugin_collective *collective, int contexts,
                                            gantry_plugin_logger logger)
{
    struct plugin_session *session = collective->session;
    gantry_job_info job = { .size = sizeof(job) };
    struct offer mine = { 0 };

    GANTRY_CHECK(gantry_job_describe(collective->job, &job));
    collective->rank = job.rank;
    collective->ranks = job.world_size;
    mine.status = gantry_plugin_session_init(
        session, 1, logger, job.local_rank == GANTRY_RANK_UNKNOWN ? job.rank : job.local_rank);
    if (mine.status == GANTRY_OK)
        mine.status = gantry_plugin_session_listen(session, mine.handle);
    if (mine.status != GANTRY_OK)
        snprintf(mine.message, sizeof(mine.message), "%s", gantry_last_error());
    struct offer *all = calloc(job.world_size, sizeof(*all));
    plugin_handle *handles = calloc(job.world_size, sizeof(*handles));
    gantry_status status = all && handles
                               ? exchange_and_connect(collective, contexts, &mine, all, handles)
                               : gantry_fail_memory("the ranks' handles");

    free(handles);
    free(all);
    GANTRY_CHECK(status);
    GANTRY_CHECK(gantry_plugin_session_close_listener(session));
    return gantry_plugin_session_create_context(
        session,
        &(struct plugin_context_config){ job.rank, job.world_size, contexts, .rank_stride = 1 },
        &session->gin_ctx);
}

struct progress {
    const struct plugin_session *session;
    atomic_bool is_done;
};

static void *keep_progressing(void *argument)
{
    struct progress *progress = argument;

    while (!progress->is_done) {
        progress->session->api->progress(progress->session->gin_ctx);
        gantry_sleep_ns(PROGRESS_PAUSE_NS);
    }
    return NULL;
}

gantry_status gantry_plugin_collective_barrier(struct plugin_collective *collective)
{
    struct progress progress = { collective->session };
    pthread_t thread;

    if (!collective->session->api->progress)
        return gather(collective, NULL, 0, NULL);
    GANTRY_CHECK(gantry_thread_start("gantry-progress", keep_progressing, &progress, &thread));
    gantry_status status = gather(collective, NULL, 0, NULL);

    progress.is_done = true;
    pthread_join(thread, NULL);
    return status;
}
