/* How a network link is made, and how it ends. */
#include "rma/link/net/link.h"

#include "base/log.h"
#include "base/thread.h"
#include "rma/link/net/domain.h"
#include "rma/link/net/exit.h"
#include "rma/link/net/offer.h"
#include "rma/link/net/worker.h"
#include "rma/os/secret.h"
#include "rma/os/setup_lock.h"
#include "util/clock.h"
#include "util/text.h"

#include <sched.h>
#include <string.h>

#define USUAL_THREADS 4
#define CPUS_FOR_A_THREAD 4
/* Many peers keep all of the threads busy with one connection each. */
#define AMPLE_CONNECTIONS 32

#define FIRST_RING ((size_t)64 << 10)
#define MAX_PACKED ((size_t)16 << 10)
/* Pieces of this size spread a transfer over the connections, and show life on a slow network. */
#define MAX_TCP_PAYLOAD ((size_t)256 << 10)

/* An RDMA path that is silent for a third of the timeout, or for this long, passes nothing. */
#define MAX_RDMA_WIRE_UP_MS 10000
#define NAP_NS GANTRY_NS_PER_MS

/* The most that either library was seen to take, with a margin. */
#define FIXED_DESCRIPTORS 8
#define WORKER_DESCRIPTORS 16

unsigned gantry_rma_net_width(unsigned threads, unsigned peers)
{
    return GANTRY_MIN(threads, GANTRY_MAX(AMPLE_CONNECTIONS / peers, 2) - 1);
}

gantry_status gantry_rma_net_count_threads(const struct rma_transport *transport, unsigned *out)
{
    uint64_t count = USUAL_THREADS;
    cpu_set_t cpus;

    if (gantry_setting_text(transport->threads))
        GANTRY_CHECK(gantry_setting_number(transport->threads, &count));
    else if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0) /* it fails if there are very many */
        count = GANTRY_MIN(CPU_COUNT(&cpus) / CPUS_FOR_A_THREAD, USUAL_THREADS);
    *out = (unsigned)GANTRY_MIN(count, RMA_MAX_IO_THREADS);
    return GANTRY_OK;
}

unsigned gantry_rma_net_count_descriptors(const struct rma_transport *transport, unsigned peers)
{
    unsigned threads = 0;

    (void)gantry_rma_net_count_threads(transport, &threads); /* the offer will report it */
    unsigned width = gantry_rma_net_width(threads, peers);

    return FIXED_DESCRIPTORS + WORKER_DESCRIPTORS * (1 + GANTRY_MIN(threads, width * peers)) +
           transport->endpoint_descriptors * (1 + width) * peers;
}

gantry_status gantry_rma_net_check(const struct rma_transport *transport)
{
    struct rma_device devices[RMA_MAX_DEVICES] = { 0 };
    char route[IF_NAMESIZE];
    struct rma_path path;
    unsigned count = 0;
    sigset_t previous;
    bool is_detour;

    GANTRY_CHECK(gantry_rma_path_find(-1, &path, route, &is_detour));
    path.allows_rdma = true;
    gantry_rma_setup_lock();
    gantry_block_signals(&previous);
    gantry_status st = transport->find_devices(&path, devices, &count);

    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    gantry_rma_setup_unlock();
    return st;
}

static gantry_status open_endpoint(struct rma_net_link *link, unsigned device, unsigned slot,
                                   struct rma_frame *frame)
{
    const struct rma_link *base = link->base;
    struct rma_endpoint *endpoint = &link->endpoints[link->endpoint_count];
    char address[RMA_MAX_ADDRESS_BYTES];
    struct rma_worker *worker;
    size_t bytes = 0;

    GANTRY_CHECK(
        gantry_rma_net_domain_acquire_worker(link->domain, device, slot, base->peers, &worker));
    gantry_rma_engine_lock(base->engine);
    *endpoint = (struct rma_endpoint){ worker, .is_passive = base->rank < base->peer_rank };
    link->endpoint_count++;
    gantry_rma_engine_unlock(base->engine);
    memcpy(endpoint->token, link->key.secret, sizeof(endpoint->token));
    memcpy(endpoint->name, worker->device.name, sizeof(endpoint->name));
    gantry_rma_worker_lock(worker);
    rma_list_append(&worker->endpoints, &endpoint->in_worker);
    gantry_status st = worker->transport->prepare(endpoint, address, &bytes);

    gantry_rma_worker_unlock(worker);
    GANTRY_CHECK(st);

    const struct rma_net_region *buffers = worker->buffers;

