#include "rma/proto/liveness.h"

#include "base/awake.h"
#include "rma/core/engine.h"
#include "rma/core/team.h"
#include "rma/os/socket.h"
#include "rma/proto/origin.h"
#include "rma/proto/target.h"

static void drain_then_drop(struct rma_peer *peer)
{
    /* They may be acknowledgements, or that it is leaving. */
    gantry_rma_target_receive(peer);
    gantry_rma_target_execute(peer);
    gantry_rma_peer_drop(peer, GANTRY_ERR_PEER_LOST, "is lost: it died, or its connection broke");
}

void gantry_rma_peer_hang_up(struct rma_peer *peer)
{
    if (gantry_rma_socket_is_unreachable(peer->socket)) {
        peer->link.is_unreachable = true;
        gantry_rma_peer_drop(peer, GANTRY_ERR_PEER_LOST, "is lost: its host has stopped answering");
    } else if (peer->link.ops->lag_ms > 0 && atomic_load(&peer->state) == RMA_PEER_CONNECTED) {
        gantry_rma_engine_unwatch(peer->team->engine, peer);
        peer->hung_up_at = gantry_awake_ns();
    } else {
        drain_then_drop(peer);
    }
}

/* Slots that connected peers hold come back, or go into quarantine at those peers' own timeouts. */
static void check_starvation(struct rma_peer *peer, uint64_t now)
{
    if (!peer->lacks_staging || rma_list_is_empty(&peer->team->engine->quarantines))
        peer->starved_since = 0;
    else if (peer->starved_since == 0)
        peer->starved_since = now;
    else if (now - peer->starved_since >= peer->team->timeout_ms * GANTRY_NS_PER_MS)
        gantry_rma_peer_drop(
            peer, GANTRY_ERR_NO_MEMORY,
            "is cut off, because stalled ranks hold all of our staging memory: end "
            "them, or raise GANTRY_STAGING_BYTES");
}

void gantry_rma_peer_check_silence(struct rma_peer *peer, uint64_t now)
{
    const struct rma_outbound *out = peer->out;
    uint32_t timeout_ms = peer->team->timeout_ms;
    bool is_awaited = out->sent > out->acknowledged || out->gets_made > out->gets_answered ||
                      peer->closings_unanswered > 0 || peer->link.payloads_awaited > 0;

    if (peer->hung_up_at && now >= peer->hung_up_at + peer->link.ops->lag_ms * GANTRY_NS_PER_MS)
        drain_then_drop(peer);
    if (!is_awaited || peer->socket < 0 || !rma_peer_is_talking(peer)) {
        peer->silent_since = 0;
    } else if (peer->link.was_heard || peer->silent_since == 0) {
        peer->silent_since = now;
    } else if (now - peer->silent_since >= timeout_ms * GANTRY_NS_PER_MS) {
        gantry_rma_peer_drop(peer, GANTRY_ERR_PEER_LOST, "is lost: it has not answered for %u ms",
                             timeout_ms);
    }
    peer->link.was_heard = false;
    check_starvation(peer, now);
}

static void fail_all(struct rma_list *requests)
{
    for (struct rma_list *node; (node = rma_list_pop(requests));)
        gantry_rma_request_fail(RMA_LIST_ENTRY(node, gantry_request, in_peer));
}

/* A request may fail only once nothing touches its memory any more. */
static void drain(struct rma_peer *peer)
{
    gantry_rma_target_execute(peer);
    if (!peer->link.ops->quiesce(&peer->link) || peer->in->retired < peer->in->received ||
        !gantry_rma_peer_completion_ended(peer, peer->in->signalled_up_to) ||
        !gantry_rma_origin_abandon(peer))
        return;
    fail_all(&peer->requests);
    fail_all(&peer->reply_requests);
    peer->closings_unanswered = 0;
    atomic_store(&peer->state, RMA_PEER_GONE);
    peer->team->engine->work++;
}

void gantry_rma_peer_progress(struct rma_peer *peer)
{
    if (rma_peer_is_talking(peer)) {
        gantry_rma_target_receive(peer);
        gantry_rma_target_execute(peer);
        gantry_rma_origin_progress(peer);
    }
    if (atomic_load_explicit(&peer->state, memory_order_relaxed) == RMA_PEER_DRAINING)
        drain(peer);
}
