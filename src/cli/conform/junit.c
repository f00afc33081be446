#include "cli/conform/junit.h"

#include <stdbool.h>
#include <string.h>

static const char *text_at(const json_t *result, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(result, key));

    return text ? text : otherwise;
}

static bool has_status(const json_t *result, const char *status)
{
    return strcmp(text_at(result, "status", ""), status) == 0;
}

static double seconds_of(const json_t *result)
{
    return json_number_value(json_object_get(result, "duration_seconds"));
}

/* The report's texts are UTF-8 without control characters already. */
static void write_escaped(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (strncmp(text, "\xEF\xBF\xBE", 3) == 0 || strncmp(text, "\xEF\xBF\xBF", 3) == 0) {
            fputc('?', file); /* XML has no way to write U+FFFE and U+FFFF */
            text += 2;
        } else if (strchr("&<>\"'", *text)) {
            fprintf(file, "&#%d;", *text);
        } else {
            fputc(*text, file);
        }
    }
}

static void write_attribute(FILE *file, const char *name, const char *value)
{
    fprintf(file, " %s=\"", name);
    write_escaped(file, value);
    fputc('"', file);
}

static void write_verdict(FILE *file, const json_t *result)
{
    const char *detail = text_at(result, "detail", "");
    bool is_warning = has_status(result, "warn");
    const char *element = is_warning                   ? "system-out"
                          : has_status(result, "skip") ? "skipped"
                                                       : "failure";

    fprintf(file, "      <%s", element);
    if (!is_warning)
        write_attribute(file, "message", detail);
    fputs(is_warning ? ">warning: " : ">", file);
    write_escaped(file, detail);
    fputc('\n', file);
    write_escaped(file, text_at(result, "advice", ""));
    fprintf(file, "</%s>\n", element);
}

static void write_case(FILE *file, const json_t *result)
{
    fputs("    <testcase", file);
    write_attribute(file, "classname", text_at(result, "abi", "conform"));
    write_attribute(file, "name", text_at(result, "name", ""));
    fprintf(file, " time=\"%.3f\"", seconds_of(result));
    if (has_status(result, "pass")) {
        fputs("/>\n", file);
        return;
    }
    fputs(">\n", file);
    write_verdict(file, result);
    fputs("    </testcase>\n", file);
}

void cli_conform_write_junit(FILE *file, const json_t *results)
{
    size_t count = json_array_size(results), failures = 0, skipped = 0;
    double seconds = 0;

    for (size_t i = 0; i < count; i++) {
        failures += has_status(json_array_get(results, i), "fail");
        skipped += has_status(json_array_get(results, i), "skip");
        seconds += seconds_of(json_array_get(results, i));
    }
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"gantry conform\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" "
            "skipped=\"%zu\" time=\"%.3f\">\n",
            count, failures, skipped, seconds);
    for (size_t i = 0; i < count; i++)
        write_case(file, json_array_get(results, i));
    fputs("  </testsuite>\n</testsuites>\n", file);
}
