#include "rma/link/net/send.h"

#include "rma/link/net/window.h"
#include "rma/link/net/worker.h"
#include "util/clock.h"

#include <string.h>

#define MAX_OPS 64
/* Up to this size, an I/O thread would take longer to wake than the engine takes to send. */
#define MAX_UNTHREADED ((size_t)32 << 10)
/* The same, with nothing else in flight. */
#define MAX_LONE ((size_t)256 << 10)
/* With this many messages from a GPU in flight over TCP, the engine's own system calls limit the
 * link. */
#define BURST_MESSAGES 8
#define MAX_UNTHREADED_IN_BURST ((size_t)8 << 10)
/* A packet of host memory's messages this short loses more by waking an I/O thread than it gains.
 */
#define SHORT_MESSAGE_BYTES 1024
#define RING_ALIGNMENT 16 /* the GPU copies aligned payloads faster */
#define MAX_COALESCED MAX_UNTHREADED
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
/* Of the outgoing pages. However many peers stall, it is left for the links that hold none. */
#define RESERVE_BYTES (RMA_OUTGOING_BYTES / 4)

static struct rma_net_tx *tx_at(struct rma_net_sender *sender, uint64_t number)
{
    return &sender->entries[number % RMA_MESSAGES_IN_FLIGHT];
}

/* A link never holds more than it leaves, so stalled peers do not starve the others. */
static bool take_pages(struct rma_net_op *op, size_t bytes, bool may_use_reserve)
{
    struct rma_net_sender *sender = &op->link->sender;
    struct rma_pages *pages = &op->link->domain->outgoing;
    size_t free_before = pages->free_bytes;

    if (sender->outgoing_bytes + bytes + RESERVE_BYTES <= free_before ||
        (may_use_reserve && sender->outgoing_bytes == 0))
        op->pages = gantry_rma_pages_take(pages, bytes);
    sender->outgoing_bytes += free_before - pages->free_bytes;
    return op->pages != NULL;
}

static bool is_in_burst(const struct rma_net_link *link)
{
    return link->sender.is_from_gpu && !link->base->uses_rdma &&
           link->sender.numbered - link->base->acknowledged >= BURST_MESSAGES;
}

/* The I/O threads take turns, unless one has less to do than the others. */
static unsigned choose_endpoint(struct rma_net_link *link, size_t bytes, bool is_lone)
{
    unsigned threads = link->endpoint_count - 1, best = 0;
    size_t max_unthreaded = is_in_burst(link) ? MAX_UNTHREADED_IN_BURST : MAX_UNTHREADED;

    if (bytes <= (is_lone ? MAX_LONE : max_unthreaded))
        return 0;
    for (unsigned i = 0; i < threads; i++) {
        unsigned next = 1 + (link->sender.last_endpoint + i) % threads;

        if (best == 0 || link->endpoints[next].ops < link->endpoints[best].ops)
            best = next;
    }
    return link->sender.last_endpoint = best;
}

static void append(struct rma_net_op *packet, const void *data, size_t bytes)
{
    memcpy(packet->data + packet->bytes, data, bytes);
    packet->bytes += bytes;
}

static void append_record(struct rma_net_op *packet, struct rma_record record)
{
    append(packet, &record, sizeof(record));
}

static void append_message(struct rma_net_op *packet, struct rma_record record,
                           const struct rma_message *message)
{
    append_record(packet, record);
    append(packet, message, sizeof(*message));
}

static void append_payload(struct rma_net_op *packet, uint16_t number, const void *payload,
                           size_t bytes)
{
    append_record(packet, (struct rma_record){ RMA_RECORD_PAYLOAD, .number = number });
    append(packet, payload, bytes);
}

static void start_packet(struct rma_net_link *link, struct rma_net_op *packet, unsigned endpoint)
{
    struct rma_net_sender *sender = &link->sender;
    const struct rma_envelope envelope = { sender->key, sender->acknowledgement };

    memcpy(packet->data, &envelope, sizeof(envelope));
    packet->region = link->endpoints[endpoint].worker->outgoing;
    sender->owes_packet &= endpoint > 0;
    gantry_rma_op_start(packet, &link->endpoints[endpoint]);
}

