#include "handle/cleanup.h"

#include "base/log.h"

static const struct gantry_cuda *started_driver(void)
{
    return atomic_load_explicit(&gantry_holders.cuda, memory_order_acquire);
}

void gantry_handles_release(void)
{
    if (!gantry_thread_holder || !started_driver())
        return;
    gantry_holders_lock();
    gantry_holder_empty(gantry_thread_holder);
    gantry_holders_unlock();
}

static void retire_in(const struct gantry_holder *holder, uintptr_t key)
{
    for (const struct gantry_shelf *shelf = holder->shelves; shelf; shelf = shelf->next)
        for (struct gantry_asset *asset; (asset = gantry_shelf_find_workspace(shelf, key));)
            gantry_asset_set_key(asset, GANTRY_KEY_SPARE);
}

static gantry_status check_idle(const struct gantry_cuda *cuda, gantry_cu_stream stream)
{
    bool capturing;

    GANTRY_CHECK(gantry_stream_is_capturing(cuda, stream, &capturing));
    if (capturing)
        return gantry_fail(GANTRY_ERR_INVALID_STATE, "cannot retire a stream that is capturing");

    int mode = gantry_capture_relax(cuda), code = cuda->cuStreamQuery(stream);

    gantry_capture_restore(cuda, mode);
    if (code == GANTRY_CU_ERROR_NOT_READY)
        return gantry_fail(GANTRY_ERR_NOT_READY,
                           "cannot retire a stream that has work: synchronise it first");
    return gantry_library_status(GANTRY_LIBRARY_CUDA, code, "cuStreamQuery", NULL, 0);
}

gantry_status gantry_handles_retire_stream(struct CUstream_st *stream)
{
    const struct gantry_holder *holder;

    if ((uintptr_t)stream <= GANTRY_CU_STREAM_PER_THREAD)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "cannot retire a default stream");
    GANTRY_CHECK(gantry_holders_start());
    if (!started_driver())
        return GANTRY_OK;
    GANTRY_CHECK(check_idle(started_driver(), stream));
    gantry_holders_lock();
    retire_in(&gantry_holders.pool, (uintptr_t)stream);
    for (holder = LIST_FIRST(&gantry_holders.others); holder; holder = LIST_NEXT(holder, link))
        retire_in(holder, (uintptr_t)stream);
    if (gantry_thread_holder)
        gantry_holder_tidy(gantry_thread_holder);
    gantry_holders_unlock();
    return GANTRY_OK;
}

/* Needs the lock. Assets that leave the holders for a heap count as destroyed at once, so that the
 * statistics add up at every moment. Says whether there are any. */
static bool condemn(const struct gantry_shelf *heap)
{
    bool any = false;

    for (int kind = 0; kind < GANTRY_ASSET_KINDS; kind++) {
        for (const struct gantry_asset *asset = heap->assets[kind]; asset; asset = asset->next) {
            gantry_holders.counts[kind].destroyed++;
            any = true;
        }
    }
    return any;
}

/* Goes on after a failure, since nothing could be done with the rest. */
static gantry_status destroy_heap(struct gantry_shelf *heap, gantry_status st)
{
    for (int kind = 0; kind < GANTRY_ASSET_KINDS; kind++) {
        for (struct gantry_asset *asset; (asset = heap->assets[kind]);) {
            heap->assets[kind] = asset->next;
            gantry_status result = gantry_asset_destroy(kind, asset);

            st = result != GANTRY_OK ? result : st;
        }
    }
    return st;
}

/* Whose assets of one context to destroy. */
struct victims {
    struct gantry_holder *holder;
    bool everyone; /* and those of all threads and scopes */
};

static void gather(struct gantry_holder *holder, unsigned long long id, struct gantry_shelf *heap)
{
    struct gantry_shelf *shelf = gantry_holder_find(holder, id);

    if (shelf)
        gantry_shelf_move_all(shelf, heap);
}

/* The context is current. The wait comes after the assets are ours, so it covers all their work. */
static gantry_status destroy_assets(const struct gantry_cuda *cuda, unsigned long long id,
                                    struct victims victims)
{
    struct gantry_shelf heap = { 0 };

