/* Reads the driver on a thread of its own, so that the screen never waits for it. */
#ifndef GANTRY_CLI_TOP_SAMPLER_H
#define GANTRY_CLI_TOP_SAMPLER_H

#include "cli/top/model.h"

#include <pthread.h>

struct top_sampler {
    int ready_fd; /* readable while a sample waits */
    const struct cli_source *source;
    uint64_t interval_ns;
    pthread_mutex_t mutex;
    struct top_sample latest; /* one that is not taken in time is replaced */
};

/* It runs until the process ends, and both structs must last that long. Failure sets errno. */
bool top_sampler_start(struct top_sampler *sampler, const struct cli_source *source,
                       uint64_t interval_ms);

/* Never blocks. The caller now owns the sample's snapshot. */
bool top_sampler_take(struct top_sampler *sampler, struct top_sample *out);

#endif
