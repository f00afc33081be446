#include "rma/link/net/worker.h"

#include "base/log.h"
#include "base/status.h"
#include "base/thread.h"
#include "rma/link/net/exit.h"
#include "util/clock.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define SPIN_NS (100 * GANTRY_NS_PER_US) /* after traffic, before sleeping */
#define NAP_MS 1
#define RECENT_REGIONS 4

static struct rma_net_op *op_of(struct rma_list *node)
{
    return RMA_LIST_ENTRY(node, struct rma_net_op, in_worker);
}

static void move_op(struct rma_net_op *op, struct rma_list *to)
{
    rma_list_remove(&op->in_worker);
    rma_list_append(to, &op->in_worker);
}

static void call_driver(struct rma_worker *worker)
{
    atomic_store(&worker->is_called, true);
    if (worker->slot == 0)
        gantry_rma_engine_keep_polling(worker->domain->engine);
    else if (atomic_load(&worker->is_asleep) && atomic_exchange(&worker->is_asleep, false))
        eventfd_write(worker->doorbell, 1);
}

void gantry_rma_worker_lock(struct rma_worker *worker)
{
    if (worker->slot == 0) {
        gantry_rma_engine_lock(worker->domain->engine);
        return;
    }
    atomic_fetch_add(&worker->waiting_for_lock, 1);
    pthread_mutex_lock(&worker->lock);
    atomic_fetch_sub(&worker->waiting_for_lock, 1);
}

void gantry_rma_worker_unlock(struct rma_worker *worker)
{
    call_driver(worker);
    if (worker->slot == 0)
        gantry_rma_engine_unlock(worker->domain->engine);
    else
        pthread_mutex_unlock(&worker->lock);
}

void gantry_rma_worker_enter_engine(struct rma_worker *worker)
{
    if (worker->slot > 0)
        gantry_rma_engine_lock(worker->domain->engine);
}

void gantry_rma_worker_leave_engine(struct rma_worker *worker)
{
    if (worker->slot == 0)
        return;
    gantry_rma_engine_keep_polling(worker->domain->engine);
    gantry_rma_engine_note_work(worker->domain->engine);
    gantry_rma_engine_unlock(worker->domain->engine);
}

void gantry_rma_endpoint_fail(struct rma_endpoint *endpoint, const char *failure)
{
    if (atomic_load(&endpoint->has_failed))
        return;
    snprintf(endpoint->failure, sizeof(endpoint->failure), "%s: %s",
             endpoint->worker->transport->name, failure);
    atomic_store(&endpoint->has_failed, true);
    endpoint->worker->has_news = true;
}

void gantry_rma_op_end(struct rma_worker *worker, struct rma_net_op *op, const char *failure)
{
    if (failure && op->endpoint)
        gantry_rma_endpoint_fail(op->endpoint, failure);
    move_op(op, &worker->ended);
}

struct rma_net_op *gantry_rma_op_new(struct rma_net_link *link)
{
    struct rma_list *spare = rma_list_pop(&link->domain->spare_ops);
    struct rma_net_op *op = spare ? op_of(spare) : malloc(sizeof(*op));

    if (op) {
        *op = (struct rma_net_op){ .link = link };
        rma_list_init(&op->in_worker);
        link->sender.ops++;
    }
    return op;
}

static void leave_link(struct rma_net_op *op)
{
    for (size_t i = 0; i < GANTRY_LENGTH(op->windows); i++) {
        if (op->windows[i])
            op->windows[i]->users--;
    }
    if (op->endpoint)
        op->endpoint->ops--;
    op->link->sender.ops--;
    op->endpoint = NULL;
    op->link = NULL;
}

void gantry_rma_op_free(struct rma_net_domain *domain, struct rma_net_op *op)
{
    size_t free_before = domain->outgoing.free_bytes;

    if (op->pages)
        gantry_rma_pages_give(&domain->outgoing, op->pages);
    if (op->link) {
        op->link->sender.outgoing_bytes -= domain->outgoing.free_bytes - free_before;
        leave_link(op);
    }
    move_op(op, &domain->spare_ops);
}

