#include "cli/check/report.h"

#include "cli/common/command.h"
#include "cli/common/table.h"
#include "tools/bench/figures.h"
#include "util/text.h"

#include <gantry/version.h>

#include <string.h>
#include <unistd.h>

#define NAME_WIDTH 20
#define COLUMNS 12
#define PLACES_NAMED 3
#define REASON_BYTES 200

static const enum cli_verdict verdicts[] = { CLI_PASS, CLI_SKIP, CLI_WARN, CLI_FAIL };

static void begin(struct check_output *output, const char *heading)
{
    struct cli_check_report *report = (struct cli_check_report *)output;

    if (!report->results.as_json && (!report->heading || strcmp(heading, report->heading) != 0))
        printf("\n%s\n", heading);
    else if (report->needs_gap)
        putchar('\n');
    report->heading = heading;
    report->needs_gap = false;
    fflush(stdout);
}

/* On a terminal, a line that the results then replace. As text, the results are the progress. */
static void progress(struct check_output *output, const char *step, const char *doing)
{
    const struct cli_check_report *report = (struct cli_check_report *)output;
    const char *terminal = getenv("TERM");

    if (isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 && !report->is_verbose &&
        !output->in_job)
        fprintf(stderr, "\r\033[K%s%s", step ? "....  " : "", doing ? doing : step ? step : "");
    else if (!step || report->is_silent || report->prints_reason)
        return;
    else if (doing)
        fprintf(stderr, "%s\n", doing);
    else if (report->results.as_json)
        fprintf(stderr, "checking %s\n", step);
}

static json_t *text_or_none(const char *text)
{
    return text ? cli_json_text(text) : NULL;
}

static json_t *real_or_none(double number)
{
    return number > 0 ? json_real(number) : NULL;
}

static json_t *pair_as_json(const struct check_pair *pair)
{
    const struct check_figure *trip = &pair->trip_us, *speed = &pair->bytes_per_second;

    /* clang-format off */
    return json_pack("{s[ii] so* so* so* so* so* so* so* so* so* so* so* so* so* so* so* so* ss}",
        "ranks", pair->ranks[0], pair->ranks[1],
        "same_host", pair->knows_hosts ? json_boolean(pair->same_host) : NULL,
        "same_gpu", pair->knows_gpus ? json_boolean(pair->same_gpu) : NULL,
        "nvlinks", pair->knows_nvlinks ? json_integer(pair->nvlinks) : NULL,
        "link", text_or_none(pair->link),
        "transport", text_or_none(pair->transport),
        "reason", text_or_none(pair->reason),
        "mapped", trip->median > 0 ? json_boolean(pair->is_mapped) : NULL,
        "round_trip_us", real_or_none(trip->median),
        "round_trip_p99_us", real_or_none(pair->trip_p99_us),
        "best_round_trip_us", real_or_none(trip->best),
        "usual_round_trip_us", real_or_none(trip->usual),
        "bytes_per_second", real_or_none(speed->median),
        "best_bytes_per_second", real_or_none(speed->best),
        "usual_bytes_per_second", real_or_none(speed->usual),
        "error", text_or_none(pair->error),
        "code", pair->error ? json_integer(pair->status) : NULL,
        "status", cli_verdict_name(verdicts[pair->verdict]));
    /* clang-format on */
}

static void append(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), value);
}

static const char *fact_of(const struct check_result *result, const char *key)
{
    for (size_t i = 0; i < GANTRY_LENGTH(result->facts) && result->facts[i].key; i++) {
        if (strcmp(result->facts[i].key, key) == 0)
            return result->facts[i].text;
    }
    return NULL;
}

/* A line that is pasted into a ticket has to say which card it is about. */
static const char *locate(const struct check_result *result, char *text, size_t size)
{
    static const char *const keys[] = { "hostname", "pci_bus_id", "uuid", "serial" };
    const char *gap = " [";

    if (result->verdict < CHECK_WARN)
        return result->detail;
    snprintf(text, size, "%s", result->detail);
    for (size_t i = 0; i < GANTRY_LENGTH(keys); i++) {
        if (!fact_of(result, keys[i]))
            continue;
        gantry_text_append(text, size, "%s%s%s", gap,
                           strcmp(keys[i], "serial") == 0 ? "serial " : "",
                           fact_of(result, keys[i]));
        gap = ", ";
    }
    gantry_text_append(text, size, "]");
    return text;
}

