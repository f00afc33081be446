/* The warnings and failures of <gantry/health.h>, which list and top show as check does. */
#pragma once

#include "cli/common/source.h"
#include "cli/common/table.h"

#include <gantry/health.h>

struct cli_finding {
    const gantry_item *host, *gpu; /* `gpu` is NULL for one of the host */
    gantry_health_topic topic;
    gantry_health_verdict verdict;
};

void cli_want_findings(struct cli_source *source);

/* Gives each finding of a GPU or, if `gpu` is NULL, of the host. Start with *cursor at 0. */
bool cli_next_finding(const gantry_snapshot *snapshot, const gantry_item *gpu,
                      gantry_health_topic *cursor, struct cli_finding *out);

/* "GPU 3 failure (ecc): DETAIL. ADVICE [HOST, ADDRESS, UUID]" */
void cli_format_finding(const struct cli_finding *finding, char text[static CLI_VALUE_BYTES]);
