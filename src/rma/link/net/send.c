#include "rma/link/net/send.h"

#include "rma/link/net/compose.h"
#include "rma/link/net/transfer.h"
#include "rma/link/net/window.h"
#include "rma/link/net/worker.h"
#include "util/clock.h"

#include <string.h>

/* A packet of host memory's messages this short loses more by waking an I/O thread than it gains.
 */
#define SHORT_MESSAGE_BYTES 1024
#define MAX_COALESCED RMA_MAX_UNTHREADED
/* A write grows until it has this much. So a full slot makes two, and leaves no short third. */
#define FULL_WRITE (RMA_MEDIUM_SLOT_BYTES / 2)
/* While two ranks answer each other, an acknowledgement waits for the next answer to carry it,
 * which halves the packets: this long after the last message of a burst, and at most so long. */
#define ANSWER_NS (40 * GANTRY_NS_PER_US)
#define MAX_ACK_DELAY_NS (4 * ANSWER_NS)
/* Behind unacknowledged messages, a packet waits until it has not grown for this long. */
#define GATHER_NS (3 * GANTRY_NS_PER_US)
/* Or this long, if more is likely to follow. Credit and the GPU's copies both come in small parts,
 * and a send for each of those would keep the parts small for good. */
#define LONG_GATHER_NS (30 * GANTRY_NS_PER_US)
/* It waits no more once it has this many. With the whole window in one packet, the two ends would
 * take turns. */
#define GATHERED_MESSAGES (RMA_MESSAGES_IN_FLIGHT / 4)

/* A payload that nothing has joined is packed after all, if it fits. */
static void stop_coalescing(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;
    struct rma_net_tx *tx = sender->coalescing;

    if (!tx || !sender->packet)
        return;
    sender->coalescing = NULL;
    if (tx->bytes == tx->message.bytes && tx->bytes <= link->max_packed &&
        sender->packet->bytes + sizeof(tx->record) + tx->bytes <= sender->packet_room) {
        rma_net_append_payload(sender->packet, tx->record.number, tx->payload, tx->bytes);
        tx->is_busy = false;
    } else {
        gantry_rma_net_queue_transfer(link, tx->record.number);
        gantry_rma_net_start_transfers(link);
    }
}

static void send_packet(struct rma_net_link *link, unsigned endpoint)
{
    struct rma_net_sender *sender = &link->sender;
    struct rma_pages *pages = &link->domain->outgoing;
    struct rma_net_op *packet = sender->packet;

    stop_coalescing(link);

    size_t free_before = pages->free_bytes;

    gantry_rma_pages_trim(pages, packet->pages, RMA_PACKET_HEADROOM + packet->bytes);
    sender->outgoing_bytes -= pages->free_bytes - free_before;
    sender->packet = NULL;
    gantry_rma_net_start_packet(link, packet, endpoint);
}

static void send_packet_if_any(struct rma_net_link *link)
{
    const struct rma_net_sender *sender = &link->sender;

    stop_coalescing(link);
    if (!sender->packet)
        return;
    size_t bytes = sender->packet->bytes, messages = sender->numbered - sender->packet_first;
    bool are_short = !sender->is_from_gpu && bytes < messages * SHORT_MESSAGE_BYTES;

    send_packet(link, are_short ? 0 : gantry_rma_net_choose_endpoint(link, bytes, false));
}

/* Gives the packet, with room for that many more bytes. NULL if there can be none now. */
static struct rma_net_op *make_room(struct rma_net_link *link, size_t bytes)
{
    struct rma_net_sender *sender = &link->sender;
    struct rma_net_op *packet = sender->packet;

    if (packet && packet->bytes + bytes <= sender->packet_room)
        return packet;
    send_packet_if_any(link);
    if (sender->ops >= 2 * RMA_MAX_LINK_OPS || !(packet = gantry_rma_op_new(link)))
        return NULL;
    packet->bytes = sizeof(struct rma_envelope);
    sender->packet_room = link->packet_bytes;
    if (!gantry_rma_net_take_pages(packet, RMA_PACKET_HEADROOM + sender->packet_room, false)) {
        sender->packet_room = GANTRY_MIN(packet->bytes + bytes + 1024, link->packet_bytes);
        if (!gantry_rma_net_take_pages(packet, RMA_PACKET_HEADROOM + sender->packet_room, true)) {
            gantry_rma_op_free(link->domain, packet);
            return NULL;
        }
    }
    packet->data = packet->pages + RMA_PACKET_HEADROOM;
    sender->packet_first = sender->numbered;
    sender->seen_bytes = 0;
    return sender->packet = packet;
}

