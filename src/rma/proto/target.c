/* The target's side. A message passes three stages, each in order: its payload is started, its
 * signal is applied behind all earlier work, and it is retired when both are visible.
 * Nothing in a message is trusted. */
#include "rma/proto/target.h"

#include "rma/core/engine.h"
#include "rma/core/team.h"
#include "rma/core/window.h"
#include "rma/mem/gpu/gpu.h"
#include "rma/proto/origin.h"

#include <string.h>

static struct rma_incoming *entry_at(const struct rma_peer *peer, uint64_t count)
{
    return &peer->in->ring[count & (rma_peer_window(peer) - 1)];
}

void gantry_rma_target_receive(struct rma_peer *peer)
{
    struct rma_inbound *in = peer->in;
    struct rma_incoming arrived = { 0 };

    /* The bound keeps one talkative peer from holding the engine. */
    for (unsigned i = 0; i < 2 * rma_peer_window(peer) && rma_peer_is_talking(peer) &&
                         peer->link.ops->receive(&peer->link, &arrived.message, &arrived.payload);
         i++) {
        peer->link.was_heard = true;
        peer->team->engine->work++;
        gantry_rma_origin_acknowledge(peer, arrived.message.acknowledged);
        if (arrived.message.kind == RMA_MESSAGE_ACK)
            continue;
        if (in->received - in->retired < rma_peer_window(peer)) {
            *entry_at(peer, in->received++) = arrived;
            continue;
        }
        gantry_rma_peer_drop(peer, GANTRY_ERR_CORRUPT, "sent more messages than may be in flight");
        if (arrived.payload)
            peer->link.ops->release(&peer->link, arrived.payload);
    }
}

/* Drops the peer, and strips the message at `from` and those after it of all effect. */
static void refuse_from(struct rma_peer *peer, uint64_t from, const char *what)
{
    gantry_rma_peer_drop(peer, GANTRY_ERR_CORRUPT, "sent %s", what);
    for (; from < peer->in->received; from++)
        entry_at(peer, from)->message = (struct rma_message){ .kind = RMA_MESSAGE_PUT };
}

static bool is_valid_signal(const struct rma_peer *peer, const struct rma_message *message)
{
    const gantry_window *window = gantry_rma_window_find(peer->team, message->signal_window);

    return window && rma_range_fits(message->signal_offset, sizeof(uint64_t), window->own.bytes) &&
           ((uintptr_t)window->own.base + message->signal_offset) % sizeof(uint64_t) == 0;
}

static bool is_valid_pull(const struct rma_peer *peer, const struct rma_message *message,
                          const gantry_window *target)
{
    const gantry_window *source = gantry_rma_window_find(peer->team, message->source_window);
    const struct rma_region *mapping = source ? &source->parts[peer->rank].mapping : NULL;

    return mapping && mapping->base && mapping->gpu && mapping->gpu == target->own.gpu &&
           rma_range_fits(message->source_offset, message->bytes, mapping->bytes);
}

static struct rma_get *oldest_get(const struct rma_peer *peer)
{
    struct rma_outbound *out = peer->out;

    return out->gets_answered < out->gets_made ? &out->gets[out->gets_answered % RMA_GETS_IN_FLIGHT]
                                               : NULL;
}

/* Says what is wrong with the message, or returns NULL. */
static const char *find_protocol_error(const struct rma_peer *peer,
                                       const struct rma_incoming *entry)
{
    const struct rma_message *message = &entry->message;
    const gantry_window *window = gantry_rma_window_find(peer->team, message->window);
    bool is_inside = window && rma_range_fits(message->offset, message->bytes, window->own.bytes);
    const struct rma_get *get = oldest_get(peer);

    if (rma_message_has_payload(message) && !entry->payload)
        return is_inside || message->kind != RMA_MESSAGE_PUT ? "a message without its payload"
                                                             : "a put outside its window";
    if (message->signal_window && !is_valid_signal(peer, message))
        return "a signal outside its window, or not aligned";
    switch (message->kind) {
    case RMA_MESSAGE_PUT:
        return is_inside || message->bytes == 0 ? NULL : "a put outside its window";
    case RMA_MESSAGE_PULL:
        return is_inside && message->bytes > 0 && is_valid_pull(peer, message, window)
                   ? NULL
                   : "a put outside its windows";
    case RMA_MESSAGE_GET:
        if (peer->in->replies_unmade == RMA_GETS_IN_FLIGHT)
            return "more gets than may be in flight";
        return is_inside && message->bytes > 0 ? NULL : "a get outside its window";
    case RMA_MESSAGE_REPLY:
        return get && message->bytes > 0 && message->bytes <= get->bytes - get->bytes_received &&
                       message->window == get->request->message.source_window
                   ? NULL
                   : "a reply that nothing asked for";
    case RMA_MESSAGE_CLOSING:
        return NULL;
    case RMA_MESSAGE_RELEASED:
        return peer->closings_unanswered > 0 ? NULL : "an answer that nothing asked for";
    default:
        return "a message of an unknown kind";
    }
}