/* With the engine's lock. */
static void retire_ended(struct rma_worker *worker)
{
    for (struct rma_list *node; (node = rma_list_pop(&worker->ended));) {
        struct rma_net_op *op = op_of(node);

        if (op->link && op->message) {
            if (!op->target.is_valid || op->has_tag)
                op->message->is_busy = false;
            else if (!atomic_load(&op->endpoint->has_failed))
                rma_net_queue_record(
                    op->link,
                    (struct rma_record){ RMA_RECORD_LANDED, .number = op->message->record.number });
        }
        gantry_rma_op_free(worker->domain, op);
    }
}

/* An endpoint that takes no more, perhaps for good, holds up no other. */
static bool post_queued(struct rma_worker *worker)
{
    bool has_posted = false;

    worker->pass++;
    for (struct rma_list *node = worker->queued.next; node != &worker->queued;) {
        struct rma_net_op *op = op_of(node);

        node = node->next;
        if (atomic_load(&op->endpoint->has_failed)) {
            gantry_rma_op_end(worker, op, NULL);
        } else if (op->endpoint->blocked_in != worker->pass) {
            move_op(op, &worker->posted);
            if (worker->transport->post(op)) {
                has_posted = true;
                continue;
            }
            move_op(op, node); /* back to where it was */
            op->endpoint->blocked_in = worker->pass;
        }
    }
    return has_posted;
}

void gantry_rma_op_start(struct rma_net_op *op, struct rma_endpoint *endpoint)
{
    struct rma_worker *worker = endpoint->worker;
    bool is_first = worker->slot == 0 && rma_list_is_empty(&worker->queued);

    op->endpoint = endpoint;
    endpoint->ops++;
    move_op(op, worker->slot == 0 ? &worker->queued : &worker->handed_over);
    if (is_first && gantry_rma_exit_hold()) {
        post_queued(worker);
        retire_ended(worker);
        gantry_rma_exit_release();
    }
    if (worker->slot > 0)
        call_driver(worker);
    else if (endpoint->ops > 0 || worker->has_news)
        gantry_rma_engine_keep_polling(worker->domain->engine);
}

bool gantry_rma_endpoint_close(struct rma_endpoint *endpoint)
{
    if (!endpoint->closing_since) {
        endpoint->closing_since = gantry_now_ns();
        endpoint->worker->must_close_endpoints = true;
        call_driver(endpoint->worker);
    }
    return endpoint->is_closed;
}

/* With the engine's lock. The ops that are left may yet be named by the library, so they stay. */
static bool try_to_close(struct rma_endpoint *endpoint)
{
    struct rma_worker *worker = endpoint->worker;

    gantry_rma_endpoint_fail(endpoint, "closed");
    post_queued(worker);
    retire_ended(worker);
    if (!worker->transport->disconnect(endpoint, gantry_now_ns() - endpoint->closing_since))
        return false;
    retire_ended(worker);
    RMA_LIST_EACH (node, &worker->posted) {
        struct rma_net_op *op = op_of(node);

        if (op->endpoint != endpoint)
            continue;
        if (endpoint->is_revoked && op->pages) {
            gantry_rma_pages_give(&worker->domain->outgoing, op->pages);
            op->pages = NULL;
        }
        leave_link(op);
    }
    rma_list_remove(&endpoint->in_worker);
    endpoint->is_closed = true;
    return true;
}

