/* What the steps that compute on a GPU share. A step's process is short-lived, so the context and
 * the memory are left for its end to release. */
#pragma once

#include "tools/check/steps.h"

#include <gantry/cuda.h>
#include <gantry/library.h>

/* Tells the parent that the results which follow, and a hang or a crash, are about this GPU.
 * Describes it in `out`, unless that is NULL. */
gantry_status check_gpu_announce(struct check_worker *worker, int ordinal,
                                 gantry_cuda_device_info *out);

/* Finds and announces this rank's GPU: a host's ranks take its GPUs in turn. */
gantry_status check_gpu_choose(struct check_worker *worker, int *ordinal,
                               gantry_cuda_device_info *out);

/* Makes the device's primary context current. */
gantry_status check_gpu_use(int ordinal);

/* New device memory that holds `values`. */
gantry_status check_gpu_upload(const float *values, size_t count, void **out);

/* Waits for the device. GANTRY_ERR_CORRUPT names the first element that differs. */
gantry_status check_gpu_expect(const void *address, const float *expected, size_t count);

/* Like check_report_error(), and says which card it is. */
void check_gpu_report_error(struct check_worker *worker, int ordinal, const char *name,
                            gantry_status status, const char *advice);

/* Whole numbers from -3 to 3: their sums and products are exact in any order. */
void check_fill_small(float *values, size_t count, uint64_t seed);

/* Whether the library loads. If not, skips `name`. */
bool check_has_library(struct check_worker *worker, gantry_library library, const char *name);
