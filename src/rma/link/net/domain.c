#include "rma/link/net/domain.h"

#include "base/status.h"
#include "base/thread.h"
#include "rma/core/quarantine.h"
#include "rma/link/net/exit.h"
#include "rma/link/net/receive.h"
#include "rma/link/net/send.h"
#include "rma/link/net/worker.h"
#include "util/clock.h"

#include <string.h>

#define PROBE_NS (100 * GANTRY_NS_PER_MS)
/* Answers to probes keep a peer alive for this many timeouts in which nothing else moves. */
#define MAX_STALLED_TIMEOUTS 8
#define LINK_COUNT_BITS (32 - RMA_TAG_NUMBER_BITS - RMA_LINK_PLACE_BITS)

static struct rma_worker *worker_of(struct rma_list *node)
{
    return RMA_LIST_ENTRY(node, struct rma_worker, in_domain);
}

static void receive(struct rma_domain *base)
{
    struct rma_net_domain *domain = (struct rma_net_domain *)base;

    RMA_LIST_EACH (node, &domain->workers) {
        if (worker_of(node)->slot == 0 && gantry_rma_worker_progress(worker_of(node)))
            gantry_rma_engine_note_work(domain->engine);
    }
}

/* While messages wait for a slow network, or for memory that stalled peers hold, probes show each
 * end that the other lives. */
static void probe_if_waiting(struct rma_net_link *link, uint64_t now)
{
    struct rma_net_receiver *receiver = &link->receiver;
    uint64_t moves = receiver->reported + receiver->queue.taken;
    bool is_waiting = receiver->reported < link->sender.numbered || receiver->queue.awaited > 0;

    if (moves != link->moves || !is_waiting) {
        link->moves = moves;
        link->moved_at = now;
    } else if (now - link->moved_at <
                   MAX_STALLED_TIMEOUTS * GANTRY_NS_PER_MS * link->base->timeout_ms &&
               link->endpoints[0].ops == 0) {
        link->sender.owes_probe = true;
        rma_net_wants_to_send(link);
    }
}

static void send_held_back(struct rma_domain *base)
{
    struct rma_net_domain *domain = (struct rma_net_domain *)base;
    uint64_t now = gantry_now_ns();

    gantry_rma_net_lend(domain);
    if (now - domain->probed_at >= PROBE_NS) {
        domain->probed_at = now;
        for (uint32_t place = 0; place < domain->link_capacity; place++) {
            if (domain->links[place] && domain->links[place]->is_joined)
                probe_if_waiting(domain->links[place], now);
        }
    }
    for (struct rma_list *node = domain->senders.next; node != &domain->senders;) {
        struct rma_net_link *link = RMA_LIST_ENTRY(node, struct rma_net_link, in_senders);

        node = node->next;
        if (gantry_rma_net_push(link))
            gantry_rma_engine_keep_polling(domain->engine);
        else
            rma_list_remove(&link->in_senders);
    }
}

static bool arm(struct rma_domain *base)
{
    struct rma_net_domain *domain = (struct rma_net_domain *)base;

    RMA_LIST_EACH (node, &domain->workers) {
        struct rma_worker *worker = worker_of(node);

        if (worker->slot > 0 || gantry_rma_exit_has_begun())
            continue;
        enum rma_arming arming = gantry_rma_worker_arm(worker);

        if (arming == RMA_HAS_WORK)
            return false;
        if (worker->events < 0 || !gantry_rma_domain_wake_on(domain->engine, worker->events) ||
            arming == RMA_MUST_POLL)
            gantry_rma_engine_keep_polling(domain->engine);
    }
    return true;
}

static void forked(struct rma_domain *base)
{
    RMA_LIST_EACH (node, &((struct rma_net_domain *)base)->workers)
        worker_of(node)->transport->forked();
    gantry_rma_exit_note_fork();
}

static const struct rma_domain_ops domain_ops = { receive, send_held_back, arm, forked };

static gantry_status create(const struct rma_link *link, struct rma_net_domain **out)
{
    struct rma_net_domain *domain = calloc(1, sizeof(*domain));

    if (!domain)
        return gantry_fail_memory("the network links");
    gantry_status st = gantry_rma_segment_create(
        RMA_RINGS_BYTES + RMA_LOANS_BYTES + RMA_OUTGOING_BYTES, &domain->memory);

    if (st != GANTRY_OK) {
        free(domain);
        return st;
    }
    domain->base.ops = &domain_ops;
    domain->engine = link->engine;
    domain->staging = link->staging;
    gantry_rma_pages_init(&domain->rings, domain->memory->base, RMA_RINGS_BYTES);
    gantry_rma_pages_init(&domain->loans, domain->rings.base + RMA_RINGS_BYTES, RMA_LOANS_BYTES);
    gantry_rma_pages_init(&domain->outgoing, domain->loans.base + RMA_LOANS_BYTES,
                          RMA_OUTGOING_BYTES);
    rma_list_init(&domain->workers);
    rma_list_init(&domain->senders);
    rma_list_init(&domain->borrowers);
    rma_list_init(&domain->spare_ops);
    gantry_rma_engine_lock(domain->engine);
    gantry_rma_domain_add(domain->engine, &domain->base);
    gantry_rma_engine_unlock(domain->engine);
    *out = domain;
    return GANTRY_OK;
}