static void exchange_with_engine(struct rma_worker *worker)
{
    gantry_rma_worker_enter_engine(worker);
    for (struct rma_list *node; (node = rma_list_pop(&worker->handed_over));)
        rma_list_append(&worker->queued, node);
    retire_ended(worker);
    worker->is_closing_endpoints = false;
    for (struct rma_list *node = worker->endpoints.next;
         worker->must_close_endpoints && node != &worker->endpoints;) {
        struct rma_endpoint *endpoint = RMA_LIST_ENTRY(node, struct rma_endpoint, in_worker);

        node = node->next;
        worker->is_closing_endpoints |= endpoint->closing_since && !try_to_close(endpoint);
    }
    worker->must_close_endpoints = worker->is_closing_endpoints;
    worker->has_news = false;
    gantry_rma_worker_leave_engine(worker);
}

bool gantry_rma_worker_progress(struct rma_worker *worker)
{
    if (!gantry_rma_exit_hold())
        return false;
    bool was_called = atomic_load(&worker->is_called) && atomic_exchange(&worker->is_called, false);

    if (was_called || worker->is_closing_endpoints)
        exchange_with_engine(worker);

    bool has_moved = post_queued(worker) || was_called;

    has_moved |= worker->transport->progress(worker);
    if (worker->has_news || !rma_list_is_empty(&worker->ended)) {
        exchange_with_engine(worker);
        has_moved = true;
    }
    gantry_rma_exit_release();
    return has_moved;
}

enum rma_arming gantry_rma_worker_arm(struct rma_worker *worker)
{
    if (!gantry_rma_exit_hold())
        return RMA_ARMED;
    enum rma_arming arming = worker->events >= 0 ? worker->transport->arm(worker) : RMA_MUST_POLL;

    gantry_rma_exit_release();
    if (arming == RMA_ARMED &&
        (!rma_list_is_empty(&worker->queued) || worker->is_closing_endpoints))
        return RMA_MUST_POLL;
    return arming;
}

/* With the worker's lock, which it gives up. */
static void await_events(struct rma_worker *worker)
{
    enum rma_arming arming = gantry_rma_worker_arm(worker);
    struct pollfd events[] = { { worker->doorbell, POLLIN }, { worker->events, POLLIN } };
    eventfd_t rings;

    atomic_store(&worker->is_asleep, true);
    pthread_mutex_unlock(&worker->lock);
    if (arming != RMA_HAS_WORK && !atomic_load(&worker->is_called) &&
        !atomic_load(&worker->is_stopping))
        poll(events, GANTRY_LENGTH(events), arming == RMA_ARMED ? -1 : NAP_MS);
    atomic_store(&worker->is_asleep, false);
    if (events[0].revents)
        eventfd_read(worker->doorbell, &rings);
}

static void *run(void *argument)
{
    struct rma_worker *worker = argument;
    uint64_t worked_at = 0;

    while (!atomic_load(&worker->is_stopping) && !gantry_rma_exit_has_begun()) {
        pthread_mutex_lock(&worker->lock);
        bool has_worked = gantry_rma_worker_progress(worker);

        if (has_worked)
            worked_at = gantry_now_ns();
        if (!has_worked && gantry_now_ns() - worked_at >= SPIN_NS) {
            await_events(worker);
            continue;
        }
        pthread_mutex_unlock(&worker->lock);
        if (!has_worked)
            sched_yield();
        while (atomic_load(&worker->waiting_for_lock) > 0)
            sched_yield();
    }
    return NULL;
}