/* The same for a result that does not say so itself: the GPUs of the ranks that it is about. */
static const char *locate_ranks(const struct check_finding *finding, char *text, size_t size)
{
    size_t count = 0;

    snprintf(text, size, "%s", finding->result.detail);
    for (size_t i = 0; i < finding->place_count; i++) {
        const struct check_place *place = &finding->places[i];

        if (place->uuid && count++ < PLACES_NAMED)
            gantry_text_append(text, size, "%srank %u: %s, %s, %s", count == 1 ? " [" : "; ",
                               place->rank, place->host, place->address, place->uuid);
    }
    if (count > PLACES_NAMED)
        gantry_text_append(text, size, "; and %zu more", count - PLACES_NAMED);
    gantry_text_append(text, size, "%s", count ? "]" : "");
    return text;
}

static void add_places(json_t *object, const struct check_finding *finding)
{
    for (size_t i = 0; i < finding->place_count; i++) {
        const struct check_place *place = &finding->places[i];
        json_t *gpu = !place->uuid ? NULL
                                   : json_pack("{so so so}", "hostname", cli_json_text(place->host),
                                               "uuid", cli_json_text(place->uuid), "pci_bus_id",
                                               cli_json_text(place->address));

        if (!gpu)
            continue;
        if (finding->place_count == 1)
            json_object_update_missing(object, gpu);
        json_object_set_new(gpu, "rank", json_integer(place->rank));
        append(object, "gpus", gpu);
    }
}

static void publish(struct check_output *output, const struct check_finding *finding)
{
    struct cli_results *results = &((struct cli_check_report *)output)->results;
    const struct check_result *result = &finding->result;
    char line[4096];
    const char *detail = results->as_json ? result->detail
                         : fact_of(result, "uuid") || fact_of(result, "pci_bus_id")
                             ? locate(result, line, sizeof(line))
                             : locate_ranks(finding, line, sizeof(line));
    json_t *object =
        cli_results_add(results, verdicts[result->verdict], result->name, detail, result->advice);
    json_t *row = object;

    for (const struct check_fact *fact = result->facts;
         fact < result->facts + GANTRY_LENGTH(result->facts) && fact->key; fact++) {
        if (fact->type == CHECK_ROW)
            append(object, fact->key, row = json_object());
        else
            json_object_set_new(row, fact->key,
                                fact->type == CHECK_TEXT ? cli_json_text(fact->text)
                                : fact->type == CHECK_REAL
                                    ? json_real(fact->number)
                                    : json_integer((json_int_t)fact->number));
    }
    add_places(object, finding);
    for (size_t i = 0; finding->ranks && i < finding->rank_count; i++)
        append(object, "ranks", json_integer(finding->ranks[i]));
    for (size_t i = 0; finding->table && i < finding->table->count; i++)
        append(object, "pairs", pair_as_json(&finding->table->pairs[i]));
}

/* The last column of a cell holds the mark of a slow figure. */
static void draw_cell(struct cli_line *line, const struct check_pair *pair, bool of_trips)
{
    char text[40];

    if (pair && check_pair_works(pair)) {
        const struct check_figure *figure = of_trips ? &pair->trip_us : &pair->bytes_per_second;

        snprintf(text, sizeof(text), "%s%c",
                 bench_figure_number(figure->median / (of_trips ? 1 : 1e9)).text,
                 figure->usual > 0 ? '!' : ' ');
    } else {
        snprintf(text, sizeof(text), "%s ", !pair ? "-" : pair->error ? "BROKEN" : "?");
    }
    cli_print_cell(line, 8, CLI_RIGHT, text);
}

