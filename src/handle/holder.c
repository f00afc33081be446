#include "handle/holder.h"

#include "base/thread.h"

#include <pthread.h>

struct gantry_holders gantry_holders;
_Thread_local struct gantry_holder *gantry_thread_holder;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_end;
static bool has_hooks, is_forked;

void gantry_holders_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void gantry_holders_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

void gantry_shelf_put(struct gantry_shelf *shelf, enum gantry_asset_kind kind,
                      struct gantry_asset *asset)
{
    asset->next = shelf->assets[kind];
    shelf->assets[kind] = asset;
}

void gantry_shelf_remove(struct gantry_shelf *shelf, enum gantry_asset_kind kind,
                         const struct gantry_asset *asset)
{
    struct gantry_asset **link = &shelf->assets[kind];

    while (*link != asset)
        link = &(*link)->next;
    *link = asset->next;
}

/* With no `to`, the assets are abandoned. */
void gantry_shelf_move_all(struct gantry_shelf *from, struct gantry_shelf *to)
{
    for (int kind = 0; kind < GANTRY_ASSET_KINDS; kind++) {
        for (struct gantry_asset *asset; (asset = from->assets[kind]);) {
            from->assets[kind] = asset->next;
            if (to && !asset->lent) {
                gantry_shelf_put(to, kind, asset);
            } else {
                gantry_holders.counts[kind].abandoned += !asset->lent;
                free(asset);
            }
        }
    }
}

static void drop_shelf(struct gantry_shelf **link, struct gantry_shelf *heir)
{
    struct gantry_shelf *shelf = *link;

    gantry_shelf_move_all(shelf, heir);
    *link = shelf->next;
    free(shelf);
}

static void give_back_retired(struct gantry_shelf *shelf, struct gantry_shelf *pool)
{
    for (struct gantry_asset **link = &shelf->assets[GANTRY_ASSET_WORKSPACE], *asset;
         (asset = *link);) {
        if (gantry_asset_key(asset) != GANTRY_KEY_SPARE || asset->recipe.scoped) {
            link = &asset->next;
            continue;
        }
        *link = asset->next;
        if (asset->lent)
            free(asset);
        else
            gantry_shelf_put(pool, GANTRY_ASSET_WORKSPACE, asset);
    }
}

void gantry_holder_tidy(struct gantry_holder *holder)
{
    for (struct gantry_shelf **link = &holder->shelves; *link;) {
        struct gantry_shelf *pool = gantry_shelf_pool(*link);

        if (!pool) {
            drop_shelf(link, NULL);
            continue;
        }
        if (pool != *link)
            give_back_retired(*link, pool);
        link = &(*link)->next;
    }
}

void gantry_holder_empty(struct gantry_holder *holder)
{
    while (holder->shelves)
        drop_shelf(&holder->shelves, gantry_shelf_pool(holder->shelves));
}

void gantry_holders_note_dead(unsigned long long context_id)
{
    struct gantry_shelf **link = &gantry_holders.pool.shelves;

    while (*link && (*link)->context.id != context_id)
        link = &(*link)->next;
    if (*link)
        drop_shelf(link, NULL);
}

/* An address holds one context at a time, so an earlier one there is dead. */
static void note_alive(const struct gantry_context_name *context)
{
    for (struct gantry_shelf *shelf = gantry_holders.pool.shelves; shelf; shelf = shelf->next) {
        if (shelf->context.address == context->address && shelf->context.id != context->id) {
            gantry_holders_note_dead(shelf->context.id);
            return;
        }
    }
}

static struct gantry_shelf *find_or_add(struct gantry_holder *holder,
                                        const struct gantry_context_name *context)
{
    struct gantry_shelf *shelf = gantry_holder_find(holder, context->id);

    if (!shelf && (shelf = malloc(sizeof(*shelf)))) {
        *shelf = (struct gantry_shelf){ .next = holder->shelves, .context = *context };
        holder->shelves = shelf;
    }
    return shelf;
}

gantry_status gantry_holder_open_shelf(struct gantry_holder *holder, struct gantry_shelf **out)
{
    struct gantry_context_name context;
    const struct gantry_cuda *cuda;

    GANTRY_CHECK(gantry_holders_start_cuda(&cuda));
    GANTRY_CHECK(gantry_context_name_current(cuda, &context));
    gantry_holders_lock();
    note_alive(&context);
    gantry_holder_tidy(holder);
    *out = find_or_add(&gantry_holders.pool, &context) ? find_or_add(holder, &context) : NULL;
    gantry_holders_unlock();
    return *out ? GANTRY_OK : gantry_fail_memory("a context's handles");
}

/* It may run while the process exits, so it touches only our own memory, which is never torn down.
 */
static void end_thread(void *argument)
{
    struct gantry_holder *holder = argument;

    gantry_thread_holder = NULL;
    gantry_holders_lock();
    gantry_holder_empty(holder);
    LIST_REMOVE(holder, link);
    gantry_holders_unlock();
    free(holder);
}

static void enter_child(void)
{
    if (atomic_exchange(&gantry_holders.cuda, NULL))
        is_forked = true;
    gantry_holders_unlock();
}

static void install_hooks(void)
{
    has_hooks = pthread_key_create(&thread_end, end_thread) == 0 &&
                pthread_atfork(gantry_holders_lock, gantry_holders_unlock, enter_child) == 0;
}

gantry_status gantry_holders_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (is_forked)
        return gantry_fail(GANTRY_ERR_INVALID_STATE,
                           "CUDA cannot be used in a child forked after its parent used it: "
                           "exec, or fork earlier");
    gantry_pin_module(); /* threads that hold handles run end_thread() */
    pthread_once(&once, install_hooks);
    if (!has_hooks)
        return gantry_fail(GANTRY_ERR_SYSTEM, "no room for a thread key or a fork handler");
    return GANTRY_OK;
}

gantry_status gantry_holders_start_cuda(const struct gantry_cuda **out)
{
    if ((*out = atomic_load_explicit(&gantry_holders.cuda, memory_order_acquire)))
        return GANTRY_OK;
    GANTRY_CHECK(gantry_holders_start());
    GANTRY_CHECK(gantry_cuda_start(out));
    atomic_store_explicit(&gantry_holders.cuda, *out, memory_order_release);
    return GANTRY_OK;
}

gantry_status gantry_holder_of_thread(struct gantry_holder **out)
{
    static uintptr_t threads;

    if ((*out = gantry_thread_holder))
        return GANTRY_OK;
    GANTRY_CHECK(gantry_holders_start());

    struct gantry_holder *holder = calloc(1, sizeof(*holder));

    if (!holder || pthread_setspecific(thread_end, holder) != 0) {
        free(holder);
        return gantry_fail_memory("a thread's handles");
    }
    gantry_holders_lock();
    holder->stream_key = ++threads * 2 + 1;
    LIST_INSERT_HEAD(&gantry_holders.others, holder, link);
    gantry_holders_unlock();
    *out = gantry_thread_holder = holder;
    return GANTRY_OK;
}