    if (gantry_rma_offer_append(frame, address, bytes) &&
        gantry_rma_offer_append(frame, buffers ? buffers->key : NULL,
                                buffers ? buffers->key_bytes : 0))
        return GANTRY_OK;
    return gantry_fail(
        GANTRY_ERR_OVERFLOW,
        "an address has %zu bytes, for each thread: offer %s fewer devices, or lower %s", bytes,
        worker->transport->name, gantry_setting_name(worker->transport->threads));
}

/* Under the set-up lock. An RDMA device moves data by itself, so it gets a thread only to share the
 * work with other devices. */
static gantry_status open_endpoints(struct rma_net_link *link,
                                    const struct rma_transport *transport,
                                    const struct rma_path *path, struct rma_frame *frame)
{
    const struct rma_device_choice *choice;
    struct rma_link *base = link->base;
    unsigned threads = 0;

    GANTRY_CHECK(gantry_rma_net_count_threads(transport, &threads));
    GANTRY_CHECK(gantry_rma_net_domain_enter(link));
    GANTRY_CHECK(gantry_rma_net_domain_choose(link->domain, transport, path, &choice));
    base->uses_rdma = choice->devices[0].is_rdma;
    if (base->uses_rdma && !gantry_setting_text(transport->threads))
        threads = choice->count > 1 ? choice->count : 0;

    unsigned width = base->uses_rdma ? threads : gantry_rma_net_width(threads, base->peers);

    GANTRY_CHECK(open_endpoint(link, 0, 0, frame));
    for (unsigned i = 0; i < width; i++) {
        unsigned thread = width < threads ? (base->peer_rank * width + i) % threads : i;

        GANTRY_CHECK(open_endpoint(link, thread % choice->count, 1 + thread, frame));
    }
    return GANTRY_OK;
}

static void name_provider(const struct rma_net_link *link, char *name, size_t size)
{
    const char *device = link->endpoints[0].worker->device.name;

    snprintf(name, size, "%.*s", (int)strcspn(device, "/"), device);
}

gantry_status gantry_rma_net_offer(const struct rma_transport *transport, struct rma_link *base,
                                   struct rma_frame *frame)
{
    struct rma_net_link *link = base->state = calloc(1, sizeof(*link));
    struct rma_path path;

    if (!link)
        return gantry_fail_memory("a link");
    link->base = base;
    rma_list_init(&link->in_senders);
    rma_list_init(&link->in_borrowers);
    GANTRY_CHECK(rma_secret_fill(link->key.secret, sizeof(link->key.secret)));
    GANTRY_CHECK(gantry_rma_path_find(base->socket, &path, link->route, &link->is_detour));
    path.allows_rdma = base->allows_rdma;
    frame->bytes = sizeof(struct rma_offer);
    gantry_rma_setup_lock();
    gantry_status st = open_endpoints(link, transport, &path, frame);

    gantry_rma_setup_unlock();
    if (st != GANTRY_OK)
        return gantry_fail(st, "rank %u needs %s to reach rank %u: %s", base->rank, transport->name,
                           base->peer_rank, gantry_last_error());

    struct rma_offer offer = { link->key, .packet_bytes = UINT32_MAX,
                               .endpoints = (uint8_t)link->endpoint_count,
                               .can_write = link->endpoints[0].worker->can_write,
                               .notifies = true };

    for (unsigned i = 0; i < link->endpoint_count; i++) {
        offer.packet_bytes =
            (uint32_t)GANTRY_MIN(offer.packet_bytes, link->endpoints[i].worker->packet_bytes);
        offer.notifies &= link->endpoints[i].worker->notifies;
    }
    link->packet_bytes = offer.packet_bytes;
    link->notifies = offer.notifies;
    name_provider(link, offer.provider, sizeof(offer.provider));
    gantry_rma_engine_lock(base->engine);
    offer.ring = link->receiver.queue.rings[0] = gantry_rma_net_take_ring(link, FIRST_RING);
    gantry_rma_engine_unlock(base->engine);
    memcpy(frame->data, &offer, sizeof(offer));
    return GANTRY_OK;
}

static gantry_status report_unreachable(const struct rma_net_link *link,
                                        const struct rma_endpoint *endpoint, gantry_status st,
                                        const char *why)
{
    const struct rma_link *base = link->base;

    return gantry_fail(st, "%s cannot reach rank %u on %s from rank %u over %s: %s",
                       endpoint->worker->transport->name, base->peer_rank, base->host, base->rank,
                       endpoint->name, why);
}

