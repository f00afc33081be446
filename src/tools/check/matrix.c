/* Words the results of a transport step. */
#include "tools/bench/figures.h"
#include "tools/check/advice.h"
#include "tools/check/pairs.h"
#include "util/text.h"

#include <gantry/check.h>

#include <string.h>

#define PAIRS_NAMED 8

struct matrix {
    const struct check_step *step;
    struct check_output *output;
    struct check_pair_table table;
    const struct check_pair *first, *end;
};

static const char *advice_for_error(const struct matrix *matrix, const struct check_pair *pair)
{
    const struct check_log *logs = matrix->table.logs;

    /* In these steps a failed result is a process that hung or died. */
    if (check_log_has_failure(&logs[pair->ranks[0]]) ||
        check_log_has_failure(&logs[pair->ranks[1]]))
        return "The process of one of these ranks hung or died; see its own result";
    if (pair->same_host || !pair->knows_hosts)
        return matrix->step->advice;
    if (pair->link)
        return "They connected, and then lost each other: check the cables, ports and MTU between "
               "these hosts";
    return "They could not connect: check the route and any firewall on the interface that "
           "GANTRY_IFNAME picks, and that both hosts have a network library";
}

static const char *advice_for(const struct matrix *matrix, const struct check_pair *pair)
{
    if (pair->error)
        return check_advice_for(pair->status, pair->error, advice_for_error(matrix, pair));
    if (!pair->same_host || (pair->link && strcmp(pair->link, "shm") != 0))
        return "Check the cables, ports and load between these hosts, and GANTRY_IFNAME";
    return pair->knows_nvlinks ? "See gantry topo and the health step for these two GPUs"
                               : "See what else runs on these ranks' cores and GPUs";
}

static void describe_trouble(const struct check_pair *pair, char *text, size_t size)
{
    const struct check_figure *trip = &pair->trip_us, *speed = &pair->bytes_per_second;

    if (pair->error)
        gantry_text_append(text, size, "%s", pair->error);
    if (trip->usual > 0)
        gantry_text_append(text, size, "round trip %s, where similar pairs take %s%s",
                           bench_figure_time(trip->median).text,
                           bench_figure_time(trip->usual).text, speed->usual > 0 ? "; " : "");
    if (speed->usual > 0)
        gantry_text_append(text, size, "%s, where similar pairs reach %s",
                           bench_figure_speed(speed->median).text,
                           bench_figure_speed(speed->usual).text);
}

/* `pair` is the one that the finding is about, or NULL. */
static void publish_about(const struct matrix *matrix, const struct check_pair *pair,
                          struct check_finding finding)
{
    struct check_place places[2];

    while (pair && finding.result.verdict >= CHECK_WARN && finding.place_count < 2) {
        places[finding.place_count] =
            check_log_place(matrix->table.logs, pair->ranks[finding.place_count], SIZE_MAX);
        finding.place_count++;
    }
    finding.places = places;
    matrix->output->publish(matrix->output, &finding);
}

static void publish_troubled(const struct matrix *matrix, enum check_verdict verdict, size_t *room)
{
    for (const struct check_pair *pair = matrix->first; *room && pair < matrix->end; pair++) {
        uint32_t low = pair->ranks[0], high = pair->ranks[1];
        char name[64], detail[2048] = "";

        if (pair->verdict != verdict)
            continue;
        --*room;
        snprintf(name, sizeof(name), "%s.%u-%u", matrix->step->name, low, high);
        if (matrix->output->in_job)
            gantry_text_append(detail, sizeof(detail),
                               "%s and %s: ", check_log_text(&matrix->table.logs[low], CHECK_HOST),
                               check_log_text(&matrix->table.logs[high], CHECK_HOST));
        describe_trouble(pair, detail, sizeof(detail));
        publish_about(
            matrix, pair,
            (struct check_finding){ { verdict, name, advice_for(matrix, pair), detail } });
    }
}

static void describe_speed(const struct matrix *matrix, char *text, size_t size)
{
    bool shares_gpu = false;
    char large[16];

    for (const struct check_pair *pair = matrix->first; pair < matrix->end; pair++)
        shares_gpu |= check_pair_works(pair) && pair->same_gpu;
    gantry_text_append(text, size, "%d B round trip %s, %s at %s; every byte checked%s",
                       CHECK_SMALL_BYTES, bench_figure_time(matrix->table.trip_us).text,
                       gantry_text_from_bytes(CHECK_LARGE_BYTES, large),
                       bench_figure_speed(matrix->table.bytes_per_second).text,
                       shares_gpu ? " (ranks share a GPU, and without MPS take turns on it)" : "");
}