static void use_window(struct rma_net_op *op, int which, struct rma_net_window *window)
{
    op->windows[which] = window;
    window->users++;
}

static bool contains(const struct rma_net_region *region, const char *data, size_t bytes)
{
    return region &&
           rma_range_fits((uintptr_t)data - (uintptr_t)region->base, bytes, region->bytes);
}

/* Memory that is not registered is copied to some that is. */
static bool find_source(struct rma_net_op *op, unsigned endpoint)
{
    const struct rma_worker *worker = op->link->endpoints[endpoint].worker;
    struct rma_net_window *window =
        gantry_rma_net_find_window(op->link, op->message->message.source_window);

    if (contains(worker->staging, op->data, op->bytes)) {
        op->region = worker->staging;
    } else if (window && contains(window->endpoints[endpoint].local, op->data, op->bytes)) {
        op->region = window->endpoints[endpoint].local;
        use_window(op, 0, window);
    } else if (take_pages(op, op->bytes, false)) {
        op->region = worker->outgoing;
        op->data = memcpy(op->pages, op->data, op->bytes);
    }
    return op->region != NULL;
}

static bool start_write(struct rma_net_op *op, unsigned endpoint)
{
    struct rma_net_link *link = op->link;
    const struct rma_net_tx *tx = op->message;

    op->data = (char *)tx->payload;
    op->bytes = tx->bytes;
    if (link->endpoints[endpoint].worker->needs_regions && !find_source(op, endpoint))
        return false;
    if (tx->record.place == RMA_PLACE_WINDOW) {
        use_window(op, 1, tx->window);
        op->target = tx->window->endpoints[endpoint].remote;
        op->target.address += tx->message.offset;
    } else {
        op->target = link->endpoints[endpoint].buffers;
        op->target.address += tx->record.offset;
    }
    op->has_tag = link->notifies;
    op->tag = link->sender.key.id << RMA_TAG_NUMBER_BITS |
              (tx->record.number & ((1U << RMA_TAG_NUMBER_BITS) - 1));
    gantry_rma_op_start(op, &link->endpoints[endpoint]);
    return true;
}

/* Without writes, a payload is the tail of a packet of its own, which also has its message. */
static void start_as_tail(struct rma_net_op *op, unsigned endpoint)
{
    const struct rma_net_tx *tx = op->message;

    op->data = op->head;
    op->bytes = sizeof(struct rma_envelope);
    if (tx->record.place != RMA_PLACE_LOAN)
        append_message(op, tx->record, &tx->message);
    append_record(op, (struct rma_record){ RMA_RECORD_PAYLOAD, .number = tx->record.number });
    op->tail = tx->payload;
    op->tail_bytes = tx->bytes;
    start_packet(op->link, op, endpoint);
}

static void unpin_window(struct rma_net_tx *tx)
{
    if (tx->window)
        tx->window->users--;
    tx->window = NULL;
}

static void start_transfers(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;

    for (; sender->transfers_begun < sender->transfers_queued && sender->ops < MAX_OPS;
         sender->transfers_begun++) {
        struct rma_net_tx *tx =
            tx_at(sender, sender->transfers[sender->transfers_begun % RMA_MESSAGES_IN_FLIGHT]);
        /* A payload of the largest size is most likely the first piece of a longer one. */
        bool is_lone = sender->numbered - link->base->acknowledged == 1 &&
                       (tx->message.bytes < link->base->max_payload || tx->message.signal_window);
        unsigned endpoint = choose_endpoint(link, tx->bytes, is_lone);
        struct rma_net_op *op = gantry_rma_op_new(link);

        if (!op)
            return;
        op->message = tx;
        if (!link->endpoints[0].worker->can_write) {
            start_as_tail(op, endpoint);
        } else if (!start_write(op, endpoint)) {
            gantry_rma_op_free(link->domain, op);
            return;
        }
        unpin_window(tx);
    }
}

static void queue_transfer(struct rma_net_link *link, uint16_t number)
{
    link->sender.transfers[link->sender.transfers_queued++ % RMA_MESSAGES_IN_FLIGHT] = number;
    rma_net_wants_to_send(link);
}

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
        append_payload(sender->packet, tx->record.number, tx->payload, tx->bytes);
        tx->is_busy = false;
    } else {
        queue_transfer(link, tx->record.number);
        start_transfers(link);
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
    start_packet(link, packet, endpoint);
}

