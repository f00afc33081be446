/* A handle or a workspace, and the vendor's calls that make and unmake one. */
#ifndef GANTRY_HANDLE_ASSET_H
#define GANTRY_HANDLE_ASSET_H

#include "vendor/cuda.h"

#include <gantry/handles.h>

enum gantry_asset_kind {
    GANTRY_ASSET_CUBLAS,
    GANTRY_ASSET_CUBLASLT,
    GANTRY_ASSET_CUDNN,
    GANTRY_ASSET_WORKSPACE,
    GANTRY_ASSET_KINDS,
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

struct gantry_asset {
    struct gantry_asset *next;
    void *object; /* the vendor's handle, or the memory */

    /* Workspaces only. */
    _Atomic uintptr_t stream_key; /* any thread may retire the stream */
    struct gantry_recipe recipe;
    bool lent;     /* not ours: never pooled, freed or counted */
    bool captured; /* a graph may use it; tracked for per-thread streams only */
};

static inline uintptr_t gantry_asset_key(const struct gantry_asset *asset)
{
    return atomic_load_explicit(&asset->stream_key, memory_order_relaxed);
}

static inline void gantry_asset_set_key(struct gantry_asset *asset, uintptr_t key)
{
    atomic_store_explicit(&asset->stream_key, key, memory_order_relaxed);
}

const char *gantry_asset_name(enum gantry_asset_kind kind);

/* Checks what a caller asked for. */
gantry_status gantry_recipe_read(uint64_t bytes, const gantry_allocator *allocator,
                                 struct gantry_recipe *out);

/* These need the asset's context to be current. `recipe` and `stream` are for a workspace. */
gantry_status gantry_asset_create(enum gantry_asset_kind kind, const struct gantry_recipe *recipe,
                                  gantry_cu_stream stream, struct gantry_asset **out);
gantry_status gantry_asset_destroy(enum gantry_asset_kind kind, struct gantry_asset *asset);

/* Undoes what an earlier holder may have set. Safe during a capture. */
gantry_status gantry_asset_reset(enum gantry_asset_kind kind, struct gantry_asset *asset);

#endif