/* With the engine's lock. */
static gantry_status enlist(struct rma_net_domain *domain, struct rma_net_link *link)
{
    uint32_t place = 0;

    while (place < domain->link_capacity && domain->links[place])
        place++;
    if (place == 1U << RMA_LINK_PLACE_BITS)
        return gantry_fail(GANTRY_ERR_OVERFLOW, "a process can have %u network links", place);
    if (place == domain->link_capacity) {
        uint32_t capacity = GANTRY_MAX(2 * place, 8);
        void *links = reallocarray(domain->links, capacity, sizeof(void *));

        if (!links)
            return gantry_fail_memory("a link");
        domain->links = links;
        while (domain->link_capacity < capacity)
            domain->links[domain->link_capacity++] = NULL;
    }
    link->key.id = domain->links_made++ % (1U << LINK_COUNT_BITS) << RMA_LINK_PLACE_BITS | place;
    domain->links[place] = link;
    return GANTRY_OK;
}

gantry_status gantry_rma_net_domain_enter(struct rma_net_link *link)
{
    struct rma_engine *engine = link->base->engine;
    struct rma_net_domain *domain =
        (struct rma_net_domain *)gantry_rma_domain_find(engine, &domain_ops);

    if (!domain)
        GANTRY_CHECK(create(link->base, &domain));
    link->domain = domain;
    domain->references++;
    gantry_rma_engine_lock(engine);
    gantry_status st = enlist(domain, link);

    gantry_rma_engine_unlock(engine);
    return st;
}

void gantry_rma_net_domain_leave(struct rma_net_link *link)
{
    struct rma_net_domain *domain = link->domain;
    uint32_t place = link->key.id & ((1U << RMA_LINK_PLACE_BITS) - 1);

    gantry_rma_engine_lock(domain->engine);
    if (place < domain->link_capacity && domain->links[place] == link)
        domain->links[place] = NULL;
    if (--domain->references == 0) {
        gantry_rma_domain_remove(domain->engine, &domain->base);
        gantry_rma_quarantine_end(domain->engine, &domain->rings);
        gantry_rma_quarantine_end(domain->engine, &domain->loans);
    }
    gantry_rma_engine_unlock(domain->engine);
    if (domain->references > 0)
        return;
    for (struct rma_list *node; (node = rma_list_pop(&domain->spare_ops));)
        free(RMA_LIST_ENTRY(node, struct rma_net_op, in_worker));
    gantry_rma_segment_destroy(domain->memory);
    free(domain->links);
    free(domain);
}

/* Asking a library is slow, and most peers of a team have the same path. */
gantry_status gantry_rma_net_domain_choose(struct rma_net_domain *domain,
                                           const struct rma_transport *transport,
                                           const struct rma_path *path,
                                           const struct rma_device_choice **out)
{
    struct rma_device_choice *choice = &domain->last_choice;
    const struct rma_path *last = &choice->path;

    *out = choice;
    if (choice->transport == transport && last->allows_rdma == path->allows_rdma &&
        strcmp(last->gpu, path->gpu) == 0 &&
        rma_ip_address_equal(&last->local.address, &path->local.address))
        return GANTRY_OK;

    sigset_t previous;

    *choice = (struct rma_device_choice){ .path = *path };
    gantry_block_signals(&previous);
    gantry_status st = transport->find_devices(path, choice->devices, &choice->count);

    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (st == GANTRY_OK)
        choice->transport = transport;
    return st;
}

gantry_status gantry_rma_net_domain_acquire_worker(struct rma_net_domain *domain, unsigned device,
                                                   unsigned slot, unsigned peers,
                                                   struct rma_worker **out)
{
    const struct rma_device_choice *choice = &domain->last_choice;
    const struct rma_device *wanted = &choice->devices[device];
    struct rma_worker *worker;

    RMA_LIST_EACH (node, &domain->workers) {
        worker = worker_of(node);
        if (worker->transport == choice->transport && worker->slot == slot &&
            strcmp(worker->device.name, wanted->name) == 0 &&
            rma_ip_address_equal(&worker->device.address, &wanted->address)) {
            worker->references++;
            *out = worker;
            return GANTRY_OK;
        }
    }
    if (!(worker = malloc(sizeof(*worker))))
        return gantry_fail_memory("a network worker");
    *worker = (struct rma_worker){ choice->transport, domain, *wanted, slot, .references = 1 };

    gantry_status st = gantry_rma_worker_open(worker, &choice->path, peers);

    if (st != GANTRY_OK) {
        gantry_rma_worker_close(worker);
        free(worker);
        return st;
    }
    gantry_rma_engine_lock(domain->engine);
    rma_list_append(&domain->workers, &worker->in_domain);
    gantry_rma_engine_keep_polling(domain->engine); /* its thread has to arm the worker */
    gantry_rma_engine_unlock(domain->engine);
    *out = worker;
    return GANTRY_OK;
}

void gantry_rma_net_domain_release_worker(struct rma_worker *worker)
{
    if (--worker->references > 0)
        return;
    gantry_rma_engine_lock(worker->domain->engine);
    rma_list_remove(&worker->in_domain);
    gantry_rma_engine_unlock(worker->domain->engine);
    gantry_rma_worker_close(worker);
    free(worker);
}
