/* Hands out the engine's staging memory, in slots of three sizes. The total is fixed, so a slow
 * target pushes back on its origin instead of making it buffer more. */
#pragma once

#include <gantry/status.h>

#define RMA_STAGING_MIN ((size_t)4 << 20) /* the least that GANTRY_STAGING_BYTES accepts */
#define RMA_MAX_SLOT_BYTES ((size_t)4 << 20)
#define RMA_STAGING_ALIGNMENT 128 /* of what shares a slot: a GPU's cache line */
#define RMA_SMALL_SLOT_BYTES ((size_t)8 << 10)
#define RMA_MEDIUM_SLOT_BYTES ((size_t)256 << 10)

enum {
    RMA_SLOT_SMALL,
    RMA_SLOT_MEDIUM,
    RMA_SLOT_LARGE,
    RMA_SLOT_SIZES
};

struct rma_staging {
    struct rma_slots {
        char *base;
        uint32_t *free; /* a stack, so that the slot most lately used, and cached, is used next */
        uint32_t free_count;
    } slots[RMA_SLOT_SIZES];
};

/* What one peer holds. */
struct rma_staging_share {
    uint32_t held[RMA_SLOT_SIZES];
};

size_t gantry_rma_slot_bytes(int size);

gantry_status gantry_rma_staging_init(struct rma_staging *staging, char *base, size_t bytes);
void gantry_rma_staging_destroy(struct rma_staging *staging);

/* Takes a slot for *bytes, and lowers *bytes to what it holds. Returns NULL if the peer must wait.
 * A peer never gets more slots than it leaves, so stalled peers cannot starve the others. */
char *gantry_rma_staging_take(struct rma_staging *staging, struct rma_staging_share *share,
                              size_t *bytes);
void gantry_rma_staging_give(struct rma_staging *staging, struct rma_staging_share *share,
                             const char *slot);
