#include "tools/check/runner.h"

#include "base/status.h"
#include "tools/check/advice.h"
#include "tools/launch/ranks.h"
#include "util/text.h"

#include <gantry/check.h>

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define GRACE_MS 500
#define PROGRESS_MS 250
/* The most that a rank may be late by, beyond the step's own deadline. */
#define RENDEZVOUS_SLACK_MS 20000
#define MAX_PARTS_BYTES 512
/* A step is run again only within this many of its deadlines, so a second hang ends it. */
#define RETRY_TIMEOUTS 2

static const char *last_line(char *errors)
{
    char *text = gantry_text_trim(errors), *line = strrchr(text, '\n');

    return line ? line + 1 : text;
}

static void print_errors(uint32_t rank, const char *errors)
{
    char line[1024];

    for (size_t length; *(errors += strspn(errors, "\n")); errors += length) {
        snprintf(line, sizeof(line), "%.*s", (int)(length = strcspn(errors, "\n")), errors);
        gantry_text_sanitize(line);
        fprintf(stderr, "gantry: rank %u: %s\n", rank, line);
    }
}

static void write_result(FILE *out, enum check_verdict verdict, const char *name,
                         const char *advice, const char *detail)
{
    check_log_write(
        out, (struct check_message){ CHECK_RESULT, .result = { verdict, name, advice, detail } });
}

/* Writes the failure of a child that hung or died. */
static void explain_end(const struct check_run *run, const struct launch_end *end, uint32_t rank,
                        FILE *out)
{
    const struct launch_rank_end *child = &end->ranks[rank];
    const struct check_log log = { child->output, child->output_bytes };
    bool has_hung = child->was_ended && end->timed_out;
    bool has_given_up = child->exit_status == EXIT_FAILURE && check_log_has_failure(&log);
    const char *part = check_log_text(&log, CHECK_PART), *doing = check_log_text(&log, CHECK_DOING);
    const char *words = last_line(child->errors);
    char detail[1024] = "";

    /* Within a part, any exit status is that of a library which called exit(). */
    if (!has_hung && !part[0] && (child->exit_status == 0 || child->was_ended || has_given_up))
        return;
    if (has_hung)
        gantry_text_append(detail, sizeof(detail), "timed out after %g s",
                           (double)run->timeout_ms / 1000);
    else
        gantry_text_append(detail, sizeof(detail), "its process %s", child->how);
    if (doing[0])
        gantry_text_append(detail, sizeof(detail), " while %s", doing);
    if (words[0] && !has_hung)
        gantry_text_append(detail, sizeof(detail), "; it last said: %.300s", words);
    write_result(out, CHECK_FAIL, part[0] ? part : run->step->name,
                 check_advice_for_end(has_hung ? 0 : child->signal, words, run->step->advice),
                 detail);
}

/* Starts a log with this host's name. NULL if memory has run out. */
static FILE *open_log(struct check_log *log)
{
    FILE *out = open_memstream(&log->bytes, &log->size);
    char host[256] = "";

    gethostname(host, sizeof(host) - 1);
    if (out)
        check_log_write(out, (struct check_message){ CHECK_HOST, .text = host });
    return out;
}

static gantry_status close_log(FILE *out)
{
    return out && fclose(out) == 0 ? GANTRY_OK : gantry_fail_memory("the results");
}

/* Copies one part's messages, or all for NULL. Returns whether there were any. */
static bool copy_part(const struct check_log *log, const char *name, FILE *out)
{
    struct check_message message;
    const char *part = "";
    bool has_any = false;

    for (size_t at = 0; out && check_log_next(log, &at, &message);) {
        part = message.kind == CHECK_PART ? message.text : part;
        if (!name || strcmp(part, name) == 0) {
            check_log_write(out, message);
            has_any = true;
        }
    }
    return has_any;
}

static uint32_t count_children(const struct check_run *run)
{
    uint32_t count = 0;

    if (!run->step->is_per_gpu)
        return run->job ? 1 : run->ranks;
    for (const char *at = run->ordinals; *at; at++)
        count += *at == ',';
    return count;
}

static gantry_status start_children(const struct check_run *run, const char *lost_parts,
                                    struct launch **out)
{
    char timeout[24], duration[24];
    const char *arguments[20] = { "check", "--step",       run->step->name, "--timeout",
                                  timeout, "--lost-parts", lost_parts };
    size_t count = 7;
    struct launch_plan plan = {
        .count = count_children(run),
        .arguments = arguments,
        .stay_in_job = run->job && !run->step->is_per_gpu,
        .keep_going = run->step->is_per_gpu,
        .capture_output = true,
        .capture_errors = true,
        .timeout_ms = run->timeout_ms,
        .grace_ms = GRACE_MS,
    };

