#include "cli/serve/collector.h"

#include "cli/devices/source.h"
#include "cli/serve/page.h"
#include "util/clock.h"
#include "util/text.h"

#include <gantry/recording.h>
#include <gantry/settings.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define STALE_INTERVALS 3
#define SLOW_INTERVALS 5 /* between readings of the costly fields */
#define LONGEST_SLOW_MS 5000
#define PATIENCE_NS (2 * GANTRY_NS_PER_S) /* for the first round, and for the last */

/* What one round gave. */
struct edition {
    gantry_snapshot *snapshot; /* NULL without a driver */
    gantry_status status;
    char problem[1024];
    struct serve_answer metrics;
    uint64_t made_ns; /* 0 before the first round */
};

/* Static, since the thread is left behind if the driver hangs at exit. */
static struct {
    gantry_host *host;
    uint64_t interval_ns, stale_ns;
    unsigned names;
    pthread_t thread;

    pthread_mutex_t lock; /* never held across a driver call */
    pthread_cond_t changed;
    struct edition latest; /* only the thread writes it */
    bool quits, has_quit;
} collector = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

static bool wait_until(uint64_t ns)
{
    struct timespec deadline = gantry_timespec(ns);

    return pthread_cond_clockwait(&collector.changed, &collector.lock, CLOCK_MONOTONIC,
                                  &deadline) == 0;
}

static void close_answer(FILE *stream, struct serve_answer *answer)
{
    bool failed = ferror(stream);

    if (fclose(stream) != 0 || failed) {
        free(answer->body);
        *answer = (struct serve_answer){ NULL };
    }
}

static void write_metrics(struct edition *edition, const gantry_snapshot *previous)
{
    static void (*const writers[])(struct serve_page *) = { serve_write_gantry, serve_write_dcgm,
                                                            serve_write_all_smi };
    struct serve_page page = { open_memstream(&edition->metrics.body, &edition->metrics.length),
                               edition->snapshot, previous };

    if (!page.stream)
        return;
    serve_write_health(&page);
    for (size_t i = 0; i < GANTRY_LENGTH(writers); i++) {
        if (collector.names >> i & 1)
            writers[i](&page);
    }
    close_answer(page.stream, &edition->metrics);
}

/* A GPU that the driver no longer lists changes its place in a snapshot. */
static int64_t state_before(const gantry_snapshot *before, const gantry_item *gpu, size_t place)
{
    const gantry_item *earlier = gantry_snapshot_gpu(before, place);
    const char *uuid = cli_text_or(gpu, GANTRY_FIELD_UUID, NULL);

    if (before && uuid)
        gantry_snapshot_find(before, uuid, &earlier);
    return cli_int_or(earlier, GANTRY_FIELD_STATE, GANTRY_GPU_OK);
}

/* Once for each change, so that a fault does not fill the journal. */
static void log_changes(const struct edition *before, const struct edition *now)
{
    const gantry_item *gpu;

    if (now->status != before->status && now->status != GANTRY_OK)
        cli_warn("no GPU, and waiting for one: %s", now->problem);
    else if (now->status != before->status)
        cli_warn("the driver answers");
    for (size_t i = 0; (gpu = gantry_snapshot_gpu(now->snapshot, i)); i++) {
        int64_t state = cli_int_or(gpu, GANTRY_FIELD_STATE, GANTRY_GPU_OK);

        if (state != state_before(before->snapshot, gpu, i))
            cli_warn("GPU %d is %s%s%s", (int)cli_int_or(gpu, GANTRY_FIELD_INDEX, -1),
                     cli_text_or(gpu, GANTRY_FIELD_STATE, "?"), state == GANTRY_GPU_OK ? "" : ": ",
                     cli_text_or(gpu, GANTRY_FIELD_PROBLEM, ""));
    }
}

static void free_edition(struct edition *edition)
{
    gantry_snapshot_free(edition->snapshot);
    free(edition->metrics.body);
}

static void collect(void)
{
    struct edition before = collector.latest, now = { NULL };
    uint64_t interval_ms = collector.interval_ns / GANTRY_NS_PER_MS;
    gantry_snapshot_opts opts = { sizeof(opts),
                                  .gpm_wait_ms = before.snapshot ? 0 : CLI_GPM_WAIT_MS };

    /* Half an interval short, so that it is the same round that reads them each time. */
    opts.slow_fields_ms = GANTRY_MIN(SLOW_INTERVALS * interval_ms, LONGEST_SLOW_MS);
    opts.slow_fields_ms -= GANTRY_MIN(interval_ms / 2, opts.slow_fields_ms);
    now.status = gantry_snapshot_take(collector.host, &opts, &now.snapshot);
    now.made_ns = gantry_now_ns();
    if (now.status == GANTRY_OK)
        write_metrics(&now, before.snapshot);
    else
        gantry_text_append(now.problem, sizeof(now.problem), "%s", gantry_last_error());
    pthread_mutex_lock(&collector.lock);
    collector.latest = now;
    pthread_cond_broadcast(&collector.changed);
    pthread_mutex_unlock(&collector.lock);
    log_changes(&before, &now);
    free_edition(&before);
}

