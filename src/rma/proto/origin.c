/* The origin's side: cuts requests into messages, and sends each when its payload is ready. */
#include "rma/proto/origin.h"

#include "rma/core/context.h"
#include "rma/core/engine.h"
#include "rma/core/quarantine.h"
#include "rma/core/team.h"
#include "rma/mem/gpu/gpu.h"
#include "rma/os/socket.h"

#include <string.h>
#include <sys/socket.h>

/* A GPU transfer's two copies overlap in all but its first and last fragment, so it is cut into
 * several; yet each costs the copy engines about 10 us, so long ones take the largest. */
#define LONG_FRAGMENT ((size_t)2 << 20)
#define LONG_TRANSFER (4 * LONG_FRAGMENT)
#define MAX_TRANSFER (16 * LONG_FRAGMENT)

/* Replies come in the order of asking. So a get is asked for in chunks, and a context asks for only
 * so much at once: that is all that another context's get has to wait for. */
#define GET_CHUNK LONG_TRANSFER
#define MAX_BYTES_ASKED_FOR (2 * GET_CHUNK)

static size_t max_fragment(const gantry_request *request)
{
    uint64_t bytes = request->message.bytes;

    if (!request->peer->link.ops->shares_memory && !request->gpu)
        return request->peer->link.max_payload;
    if (!request->gpu || bytes < LONG_TRANSFER)
        return gantry_rma_slot_bytes(RMA_SLOT_MEDIUM);
    return bytes < MAX_TRANSFER ? LONG_FRAGMENT : gantry_rma_slot_bytes(RMA_SLOT_LARGE);
}

/* Takes a slot of the first size that is to be had, from the one that holds `wanted` bytes up. */
static bool open_slot(struct rma_peer *peer, size_t wanted)
{
    struct rma_outbound *out = peer->out;

    for (int size = 0; size < RMA_SLOT_SIZES; size++) {
        size_t bytes = gantry_rma_slot_bytes(size);

        if (bytes >= wanted && (out->slot_next = gantry_rma_staging_take(
                                    &peer->team->engine->staging, &out->staging, &bytes))) {
            out->slot_end = out->slot_next + bytes;
            return true;
        }
    }
    out->slot_end = NULL;
    return false;
}

/* Finds staging memory for the entry, and lowers *bytes to what fits. Fragments are acknowledged
 * in order, so those in flight together share a slot, whatever their sizes. */
static char *stage(struct rma_peer *peer, struct rma_outgoing *entry, size_t *bytes)
{
    struct rma_outbound *out = peer->out;
    size_t min_coalesced = peer->link.ops->min_coalesced;
    bool wants_neighbours = out->slot_user && min_coalesced > 0 && *bytes >= min_coalesced;

    if (out->slot_user && *bytes <= (size_t)(out->slot_end - out->slot_next))
        out->slot_user->is_staged = false;
    else if (!(wants_neighbours && open_slot(peer, GANTRY_MAX(*bytes, RMA_MEDIUM_SLOT_BYTES))) &&
             !open_slot(peer, *bytes))
        return NULL;
    char *place = out->slot_next;

    *bytes = GANTRY_MIN(*bytes, (size_t)(out->slot_end - place));
    out->slot_next += *bytes + -*bytes % RMA_STAGING_ALIGNMENT;
    out->slot_user = entry;
    entry->is_staged = true;
    return place;
}

/* Each make_* turns `entry`, a copy of the request's message, into its next fragment. It returns
 * false, having changed nothing, if that has to wait. */