    snprintf(timeout, sizeof(timeout), "%" PRIu64 "ms", run->wait_ms);
    snprintf(duration, sizeof(duration), "%" PRIu64 "ms", run->duration_ms);
    if (run->requires_gpu)
        arguments[count++] = "--require-gpu";
    if (run->job)
        arguments[count++] = "--in-job";
    if (run->avoids_context)
        arguments[count++] = "--no-context";
    if (run->allows_busy)
        arguments[count++] = "--allow-busy";
    if (run->expected_path) {
        arguments[count++] = "--expect";
        arguments[count++] = run->expected_path;
    }
    if (run->step->is_per_gpu)
        memcpy(arguments + count,
               (const char *[]){ "--duration", duration, "--ordinals", run->ordinals },
               4 * sizeof(*arguments));
    return launch_start(&plan, out);
}

/* Passes on what the first child that still runs says that it is doing. */
static void show_progress(const struct check_run *run, struct launch *children)
{
    gantry_deadline end = gantry_deadline_after_ms(run->timeout_ms);
    char shown[256] = "";

    for (uint32_t child = 0; child < count_children(run) && gantry_deadline_left_ms(end) > 0;) {
        struct check_log log = { 0 };

        if (launch_poll(children, child, gantry_deadline_after_ms(PROGRESS_MS))) {
            child++;
            continue;
        }
        log.bytes = launch_read_output(children, child, &log.size);
        const char *doing = check_log_text(&log, CHECK_DOING);

        if (doing[0] && strcmp(doing, shown) != 0) {
            snprintf(shown, sizeof(shown), "%s", doing);
            run->output->progress(run->output, run->step->name, shown);
        }
        free(log.bytes);
    }
}

/* Makes one log of the children from `first` to before `last`. */
static gantry_status collect(const struct check_run *run, const struct launch_end *end,
                             uint32_t first, uint32_t last, struct check_log *log)
{
    FILE *out = open_log(log);

    if (out && end->was_suspended)
        check_log_write(out, (struct check_message){ CHECK_SUSPENDED, .text = "yes" });
    for (uint32_t rank = first; out && rank < last; rank++) {
        const struct launch_rank_end *child = &end->ranks[rank];

        if (run->is_verbose)
            print_errors(rank, child->errors);
        check_log_write(out, (struct check_message){ CHECK_PLACE });
        copy_part(&(struct check_log){ child->output, child->output_bytes }, NULL, out);
        explain_end(run, end, rank, out);
    }
    return close_log(out);
}

static gantry_status run_children(const struct check_run *run, const char *lost_parts,
                                  struct check_log *logs)
{
    uint32_t count = count_children(run), per_log = run->step->is_per_gpu ? count : 1;
    gantry_status status = GANTRY_OK;
    struct launch *children;

    if (count == 0)
        return close_log(open_log(logs));
    if (start_children(run, lost_parts, &children) != GANTRY_OK) {
        FILE *out = open_log(logs);

        if (out)
            write_result(out, CHECK_FAIL, run->step->name,
                         check_advice_for(GANTRY_ERR_SYSTEM, gantry_last_error(),
                                          "Check that TMPDIR can be written"),
                         gantry_last_error());
        return close_log(out);
    }
    if (run->step->is_per_gpu)
        show_progress(run, children);
    const struct launch_end *end = launch_wait(children);

    for (uint32_t first = 0; status == GANTRY_OK && first < count; first += per_log)
        status = collect(run, end, first, first + per_log, &logs[first]);
    launch_close(children);
    return status;
}

/* A part's messages come from the attempt that it ended, or else from the last. */
static gantry_status join_attempts(const struct check_step *step, const struct check_log *failures,
                                   const struct check_log *last, struct check_log *log)
{
    const char *name, *last_part = check_log_text(last, CHECK_PART);
    FILE *out = open_log(log);
    char detail[256];

    snprintf(detail, sizeof(detail), "not reached: the step ran out of time at %s", last_part);
    copy_part(last, "", out);
    for (size_t i = 0; out && (name = step->part_at(i)); i++) {
        if (!copy_part(failures, name, out) && !copy_part(last, name, out) && last_part[0])
            write_result(out, CHECK_SKIP, name, NULL, detail);
    }
    return close_log(out);
}

/* After a part has hung or crashed, all the others are run again, since a later one may build on
 * the earlier. */