/* Each start_* returns false, having changed nothing, if the message has to wait. */

static bool start_copy(struct rma_incoming *entry, struct rma_gpu *gpu, unsigned inaccessible,
                       char *target)
{
    if (gpu && !rma_gpu_queue_has_room(&gpu->inbound))
        return false;
    if (gpu)
        entry->done = gantry_rma_gpu_queue_copy(&gpu->inbound, RMA_COPY_FROM_HOST, inaccessible,
                                                target, entry->payload, entry->message.bytes);
    else if (target != entry->payload) /* a link may have received it in place */
        memcpy(target, entry->payload, entry->message.bytes);
    return true;
}

static bool start_pull(struct rma_peer *peer, struct rma_incoming *entry,
                       const struct rma_region *target)
{
    const struct rma_message *message = &entry->message;
    const struct rma_part *source =
        &gantry_rma_window_find(peer->team, message->source_window)->parts[peer->rank];

    if (!rma_gpu_queue_has_room(&target->gpu->inbound))
        return false;
    entry->done = gantry_rma_gpu_queue_copy(
        &target->gpu->inbound,
        source->gpu_id == target->gpu->id ? RMA_COPY_WITHIN : RMA_COPY_ACROSS,
        target->inaccessible | source->mapping.inaccessible, target->base + message->offset,
        source->mapping.base + message->source_offset, message->bytes);
    return true;
}

static void start_get(struct rma_peer *peer, const struct rma_message *message,
                      const struct rma_region *source)
{
    gantry_request reply = {
        .message = { .kind = RMA_MESSAGE_REPLY,
                     .window = message->source_window,
                     .source_window = message->window,
                     .bytes = message->bytes,
                     .offset = message->source_offset },
        .local = source->base + message->offset,
        .gpu = source->gpu,
        .inaccessible = source->inaccessible,
        .engine = peer->team->engine,
        .peer = peer,
        .send_queue = &peer->replies,
    };

    if (gantry_rma_request_queue(&reply))
        peer->in->replies_unmade++;
    else
        gantry_rma_peer_drop(peer, GANTRY_ERR_NO_MEMORY,
                             "is cut off, because we are out of memory");
}

static bool start_reply(struct rma_peer *peer, struct rma_incoming *entry)
{
    struct rma_get *get = oldest_get(peer);
    gantry_request *request = get->request;

    if (!start_copy(entry, request->gpu, request->inaccessible, get->target + get->bytes_received))
        return false;
    get->bytes_received += entry->message.bytes;
    if (get->bytes_received == get->bytes) {
        entry->get = request;
        request->send_queue->bytes_asked_for -= get->bytes;
        peer->out->gets_answered++;
    }
    return true;
}

static void start_closing(struct rma_peer *peer, uint32_t id, gantry_window *window)
{
    if (id == RMA_WHOLE_TEAM)
        gantry_rma_peer_mark_leaving(peer);
    else if (window)
        atomic_store(&window->parts[peer->rank].is_closed, true);
    gantry_rma_peer_notify(peer, RMA_MESSAGE_RELEASED, id);
}

