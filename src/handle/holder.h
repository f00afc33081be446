/* Who has which assets. A holder (a thread, a scope, or the pool) has a shelf for each context.
 *
 * One lock guards every shelf, and is never held across a vendor's call. Only a holder's user
 * changes its shelves, shutdown aside, so that user may read them without the lock.
 *
 * The pool has a shelf for every context that may be alive. A shelf of another holder with no
 * match there belongs to a dead context, and its assets are dropped untouched. */
#ifndef GANTRY_HANDLE_HOLDER_H
#define GANTRY_HANDLE_HOLDER_H

#include "handle/asset.h"
#include "handle/context.h"

#include <sys/queue.h>

struct gantry_shelf {
    struct gantry_shelf *next;
    struct gantry_context_name context;
    struct gantry_asset *assets[GANTRY_ASSET_KINDS];
};

struct gantry_holder {
    struct gantry_shelf *shelves;
    struct gantry_recipe recipe; /* zero where it takes the process's */
    uintptr_t stream_key;        /* of a thread's per-thread stream */
    LIST_ENTRY(gantry_holder) link;
};

extern struct gantry_holders {
    /* NULL before the first use of CUDA, and again in a forked child. */
    _Atomic(const struct gantry_cuda *) cuda;

    struct gantry_holder pool; /* its recipe is the process's */
    LIST_HEAD(, gantry_holder) others;
    uint32_t scopes;
    gantry_handle_counts counts[GANTRY_ASSET_KINDS]; /* without `held` and `pooled` */
} gantry_holders;

/* NULL until gantry_holder_of_thread(). */
extern _Thread_local struct gantry_holder *gantry_thread_holder;

/* Call it before the lock. It fails in a child forked after the first use of CUDA. */
gantry_status gantry_holders_start(void);
gantry_status gantry_holders_start_cuda(const struct gantry_cuda **out);

void gantry_holders_lock(void);
void gantry_holders_unlock(void);

gantry_status gantry_holder_of_thread(struct gantry_holder **out);

static inline struct gantry_shelf *gantry_holder_find(const struct gantry_holder *holder,
                                                      unsigned long long context_id)
{
    struct gantry_shelf *shelf = holder->shelves;

    while (shelf && shelf->context.id != context_id)
        shelf = shelf->next;
    return shelf;
}

static inline struct gantry_asset *gantry_shelf_find_workspace(const struct gantry_shelf *shelf,
                                                               uintptr_t stream_key)
{
    struct gantry_asset *asset = shelf->assets[GANTRY_ASSET_WORKSPACE];

    while (asset && gantry_asset_key(asset) != stream_key)
        asset = asset->next;
    return asset;
}

/* The holder's shelf for the current context, made if need be. Takes the lock. */
gantry_status gantry_holder_open_shelf(struct gantry_holder *holder, struct gantry_shelf **out);

/* The rest needs the lock. */

/* The pool's shelf for the same context; NULL if that is dead. */
static inline struct gantry_shelf *gantry_shelf_pool(const struct gantry_shelf *shelf)
{
    return gantry_holder_find(&gantry_holders.pool, shelf->context.id);
}

void gantry_shelf_put(struct gantry_shelf *shelf, enum gantry_asset_kind kind,
                      struct gantry_asset *asset);
void gantry_shelf_remove(struct gantry_shelf *shelf, enum gantry_asset_kind kind,
                         const struct gantry_asset *asset);

/* Moves every asset that is ours to `to`, and forgets lent ones. */
void gantry_shelf_move_all(struct gantry_shelf *from, struct gantry_shelf *to);

/* Drops the shelves of dead contexts, and gives retired workspaces to the pool. */
void gantry_holder_tidy(struct gantry_holder *holder);

/* Gives everything to the pool. */
void gantry_holder_empty(struct gantry_holder *holder);

void gantry_holders_note_dead(unsigned long long context_id);

#endif
