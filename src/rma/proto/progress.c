#include "rma/proto/progress.h"

#include "base/awake.h"
#include "rma/core/engine.h"
#include "rma/core/quarantine.h"
#include "rma/core/team.h"
#include "rma/mem/gpu/progress.h"
#include "rma/os/pause.h"
#include "rma/proto/liveness.h"
#include "rma/proto/origin.h"

#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#define POSTS_PER_ROUND 32
#define POSTS_PER_NETWORK_POLL (4 * POSTS_PER_ROUND) /* that one costs a system call */

#define SPIN_NS (100 * GANTRY_NS_PER_US)       /* after traffic, before sleeping */
#define STAND_BACK_NS (500 * GANTRY_NS_PER_US) /* between looks, while others poll */
#define STAND_BACK_POLLS 16                    /* this many show that they do */
#define BUSY_NS (2 * GANTRY_NS_PER_MS)   /* traffic within this long spares peers the doorbell */
#define TICK_NS (100 * GANTRY_NS_PER_MS) /* how often silence and stalls are looked for */

static void progress_gpus(struct rma_engine *engine)
{
    for (struct rma_gpu *gpu = engine->gpus; gpu; gpu = gpu->next) {
        engine->work += gantry_rma_gpu_progress(gpu);
        if (rma_gpu_is_busy(gpu))
            gantry_rma_engine_keep_polling(engine);
    }
}

static void run_round(struct rma_engine *engine, bool polls_network)
{
    gantry_rma_engine_begin_round(engine);
    for (struct rma_domain *domain = engine->domains; domain && polls_network;
         domain = domain->next)
        domain->ops->receive(domain);
    /* Twice: the peers act in this round on copies that have ended, and theirs start in it. */
    progress_gpus(engine);
    RMA_LIST_EACH (node, &engine->teams) {
        gantry_team *team = RMA_LIST_ENTRY(node, gantry_team, in_engine);

        for (uint32_t rank = 0; rank < team->size; rank++)
            gantry_rma_peer_progress(&team->peers[rank]);
    }
    progress_gpus(engine);
    for (struct rma_domain *domain = engine->domains; domain; domain = domain->next)
        domain->ops->send(domain);
}

void gantry_rma_engine_progress(struct rma_engine *engine)
{
    run_round(engine, true);
}

void gantry_rma_engine_count_poll(struct rma_engine *engine)
{
    unsigned polls = atomic_load_explicit(&engine->polls, memory_order_relaxed);

    atomic_store_explicit(&engine->polls, polls + 1, memory_order_relaxed);
}

/* A thread that posts densely also receives, so that the engine's own stays away from the lock. */
void gantry_rma_engine_posted(struct rma_engine *engine, struct rma_peer *peer)
{
    if (++engine->posts % POSTS_PER_ROUND == 0) {
        gantry_rma_engine_count_poll(engine);
        run_round(engine, engine->posts % POSTS_PER_NETWORK_POLL == 0);
    } else if (peer) {
        gantry_rma_origin_progress(peer);
        progress_gpus(engine);
        return;
    }
    gantry_rma_engine_keep_polling(engine);
}

void gantry_rma_engine_poll(struct rma_engine *engine)
{
    gantry_rma_engine_count_poll(engine);
    if (engine->is_orphan || atomic_load(&engine->waiting_for_lock) > 0 ||
        pthread_mutex_trylock(&engine->lock) != 0)
        return;
    uint64_t before = engine->work;

    atomic_store_explicit(&engine->is_being_polled, true, memory_order_relaxed);
    gantry_rma_engine_progress(engine);
    atomic_store_explicit(&engine->is_being_polled, false, memory_order_relaxed);
    /* One thing done may enable another, such as the reply to a GPU copy that has just ended. */
    if (engine->work != before)
        gantry_rma_engine_keep_polling(engine);
    gantry_rma_engine_unlock(engine);
}

