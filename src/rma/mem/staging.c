#include "rma/mem/staging.h"

#include "base/status.h"

static const struct {
    size_t bytes;
    unsigned eighths; /* of the pool */
} sizes[RMA_SLOT_SIZES] = {
    [RMA_SLOT_SMALL] = { RMA_SMALL_SLOT_BYTES, 1 },
    [RMA_SLOT_MEDIUM] = { RMA_MEDIUM_SLOT_BYTES, 2 },
    [RMA_SLOT_LARGE] = { RMA_MAX_SLOT_BYTES, 5 },
};

size_t gantry_rma_slot_bytes(int size)
{
    return sizes[size].bytes;
}

gantry_status gantry_rma_staging_init(struct rma_staging *staging, char *base, size_t bytes)
{
    *staging = (struct rma_staging){ 0 };
    for (int size = 0; size < RMA_SLOT_SIZES; size++) {
        struct rma_slots *slots = &staging->slots[size];
        uint32_t count = (uint32_t)(bytes / 8 * sizes[size].eighths / sizes[size].bytes);

        slots->base = base;
        if (!(slots->free = calloc(count + 1, sizeof(*slots->free))))
            return gantry_fail_memory("the staging pool");
        base += count * sizes[size].bytes;
        while (count > 0)
            slots->free[slots->free_count++] = --count;
    }
    return GANTRY_OK;
}

void gantry_rma_staging_destroy(struct rma_staging *staging)
{
    for (int size = 0; size < RMA_SLOT_SIZES; size++)
        free(staging->slots[size].free);
}

/* A quarter of the small slots is kept for peers that hold none, however many others stall. */
static bool may_take(const struct rma_staging *staging, int size, uint32_t held)
{
    const struct rma_slots *slots = &staging->slots[size];

    if (held >= slots->free_count)
        return false;
    return held == 0 || size != RMA_SLOT_SMALL ||
           4 * sizes[size].bytes * slots->free_count > (size_t)(slots[1].base - slots->base);
}

char *gantry_rma_staging_take(struct rma_staging *staging, struct rma_staging_share *share,
                              size_t *bytes)
{
    int size = RMA_SLOT_SMALL;

    while (size < RMA_SLOT_LARGE && sizes[size].bytes < *bytes)
        size++;
    for (; size >= 0; size--) {
        struct rma_slots *slots = &staging->slots[size];

        if (may_take(staging, size, share->held[size])) {
            share->held[size]++;
            *bytes = GANTRY_MIN(*bytes, sizes[size].bytes);
            return slots->base + slots->free[--slots->free_count] * sizes[size].bytes;
        }
        /* Its own slot will come back; smaller pieces meanwhile would only slow it down. */
        if (share->held[size] > 0)
            break;
    }
    return NULL;
}

void gantry_rma_staging_give(struct rma_staging *staging, struct rma_staging_share *share,
                             const char *slot)
{
    int size = RMA_SLOT_LARGE;

    while (slot < staging->slots[size].base)
        size--;
    struct rma_slots *slots = &staging->slots[size];

    slots->free[slots->free_count++] = (uint32_t)((size_t)(slot - slots->base) / sizes[size].bytes);
    share->held[size]--;
}
