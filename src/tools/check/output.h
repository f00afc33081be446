/* Where the parent puts what it finds. The command makes text or JSON of it. */
#pragma once

#include "tools/check/pair_table.h"

struct check_finding {
    struct check_result result;
    const uint32_t *ranks; /* those of the user's job that gave it, or NULL */
    size_t rank_count;
    const struct check_pair_table *table; /* that it sums up, or NULL */
    const struct check_place *places;     /* of the ranks that it is about */
    size_t place_count;
};

struct check_output {
    bool in_job;
    bool shows_facts; /* of every result, and not only of warnings and failures */
    void (*begin)(struct check_output *output, const char *heading);
    /* A `step` of NULL has ended. `doing` is NULL, except for news from a long step. */
    void (*progress)(struct check_output *output, const char *step, const char *doing);
    void (*publish)(struct check_output *output, const struct check_finding *finding);
    void (*draw)(struct check_output *output, const struct check_pair_table *table);
};

static inline void check_publish(struct check_output *output, enum check_verdict verdict,
                                 const char *name, const char *advice, const char *detail)
{
    output->publish(output, &(struct check_finding){ { verdict, name, advice, detail } });
}
