#include "cli/check/supervise.h"

#include "cli/check/lines.h"
#include "cli/command.h"
#include "cli/ranks.h"
#include "util/text.h"

#include <gantry/check.h>

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define GRACE_MS 500
/* The most that a rank may be late by, beyond the step's own deadline. */
#define MEETING_SLACK_MS 20000

static const char *last_doing(json_t *lines)
{
    for (size_t i = json_array_size(lines); i-- > 0;) {
        if (json_object_get(json_array_get(lines, i), "doing"))
            return check_text(json_array_get(lines, i), "doing");
    }
    return NULL;
}

static const char *last_words(char *errors)
{
    char *text = gantry_text_trim(errors), *line = strrchr(text, '\n');

    return line ? line + 1 : text;
}

static void pass_on(uint32_t rank, const char *errors)
{
    for (size_t length; *errors; errors += length + (errors[length] == '\n')) {
        if ((length = strcspn(errors, "\n")) > 0)
            cli_warn("rank %u: %.*s", rank, (int)length, errors);
    }
}

static void explain_end(const struct check_orders *orders, const struct cli_ranks_end *end,
                        uint32_t rank, json_t *lines)
{
    const struct cli_rank_end *child = &end->ranks[rank];
    bool has_hung = child->was_ended && end->timed_out;
    bool has_given_up = child->exit_status == CLI_FAILED && check_lines_have_failure(lines);
    const char *doing = last_doing(lines), *words = last_words(child->errors);
    char detail[1024] = "";

    if (!has_hung && (child->exit_status == 0 || child->was_ended || has_given_up))
        return;
    if (has_hung)
        gantry_text_append(detail, sizeof(detail), "timed out after %g s",
                           (double)orders->timeout_ms / 1000);
    else
        gantry_text_append(detail, sizeof(detail), "its process %s", child->how);
    if (doing)
        gantry_text_append(detail, sizeof(detail), " while %s", doing);
    if (words[0] && !has_hung)
        gantry_text_append(detail, sizeof(detail), "; it last said: %.300s", words);
    json_array_append_new(
        lines, check_result(CLI_FAIL, orders->step->name, orders->step->advice, "%s", detail));
}

static json_t *new_rank(json_t *lines)
{
    char host[256] = "";

    gethostname(host, sizeof(host) - 1);
    return json_pack("{so so}", "host", cli_json_text(host), "lines", lines);
}

static void run_children(const struct check_orders *orders, json_t *ranks)
{
    char patience[24];
    const char *arguments[8] = { "check", "--step", orders->step->name, "--timeout", patience };
    size_t count = 5;
    struct cli_ranks_plan plan = {
        .count = orders->job ? 1 : orders->ranks,
        .arguments = arguments,
        .split_hosts = CLI_SPLIT_NEVER,
        .stay_in_job = orders->job != NULL,
        .capture_output = true,
        .capture_errors = true,
        .timeout_ms = orders->timeout_ms,
        .grace_ms = GRACE_MS,
    };
    struct cli_ranks *children;

    snprintf(patience, sizeof(patience), "%" PRIu64 "ms", orders->patience_ms);
    if (orders->requires_gpu)
        arguments[count++] = "--require-gpu";
    if (orders->job)
        arguments[count++] = "--in-job";
    if (cli_ranks_start(&plan, &children) != GANTRY_OK) {
        json_t *result = check_result(CLI_FAIL, orders->step->name,
                                      "Check ulimit -u and -n, and that TMPDIR can be written",
                                      "%s", gantry_last_error());

        json_array_append_new(ranks, new_rank(json_pack("[o]", result)));
        return;
    }
    const struct cli_ranks_end *end = cli_ranks_wait(children);

    for (uint32_t rank = 0; rank < plan.count; rank++) {
        json_t *lines = check_lines_parse(end->ranks[rank].output);

        if (orders->is_verbose)
            pass_on(rank, end->ranks[rank].errors);
        explain_end(orders, end, rank, lines);
        json_array_append_new(ranks, new_rank(lines));
    }
    cli_ranks_close(children);
}

/* One meeting carries a page from each rank: the length of its whole text, and the next piece. */
struct page {
    uint64_t total;
    char piece[GANTRY_MAX_GATHER_BYTES - sizeof(uint64_t)];
};

static gantry_status gather_texts(const struct check_orders *orders, const char *mine,
                                  struct page *pages, char **texts)
{
    gantry_deadline deadline = gantry_deadline_after_ms(orders->timeout_ms + MEETING_SLACK_MS);
    struct page page = { .total = strlen(mine) };

    for (size_t done = 0, longest = 1; done < longest; done += sizeof(page.piece)) {
        if (done < page.total)
            memcpy(page.piece, mine + done, GANTRY_MIN(sizeof(page.piece), page.total - done));
        GANTRY_CHECK(gantry_job_allgather(orders->job, NULL, GANTRY_ALL_RANKS, "check's results",
                                          &page, sizeof(page), deadline, pages));
        for (uint32_t rank = 0; rank < orders->ranks; rank++) {
            size_t total = pages[rank].total;

            if (!texts[rank] && !(texts[rank] = calloc(total + 1, 1)))
                return gantry_fail(GANTRY_ERR_NO_MEMORY, "out of memory");
            if (done < total)
                memcpy(texts[rank] + done, pages[rank].piece,
                       GANTRY_MIN(sizeof(page.piece), total - done));
            longest = GANTRY_MAX(longest, total);
        }
    }
    return GANTRY_OK;
}

/* Replaces this rank's entry with every rank's, so that all reach the same decisions. */
static gantry_status share(const struct check_orders *orders, json_t *ranks)
{
    char *mine = json_dumps(json_array_get(ranks, 0), JSON_COMPACT);
    struct page *pages = calloc(orders->ranks, sizeof(*pages));
    char **texts = calloc(orders->ranks, sizeof(*texts));
    gantry_status status = mine && pages && texts
                               ? gather_texts(orders, mine, pages, texts)
                               : gantry_fail(GANTRY_ERR_NO_MEMORY, "out of memory");

    json_array_clear(ranks);
    for (uint32_t rank = 0; texts && rank < orders->ranks; rank++) {
        if (status == GANTRY_OK && json_array_append_new(ranks, json_loads(texts[rank], 0, NULL)))
            status = gantry_fail(GANTRY_ERR_CORRUPT, "rank %u's results cannot be read", rank);
        free(texts[rank]);
    }
    free(texts);
    free(pages);
    free(mine);
    return status;
}

gantry_status check_supervise(const struct check_orders *orders, json_t **ranks)
{
    json_t *found = json_array();

    run_children(orders, found);
    gantry_status status = orders->job ? share(orders, found) : GANTRY_OK;

    if (status == GANTRY_OK)
        *ranks = found;
    else
        json_decref(found);
    return status;
}
