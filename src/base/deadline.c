#include <gantry/deadline.h>

#include "util/clock.h"

gantry_deadline gantry_deadline_after_ms(uint64_t ms)
{
    gantry_deadline deadline;

    if (__builtin_mul_overflow(ms, GANTRY_NS_PER_MS, &deadline.ns) ||
        __builtin_add_overflow(deadline.ns, gantry_now_ns(), &deadline.ns))
        deadline.ns = UINT64_MAX;
    return deadline;
}

uint64_t gantry_deadline_left_ms(gantry_deadline deadline)
{
    uint64_t now = gantry_now_ns();

    return deadline.ns > now ? (deadline.ns - now - 1) / GANTRY_NS_PER_MS + 1 : 0;
}
