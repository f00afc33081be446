/* The link between hosts, on UCX's active messages: how one is made, and how it ends. */
#include "rma/ucx/link.h"

#include "rma/control.h"
#include "rma/engine.h"
#include "rma/secret.h"
#include "rma/socket.h"
#include "rma/team.h"
#include "rma/ucx/context.h"
#include "util/clock.h"

#include <string.h>

#define LARGEST_INBOX ((size_t)256 << 10)
/* A link takes at most this part of the free inbox pages, which leaves some for later teams. */
#define INBOX_DIVISOR 32

/* How long operations of a link that has ended may go on before the channel is broken to stop
 * them: longer if that would take other teams' links with it. */
#define GRACE_NS (100 * GANTRY_NS_PER_MS)
#define SHARED_GRACE_NS (2 * GANTRY_NS_PER_S)
/* A request that outlasts its closed endpoint by this much has been forgotten by UCX. */
#define GIVE_UP_NS GANTRY_NS_PER_S

#define NAP_NS GANTRY_NS_PER_MS

/* The worker's address follows it. */
struct offer {
    uint64_t worker_id;
    struct gantry_ucx_key key;
    uint32_t inbox_bytes;
};

static gantry_status enlist(struct gantry_ucx_link *link)
{
    struct gantry_ucx_worker *worker = link->worker;
    uint32_t index = 0;

    while (index < worker->link_capacity && worker->links[index])
        index++;
    if (index == worker->link_capacity) {
        uint32_t capacity = 2 * index + 8;
        void *links = realloc(worker->links, capacity * sizeof(void *));

        if (!links)
            return gantry_fail_memory("a link");
        worker->links = links;
        while (worker->link_capacity < capacity)
            worker->links[worker->link_capacity++] = NULL;
    }
    link->key.index = index;
    worker->links[index] = link;
    return GANTRY_OK;
}

/* A link that gets none has all of its payloads fetched, which is slower, but as correct. */
static void take_inbox(struct gantry_ucx_link *link)
{
    struct gantry_pages *pages = &link->worker->inboxes;
    struct gantry_ucx_arrivals *arrivals = &link->receiver.arrivals;
    size_t share = pages->free_bytes / GANTRY_MAX(link->peer->team->size, INBOX_DIVISOR);
    size_t count = GANTRY_MAX(GANTRY_MIN(share, LARGEST_INBOX) / pages->page_bytes, 1);

    while (count > 0 && !(arrivals->inbox = gantry_pages_take(pages, count * pages->page_bytes)))
        count /= 2;
    arrivals->inbox_bytes = count * pages->page_bytes;
}

static gantry_status ucx_offer(struct gantry_peer *peer, struct gantry_frame *frame)
{
    struct gantry_engine *engine = peer->team->engine;
    struct gantry_ucx_link *link = peer->link_state = calloc(1, sizeof(*link));

    if (!link)
        return gantry_fail_memory("a link");
    link->peer = peer;
    gantry_list_init(&link->in_worker);
    GANTRY_CHECK(gantry_secret_fill(link->key.secret, sizeof(link->key.secret)));

    gantry_status st = gantry_ucx_worker_acquire(engine, &link->worker);

    if (st != GANTRY_OK)
        return gantry_fail(st, "rank %u needs UCX to reach rank %u, because %s: %s",
                           peer->team->rank, peer->rank, peer->reason, gantry_last_error());
    const struct gantry_ucx_worker *worker = link->worker;

    if (worker->address_bytes > sizeof(frame->data) - sizeof(struct offer))
        return gantry_fail(GANTRY_ERR_OVERFLOW,
                           "UCX's address has %zu bytes: name fewer devices in UCX_NET_DEVICES",
                           worker->address_bytes);
    gantry_engine_lock(engine);
    if ((st = enlist(link)) == GANTRY_OK)
        take_inbox(link);
    gantry_engine_unlock(engine);

    struct offer offer = { worker->id, link->key, (uint32_t)link->receiver.arrivals.inbox_bytes };

    gantry_frame_set(frame, &offer, sizeof(offer));
    memcpy(frame->data + frame->bytes, worker->address, worker->address_bytes);
    frame->bytes += (uint32_t)worker->address_bytes;
    return st;
}

static gantry_status report_unreachable(const struct gantry_peer *peer, gantry_status st,
                                        const char *why)
{
    return gantry_fail(st,
                       "UCX cannot reach rank %u on %s from rank %u: %s; does GANTRY_IFNAME name a "
                       "network that both are on, with no firewall between them?",
                       peer->rank, peer->host, peer->team->rank, why);
}