static void publish_summary(const struct matrix *matrix)
{
    const struct check_pair_table *table = &matrix->table;
    size_t broken = table->verdicts[CHECK_FAIL], slow = table->verdicts[CHECK_WARN];
    size_t missed = table->verdicts[CHECK_SKIP];
    bool any_works = broken + missed < table->count;
    char detail[2048] = "";
    struct check_result result = {
        broken || missed ? CHECK_FAIL
        : slow           ? CHECK_WARN
                         : CHECK_PASS,
        matrix->step->name,
        broken || missed || slow ? "A rank that is in all the marked pairs is the suspect" : NULL,
        detail,
        { { any_works ? "round_trip_us" : NULL, NULL, CHECK_REAL, table->trip_us },
          { "bytes_per_second", NULL, CHECK_REAL, table->bytes_per_second } },
    };

    if (table->count == 1 && broken) {
        describe_trouble(matrix->first, detail, sizeof(detail));
        result.advice = advice_for(matrix, matrix->first);
    } else if (table->count > 1) {
        gantry_text_append(detail, sizeof(detail), "%zu pairs", table->count);
        if (broken)
            gantry_text_append(detail, sizeof(detail), ", %zu broken", broken);
        if (missed)
            gantry_text_append(detail, sizeof(detail), ", %zu not reached", missed);
        if (slow)
            gantry_text_append(detail, sizeof(detail), ", %zu slow", slow);
        gantry_text_append(detail, sizeof(detail), "%s", any_works ? "; median " : "");
    }
    if (any_works)
        describe_speed(matrix, detail, sizeof(detail));
    publish_about(matrix, table->count == 1 ? matrix->first : NULL,
                  (struct check_finding){ result, .table = table });
}

static bool share_link(const struct check_pair *a, const struct check_pair *b)
{
    return check_pair_works(b) && strcmp(a->link, b->link) == 0 &&
           strcmp(a->transport, b->transport) == 0 && strcmp(a->reason, b->reason) == 0 &&
           (!a->knows_gpus || a->is_mapped == b->is_mapped);
}

/* One result for all pairs that are linked as `first` is, unless an earlier one is among them. */
static void publish_link(const struct matrix *matrix, const struct check_pair *first)
{
    char which[256] = "", detail[1536];
    size_t count = 0;

    for (const struct check_pair *pair = matrix->first; pair < matrix->end; pair++) {
        if (!share_link(first, pair))
            continue;
        if (pair < first)
            return;
        if (count++ < PAIRS_NAMED)
            gantry_text_append(which, sizeof(which), "%s%u-%u", which[0] ? ", " : "",
                               pair->ranks[0], pair->ranks[1]);
    }
    if (count > PAIRS_NAMED)
        gantry_text_append(which, sizeof(which), " and %zu more", count - PAIRS_NAMED);
    gantry_text_append(which, sizeof(which), ": ");
    if (count == matrix->table.count)
        which[0] = '\0';
    if (first->knows_gpus)
        snprintf(detail, sizeof(detail), "%s%s by %s on %s", which,
                 first->is_mapped ? "copied between mapped GPU memory, and announced"
                                  : "staged through host memory, and carried",
                 first->link, first->transport);
    else
        snprintf(detail, sizeof(detail), "%s%s on %s: %s", which, first->link, first->transport,
                 first->reason);

    /* The engine has fallen back to a slower path, or the bytes leave by another interface. */
    bool is_detour = !first->knows_gpus && strstr(first->reason, "; warning: ");

    check_publish(matrix->output, is_detour ? CHECK_WARN : CHECK_PASS,
                  first->knows_gpus ? "transport.gpu.link" : "transport.link",
                  is_detour ? "The data takes another path than it should: check the RDMA ports, "
                              "and the routes of the interface that GANTRY_IFNAME picks"
                            : NULL,
                  detail);
}

static void publish_links(const struct matrix *matrix)
{
    for (const struct check_pair *pair = matrix->first; pair < matrix->end; pair++) {
        if (check_pair_works(pair))
            publish_link(matrix, pair);
    }
}

static void publish(const struct matrix *matrix)
{
    size_t room = PAIRS_NAMED;

    /* The links hold for both steps, so they lead the first. The GPUs' paths follow their figures.
     */
    if (!matrix->step->needs_gpu)
        publish_links(matrix);
    publish_summary(matrix);
    if (matrix->step->needs_gpu)
        publish_links(matrix);
    if (matrix->table.count > 1) {
        publish_troubled(matrix, CHECK_FAIL, &room);
        publish_troubled(matrix, CHECK_WARN, &room);
    }
    if (matrix->table.count > 1 || matrix->output->in_job)
        matrix->output->draw(matrix->output, &matrix->table);
}

gantry_status check_matrix_conclude(const struct check_step *step, const struct check_log *logs,
                                    uint32_t ranks, struct check_output *output)
{
    struct matrix matrix = { step, output };

    GANTRY_CHECK(check_pair_table_make(logs, ranks, &matrix.table));
    matrix.first = matrix.table.pairs;
    matrix.end = matrix.first + matrix.table.count;
    /* If no pair was reached, the hang or crash has been reported already. */
    if (matrix.table.verdicts[CHECK_SKIP] < matrix.table.count)
        publish(&matrix);
    free(matrix.table.pairs);
    return GANTRY_OK;
}