static void send_packet_if_any(struct rma_net_link *link)
{
    const struct rma_net_sender *sender = &link->sender;

    stop_coalescing(link);
    if (!sender->packet)
        return;
    size_t bytes = sender->packet->bytes, messages = sender->numbered - sender->packet_first;
    bool are_short = !sender->is_from_gpu && bytes < messages * SHORT_MESSAGE_BYTES;

    send_packet(link, are_short ? 0 : choose_endpoint(link, bytes, false));
}

/* Gives the packet, with room for that many more bytes. NULL if there can be none now. */
static struct rma_net_op *make_room(struct rma_net_link *link, size_t bytes)
{
    struct rma_net_sender *sender = &link->sender;
    struct rma_net_op *packet = sender->packet;

    if (packet && packet->bytes + bytes <= sender->packet_room)
        return packet;
    send_packet_if_any(link);
    if (sender->ops >= 2 * MAX_OPS || !(packet = gantry_rma_op_new(link)))
        return NULL;
    packet->bytes = sizeof(struct rma_envelope);
    sender->packet_room = link->packet_bytes;
    if (!take_pages(packet, RMA_PACKET_HEADROOM + sender->packet_room, false)) {
        sender->packet_room = GANTRY_MIN(packet->bytes + bytes + 1024, link->packet_bytes);
        if (!take_pages(packet, RMA_PACKET_HEADROOM + sender->packet_room, true)) {
            gantry_rma_op_free(link->domain, packet);
            return NULL;
        }
    }
    packet->data = packet->pages + RMA_PACKET_HEADROOM;
    sender->packet_first = sender->numbered;
    sender->seen_bytes = 0;
    return sender->packet = packet;
}

static uint64_t ring_tail(const struct rma_net_link *link)
{
    const struct rma_net_sender *sender = &link->sender;
    uint64_t oldest = link->base->acknowledged;

    if (oldest == sender->numbered)
        return sender->ring_head;
    return oldest < sender->ring_first ? 0 : sender->ring_starts[oldest % RMA_MESSAGES_IN_FLIGHT];
}

/* Finds the payload a place in the peer's ring, which has room again as messages are acknowledged.
 * Gives the head that taking the place leaves, or 0 if there is none yet. */
static uint64_t find_place_in_ring(const struct rma_net_link *link, size_t bytes, uint32_t *offset)
{
    const struct rma_net_sender *sender = &link->sender;
    uint64_t size = sender->ring.bytes;
    uint64_t alignment =
        bytes >= RMA_MIN_COALESCED || sender->coalescing ? RMA_STAGING_ALIGNMENT : RING_ALIGNMENT;
    uint64_t start = (sender->ring_head + alignment - 1) / alignment * alignment;

    if (start % size + bytes > size)
        start += size - start % size;
    *offset = sender->ring.offset + (uint32_t)(start % size);
    return start + bytes - ring_tail(link) <= size ? start + bytes : 0;
}

/* Fills in the record's place, and moves *head past it. False if the payload has to wait. */
static bool find_place(const struct rma_net_link *link, const struct rma_message *message,
                       struct rma_record *record, uint64_t *head)
{
    const struct rma_net_window *window = gantry_rma_net_find_window(link, message->window);
    bool is_packed = message->bytes <= link->max_packed;
    bool is_written = !is_packed && link->endpoints[0].worker->can_write;
    bool suits_ring = message->bytes + RMA_STAGING_ALIGNMENT <= link->sender.ring.bytes / 2;
    uint64_t end;

    if (window && window->is_remote_host && (!is_written || window->is_remote_registered)) {
        record->place = RMA_PLACE_WINDOW;
    } else if (suits_ring && (end = find_place_in_ring(link, message->bytes, &record->offset))) {
        record->place = RMA_PLACE_RING;
        *head = end;
    } else {
        record->place = RMA_PLACE_WANTED;
    }
    /* Waiting for the ring takes no longer than asking for a loan, and needs fewer records. */
    return record->place != RMA_PLACE_WANTED || !is_packed || !suits_ring;
}

