#include "tools/check/merge.h"

#include "base/status.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

#define RANKS_NAMED 3

struct entry {
    struct check_result result;
    uint32_t rank;
    size_t end; /* in its log */
    bool is_done;
};

struct merger {
    const struct check_log *logs;
    uint32_t ranks;
    struct check_output *output;
    bool is_collective;
    struct entry *entries, *end;
    uint32_t *members;
    struct check_place *places;
};

/* Returns how many results there are. `entries` may be NULL. */
static size_t list_results(const struct merger *merger, struct entry *entries)
{
    struct check_message message;
    size_t count = 0;

    for (uint32_t rank = 0; rank < merger->ranks; rank++) {
        for (size_t at = 0; check_log_next(&merger->logs[rank], &at, &message);) {
            if (message.kind == CHECK_RESULT && entries)
                entries[count] = (struct entry){ message.result, rank, at };
            count += message.kind == CHECK_RESULT;
        }
    }
    return count;
}

static void name_ranks(const struct merger *merger, size_t count, char *text, size_t size)
{
    for (size_t i = 0; i < GANTRY_MIN(count, RANKS_NAMED); i++) {
        uint32_t rank = merger->members[i];

        gantry_text_append(text, size, "%s%u", i ? ", " : count == 1 ? "rank " : "ranks ", rank);
        if (merger->output->in_job)
            gantry_text_append(text, size, " (%s)",
                               check_log_text(&merger->logs[rank], CHECK_HOST));
    }
    if (count > RANKS_NAMED)
        gantry_text_append(text, size, " and %zu more", count - RANKS_NAMED);
}

static bool share_name(const struct entry *a, const struct entry *b)
{
    return !b->is_done && strcmp(a->result.name, b->result.name) == 0;
}

static bool share_facts(const struct check_result *a, const struct check_result *b)
{
    for (size_t i = 0; i < GANTRY_LENGTH(a->facts) && a->facts[i].key; i++) {
        const char *ours = a->facts[i].text, *theirs = b->facts[i].text;

        if (ours && theirs ? strcmp(ours, theirs) != 0 : ours != theirs)
            return false;
    }
    return true;
}

static void publish_with_equals(const struct merger *merger, struct entry *first)
{
    struct check_finding finding = { first->result, merger->output->in_job ? merger->members : NULL,
                                     .places = merger->places };
    bool needs_facts = !merger->is_collective &&
                       (merger->output->shows_facts || first->result.verdict >= CHECK_WARN);
    char detail[4096] = "";

    for (struct entry *it = first; it < merger->end; it++) {
        if (share_name(first, it) && strcmp(it->result.detail, first->result.detail) == 0 &&
            (!needs_facts || share_facts(&first->result, &it->result))) {
            if (it->result.verdict >= CHECK_WARN)
                merger->places[finding.place_count++] =
                    check_log_place(merger->logs, it->rank, it->end);
            merger->members[finding.rank_count++] = it->rank;
            it->is_done = true;
        }
    }
    if (finding.rank_count < merger->ranks) {
        name_ranks(merger, finding.rank_count, detail, sizeof(detail));
        gantry_text_append(detail, sizeof(detail), ": %s", first->result.detail);
        finding.result.detail = detail;
    }
    merger->output->publish(merger->output, &finding);
}

static void publish_name(const struct merger *merger, struct entry *first)
{
    enum check_verdict worst = CHECK_PASS;

    for (const struct entry *it = first; merger->is_collective && it < merger->end; it++)
        worst = share_name(first, it) ? GANTRY_MAX(worst, it->result.verdict) : worst;
    for (struct entry *it = first; it < merger->end; it++) {
        if (!share_name(first, it))
            continue;
        if (it->result.verdict >= worst)
            publish_with_equals(merger, it);
        it->is_done = true;
    }
}

gantry_status check_merge(const struct check_step *step, const struct check_log *logs,
                          uint32_t ranks, struct check_output *output)
{
    struct merger merger = { logs, ranks, output, step->is_collective };
    size_t count = list_results(&merger, NULL);
    gantry_status status = GANTRY_OK;

    merger.entries = calloc(count + 1, sizeof(*merger.entries));
    merger.members = calloc(count + 1, sizeof(*merger.members));
    merger.places = calloc(count + 1, sizeof(*merger.places));
    if (merger.entries && merger.members && merger.places)
        merger.end = merger.entries + list_results(&merger, merger.entries);
    else
        status = gantry_fail_memory("the results");
    for (struct entry *it = merger.entries; merger.end && it < merger.end; it++) {
        if (!it->is_done)
            publish_name(&merger, it);
    }
    free(merger.places);
    free(merger.members);
    free(merger.entries);
    return status == GANTRY_OK && step->conclude ? step->conclude(step, logs, ranks, output)
                                                 : status;
}