static bool make_payload(gantry_request *request, struct rma_outgoing *entry)
{
    struct rma_peer *peer = request->peer;
    const char *source = request->local + request->bytes_sent;
    size_t bytes = GANTRY_MIN(request->message.bytes - request->bytes_sent, max_fragment(request));
    uint64_t room = rma_peer_window(peer) - (peer->out->made - peer->out->acknowledged);

    bytes = GANTRY_MIN(bytes, room * peer->link.max_payload);
    entry->payload = source;
    if (request->gpu || peer->link.ops->shares_memory) {
        if (request->gpu && !rma_gpu_queue_has_room(&request->gpu->outbound))
            return false;
        char *slot = stage(peer, entry, &bytes);

        peer->lacks_staging = !slot && peer->out->made == peer->out->acknowledged;
        if (!slot)
            return false;
        if (request->gpu)
            entry->ready = gantry_rma_gpu_queue_copy(&request->gpu->outbound, RMA_COPY_TO_HOST,
                                                     request->inaccessible, slot, source, bytes);
        else
            memcpy(slot, source, bytes);
        entry->payload = slot;
    }
    entry->message.offset += request->bytes_sent;
    entry->message.bytes = bytes;
    request->bytes_sent += bytes;
    return true;
}

/* Once all pieces before it have been made: moves a list on to that one. False past the end. */
static bool start_piece(gantry_request *request, size_t piece)
{
    if (piece >= request->piece_count)
        return false;
    const gantry_piece *last = &request->pieces[request->piece], *next = &request->pieces[piece];
    ptrdiff_t target_step = (ptrdiff_t)(next->target_offset - last->target_offset);
    ptrdiff_t source_step = (ptrdiff_t)(next->source_offset - last->source_offset);

    request->piece = piece;
    request->message.bytes = next->bytes;
    request->message.offset += (uint64_t)target_step;
    request->message.source_offset += (uint64_t)source_step;
    request->local += source_step;
    if (request->mapped)
        request->mapped += target_step;
    request->bytes_sent = 0;
    return true;
}

/* Our GPU moves the bytes, of as many pieces as its queue takes; the message that follows carries
 * only the signal, if any. */
static bool make_direct(gantry_request *request, struct rma_outgoing *entry)
{
    struct rma_gpu_queue *queue = &request->gpu->outbound;
    enum rma_gpu_op_kind kind = request->is_on_same_gpu ? RMA_COPY_WITHIN : RMA_COPY_ACROSS;
    bool is_get = request->message.kind == RMA_MESSAGE_GET;

    if (!rma_gpu_queue_has_room(queue))
        return false;
    if (request->piece_count > 1) {
        const gantry_piece *first = &request->pieces[request->piece];
        size_t count = request->piece_count - request->piece;

        entry->ready = gantry_rma_gpu_queue_list(
            queue, kind, request->inaccessible, request->mapped - first->target_offset,
            request->local - first->source_offset, first, request->piece_bytes, &count);
        start_piece(request, request->piece + count - 1);
    } else {
        entry->ready = gantry_rma_gpu_queue_copy(
            queue, kind, request->inaccessible, is_get ? request->local : request->mapped,
            is_get ? request->mapped : request->local, request->message.bytes);
    }
    request->bytes_sent = request->message.bytes;
    entry->message.kind = RMA_MESSAGE_PUT;
    entry->message.bytes = 0;
    return true;
}

static bool make_get(gantry_request *request, struct rma_outgoing *entry)
{
    struct rma_outbound *out = request->peer->out;
    uint64_t bytes = GANTRY_MIN(request->message.bytes - request->bytes_sent, GET_CHUNK);

    if (out->gets_made - out->gets_answered == RMA_GETS_IN_FLIGHT ||
        request->send_queue->bytes_asked_for + bytes > MAX_BYTES_ASKED_FOR)
        return false;
    out->gets[out->gets_made++ % RMA_GETS_IN_FLIGHT] =
        (struct rma_get){ request, request->local + request->bytes_sent, bytes };
    request->references++; /* until the last reply has landed */
    request->send_queue->bytes_asked_for += bytes;
    entry->message.offset += request->bytes_sent;
    entry->message.source_offset += request->bytes_sent;
    entry->message.bytes = bytes;
    request->bytes_sent += bytes;
    return true;
}

