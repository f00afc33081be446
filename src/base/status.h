#pragma once

#include "util/macros.h"

#include <gantry/check.h>
#include <gantry/status.h>

#define GANTRY_MESSAGE_BYTES 2048

/* Like gantry_fail(), for a failed system call: the status follows from errno, whose text ends the
 * message. */
gantry_status gantry_fail_errno(const char *format, ...) GANTRY_PRINTF(1, 2);

/* "out of memory for WHAT" */
gantry_status gantry_fail_memory(const char *what);

/* Compilers cannot see from another file that these three never return GANTRY_OK, and would warn
 * of outputs left unset. */
static inline gantry_status gantry_as_failure(gantry_status status)
{
    return status == GANTRY_OK ? GANTRY_ERR_SYSTEM : status;
}
#define gantry_fail(...) gantry_as_failure(gantry_fail(__VA_ARGS__))
#define gantry_fail_errno(...) gantry_as_failure(gantry_fail_errno(__VA_ARGS__))
#define gantry_fail_memory(what) gantry_as_failure(gantry_fail_memory(what))

/* Whether a reading with this status has failed. The other reasons say that there is no such
 * reading, for this user or just now. */
static inline bool gantry_is_failed_reading(gantry_status status)
{
    return status == GANTRY_ERR_VENDOR || status == GANTRY_ERR_TIMEOUT ||
           status == GANTRY_ERR_DEVICE_LOST || status == GANTRY_ERR_SYSTEM ||
           status == GANTRY_ERR_NO_MEMORY;
}

/* Refuses a NULL argument by name. */
#define GANTRY_CHECK_GIVEN(pointer)                                                                \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "%s: %s is NULL", __func__, #pointer); \
    } while (0)
