/* A handle or a workspace, and the vendor's calls that make and unmake one. */
#ifndef GANTRY_HANDLE_ITEM_H
#define GANTRY_HANDLE_ITEM_H

#include "vendor/cuda.h"

#include <gantry/handles.h>

enum gantry_item_kind {
    GANTRY_ITEM_CUBLAS,
    GANTRY_ITEM_CUBLASLT,
    GANTRY_ITEM_CUDNN,
    GANTRY_ITEM_WORKSPACE,
    GANTRY_ITEM_KINDS,
};

/* How workspaces are made. Only one of the same recipe can stand in for another. */
struct gantry_recipe {
    size_t bytes;
    gantry_allocator allocator; /* all NULL for cuMemAlloc */
    bool scoped;                /* the allocator is a scope's, and may end with it */
};

/* Streams are told apart by address, because cuStreamGetId ruins a capture. The legacy stream's key
 * is 0, and each thread's per-thread stream has an odd one. */
#define GANTRY_KEY_UNKNOWN_THREAD ((uintptr_t)1) /* no workspace has it */
#define GANTRY_KEY_SPARE ((uintptr_t)2)
#define GANTRY_KEY_IS_PER_THREAD(key) ((key) % 2 != 0)

struct gantry_item {
    struct gantry_item *next;
    void *object; /* the vendor's handle, or the memory */

    /* Workspaces only. */
    _Atomic uintptr_t stream_key; /* any thread may retire the stream */
    struct gantry_recipe recipe;
    bool lent;     /* not ours: never pooled, freed or counted */
    bool captured; /* a graph may use it; tracked for per-thread streams only */
};

static inline uintptr_t gantry_item_key(const struct gantry_item *item)
{
    return atomic_load_explicit(&item->stream_key, memory_order_relaxed);
}

static inline void gantry_item_set_key(struct gantry_item *item, uintptr_t key)
{
    atomic_store_explicit(&item->stream_key, key, memory_order_relaxed);
}

const char *gantry_item_name(enum gantry_item_kind kind);

/* Checks what a caller asked for. */
gantry_status gantry_recipe_read(uint64_t bytes, const gantry_allocator *allocator,
                                 struct gantry_recipe *out);

/* These need the item's context to be current. `recipe` and `stream` are for a workspace. */
gantry_status gantry_item_create(enum gantry_item_kind kind, const struct gantry_recipe *recipe,
                                 gantry_cu_stream stream, struct gantry_item **out);
gantry_status gantry_item_destroy(enum gantry_item_kind kind, struct gantry_item *item);

/* Undoes what an earlier holder may have set. Safe during a capture. */
gantry_status gantry_item_reset(enum gantry_item_kind kind, struct gantry_item *item);

#endif