/* Events are read under the lock, so that the peers that they name still exist. One that names
 * none is the doorbell's or a link's, and has done its job by waking us. */
static void handle_events(struct rma_engine *engine)
{
    struct epoll_event events[64];
    int count = epoll_wait(engine->epoll, events, GANTRY_LENGTH(events), 0);
    eventfd_t rings;

    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr)
            gantry_rma_peer_hang_up(events[i].data.ptr);
        else
            eventfd_read(engine->segment->doorbell, &rings);
    }
}

static void tick(struct rma_engine *engine)
{
    uint64_t now = gantry_awake_ns();

    gantry_rma_quarantine_check(engine, now);
    RMA_LIST_EACH (node, &engine->teams) {
        gantry_team *team = RMA_LIST_ENTRY(node, gantry_team, in_engine);

        for (uint32_t rank = 0; rank < team->size; rank++)
            gantry_rma_peer_check_silence(&team->peers[rank], now);
    }
    for (struct rma_gpu *gpu = engine->gpus; gpu; gpu = gpu->next)
        gantry_rma_gpu_check_stall(gpu, now);
}

static bool arm_domains(struct rma_engine *engine)
{
    struct rma_domain *domain = engine->domains;

    while (domain && domain->ops->arm(domain))
        domain = domain->next;
    return !domain;
}

struct pace {
    uint64_t work, worked_at;
    unsigned polls;
};

/* How long the thread may sleep. Before a sleep that nobody covers, it arms the doorbell. */
static uint64_t choose_sleep(struct rma_engine *engine, struct pace *pace, uint64_t now)
{
    unsigned polls = atomic_load_explicit(&engine->polls, memory_order_relaxed);

    if (engine->work != pace->work) {
        pace->work = engine->work;
        pace->worked_at = now;
    }
    uint64_t quiet = now - pace->worked_at;

    if (polls - pace->polls >= STAND_BACK_POLLS && (quiet < BUSY_NS || engine->must_poll)) {
        pace->polls = polls;
        return STAND_BACK_NS;
    }
    if (quiet < SPIN_NS)
        return 0;
    atomic_store(engine->segment->asleep, 1);
    gantry_rma_engine_progress(engine);
    if (engine->work != pace->work || !arm_domains(engine))
        return 0;
    return engine->must_poll ? rma_nap_ns(quiet) : TICK_NS;
}

void *gantry_rma_engine_run(void *argument)
{
    struct rma_engine *engine = argument;
    struct pollfd events = { .fd = engine->epoll };
    struct pace pace = { 0 };
    uint64_t ticked_at = 0;

    for (gantry_rma_engine_lock(engine); !engine->is_stopping; gantry_rma_engine_lock(engine)) {
        uint64_t now = gantry_now_ns();
        bool is_tick = now - ticked_at >= TICK_NS;

        if (atomic_load(engine->segment->asleep))
            atomic_store(engine->segment->asleep, 0);
        if (events.revents || is_tick)
            handle_events(engine);
        gantry_rma_engine_progress(engine);
        if (is_tick) {
            ticked_at = now;
            tick(engine);
        }
        uint64_t sleep_ns = choose_sleep(engine, &pace, now);
        struct timespec span = gantry_timespec(sleep_ns);

        pthread_mutex_unlock(&engine->lock);
        events = (struct pollfd){ .fd = engine->epoll, .events = POLLIN };
        if (sleep_ns == 0)
            sched_yield();
        /* To take the next round from a thread that waits would only leave that one spinning. */
        while (sleep_ns > 0 && ppoll(&events, 1, &span, NULL) == 0 && sleep_ns == STAND_BACK_NS &&
               atomic_load_explicit(&engine->is_being_polled, memory_order_relaxed) &&
               gantry_now_ns() - ticked_at < TICK_NS)
            continue;
    }
    gantry_rma_quarantine_end(engine, &engine->staging);
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}