/* Adds the entry, in as many pieces as the link needs. The last has the signal and the slot. */
static void commit(struct rma_peer *peer, struct rma_outgoing *entry)
{
    size_t piece = peer->link.max_payload;

    for (;;) {
        entry->request->references++; /* until it is acknowledged */
        peer->out->made++;
        if (!entry->payload || entry->message.bytes <= piece)
            return;
        struct rma_outgoing *rest = rma_outgoing_at(peer, peer->out->made);

        *rest = *entry;
        rest->payload += piece;
        rest->message.offset += piece;
        rest->message.bytes -= piece;
        entry->message.bytes = piece;
        entry->message.signal_window = 0;
        entry->is_staged = false;
        if (peer->out->slot_user == entry)
            peer->out->slot_user = rest;
        entry = rest;
    }
}

static bool make_fragment(struct rma_peer *peer, struct rma_send_queue *send_queue)
{
    gantry_request *request = RMA_LIST_ENTRY(send_queue->unstarted, gantry_request, in_send_queue);
    struct rma_outgoing *entry = rma_outgoing_at(peer, peer->out->made);
    bool is_made = true;

    if (request->context &&
        atomic_load_explicit(&request->context->has_marks, memory_order_relaxed) &&
        gantry_rma_request_awaits_stream(request))
        return false;
    *entry = (struct rma_outgoing){ .message = request->message, .request = request };
    if (send_queue == &peer->notices)
        is_made = peer->requests.next == &request->in_peer;
    else if (request->route == RMA_ROUTE_DIRECT)
        is_made = make_direct(request, entry);
    else if (request->message.kind == RMA_MESSAGE_GET)
        is_made = make_get(request, entry);
    else if (rma_message_has_payload(&request->message))
        is_made = make_payload(request, entry);
    else
        request->bytes_sent = request->message.bytes;
    if (!is_made)
        return false;
    bool is_last =
        request->bytes_sent == request->message.bytes && !start_piece(request, request->piece + 1);

    if (!is_last)
        entry->message.signal_window = 0;
    commit(peer, entry);
    if (is_last) {
        peer->in->replies_unmade -= send_queue == &peer->replies;
        gantry_rma_send_queue_advance(send_queue);
    }
    return true;
}

static bool transmit(struct rma_peer *peer, struct rma_message *message, const void *payload)
{
    struct rma_engine *engine = peer->team->engine;

    message->acknowledged = (uint16_t)peer->in->retired;
    if (!peer->link.ops->send(&peer->link, message, payload)) {
        gantry_rma_engine_keep_polling(engine);
        return false;
    }
    peer->in->reported = peer->in->retired;
    engine->work++;
    return true;
}

/* Returns whether any was sent. */
static bool send_ready(struct rma_peer *peer)
{
    struct rma_outbound *out = peer->out;
    uint64_t before = out->sent;

    for (; out->sent < out->made; out->sent++) {
        struct rma_outgoing *entry = rma_outgoing_at(peer, out->sent);

        if (!gantry_rma_peer_completion_ended(peer, entry->ready) || !rma_peer_is_talking(peer) ||
            !transmit(peer, &entry->message, entry->payload))
            break;
    }
    return out->sent > before;
}