static void note_acknowledgement(struct rma_net_sender *sender, const struct rma_message *message)
{
    uint16_t news = (uint16_t)(message->acknowledged - sender->acknowledgement);
    bool is_alone = message->kind == RMA_MESSAGE_ACK;

    sender->acknowledgement += news;
    if (is_alone) {
        sender->owed_at = gantry_now_ns();
        if (!sender->owes_packet)
            sender->owed_since = sender->owed_at;
    } else if (sender->owed_at) {
        sender->is_answering = gantry_now_ns() - sender->owed_at < ANSWER_NS;
        sender->owed_at = 0;
    }
    sender->owes_packet |= is_alone || news > 0;
}

/* Whether it lies right behind the growing write, both in staging and in the peer's ring. */
static bool continues(const struct rma_net_tx *first, const struct rma_net_tx *tx)
{
    if (!first)
        return false;
    size_t distance = (uintptr_t)tx->payload - (uintptr_t)first->payload;

    return distance - first->bytes < RMA_STAGING_ALIGNMENT &&
           tx->record.offset - first->record.offset == distance;
}

static bool is_staged(const struct rma_net_link *link, const struct rma_net_tx *tx)
{
    const struct rma_segment *staging = link->domain->staging;

    return rma_range_fits((uintptr_t)tx->payload - (uintptr_t)staging->base, tx->bytes,
                          staging->bytes);
}

static bool may_coalesce(const struct rma_net_link *link, const struct rma_net_tx *tx)
{
    return (tx->bytes >= RMA_MIN_COALESCED || continues(link->sender.coalescing, tx)) &&
           tx->bytes <= MAX_COALESCED && tx->record.place == RMA_PLACE_RING &&
           link->endpoints[0].worker->can_write && is_staged(link, tx);
}

/* The receiver keeps the order, so it looks at this payload only once the first has landed. */
static void coalesce(struct rma_net_link *link, const struct rma_net_tx *tx)
{
    struct rma_net_sender *sender = &link->sender;
    struct rma_net_tx *first = sender->coalescing;
    size_t distance = (size_t)(tx->payload - first->payload);

    /* The slot's padding goes too, and may hold another team's data. */
    memset((char *)first->payload + first->bytes, 0, distance - first->bytes);
    first->bytes = distance + tx->bytes;
    rma_net_append_record(sender->packet,
                          (struct rma_record){ RMA_RECORD_LANDED, .number = tx->record.number });
    if (first->bytes >= FULL_WRITE)
        stop_coalescing(link);
}

/* Keeps the payload until it has left. */
static void hold_payload(struct rma_net_link *link, const struct rma_message *message,
                         const struct rma_net_tx *next, bool is_coalesced)
{
    struct rma_net_tx *tx = rma_net_tx_at(&link->sender, next->record.number);

    *tx = *next;
    tx->message = *message;
    tx->is_busy = true;
    if (tx->record.place == RMA_PLACE_WINDOW)
        (tx->window = gantry_rma_net_find_window(link, tx->message.window))->users++;
    if (is_coalesced) {
        link->sender.coalescing = tx;
    } else if (tx->record.place != RMA_PLACE_WANTED) {
        gantry_rma_net_queue_transfer(link, tx->record.number);
        gantry_rma_net_start_transfers(link);
    }
}

bool gantry_rma_net_send(struct rma_link *base, const struct rma_message *message,
                         const void *payload)
{
    struct rma_net_link *link = base->state;
    struct rma_net_sender *sender = &link->sender;
    struct rma_net_tx tx = {
        .payload = payload,
        .bytes = rma_message_has_payload(message) ? message->bytes : 0,
        .record = { RMA_RECORD_MESSAGE, .number = (uint16_t)sender->numbered },
    };
    uint64_t head = sender->ring_head;

    note_acknowledgement(sender, message);
    if (message->kind == RMA_MESSAGE_ACK)
        return true;
    if (tx.bytes > 0 && !gantry_rma_net_find_place(link, message, &tx.record, &head))
        return false;

    bool has_place = tx.record.place != RMA_PLACE_WANTED, is_coalesced = may_coalesce(link, &tx);
    size_t packed = has_place && tx.bytes <= link->max_packed ? tx.bytes : 0;

    if (head != sender->ring_head && !(is_coalesced && continues(sender->coalescing, &tx)))
        stop_coalescing(link);
    if (packed == tx.bytes || !has_place || link->endpoints[0].worker->can_write) {
        bool follows = is_coalesced && sender->coalescing;

        if (!make_room(link, 2 * sizeof(tx.record) + sizeof(*message) + (follows ? 0 : packed)))
            return false;
        rma_net_append_message(sender->packet, tx.record, message);
    }
    sender->ring_starts[sender->numbered++ % RMA_MESSAGES_IN_FLIGHT] = sender->ring_head;
    sender->ring_head = head;
    if (tx.bytes > 0)
        sender->is_from_gpu = is_staged(link, &tx);
    sender->expects_more = !message->signal_window && tx.bytes > 0 && tx.bytes <= MAX_COALESCED &&
                           gantry_rma_net_is_in_burst(link);
    if (is_coalesced && sender->coalescing)
        coalesce(link, &tx);
    else if (is_coalesced || packed < tx.bytes)
        hold_payload(link, message, &tx, is_coalesced);
    else if (packed > 0)
        rma_net_append_payload(sender->packet, tx.record.number, payload, packed);
    return true;
}