    gantry_holders_lock();
    gather(victims.holder, id, &heap);
    for (struct gantry_holder *other = LIST_FIRST(&gantry_holders.others);
         other && victims.everyone; other = LIST_NEXT(other, link))
        gather(other, id, &heap);

    bool any = condemn(&heap);

    gantry_holders_unlock();
    return any ? destroy_heap(&heap, GANTRY_CUDA(cuda->cuCtxSynchronize())) : GANTRY_OK;
}

/* A scope's own allocator may end with the scope, so its memory cannot wait in the pool. */
static gantry_status release_scoped(struct gantry_holder *holder, unsigned long long id)
{
    struct gantry_shelf heap = { 0 };

    gantry_holders_lock();
    gantry_holder_tidy(holder);

    struct gantry_shelf *shelf = gantry_holder_find(holder, id);

    for (struct gantry_asset *asset = shelf ? shelf->assets[GANTRY_ASSET_WORKSPACE] : NULL, *next;
         asset; asset = next) {
        next = asset->next;
        if (asset->recipe.scoped) {
            gantry_shelf_remove(shelf, GANTRY_ASSET_WORKSPACE, asset);
            gantry_shelf_put(&heap, GANTRY_ASSET_WORKSPACE, asset);
        }
    }
    condemn(&heap);
    gantry_holders_unlock();
    return destroy_heap(&heap, GANTRY_OK);
}

/* Steps through the holder's contexts by rising id, which holds good while the list changes. */
static bool next_context(const struct gantry_holder *holder, bool first,
                         struct gantry_context_name *context)
{
    const struct gantry_shelf *best = NULL;

    gantry_holders_lock();
    for (const struct gantry_shelf *shelf = holder->shelves; shelf; shelf = shelf->next)
        if ((first || shelf->context.id > context->id) &&
            (!best || shelf->context.id < best->context.id))
            best = shelf;
    if (best)
        *context = best->context;
    gantry_holders_unlock();
    return best != NULL;
}

static gantry_status sweep(const struct gantry_cuda *cuda, struct victims victims, bool destroy)
{
    struct gantry_context_name context = { 0 };
    gantry_status st = GANTRY_OK;

    for (bool first = true; next_context(victims.holder, first, &context); first = false) {
        enum gantry_visit visit = gantry_context_visit(cuda, &context);
        gantry_status result = GANTRY_OK;

        if (visit == GANTRY_VISIT_DEAD) {
            gantry_holders_lock();
            gantry_holders_note_dead(context.id);
            gantry_holders_unlock();
        } else if (destroy && visit != GANTRY_VISIT_UNREACHABLE) {
            result = destroy_assets(cuda, context.id, victims);
        } else if (victims.holder != &gantry_holders.pool) {
            result = release_scoped(victims.holder, context.id);
        }
        gantry_context_leave(cuda, &context, visit);
        st = result != GANTRY_OK ? result : st;
    }
    return st;
}

void gantry_cleanup_holder(struct gantry_holder *holder, bool destroy, const char *name)
{
    const struct gantry_cuda *cuda = started_driver();

    if (cuda && (destroy || holder->recipe.scoped) &&
        sweep(cuda, (struct victims){ holder }, destroy) != GANTRY_OK)
        gantry_log(GANTRY_LOG_WARN, "ending scope \"%s\": %s", name, gantry_last_error());
    gantry_holders_lock();
    gantry_holder_empty(holder);
    LIST_REMOVE(holder, link);
    gantry_holders_unlock();
}

static gantry_status sweep_pool(bool everyone)
{
    GANTRY_CHECK(gantry_holders_start());
    if (!started_driver())
        return GANTRY_OK;
    return sweep(started_driver(), (struct victims){ &gantry_holders.pool, everyone }, true);
}

gantry_status gantry_handles_trim(void)
{
    return sweep_pool(false);
}

gantry_status gantry_handles_shutdown(void)
{
    return sweep_pool(true);
}