/* Gives the send queues turns until none can move. Returns whether any message was sent. */
static bool serve_send_queues(struct rma_peer *peer)
{
    struct rma_outbound *out = peer->out;
    struct rma_list blocked, *node;
    bool sent = false;

    rma_list_init(&blocked);
    while (out->made - out->acknowledged < rma_peer_window(peer) &&
           (node = rma_list_pop(&peer->ready_send_queues))) {
        struct rma_send_queue *send_queue = RMA_LIST_ENTRY(node, struct rma_send_queue, in_peer);

        if (!make_fragment(peer, send_queue)) {
            rma_list_append(&blocked, node);
            continue;
        }
        if (send_queue->unstarted)
            rma_list_append(&peer->ready_send_queues, node);
        /* The peer copies one long fragment out while we copy the next one in. */
        const struct rma_outgoing *made = rma_outgoing_at(peer, out->made - 1);

        if (made->payload && !made->ready.queue &&
            made->message.bytes > gantry_rma_slot_bytes(RMA_SLOT_SMALL) && send_ready(peer)) {
            peer->link.ops->flush(&peer->link);
            sent = true;
        }
    }
    while ((node = rma_list_pop(&blocked)))
        rma_list_append(&peer->ready_send_queues, node);
    return sent;
}

void gantry_rma_origin_progress(struct rma_peer *peer)
{
    if (!rma_peer_is_talking(peer))
        return;
    bool sent = !rma_list_is_empty(&peer->ready_send_queues) && serve_send_queues(peer);

    sent |= send_ready(peer);
    if (peer->in->reported < peer->in->retired && rma_peer_is_talking(peer))
        sent |= transmit(peer, &(struct rma_message){ .kind = RMA_MESSAGE_ACK }, NULL);
    if (sent)
        peer->link.ops->flush(&peer->link);
}

static void give_slot(struct rma_peer *peer, const struct rma_outgoing *entry)
{
    if (entry->is_staged)
        gantry_rma_staging_give(&peer->team->engine->staging, &peer->out->staging, entry->payload);
}

void gantry_rma_origin_acknowledge(struct rma_peer *peer, uint16_t count)
{
    struct rma_outbound *out = peer->out;
    uint16_t news = (uint16_t)(count - out->acknowledged);

    if (news > out->sent - out->acknowledged) {
        gantry_rma_peer_drop(peer, GANTRY_ERR_CORRUPT,
                             "acknowledged a message that was never sent");
        return;
    }
    peer->link.acknowledged += news;
    for (; news > 0; news--) {
        struct rma_outgoing *entry = rma_outgoing_at(peer, out->acknowledged++);

        if (entry == out->slot_user)
            out->slot_user = NULL;
        give_slot(peer, entry);
        gantry_rma_request_unref(entry->request);
    }
}

/* The peer has gone, and its share with it. */
static void release_slot(void *staging, const char *slot)
{
    gantry_rma_staging_give(staging, &(struct rma_staging_share){ 0 }, slot);
}

/* Frees the slots of a dropped peer's unacknowledged messages, now or later. */
static void abandon_slots(struct rma_peer *peer)
{
    struct rma_outbound *out = peer->out;
    bool is_local = peer->socket >= 0 && peer->link.ops->shares_memory;
    bool may_read =
        out->sent > out->acknowledged &&
        (is_local ? !gantry_rma_socket_has_hung_up(peer->socket) : peer->link.keeps_memory);
    struct rma_quarantine *quarantine = NULL;

    if (is_local)
        shutdown(peer->socket, SHUT_WR);
    if (may_read &&
        !(quarantine = gantry_rma_quarantine_begin(&peer->link, out->made - out->acknowledged,
                                                   release_slot, &peer->team->engine->staging)))
        return;
    for (uint64_t count = out->acknowledged; count < out->made; count++) {
        const struct rma_outgoing *entry = rma_outgoing_at(peer, count);

        if (entry->is_staged && quarantine)
            quarantine->buffers[quarantine->count++] = entry->payload;
        else
            give_slot(peer, entry);
    }
}

bool gantry_rma_origin_abandon(struct rma_peer *peer)
{
    struct rma_outbound *out = peer->out;

    for (uint64_t count = out->sent; count < out->made; count++) {
        if (!gantry_rma_peer_completion_ended(peer, rma_outgoing_at(peer, count)->ready))
            return false;
    }
    abandon_slots(peer);
    out->acknowledged = out->sent = out->made;
    out->gets_answered = out->gets_made;
    return true;
}