static gantry_status connect_endpoint(struct rma_endpoint *endpoint, const struct rma_offer *offer,
                                      struct rma_reader address, struct rma_reader key)
{
    struct rma_worker *worker = endpoint->worker;

    gantry_rma_worker_lock(worker);
    if (!endpoint->is_passive)
        memcpy(endpoint->token, offer->key.secret, sizeof(endpoint->token));
    gantry_status st = worker->transport->connect(endpoint, address.data, address.bytes);

    if (st == GANTRY_OK && worker->can_write) {
        st = worker->transport->add_remote(endpoint, key.data, key.bytes, &endpoint->buffers);
        endpoint->buffers.is_valid = st == GANTRY_OK;
    }
    gantry_rma_worker_unlock(worker);
    return st;
}

/* Closes the endpoints from `first` on. Without the engine's lock. */
static void close_endpoints(struct rma_net_link *link, unsigned first)
{
    struct rma_engine *engine = link->base->engine;

    while (link->endpoint_count > first) {
        struct rma_endpoint *endpoint = &link->endpoints[link->endpoint_count - 1];
        struct rma_worker *worker = endpoint->worker;

        gantry_rma_engine_lock(engine);
        while (!gantry_rma_endpoint_close(endpoint) && !gantry_rma_exit_has_begun()) {
            gantry_rma_engine_unlock(engine);
            gantry_sleep_ns(NAP_NS);
            gantry_rma_engine_lock(engine);
        }
        link->endpoint_count--;
        gantry_rma_engine_unlock(engine);
        if (gantry_rma_exit_has_begun())
            continue;
        gantry_rma_worker_lock(worker);
        if (endpoint->buffers.is_valid)
            worker->transport->remove_remote(worker, &endpoint->buffers);
        gantry_rma_worker_unlock(worker);
        gantry_rma_setup_lock();
        gantry_rma_net_domain_release_worker(worker);
        gantry_rma_setup_unlock();
    }
}

/* Names the devices, and for TCP the interface that the kernel really sends through. */
static void describe(struct rma_net_link *link)
{
    struct rma_link *base = link->base;
    const char *first = link->endpoints[0].name, *device = strchr(first, '/');

    snprintf(base->transport, sizeof(base->transport), "%s", first);
    for (unsigned i = 2; i < link->endpoint_count && strcmp(link->endpoints[i].name, first) != 0;
         i++)
        gantry_text_append(base->transport, sizeof(base->transport), "+%s",
                           strchr(link->endpoints[i].name, '/') + 1);
    if (base->uses_rdma)
        return;
    snprintf(base->transport, sizeof(base->transport), "%.*s/%s", (int)(device - first), first,
             link->route);
    if (link->is_detour)
        snprintf(base->warning, sizeof(base->warning),
                 "the kernel routes the data through %s, not %s: see `ip route get`", link->route,
                 device + 1);
}

gantry_status gantry_rma_net_join(struct rma_link *base, const struct rma_frame *frame)
{
    struct rma_net_link *link = base->state;
    struct rma_reader addresses[RMA_MAX_ENDPOINTS], keys[RMA_MAX_ENDPOINTS];
    const struct rma_worker *first = link->endpoints[0].worker;
    struct rma_offer offer;
    char provider[sizeof(offer.provider)];

    if (!gantry_rma_offer_read(frame, &offer, addresses, keys))
        return gantry_fail(GANTRY_ERR_CORRUPT, "rank %u sent no valid address", base->peer_rank);
    name_provider(link, provider, sizeof(provider));
    if (strcmp(provider, offer.provider) != 0 || offer.can_write != first->can_write)
        return gantry_fail(GANTRY_ERR_NOT_SUPPORTED, "%s has %s on rank %u, but %s on rank %u",
                           first->transport->name, provider, base->rank, offer.provider,
                           base->peer_rank);
    close_endpoints(link, offer.endpoints);
    for (unsigned i = 0; i < link->endpoint_count; i++) {
        gantry_status st = connect_endpoint(&link->endpoints[i], &offer, addresses[i], keys[i]);

        if (st != GANTRY_OK)
            return report_unreachable(link, &link->endpoints[i], st, gantry_last_error());
    }
    describe(link);
    gantry_rma_engine_lock(base->engine);
    link->packet_bytes = GANTRY_MIN(link->packet_bytes, offer.packet_bytes);
    link->max_packed = GANTRY_MIN(MAX_PACKED, link->packet_bytes / 2 - RMA_PACKET_OVERHEAD);
    link->notifies &= offer.notifies != 0;
    if (!base->uses_rdma)
        base->max_payload = MAX_TCP_PAYLOAD;
    if (!first->can_write)
        base->max_payload = GANTRY_MIN(base->max_payload, link->packet_bytes - RMA_PACKET_OVERHEAD);
    link->sender.key = offer.key;
    link->sender.ring = offer.ring;
    link->is_joined = true;
    link->joined_at = link->moved_at = gantry_now_ns();
    for (unsigned i = 0; i < link->endpoint_count; i++)
        link->endpoints[i].owes_hello = true;
    rma_net_wants_to_send(link);
    gantry_rma_engine_unlock(base->engine);
    return GANTRY_OK;
}

