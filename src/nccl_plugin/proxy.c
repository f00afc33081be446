#include "nccl_plugin/proxy.h"

#include "nccl_plugin/properties.h"
#include "util/clock.h"
#include "util/macros.h"

#include <stdalign.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NCCL 2.30 posts one operation of a queue in a lap, so laps that post share a round. */
#define LAPS_PER_ROUND 8
#define LAPS_PER_LOOK 1024

#define DRAIN_NAP_NS (20 * GANTRY_NS_PER_US)
#define STALL_MS 1000

/* A process has several proxies, which spin even when they are idle, and one engine. If they all
 * drove it, they would pass its lock and its cache lines to and fro, and halve the busy one's rate.
 * So it is driven by the one that posted last, for as long as that one makes steps. A post is a
 * step too, because a busy lap over DeepEP's 129 contexts outlasts thousands of idle ones. */
static struct {
    alignas(64) _Atomic(pid_t) thread;
    alignas(64) atomic_uint steps; /* laps and posts; it need not be exact */
} driver;

static _Thread_local struct proxy_thread {
    pid_t id;
    unsigned laps, driver_steps;
} this_thread;

static struct proxy_thread *identify(void)
{
    struct proxy_thread *me = &this_thread;

    if (!me->id)
        me->id = (pid_t)syscall(SYS_gettid);
    return me;
}

static void drive(const struct proxy_thread *me)
{
    if (atomic_load_explicit(&driver.thread, memory_order_relaxed) != me->id)
        atomic_store_explicit(&driver.thread, me->id, memory_order_relaxed);
    atomic_store_explicit(&driver.steps,
                          atomic_load_explicit(&driver.steps, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static bool is_driven_by_another(struct proxy_thread *me)
{
    pid_t thread = atomic_load_explicit(&driver.thread, memory_order_relaxed);

    if (!thread || thread == me->id)
        return false;
    if (++me->laps % LAPS_PER_LOOK != 0)
        return true;
    unsigned before = me->driver_steps;

    me->driver_steps = atomic_load_explicit(&driver.steps, memory_order_relaxed);
    return me->driver_steps != before;
}

void gin_proxy_note_post(struct gin_context *gin)
{
    atomic_store_explicit(&gin->proxy.posted_in,
                          atomic_load_explicit(&gin->proxy.laps, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    drive(identify());
}

gantry_plugin_result gin_progress(void *object)
{
    struct gin_context *gin = object;
    struct gin_proxy *proxy = &gin->proxy;
    struct proxy_thread *me = identify();
    uint64_t lap = atomic_load_explicit(&proxy->laps, memory_order_relaxed) + 1;
    bool has_posted = atomic_load_explicit(&proxy->posted_in, memory_order_relaxed) == lap;

    atomic_store_explicit(&proxy->thread, me->id, memory_order_relaxed);
    atomic_store_explicit(&proxy->laps, lap, memory_order_release);
    if (!has_posted && is_driven_by_another(me))
        return GANTRY_PLUGIN_SUCCESS;
    drive(me);
    if (!has_posted || lap % LAPS_PER_ROUND == 0)
        gantry_team_progress(gin->comm->team);
    return GANTRY_PLUGIN_SUCCESS;
}

static bool is_another_live_thread(pid_t thread)
{
    return thread && thread != identify()->id && syscall(SYS_tgkill, getpid(), thread, 0) == 0;
}

/* The queues are empty after a whole lap that posted nothing. Under steady traffic none comes, but
 * each lap takes at least one operation from each queue. */
static void drain(struct gin_proxy *proxy, uint64_t depth)
{
    uint64_t first = atomic_load(&proxy->laps) + 1; /* the lap that is under way */
    gantry_deadline deadline = gantry_deadline_after_ms(STALL_MS);

    for (uint64_t seen = first - 1; seen != proxy->stalled_after; gantry_sleep_ns(DRAIN_NAP_NS)) {
        uint64_t laps = atomic_load(&proxy->laps), posted_in = atomic_load(&proxy->posted_in);

        if (laps > GANTRY_MAX(first, posted_in) || laps > first + depth ||
            !is_another_live_thread(atomic_load(&proxy->thread)))
            return;
        if (laps != seen)
            deadline = gantry_deadline_after_ms(STALL_MS);
        else if (gantry_deadline_left_ms(deadline) == 0)
            proxy->stalled_after = laps;
        seen = laps;
    }
}

void gin_proxy_drain(struct gin_comm *comm)
{
    pthread_mutex_lock(&comm->lock);
    for (struct gin_context *gin = comm->contexts; gin; gin = gin->next)
        drain(&gin->proxy, gin_queue_depth());
    pthread_mutex_unlock(&comm->lock);
}
