#include "cli/units.h"

#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>

#define HOUR_MS (UINT64_C(60) * 60 * 1000)

bool cli_option_time(const struct cli_args *args, int option, uint64_t least_ms,
                     unsigned most_hours, uint64_t *ms)
{
    const char *text = args->values[option];

    if (!text ||
        (gantry_text_to_ms(text, 1000, ms) && *ms >= least_ms && *ms <= most_hours * HOUR_MS))
        return true;
    cli_usage_error(args, "--%s is \"%s\": expected a time from %" PRIu64 "ms to %uh",
                    args->command->options[option].name, text, least_ms, most_hours);
    return false;
}

void cli_format_rate(double bytes_per_second, char text[static CLI_RATE_BYTES])
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T" };
    double rate = bytes_per_second;
    size_t prefix = 0;

    /* From where it would be rounded to 1000. */
    for (; rate >= (prefix ? 999.95 : 999.5) && prefix + 1 < GANTRY_LENGTH(prefixes); prefix++)
        rate /= 1000;
    snprintf(text, CLI_RATE_BYTES, "%.*f %sB/s", prefix > 0, rate, prefixes[prefix]);
}