/* The first packet is an empty one, which greets the peer. */
static gantry_status ucx_join(struct gantry_peer *peer, const struct gantry_frame *frame)
{
    struct gantry_ucx_link *link = peer->link_state;
    struct offer offer;

    if (frame->bytes <= sizeof(offer))
        return gantry_fail(GANTRY_ERR_CORRUPT, "rank %u sent no UCX address", peer->rank);
    memcpy(&offer, frame->data, sizeof(offer));
    gantry_engine_lock(peer->team->engine);
    gantry_status st = gantry_ucx_channel_acquire(link->worker, offer.worker_id,
                                                  frame->data + sizeof(offer), &link->channel);

    if (st == GANTRY_OK) {
        gantry_ucx_channel_describe(link->channel, peer->transport, sizeof(peer->transport));
        link->sender.key = offer.key;
        link->sender.inbox_bytes = offer.inbox_bytes;
        link->sender.owes_packet = true;
        gantry_ucx_flush(peer);
    }
    gantry_engine_unlock(peer->team->engine);
    return st == GANTRY_OK ? st : report_unreachable(peer, st, gantry_last_error());
}

/* A word on the control socket ends the wait too: the peer has then had our greeting, or has
 * failed, and the next exchange tells which. */
static gantry_status ucx_confirm(struct gantry_peer *peer, gantry_deadline deadline)
{
    const struct gantry_ucx_link *link = peer->link_state;
    struct pollfd control = { .fd = peer->socket, .events = POLLIN };

    for (;;) {
        gantry_engine_lock(peer->team->engine);
        bool was_greeted = link->was_greeted;
        gantry_ucs_status failure = link->channel->failure;

        gantry_engine_unlock(peer->team->engine);
        if (was_greeted || poll(&control, 1, NAP_NS / GANTRY_NS_PER_MS) > 0)
            return GANTRY_OK;
        if (failure != GANTRY_UCS_OK)
            return report_unreachable(peer, GANTRY_ERR_PEER_LOST,
                                      link->worker->ucx->ucs_status_string(failure));
        if (gantry_deadline_left_ms(deadline) == 0)
            return report_unreachable(peer, GANTRY_ERR_TIMEOUT, "no answer came in time");
    }
}

static gantry_status ucx_pin(struct gantry_peer *peer, struct gantry_gpu *gpu)
{
    const struct gantry_ucx_link *link = peer->link_state;

    gantry_setup_lock();
    gantry_status st = gantry_depot_pin(link->worker->memory, gpu);

    gantry_setup_unlock();
    return st;
}

static bool ucx_let_go(struct gantry_peer *peer)
{
    struct gantry_ucx_link *link = peer->link_state;
    uint64_t now = gantry_now_ns();

    if (!link->ended_at)
        link->ended_at = now;
    bool gives_up = link->cut_at && now - link->cut_at >= GIVE_UP_NS;

    gantry_ucx_enter();
    bool has_stopped = gantry_ucx_sender_stop(link, gives_up);

    has_stopped &= gantry_ucx_receiver_stop(link, gives_up);
    gantry_ucx_leave();
    if (has_stopped)
        return true;
    if (now - link->ended_at >= (link->channel->references > 1 ? SHARED_GRACE_NS : GRACE_NS))
        gantry_ucx_channel_break(link->channel, GANTRY_UCS_ERR_CANCELED);
    if (!link->channel->endpoint && !link->cut_at)
        link->cut_at = now;
    link->worker->engine->must_poll = true;
    return false;
}

/* With the engine's lock, which it lets go of meanwhile. */
static void leave_worker(struct gantry_ucx_link *link)
{
    struct gantry_ucx_worker *worker = link->worker;

    while (!ucx_let_go(link->peer)) {
        gantry_engine_unlock(worker->engine);
        gantry_sleep_ns(NAP_NS);
        gantry_engine_lock(worker->engine);
    }
    if (link->key.index < worker->link_capacity && worker->links[link->key.index] == link)
        worker->links[link->key.index] = NULL;
    if (link->receiver.arrivals.inbox)
        gantry_pages_give(&worker->inboxes, link->receiver.arrivals.inbox);
    if (link->channel)
        gantry_ucx_channel_release(link->channel);
}

static void ucx_close(struct gantry_peer *peer)
{
    struct gantry_ucx_link *link = peer->link_state;

    if (link->worker) {
        gantry_engine_lock(peer->team->engine);
        leave_worker(link);
        gantry_engine_unlock(peer->team->engine);
        gantry_ucx_worker_release(link->worker);
    }
    free(link);
}

const struct gantry_link_ops gantry_link_ucx = {
    .name = "ucx",
    .lag_ms = 200,
    .offer = ucx_offer,
    .join = ucx_join,
    .confirm = ucx_confirm,
    .pin = ucx_pin,
    .close = ucx_close,
    .send = gantry_ucx_send,
    .flush = gantry_ucx_flush,
    .receive = gantry_ucx_receive,
    .release = gantry_ucx_release,
    .let_go = ucx_let_go,
};