static bool awaits_answer(const struct rma_net_sender *sender)
{
    uint64_t until = GANTRY_MIN(sender->owed_at + ANSWER_NS, sender->owed_since + MAX_ACK_DELAY_NS);

    return sender->is_answering && gantry_now_ns() < until;
}

static void send_acknowledgement(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;

    if (!sender->owes_packet || awaits_answer(sender))
        return;
    sender->is_answering = false;
    if (make_room(link, 0))
        send_packet(link, 0);
}

static bool is_quiet(const struct rma_net_link *link)
{
    return (link->sender.packet ? link->sender.packet_first : link->sender.numbered) ==
           link->base->acknowledged;
}

/* A message to a quiet peer goes at once. Behind others it waits for the end of a round, and more
 * may join its packet meanwhile. */
void gantry_rma_net_flush(struct rma_link *base)
{
    struct rma_net_link *link = base->state;

    if (is_quiet(link) && link->sender.packet)
        send_packet(link, 0);
    else if (is_quiet(link))
        send_acknowledgement(link);
    if (link->sender.packet || link->sender.owes_packet)
        rma_net_wants_to_send(link);
}

/* Returns whether all have been sent. */
static bool send_greetings(struct rma_net_link *link)
{
    for (unsigned i = 0; i < link->endpoint_count; i++) {
        struct rma_endpoint *endpoint = &link->endpoints[i];

        if (!endpoint->owes_hello && !endpoint->owes_welcome)
            continue;
        struct rma_net_op *packet = make_room(link, 2 * sizeof(struct rma_record));

        if (!packet)
            return false;
        if (endpoint->owes_hello)
            rma_net_append_record(packet, (struct rma_record){ RMA_RECORD_HELLO });
        if (endpoint->owes_welcome)
            rma_net_append_record(packet, (struct rma_record){ RMA_RECORD_WELCOME });
        endpoint->owes_hello = endpoint->owes_welcome = false;
        send_packet(link, i);
    }
    return true;
}

/* Returns whether any was added. The peer is waiting for those. */
static bool add_records(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;
    uint64_t before = sender->records_sent;
    struct rma_net_op *packet;

    if (sender->owes_probe && (packet = make_room(link, sizeof(struct rma_record)))) {
        rma_net_append_record(packet, (struct rma_record){ RMA_RECORD_PROBE });
        sender->owes_probe = false;
    }
    while (sender->records_sent < sender->records_queued &&
           (packet = make_room(link, sizeof(struct rma_record)))) {
        struct rma_record record =
            sender->records[sender->records_sent++ % GANTRY_LENGTH(sender->records)];

        rma_net_append_record(packet, record);
        if (record.kind == RMA_RECORD_LANDED)
            rma_net_tx_at(sender, record.number)->is_busy = false;
    }
    return sender->records_sent > before;
}

static bool is_gathering(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;
    uint64_t now = gantry_now_ns(), messages = sender->numbered - sender->packet_first;
    bool has_backlog = sender->ring_head - gantry_rma_net_ring_tail(link) > sender->ring.bytes / 4;

    if (sender->packet->bytes != sender->seen_bytes) {
        sender->seen_bytes = sender->packet->bytes;
        sender->seen_at = now;
    }
    return now - sender->seen_at <
               (has_backlog || sender->expects_more ? LONG_GATHER_NS : GATHER_NS) &&
           messages > 0 && messages < GATHERED_MESSAGES;
}

bool gantry_rma_net_push(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;

    if (!link->is_joined || !send_greetings(link))
        return link->is_joined;
    gantry_rma_net_start_transfers(link);

    bool is_urgent = add_records(link) || is_quiet(link) ||
                     (sender->transfers_begun != sender->transfers_seen && !sender->expects_more);

    if (sender->packet && (is_urgent || !is_gathering(link)))
        send_packet_if_any(link);
    sender->transfers_seen = sender->transfers_begun;
    if (!sender->packet)
        send_acknowledgement(link);
    return sender->packet || sender->owes_packet || sender->owes_probe ||
           sender->records_sent < sender->records_queued ||
           sender->transfers_begun < sender->transfers_queued;
}

void gantry_rma_net_stop_sending(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;

    if (sender->packet)
        gantry_rma_op_free(link->domain, sender->packet);
    sender->packet = NULL;
    sender->coalescing = NULL;
    gantry_rma_net_drop_transfers(link);
    rma_list_remove(&link->in_senders);
}