const char *gantry_rma_net_take_loan(struct rma_net_link *link, const struct rma_record *loan)
{
    struct rma_net_tx *tx = tx_at(&link->sender, loan->number);

    if (!tx->is_busy || tx->record.place != RMA_PLACE_WANTED || tx->record.number != loan->number)
        return "a loan that nothing asked for";
    tx->record.place = RMA_PLACE_LOAN;
    tx->record.offset = loan->offset;
    queue_transfer(link, loan->number);
    return NULL;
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
    append_record(sender->packet,
                  (struct rma_record){ RMA_RECORD_LANDED, .number = tx->record.number });
    if (first->bytes >= FULL_WRITE)
        stop_coalescing(link);
}

/* Keeps the payload until it has left. */
static void hold_payload(struct rma_net_link *link, const struct rma_message *message,
                         const struct rma_net_tx *next, bool is_coalesced)
{
    struct rma_net_tx *tx = tx_at(&link->sender, next->record.number);

    *tx = *next;
    tx->message = *message;
    tx->is_busy = true;
    if (tx->record.place == RMA_PLACE_WINDOW)
        (tx->window = gantry_rma_net_find_window(link, tx->message.window))->users++;
    if (is_coalesced) {
        link->sender.coalescing = tx;
    } else if (tx->record.place != RMA_PLACE_WANTED) {
        queue_transfer(link, tx->record.number);
        start_transfers(link);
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
    if (tx.bytes > 0 && !find_place(link, message, &tx.record, &head))
        return false;

    bool has_place = tx.record.place != RMA_PLACE_WANTED, is_coalesced = may_coalesce(link, &tx);
    size_t packed = has_place && tx.bytes <= link->max_packed ? tx.bytes : 0;

    if (head != sender->ring_head && !(is_coalesced && continues(sender->coalescing, &tx)))
        stop_coalescing(link);
    if (packed == tx.bytes || !has_place || link->endpoints[0].worker->can_write) {
        bool follows = is_coalesced && sender->coalescing;

        if (!make_room(link, 2 * sizeof(tx.record) + sizeof(*message) + (follows ? 0 : packed)))
            return false;
        append_message(sender->packet, tx.record, message);
    }
    sender->ring_starts[sender->numbered++ % RMA_MESSAGES_IN_FLIGHT] = sender->ring_head;
    sender->ring_head = head;
    if (tx.bytes > 0)
        sender->is_from_gpu = is_staged(link, &tx);
    sender->expects_more =
        !message->signal_window && tx.bytes > 0 && tx.bytes <= MAX_COALESCED && is_in_burst(link);
    if (is_coalesced && sender->coalescing)
        coalesce(link, &tx);
    else if (is_coalesced || packed < tx.bytes)
        hold_payload(link, message, &tx, is_coalesced);
    else if (packed > 0)
        append_payload(sender->packet, tx.record.number, payload, packed);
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
            append_record(packet, (struct rma_record){ RMA_RECORD_HELLO });
        if (endpoint->owes_welcome)
            append_record(packet, (struct rma_record){ RMA_RECORD_WELCOME });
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
        append_record(packet, (struct rma_record){ RMA_RECORD_PROBE });
        sender->owes_probe = false;
    }
    while (sender->records_sent < sender->records_queued &&
           (packet = make_room(link, sizeof(struct rma_record)))) {
        struct rma_record record =
            sender->records[sender->records_sent++ % GANTRY_LENGTH(sender->records)];

        append_record(packet, record);
        if (record.kind == RMA_RECORD_LANDED)
            tx_at(sender, record.number)->is_busy = false;
    }
    return sender->records_sent > before;
}

static bool is_gathering(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;
    uint64_t now = gantry_now_ns(), messages = sender->numbered - sender->packet_first;
    bool has_backlog = sender->ring_head - ring_tail(link) > sender->ring.bytes / 4;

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
    start_transfers(link);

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
    for (; sender->transfers_begun < sender->transfers_queued; sender->transfers_begun++)
        unpin_window(
            tx_at(sender, sender->transfers[sender->transfers_begun % RMA_MESSAGES_IN_FLIGHT]));
    rma_list_remove(&link->in_senders);
}
