/* Every wait in Gantry ends at a deadline. */
#ifndef GANTRY_DEADLINE_H
#define GANTRY_DEADLINE_H

#include <gantry/api.h>

GANTRY_BEGIN_DECLS

/* A moment on CLOCK_MONOTONIC. It is a struct so that a duration cannot be passed by mistake. */
typedef struct {
    uint64_t ns;
} gantry_deadline;

/* 0 looks once and does not wait. Sums too large to hold become the latest possible moment. */
GANTRY_API gantry_deadline gantry_deadline_after_ms(uint64_t ms);

/* Rounded up, so it is 0 only once the deadline has passed. */
GANTRY_API uint64_t gantry_deadline_left_ms(gantry_deadline deadline);

GANTRY_END_DECLS

#endif