static void draw_matrix(const struct check_pair_table *table, bool with_hosts, bool of_trips)
{
    for (size_t first = 0; first < table->ranks; first += COLUMNS) {
        size_t end = GANTRY_MIN(first + COLUMNS, table->ranks);

        printf("\n      %-20s", of_trips ? "Round trip, us" : "Bandwidth, GB/s");
        for (size_t column = first; column < end; column++)
            printf(" %7zu ", column);
        putchar('\n');
        for (size_t row = 0; row < table->ranks; row++) {
            struct cli_line line = { .gap = 1, .padding = 6 };
            char label[256];

            snprintf(label, sizeof(label), "%3zu %s", row,
                     with_hosts ? check_log_text(&table->logs[row], CHECK_HOST) : "");
            gantry_text_sanitize(label);
            cli_print_cell(&line, 20, CLI_CUT_END, label);
            for (size_t column = first; column < end; column++)
                draw_cell(&line, row == column ? NULL : check_pair_at(table, row, column),
                          of_trips);
            cli_end_line(&line);
        }
    }
}

static void draw(struct check_output *output, const struct check_pair_table *table)
{
    struct cli_check_report *report = (struct cli_check_report *)output;

    if (report->results.as_json)
        return;
    draw_matrix(table, output->in_job, true);
    draw_matrix(table, output->in_job, false);
    if (table->verdicts[CHECK_WARN])
        printf("\n      ! marks a figure over %g times worse than that of similar pairs\n",
               CHECK_SLOW_FACTOR);
    report->needs_gap = true;
}

void cli_check_report_open(struct cli_check_report *report, bool as_json, const char *host,
                           const char *circumstance)
{
    json_t *name = cli_json_text(host);

    report->output =
        (struct check_output){ report->output.in_job, as_json, begin, progress, publish, draw };
    cli_results_open(&report->results, as_json || report->is_silent || report->prints_reason,
                     NAME_WIDTH);
    if (!report->results.as_json)
        printf("Gantry %s, checking %s%s\n", gantry_version(), json_string_value(name),
               circumstance);
    json_object_update_new(report->results.report, json_pack("{ss so}", "gantry_version",
                                                             gantry_version(), "hostname", name));
}

static const char *text_at(json_t *result, const char *key)
{
    const char *text = json_string_value(json_object_get(result, key));

    return text ? text : "";
}

/* One line that names the first of the gravest results. Slurm shows its first 20 characters in
 * sinfo -R, so the name comes before the words. */
static void make_reason(const struct cli_results *results, unsigned count,
                        char text[static REASON_BYTES + 32])
{
    const char *gravest = cli_verdict_name(results->counts[CLI_FAIL] ? CLI_FAIL : CLI_WARN);
    json_t *result;
    size_t i;

    json_array_foreach (json_object_get(results->report, "results"), i, result) {
        const char *address = text_at(result, "pci_bus_id"), *name = text_at(result, "name");

        if (strcmp(text_at(result, "status"), gravest) != 0)
            continue;
        gantry_text_append(text, REASON_BYTES, "gantry: %s%s%s: %s",
                           strncmp(name, "health.", 7) == 0 ? name + 7 : name,
                           address[0] ? " " : "", address, text_at(result, "detail"));
        break;
    }
    if (count > 1)
        gantry_text_append(text, REASON_BYTES + 32, " (and %u more)", count - 1);
    gantry_text_sanitize(text);
    /* scontrol drops quotes, and sinfo's parsable output is split at bars. */
    for (char *at = text; (at = strpbrk(at, "\"|")); at++)
        *at = *at == '|' ? '/' : '\'';
}

int cli_check_report_close(struct cli_check_report *report)
{
    struct cli_results *results = &report->results;
    unsigned count =
        results->counts[CLI_FAIL] + (report->fails_on_warning ? results->counts[CLI_WARN] : 0);
    char reason[REASON_BYTES + 32] = "";

    if (count > 0) {
        make_reason(results, count, reason);
        json_object_set_new(results->report, "reason", cli_json_text(reason));
    }
    if (count > 0 && report->prints_reason && !report->is_silent)
        puts(reason);
    if (report->is_silent || report->prints_reason)
        json_decref(results->report);
    else
        cli_results_close(results);
    return count > 0 && !report->is_silent ? CLI_FAILED : CLI_OK;
}
