#include "cli/common/findings.h"

#include "cli/common/value.h"
#include "util/text.h"

#include <stdio.h>

void cli_want_findings(struct cli_source *source)
{
    uint32_t count;
    const gantry_field *fields = gantry_health_fields(&count);

    for (uint32_t i = 0; i < count; i++)
        cli_source_want(source, fields[i]);
    cli_source_want(source, GANTRY_FIELD_HOSTNAME);
}

bool cli_next_finding(const gantry_snapshot *snapshot, const gantry_item *gpu,
                      gantry_health_topic *cursor, struct cli_finding *out)
{
    while (gantry_health_topic_name(*cursor)) {
        *out = (struct cli_finding){
            gantry_snapshot_host(snapshot), gpu, (*cursor)++, { .size = sizeof(out->verdict) }
        };
        gantry_status status = gpu ? gantry_health_judge(snapshot, gpu, out->topic, &out->verdict)
                                   : gantry_health_judge_host(snapshot, out->topic, &out->verdict);

        if (status == GANTRY_OK && out->verdict.level >= GANTRY_HEALTH_WARNING)
            return true;
    }
    return false;
}

static void append_place(const struct cli_finding *finding, char text[static CLI_VALUE_BYTES])
{
    static const gantry_field fields[] = { GANTRY_FIELD_HOSTNAME, GANTRY_FIELD_PCI_BUS_ID,
                                           GANTRY_FIELD_UUID };
    size_t count = 0;

    for (size_t i = 0; i < GANTRY_LENGTH(fields); i++) {
        const gantry_item *item = i == 0 ? finding->host : finding->gpu;
        const char *value;

        if (item && gantry_item_text(item, fields[i], &value) == GANTRY_OK)
            gantry_text_append(text, CLI_VALUE_BYTES, "%s%s", count++ ? ", " : " [", value);
    }
    gantry_text_append(text, CLI_VALUE_BYTES, "%s", count ? "]" : "");
}

void cli_format_finding(const struct cli_finding *finding, char text[static CLI_VALUE_BYTES])
{
    char index[CLI_VALUE_BYTES];

    cli_format_value(finding->gpu, GANTRY_FIELD_INDEX, index);
    text[0] = '\0';
    gantry_text_append(text, CLI_VALUE_BYTES, "%s%s %s (%s): %s. %s",
                       finding->gpu ? "GPU " : "Host", finding->gpu ? index : "",
                       finding->verdict.level == GANTRY_HEALTH_FAILURE ? "failure" : "warning",
                       gantry_health_topic_name(finding->topic), finding->verdict.detail,
                       finding->verdict.advice);
    append_place(finding, text);
    gantry_text_sanitize(text);
}