static bool start(struct rma_peer *peer, struct rma_incoming *entry)
{
    const struct rma_message *message = &entry->message;
    gantry_window *window = gantry_rma_window_find(peer->team, message->window);

    switch (message->kind) {
    case RMA_MESSAGE_PUT:
        return message->bytes == 0 || start_copy(entry, window->own.gpu, window->own.inaccessible,
                                                 window->own.base + message->offset);
    case RMA_MESSAGE_PULL:
        return start_pull(peer, entry, &window->own);
    case RMA_MESSAGE_REPLY:
        return start_reply(peer, entry);
    case RMA_MESSAGE_GET:
        start_get(peer, message, &window->own);
        return true;
    case RMA_MESSAGE_CLOSING:
        start_closing(peer, message->window, window);
        return true;
    default:
        /* Our window goes next, and acknowledged signals to it may still be queued. The peer
         * has answered, however long they take. */
        peer->link.was_heard = true;
        if (!gantry_rma_peer_completion_ended(peer, peer->in->signalled_up_to))
            return false;
        peer->closings_unanswered--;
        return true;
    }
}

/* Whether work on `queue`, or on the CPU if that is NULL, would now follow all earlier work. A GPU
 * queue keeps its own order, so only work on another queue has to end first. */
static bool follow(struct rma_peer *peer, const struct rma_gpu_queue *queue)
{
    struct rma_completion earlier = peer->in->signalled_up_to;

    if (earlier.queue == queue || rma_completion_is_finished(earlier))
        return true;
    if (!gantry_rma_peer_completion_ended(peer, earlier))
        return false;
    /* The data never arrived, so no signal may say that it has. */
    refuse_from(peer, peer->in->signalled, "data that our GPU could not take");
    return true;
}

static bool apply_signal(struct rma_peer *peer, struct rma_incoming *entry)
{
    const struct rma_message *message = &entry->message;
    struct rma_completion *latest = &peer->in->signalled_up_to;

    if (entry->done.queue) {
        if (!follow(peer, entry->done.queue))
            return false;
        if (latest->queue != entry->done.queue || latest->number < entry->done.number)
            *latest = entry->done;
    }
    if (!message->signal_window)
        return true;

    gantry_window *window = gantry_rma_window_find(peer->team, message->signal_window);
    struct rma_gpu_queue *queue = window && window->own.gpu ? &window->own.gpu->inbound : NULL;

    if (!window)
        refuse_from(peer, peer->in->signalled, "a signal to a window that it had released");
    if (!follow(peer, queue) || (queue && !rma_gpu_queue_has_room(queue)))
        return false;
    if (!window || !message->signal_window)
        return true;

    char *word = window->own.base + message->signal_offset;
    uint64_t *known = window->known_signals;

    if (!queue) {
        atomic_fetch_add((_Atomic uint64_t *)word, message->signal_value);
        return true;
    }
    *latest = gantry_rma_gpu_queue_add(
        queue, window->own.inaccessible, (uint16_t)(peer->rank << 7 | message->order), word,
        message->signal_value, known ? known + message->signal_offset / sizeof(*known) : NULL);
    if (!message->signal_may_lag)
        entry->done = *latest;
    return true;
}

static bool retire(struct rma_peer *peer, struct rma_incoming *entry)
{
    bool awaits_signal = entry->message.signal_window && !entry->message.signal_may_lag;

    if ((awaits_signal || !rma_completion_has_copied(entry->done)) &&
        !gantry_rma_peer_completion_ended(peer, entry->done))
        return false;
    if (entry->payload)
        peer->link.ops->release(&peer->link, entry->payload);
    if (entry->get && rma_peer_is_talking(peer))
        gantry_rma_request_unref(entry->get);
    return true;
}

void gantry_rma_target_execute(struct rma_peer *peer)
{
    struct rma_inbound *in = peer->in;

    for (; in->started < in->received; in->started++) {
        struct rma_incoming *entry = entry_at(peer, in->started);
        const char *protocol_error = find_protocol_error(peer, entry);

        if (protocol_error)
            refuse_from(peer, in->started, protocol_error);
        if (!start(peer, entry))
            break;
    }
    while (in->signalled < in->started && apply_signal(peer, entry_at(peer, in->signalled)))
        in->signalled++;
    /* No message waits for a signal that lags, so only this sees the GPU fail under it. */
    (void)gantry_rma_peer_completion_ended(peer, in->signalled_up_to);
    while (in->retired < in->signalled && retire(peer, entry_at(peer, in->retired))) {
        in->retired++;
        peer->team->engine->work++;
    }
}
