/* What NVML says of one GPU before and during its tests. */
#pragma once

#include "tools/check/step.h"

#include <gantry/health.h>

#define DEEP_MAX_TOPICS 32

struct deep_sensors {
    char uuid[48]; /* "" if NVML does not know the GPU */
    int64_t index;
    int64_t pcie_generation, pcie_width; /* the highest that the GPU and its slot allow, or 0 */
    bool is_partial;                     /* a MIG instance or a virtual GPU */
    bool shares_memory;                  /* with the CPU or with other processes */
    char users[256];                     /* who else is using it, or "" */
    char blind_spot[256];                /* the reading that failed when it was opened, or "" */

    gantry_host *host; /* open throughout, so that NVML delivers the Xids between two samples */
    gantry_field fields[256];
    uint32_t field_count;
    uint64_t samples, next_sample_ns;
    /* Over the samples. Unknown ones stay at 0. */
    double max_celsius, max_watts, min_mhz, max_mhz, peak_mhz;
    char problem[256]; /* why one could not be taken, or "" */
    uint64_t
        slow_samples; /* with the clock at under half of its peak, and no power cap to say why */
    struct deep_counter {
        int64_t first, last;
    } corrected, replays;
    gantry_health_level levels_before[DEEP_MAX_TOPICS];
    gantry_health_verdict worst[DEEP_MAX_TOPICS];
};

/* Call it before this process has a context, with CUDA initialised. Gives processes that have just
 * ended a moment to leave the GPU. Also moves this process to the CPUs nearest to the GPU. */
gantry_status deep_sensors_open(int ordinal, struct deep_sensors *out);

/* Takes a sample if one is due, or if this is the last. */
void deep_sensors_sample(struct deep_sensors *sensors, bool is_last);

/* Sends what got worse under load, or else what was seen. `about` has the name and the facts. */
void deep_sensors_report(const struct deep_sensors *sensors, struct check_worker *worker,
                         struct check_result about);