static const struct rma_endpoint *find_unwired(const struct rma_net_link *link)
{
    const struct rma_endpoint *unwired = NULL;

    gantry_rma_engine_lock(link->base->engine);
    for (unsigned i = link->endpoint_count; i-- > 0;)
        unwired = link->endpoints[i].is_wired ? unwired : &link->endpoints[i];
    gantry_rma_engine_unlock(link->base->engine);
    return unwired;
}

/* A word on the control socket ends the wait too: the peer has then had an answer on each endpoint,
 * or has given up or died, and the next exchange tells which. */
gantry_status gantry_rma_net_confirm(struct rma_link *base, gantry_deadline deadline)
{
    const struct rma_net_link *link = base->state;
    struct pollfd control = { .fd = base->socket, .events = POLLIN };
    uint64_t rdma_ns = GANTRY_MIN(base->timeout_ms / 3, MAX_RDMA_WIRE_UP_MS) * GANTRY_NS_PER_MS;

    if (base->uses_rdma)
        deadline.ns = GANTRY_MIN(deadline.ns, link->joined_at + rdma_ns);
    for (const struct rma_endpoint *unwired; (unwired = find_unwired(link));) {
        const struct rma_endpoint *failed = gantry_rma_net_find_failed(link);

        if (failed)
            return report_unreachable(link, failed, GANTRY_ERR_PEER_LOST,
                                      strchr(failed->failure, ':') + 2);
        if (gantry_deadline_left_ms(deadline) == 0)
            return report_unreachable(
                link, unwired, GANTRY_ERR_TIMEOUT,
                base->uses_rdma
                    ? "no answer came in time"
                    : "no answer came in time, though the control socket is open: that rank is "
                      "stopped or overloaded, or a firewall passes only some ports");
        if (poll(&control, 1, NAP_NS / GANTRY_NS_PER_MS) > 0)
            break;
    }
    return GANTRY_OK;
}

gantry_status gantry_rma_net_pin(struct rma_link *base, struct rma_gpu *gpu)
{
    const struct rma_net_link *link = base->state;

    gantry_rma_setup_lock();
    gantry_status st = gantry_rma_segment_pin(link->domain->memory, gpu);

    gantry_rma_setup_unlock();
    return st;
}

bool gantry_rma_net_quiesce(struct rma_link *base)
{
    struct rma_net_link *link = base->state;
    bool is_closed = link->receiver.copies == 0, is_revoked = true;

    if (gantry_rma_exit_has_begun())
        return true;
    link->has_ended = true;
    gantry_rma_net_stop_sending(link);
    rma_list_remove(&link->in_borrowers);
    for (struct rma_endpoint *it = link->endpoints; it < link->endpoints + link->endpoint_count;
         it++) {
        it->may_be_written = base->may_live;
        is_closed &= gantry_rma_endpoint_close(it);
        is_revoked &= it->is_revoked;
    }
    if (!is_closed) {
        gantry_rma_engine_keep_polling(base->engine);
        return false;
    }
    base->keeps_memory = !is_revoked && base->may_live;
    gantry_rma_net_recall_loans(link);
    return true;
}

void gantry_rma_net_close(struct rma_link *base)
{
    struct rma_net_link *link = base->state;

    if (link->domain) {
        gantry_rma_engine_lock(base->engine);
        while (!gantry_rma_net_quiesce(base)) {
            gantry_rma_engine_unlock(base->engine);
            gantry_sleep_ns(NAP_NS);
            gantry_rma_engine_lock(base->engine);
        }
        gantry_rma_net_recall_rings(link);
        gantry_rma_engine_unlock(base->engine);
        close_endpoints(link, 0);
        /* Ops that will now never end still point into it. */
        if (gantry_rma_exit_has_begun())
            return;
        gantry_rma_setup_lock();
        gantry_rma_net_domain_leave(link);
        gantry_rma_setup_unlock();
    }
    free(link->windows);
    free(link);
}