static void *keep_collecting(void *unused)
{
    uint64_t due_ns = gantry_now_ns();

    for (bool quits = false; !quits;) {
        collect();
        due_ns = GANTRY_MAX(due_ns + collector.interval_ns, gantry_now_ns());
        pthread_mutex_lock(&collector.lock);
        while (!collector.quits && wait_until(due_ns))
            continue;
        quits = collector.quits;
        pthread_mutex_unlock(&collector.lock);
    }
    gantry_host_close(collector.host);
    pthread_mutex_lock(&collector.lock);
    collector.has_quit = true;
    pthread_cond_broadcast(&collector.changed);
    pthread_mutex_unlock(&collector.lock);
    return unused;
}

/* One round may take this much longer, when it finds that a GPU hangs. */
static uint64_t driver_timeout_ms(void)
{
    gantry_setting_info info = { .size = sizeof(info) };
    uint64_t ms = 0;

    for (size_t i = 0; gantry_setting_describe(i, &info) == GANTRY_OK; i++) {
        if (strcmp(info.name, "GANTRY_NVML_TIMEOUT_MS") == 0)
            gantry_text_to_ms(info.value, 1, &ms);
    }
    return ms;
}

bool serve_collector_start(uint64_t interval_ms, unsigned names)
{
    uint64_t deadline_ns = gantry_now_ns() + PATIENCE_NS;

    collector.interval_ns = interval_ms * GANTRY_NS_PER_MS;
    collector.stale_ns = (STALE_INTERVALS * interval_ms + driver_timeout_ms()) * GANTRY_NS_PER_MS;
    collector.names = names;
    if (gantry_host_open(NULL, &collector.host) != GANTRY_OK) {
        cli_warn("%s", gantry_last_error());
        return false;
    }
    int error = pthread_create(&collector.thread, NULL, keep_collecting, NULL);

    if (error) {
        cli_warn("cannot start a thread: %s", strerror(error));
        gantry_host_close(collector.host);
        return false;
    }
    pthread_mutex_lock(&collector.lock);
    while (!collector.latest.made_ns && wait_until(deadline_ns))
        continue;
    pthread_mutex_unlock(&collector.lock);
    return true;
}

void serve_collector_stop(void)
{
    uint64_t deadline_ns = gantry_now_ns() + PATIENCE_NS;

    pthread_mutex_lock(&collector.lock);
    collector.quits = true;
    pthread_cond_broadcast(&collector.changed);
    while (!collector.has_quit && wait_until(deadline_ns))
        continue;
    bool has_quit = collector.has_quit;

    pthread_mutex_unlock(&collector.lock);
    if (has_quit) {
        pthread_join(collector.thread, NULL);
        free_edition(&collector.latest);
    }
}

/* An answer is made with the lock held, so its edition stays. */

static bool is_stale(const struct edition *edition)
{
    return !edition->made_ns || gantry_now_ns() - edition->made_ns > collector.stale_ns;
}

static struct serve_answer make_metrics(const struct edition *edition)
{
    struct serve_answer answer = { NULL };
    struct serve_page page = { open_memstream(&answer.body, &answer.length), edition->snapshot };
    size_t extra = is_stale(edition) ? 0 : edition->metrics.length;

    if (!page.stream)
        return answer;
    serve_write_status(&page, (double)(gantry_now_ns() - edition->made_ns) / GANTRY_NS_PER_S,
                       is_stale(edition));
    close_answer(page.stream, &answer);
    if (!answer.body || extra == 0)
        return answer;
    char *whole = realloc(answer.body, answer.length + extra);

    if (whole)
        memcpy(whole + answer.length, edition->metrics.body, extra);
    else
        free(answer.body);
    return (struct serve_answer){ whole, answer.length + extra };
}

static struct serve_answer with_text(char *text, bool is_unavailable)
{
    return (struct serve_answer){ text, text ? strlen(text) : 0, is_unavailable };
}

#define NOT_COLLECTING "the driver has not answered for too long"

static struct serve_answer make_json(const struct edition *edition)
{
    char *text = NULL;

    if (edition->snapshot && !is_stale(edition)) {
        gantry_snapshot_to_json(edition->snapshot, &text);
        return with_text(text, false);
    }
    json_t *report = is_stale(edition)
                         ? cli_report_without_driver(GANTRY_ERR_TIMEOUT, NOT_COLLECTING)
                         : cli_report_without_driver(edition->status, edition->problem);

    text = json_dumps(report, JSON_INDENT(2));
    json_decref(report);
    return with_text(text, true);
}

/* Restarting the exporter mends neither a lost GPU nor a missing driver, so they leave it healthy.
 */
static struct serve_answer make_health(const struct edition *edition)
{
    return with_text(strdup(is_stale(edition) ? NOT_COLLECTING "\n" : "ok\n"), is_stale(edition));
}

static struct serve_answer answer_with(struct serve_answer (*make)(const struct edition *))
{
    pthread_mutex_lock(&collector.lock);
    struct serve_answer answer = make(&collector.latest);

    pthread_mutex_unlock(&collector.lock);
    return answer;
}

struct serve_answer serve_answer_metrics(void)
{
    return answer_with(make_metrics);
}

struct serve_answer serve_answer_json(void)
{
    return answer_with(make_json);
}

struct serve_answer serve_answer_health(void)
{
    return answer_with(make_health);
}