gantry_status gantry_rma_worker_add_region(struct rma_worker *worker, char *base, size_t bytes,
                                           bool is_target, struct rma_net_region **out)
{
    struct rma_list *node = worker->regions.previous;
    struct rma_net_region *region;

    for (int i = 0; i < RECENT_REGIONS && node != &worker->regions; i++, node = node->previous) {
        region = RMA_LIST_ENTRY(node, struct rma_net_region, in_worker);
        if (region->base == base && region->bytes == bytes && region->is_target == is_target) {
            region->references++;
            *out = region;
            return GANTRY_OK;
        }
    }
    if (!(region = malloc(sizeof(*region))))
        return gantry_fail_memory("a memory registration");
    *region = (struct rma_net_region){
        .references = 1, .base = base, .bytes = bytes, .is_target = is_target
    };
    gantry_rma_worker_lock(worker);
    gantry_status st = worker->transport->add_region(worker, region);

    gantry_rma_worker_unlock(worker);
    if (st != GANTRY_OK) {
        free(region);
        return gantry_fail(st, "%s%s", gantry_last_error(),
                           worker->device.is_rdma ? "; is `ulimit -l` too low?" : "");
    }
    gantry_log(GANTRY_LOG_DEBUG, "registered %zu bytes with %s", bytes, worker->device.name);
    rma_list_append(&worker->regions, &region->in_worker);
    *out = region;
    return GANTRY_OK;
}

void gantry_rma_worker_remove_region(struct rma_worker *worker, struct rma_net_region *region)
{
    if (!region || --region->references > 0)
        return;
    gantry_rma_worker_lock(worker);
    worker->transport->remove_region(worker, region);
    gantry_rma_worker_unlock(worker);
    rma_list_remove(&region->in_worker);
    free(region);
}

/* A library's threads inherit our mask, and must not take the host program's signals. */
static gantry_status open_library(struct rma_worker *worker, const struct rma_path *path,
                                  unsigned peers)
{
    sigset_t previous;

    gantry_block_signals(&previous);
    gantry_status st = worker->transport->open(worker, path, peers);

    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return st;
}

gantry_status gantry_rma_worker_open(struct rma_worker *worker, const struct rma_path *path,
                                     unsigned peers)
{
    const struct rma_net_domain *domain = worker->domain;
    struct rma_list *lists[] = { &worker->regions,    &worker->endpoints, &worker->queued,
                                 &worker->posted,     &worker->ended,     &worker->in_domain,
                                 &worker->handed_over };

    for (size_t i = 0; i < GANTRY_LENGTH(lists); i++)
        rma_list_init(lists[i]);
    pthread_mutex_init(&worker->lock, NULL);
    worker->doorbell = -1;
    GANTRY_CHECK(open_library(worker, path, peers));
    if (worker->can_write)
        GANTRY_CHECK(gantry_rma_worker_add_region(worker, domain->memory->base,
                                                  RMA_RINGS_BYTES + RMA_LOANS_BYTES, true,
                                                  &worker->buffers));
    if (worker->needs_regions) {
        GANTRY_CHECK(gantry_rma_worker_add_region(worker, domain->outgoing.base, RMA_OUTGOING_BYTES,
                                                  false, &worker->outgoing));
        GANTRY_CHECK(gantry_rma_worker_add_region(worker, domain->staging->base,
                                                  domain->staging->bytes, false, &worker->staging));
    }
    if (worker->slot == 0)
        return GANTRY_OK;
    if ((worker->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return gantry_fail_errno("eventfd failed");
    gantry_status st = gantry_thread_start("gantry-io", run, worker, &worker->thread);

    worker->has_thread = st == GANTRY_OK;
    return st;
}

void gantry_rma_worker_close(struct rma_worker *worker)
{
    if (worker->has_thread) {
        atomic_store(&worker->is_stopping, true);
        eventfd_write(worker->doorbell, 1);
        pthread_join(worker->thread, NULL);
    }
    gantry_rma_worker_remove_region(worker, worker->buffers);
    gantry_rma_worker_remove_region(worker, worker->outgoing);
    gantry_rma_worker_remove_region(worker, worker->staging);
    worker->transport->close(worker);
    gantry_rma_engine_lock(worker->domain->engine);
    retire_ended(worker);
    while (!rma_list_is_empty(&worker->posted))
        gantry_rma_op_free(worker->domain, op_of(worker->posted.next));
    gantry_rma_engine_unlock(worker->domain->engine);
    if (worker->doorbell >= 0)
        close(worker->doorbell);
    pthread_mutex_destroy(&worker->lock);
}
