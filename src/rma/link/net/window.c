#include "rma/link/net/window.h"

#include "base/log.h"
#include "base/status.h"
#include "rma/link/net/exit.h"
#include "rma/link/net/offer.h"
#include "rma/link/net/worker.h"
#include "rma/os/setup_lock.h"
#include "util/clock.h"

#include <string.h>

/* It fills a round trip of 4 ms at 1 GB/s. */
#define MAX_RING ((size_t)4 << 20)
#define NAP_NS (100 * GANTRY_NS_PER_US)

/* The place of the first window whose id is not below `id`. */
static size_t place_of(const struct rma_net_link *link, uint32_t id)
{
    size_t low = 0, high = link->window_count;
    /* Ids are consecutive, until a window is closed. */
    size_t guess = high > 0 ? id - link->windows[0]->id : 0;

    if (guess < high && link->windows[guess]->id == id)
        return guess;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (link->windows[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct rma_net_window *gantry_rma_net_find_window(const struct rma_net_link *link, uint32_t id)
{
    size_t place = place_of(link, id);

    return place < link->window_count && link->windows[place]->id == id ? link->windows[place]
                                                                        : NULL;
}

/* A team's links take less than half of what is free, which leaves some for later teams. */
struct rma_span gantry_rma_net_take_ring(struct rma_net_link *link, size_t max_bytes)
{
    struct rma_pages *rings = &link->domain->rings;
    size_t share = rings->free_bytes / 2 / link->base->peers;

    for (size_t pages = GANTRY_MIN(share, max_bytes) / rings->page_bytes; pages > 0; pages /= 2) {
        const char *run = gantry_rma_pages_take(rings, pages * rings->page_bytes);

        if (run)
            return (struct rma_span){ (uint32_t)(run - rings->base),
                                      (uint32_t)(pages * rings->page_bytes) };
    }
    return (struct rma_span){ 0 };
}

/* With the engine's lock. Only a link with a window that cannot be written needs much credit. */
static struct rma_span grow_ring(struct rma_net_link *link)
{
    struct rma_span *rings = link->receiver.queue.rings;

    if (rings[1].bytes > 0 ||
        link->domain->rings.free_bytes / 4 / link->base->peers <= rings[0].bytes)
        return (struct rma_span){ 0 };
    return rings[1] = gantry_rma_net_take_ring(link, MAX_RING);
}

static void deregister(const struct rma_net_link *link, struct rma_net_window *window)
{
    for (unsigned i = 0; i < link->endpoint_count; i++) {
        gantry_rma_worker_remove_region(link->endpoints[i].worker, window->endpoints[i].local);
        window->endpoints[i].local = NULL;
    }
}

/* A window that cannot be registered still works, through our buffers. */
static void register_window(const struct rma_net_link *link, struct rma_net_window *window)
{
    gantry_status st = GANTRY_OK;

    gantry_rma_setup_lock();
    for (unsigned i = 0; i < link->endpoint_count && st == GANTRY_OK; i++)
        st = gantry_rma_worker_add_region(link->endpoints[i].worker, window->base, window->bytes,
                                          window->is_writable, &window->endpoints[i].local);
    if (st != GANTRY_OK) {
        gantry_log(GANTRY_LOG_WARN, "data between window %u and rank %u will be copied: %s",
                   window->id, link->base->peer_rank, gantry_last_error());
        deregister(link, window);
    }
    gantry_rma_setup_unlock();
}

/* With the engine's lock. Its id is the highest. */
static bool publish(struct rma_net_link *link, struct rma_net_window *window)
{
    if (link->window_count == link->window_capacity) {
        size_t capacity = 2 * link->window_capacity + 8;
        void *windows = reallocarray(link->windows, capacity, sizeof(void *));

        if (!windows)
            return false;
        link->windows = windows;
        link->window_capacity = capacity;
    }
    link->windows[link->window_count++] = window;
    return true;
}

gantry_status gantry_rma_net_offer_window(struct rma_link *base, const struct rma_link_window *own,
                                          struct rma_frame *frame)
{
    struct rma_net_link *link = base->state;
    struct rma_net_window *window =
        calloc(1, sizeof(*window) + link->endpoint_count * sizeof(window->endpoints[0]));
    bool can_write = link->endpoints[0].worker->can_write;

    if (!window)
        return gantry_fail_memory("a window");
    *window = (struct rma_net_window){ own->id, .base = own->host, .bytes = own->bytes,
                                       .is_writable = own->host && !own->is_read_only };
    gantry_rma_engine_lock(base->engine);
    bool is_published = publish(link, window);

    gantry_rma_engine_unlock(base->engine);
    if (!is_published) {
        free(window);
        return gantry_fail_memory("a window");
    }
    if (own->host && can_write)
        register_window(link, window);

    struct rma_window_offer offer = { .is_host = window->is_writable };

    gantry_rma_engine_lock(base->engine);
    if (own->bytes > 0 && (!own->host || (can_write && !window->endpoints[0].local)))
        offer.ring = grow_ring(link);
    gantry_rma_engine_unlock(base->engine);
    gantry_rma_frame_set(frame, &offer, sizeof(offer));
    for (unsigned i = 0; i < link->endpoint_count; i++) {
        const struct rma_net_region *region = window->endpoints[i].local;

        gantry_rma_offer_append(frame, region ? region->key : NULL, region ? region->key_bytes : 0);
    }
    return GANTRY_OK;
}
_Static_assert(sizeof(struct rma_window_offer) +
                       RMA_MAX_ENDPOINTS * (2 + (size_t)RMA_MAX_KEY_BYTES) <=
                   RMA_MAX_OFFER_BYTES,
               "a window's keys fit an offer");

static bool add_remote(struct rma_endpoint *endpoint, struct rma_reader key,
                       struct rma_net_remote *out)
{
    struct rma_worker *worker = endpoint->worker;

    gantry_rma_worker_lock(worker);
    out->is_valid = worker->can_write && key.bytes > 0 && !atomic_load(&endpoint->has_failed) &&
                    worker->transport->add_remote(endpoint, key.data, key.bytes, out) == GANTRY_OK;
    gantry_rma_worker_unlock(worker);
    return out->is_valid;
}

gantry_status gantry_rma_net_join_window(struct rma_link *base, uint32_t id,
                                         const struct rma_frame *frame)
{
    struct rma_net_link *link = base->state;
    struct rma_net_sender *sender = &link->sender;
    struct rma_reader keys[RMA_MAX_ENDPOINTS];
    struct rma_window_offer offer;
    bool is_registered = true;

    if (!gantry_rma_window_offer_read(frame, link->endpoint_count, &offer, keys))
        return gantry_fail(GANTRY_ERR_CORRUPT, "rank %u described its window wrongly",
                           base->peer_rank);
    gantry_rma_engine_lock(base->engine);
    struct rma_net_window *window = gantry_rma_net_find_window(link, id);

    gantry_rma_engine_unlock(base->engine);
    for (unsigned i = 0; i < link->endpoint_count && is_registered; i++)
        is_registered = add_remote(&link->endpoints[i], keys[i], &window->endpoints[i].remote);
    gantry_rma_engine_lock(base->engine);
    window->is_remote_host = offer.is_host;
    window->is_remote_registered = is_registered;
    if (offer.ring.bytes > sender->ring.bytes) {
        sender->ring = offer.ring;
        sender->ring_first = sender->numbered;
        sender->ring_head = 0;
    }
    gantry_rma_engine_unlock(base->engine);
    return GANTRY_OK;
}

/* Its users end soon: the peer takes what we write, or is lost after the timeout. */
static struct rma_net_window *withdraw(struct rma_net_link *link, uint32_t id)
{
    struct rma_engine *engine = link->base->engine;

    gantry_rma_engine_lock(engine);
    struct rma_net_window *window = gantry_rma_net_find_window(link, id);

    if (window) {
        size_t place = place_of(link, id);

        memmove(&link->windows[place], &link->windows[place + 1],
                (--link->window_count - place) * sizeof(void *));
    }
    while (window && window->users > 0 && !gantry_rma_exit_has_begun()) {
        gantry_rma_engine_unlock(engine);
        gantry_sleep_ns(NAP_NS);
        gantry_rma_engine_lock(engine);
    }
    gantry_rma_engine_unlock(engine);
    return window;
}

void gantry_rma_net_close_window(struct rma_link *base, uint32_t id)
{
    struct rma_net_link *link = base->state;
    struct rma_net_window *window = withdraw(link, id);

    if (!window || gantry_rma_exit_has_begun())
        return;
    for (unsigned i = 0; i < link->endpoint_count; i++) {
        struct rma_worker *worker = link->endpoints[i].worker;

        if (!window->endpoints[i].remote.is_valid)
            continue;
        gantry_rma_worker_lock(worker);
        worker->transport->remove_remote(worker, &window->endpoints[i].remote);
        gantry_rma_worker_unlock(worker);
    }
    gantry_rma_setup_lock();
    deregister(link, window);
    gantry_rma_setup_unlock();
    free(window);
}