static gantry_status run_parts(const struct check_run *run, struct check_log *log)
{
    gantry_deadline last_start = gantry_deadline_after_ms(RETRY_TIMEOUTS * run->timeout_ms);
    struct check_log failures = { 0 }, last = { 0 };
    FILE *failures_out = open_log(&failures);
    char lost[MAX_PARTS_BYTES] = "";
    gantry_status status;

    while ((status = run_children(run, lost, &last)) == GANTRY_OK) {
        const char *part = check_log_text(&last, CHECK_PART);

        if (!part[0] || gantry_deadline_left_ms(last_start) == 0 ||
            strlen(lost) + strlen(part) + 1 >= sizeof(lost))
            break;
        gantry_text_append(lost, sizeof(lost), "%s,", part);
        copy_part(&last, part, failures_out);
        free(last.bytes);
        last.bytes = NULL;
    }
    if (close_log(failures_out) != GANTRY_OK)
        status = GANTRY_ERR_NO_MEMORY;
    if (status == GANTRY_OK)
        status = join_attempts(run->step, &failures, &last, log);
    free(last.bytes);
    free(failures.bytes);
    return status;
}

/* One all-gather carries a page from each rank: the size of its whole log, and the next piece. */
struct page {
    uint64_t total;
    char piece[GANTRY_MAX_GATHER_BYTES - sizeof(uint64_t)];
};

static gantry_status gather_logs(const struct check_run *run, const struct check_log *mine,
                                 struct page *pages, struct check_log *logs)
{
    uint64_t step_ms = run->timeout_ms * (run->step->part_at ? RETRY_TIMEOUTS + 1 : 1);
    gantry_deadline deadline = gantry_deadline_after_ms(step_ms + RENDEZVOUS_SLACK_MS);
    struct page page = { .total = mine->size };

    for (size_t done = 0, longest = 1; done < longest; done += sizeof(page.piece)) {
        if (done < page.total)
            memcpy(page.piece, mine->bytes + done,
                   GANTRY_MIN(sizeof(page.piece), page.total - done));
        GANTRY_CHECK(gantry_job_allgather(run->job, NULL, GANTRY_ALL_RANKS, "check's results",
                                          &page, sizeof(page), deadline, pages));
        for (uint32_t rank = 0; rank < run->ranks; rank++) {
            struct check_log *log = &logs[rank];

            if (!log->bytes && !(log->bytes = calloc((log->size = pages[rank].total) + 1, 1)))
                return gantry_fail_memory("the results");
            if (done < log->size)
                memcpy(log->bytes + done, pages[rank].piece,
                       GANTRY_MIN(sizeof(page.piece), log->size - done));
            longest = GANTRY_MAX(longest, log->size);
        }
    }
    return GANTRY_OK;
}

static gantry_status run_once(const struct check_run *run, struct check_log *logs)
{
    GANTRY_CHECK(run->step->part_at ? run_parts(run, logs) : run_children(run, "", logs));
    if (!run->job)
        return GANTRY_OK;
    /* Every rank gets every log, so that all make the same decisions. */
    struct page *pages = calloc(run->ranks, sizeof(*pages));
    struct check_log mine = logs[0];

    logs[0] = (struct check_log){ 0 };
    gantry_status status =
        pages ? gather_logs(run, &mine, pages, logs) : gantry_fail_memory("the results");

    free(mine.bytes);
    free(pages);
    return status;
}

/* Ranks that wait for each other take a long suspension for a timeout. */
static bool is_spoilt(const struct check_run *run, const struct check_log *logs)
{
    bool was_suspended = false, has_failure = false;
    struct check_message message;

    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        was_suspended |= check_log_text(&logs[rank], CHECK_SUSPENDED)[0] != '\0';
        has_failure |= check_log_has_failure(&logs[rank]);
        for (size_t at = 0; check_log_next(&logs[rank], &at, &message);) {
            if (message.kind == CHECK_PAIR && message.pair.status == GANTRY_ERR_CORRUPT)
                return false;
            has_failure |= message.kind == CHECK_PAIR && message.pair.error;
        }
    }
    return run->step->is_collective && was_suspended && has_failure;
}

gantry_status check_run_step(const struct check_run *run, struct check_log *logs)
{
    GANTRY_CHECK(run_once(run, logs));
    if (!is_spoilt(run, logs))
        return GANTRY_OK;
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        free(logs[rank].bytes);
        logs[rank] = (struct check_log){ 0 };
    }
    return run_once(run, logs);
}
