#include "rma/link/net/receive.h"

#include "rma/core/quarantine.h"
#include "rma/link/net/credit.h"
#include "rma/link/net/window.h"
#include "rma/link/net/worker.h"
#include "rma/os/secret.h"
#include "util/clock.h"

#include <string.h>

/* An I/O thread copies a longer payload without the engine's lock. */
#define MAX_LOCKED_COPY ((size_t)16 << 10)

/* Late traffic of a link that has closed finds none. */
static struct rma_net_link *find_link(const struct rma_net_domain *domain, uint32_t id)
{
    uint32_t place = id & ((1U << RMA_LINK_PLACE_BITS) - 1);
    struct rma_net_link *link = place < domain->link_capacity ? domain->links[place] : NULL;

    return link && link->key.id == id && !link->has_ended && !link->receiver.protocol_error ? link
                                                                                            : NULL;
}

/* Where the payload belongs. NULL if that is outside its window, which the engine will refuse. */
static char *address_of(const struct rma_net_link *link, const struct rma_net_rx *rx,
                        struct rma_net_window **window)
{
    const struct rma_message *message = &rx->message;

    *window = NULL;
    if (rx->place != RMA_PLACE_WINDOW)
        return link->domain->memory->base + rx->offset;
    *window = gantry_rma_net_find_window(link, message->window);
    if (!*window || !(*window)->is_writable ||
        !rma_range_fits(message->offset, message->bytes, (*window)->bytes))
        return NULL;
    return (*window)->base + message->offset;
}

static void copy_unlocked(struct rma_net_link *link, struct rma_net_rx *rx,
                          struct rma_net_window *window, char *target, const void *payload)
{
    rx->is_copying = true;
    link->receiver.copies++;
    if (window)
        window->users++;
    gantry_rma_engine_unlock(link->domain->engine);
    memcpy(target, payload, rx->message.bytes);
    gantry_rma_engine_lock(link->domain->engine);
    if (window)
        window->users--;
    link->receiver.copies--;
    rx->is_copying = false;
}

static const char *read_payload(struct rma_net_link *link, const struct rma_worker *worker,
                                uint16_t number, struct rma_reader *packet)
{
    struct rma_rx_queue *queue = &link->receiver.queue;
    struct rma_net_rx *rx = rma_rx_at(queue, number);
    struct rma_net_window *window;
    const void *payload;
    const char *error = gantry_rma_rx_add_payload(queue, number, packet, &payload);
    char *target = error ? NULL : address_of(link, rx, &window);

    if (target && worker->slot > 0 && rx->message.bytes > MAX_LOCKED_COPY)
        copy_unlocked(link, rx, window, target, payload);
    else if (target)
        memcpy(target, payload, rx->message.bytes);
    return error ? error : gantry_rma_rx_mark_landed(queue, number);
}

static void read_greeting(struct rma_net_link *link, const struct rma_worker *worker, bool is_hello)
{
    for (struct rma_endpoint *it = link->endpoints; it < link->endpoints + RMA_MAX_ENDPOINTS;
         it++) {
        if (it->worker == worker)
            *(is_hello ? &it->owes_welcome : &it->is_wired) = true;
    }
    rma_net_wants_to_send(link);
}

static const char *read_record(struct rma_net_link *link, const struct rma_worker *worker,
                               struct rma_reader *packet)
{
    struct rma_record record;

    if (!rma_reader_copy(packet, &record, sizeof(record)))
        return "a record that is cut short";
    switch (record.kind) {
    case RMA_RECORD_MESSAGE:
        return gantry_rma_rx_add_message(&link->receiver.queue, &record, packet);
    case RMA_RECORD_PAYLOAD:
        return read_payload(link, worker, record.number, packet);
    case RMA_RECORD_LANDED:
        return gantry_rma_rx_mark_landed(&link->receiver.queue, record.number);
    case RMA_RECORD_LOAN:
        return gantry_rma_net_take_loan(link, &record);
    case RMA_RECORD_PROBE:
        link->sender.owes_packet = true;
        rma_net_wants_to_send(link);
        return NULL;
    case RMA_RECORD_HELLO:
    case RMA_RECORD_WELCOME:
        read_greeting(link, worker, record.kind == RMA_RECORD_HELLO);
        return NULL;
    default:
        return "a record of an unknown kind";
    }
}

/* A packet that was overtaken brings an older count. */
static const char *read_acknowledgement(struct rma_net_link *link, uint32_t count)
{
    int32_t news = (int32_t)(count - (uint32_t)link->receiver.acknowledged);

    if (news > (int64_t)(link->sender.numbered - link->receiver.acknowledged))
        return "an acknowledgement of a message that was never sent";
    link->receiver.acknowledged += (uint64_t)GANTRY_MAX(news, 0);
    return NULL;
}

static void note_arrival(struct rma_net_link *link, const char *error)
{
    if (error)
        link->receiver.protocol_error = error;
    link->base->was_heard = true;
    link->base->payloads_awaited = link->receiver.queue.awaited;
}

void gantry_rma_net_deliver(struct rma_worker *worker, struct rma_reader packet)
{
    struct rma_envelope envelope;

    if (!rma_reader_copy(&packet, &envelope, sizeof(envelope)))
        return;
    gantry_rma_worker_enter_engine(worker);
    struct rma_net_link *link = find_link(worker->domain, envelope.key.id);

    if (link && rma_secret_equal(envelope.key.secret, link->key.secret, RMA_SECRET_BYTES)) {
        const char *error = read_acknowledgement(link, envelope.acknowledged);

        while (!error && !link->has_ended && packet.bytes + packet.tail_bytes > 0)
            error = read_record(link, worker, &packet);
        note_arrival(link, error);
    }
    gantry_rma_worker_leave_engine(worker);
}

void gantry_rma_net_deliver_write(struct rma_worker *worker, uint32_t tag)
{
    gantry_rma_worker_enter_engine(worker);
    struct rma_net_link *link = find_link(worker->domain, tag >> RMA_TAG_NUMBER_BITS);

    if (link)
        note_arrival(link, gantry_rma_rx_mark_landed(&link->receiver.queue, (uint16_t)tag));
    gantry_rma_worker_leave_engine(worker);
}

/* Loans are made in the messages' order, or later ones could use up what the oldest needs. */
static struct rma_net_rx *next_to_borrow(struct rma_net_link *link)
{
    struct rma_net_receiver *receiver = &link->receiver;

    for (; receiver->placed - receiver->queue.taken < RMA_MESSAGES_IN_FLIGHT; receiver->placed++) {
        struct rma_net_rx *rx = rma_rx_at(&receiver->queue, receiver->placed);

        if (!rx->message.kind || rx->place == RMA_PLACE_WANTED)
            return rx->message.kind ? rx : NULL;
    }
    return NULL;
}

static bool lend_to(struct rma_net_link *link, struct rma_net_rx *rx)
{
    struct rma_pages *loans = &link->domain->loans;
    size_t free_before = loans->free_bytes;
    const char *run = gantry_rma_pages_take(loans, rx->message.bytes);

    if (!run)
        return false;
    link->receiver.loan_bytes += free_before - loans->free_bytes;
    rx->place = RMA_PLACE_LOAN;
    rx->offset = (uint32_t)(run - link->domain->memory->base);
    link->base->payloads_awaited = ++link->receiver.queue.awaited;
    rma_net_queue_record(link, (struct rma_record){ RMA_RECORD_LOAN,
                                                    .number = (uint16_t)link->receiver.placed,
                                                    .offset = rx->offset });
    return true;
}

/* A link never holds more than it leaves, so stalled peers do not starve the others. One that has
 * reached that limit comes back at its next receive. */
void gantry_rma_net_lend(struct rma_net_domain *domain)
{
    while (!rma_list_is_empty(&domain->borrowers)) {
        struct rma_net_link *link =
            RMA_LIST_ENTRY(domain->borrowers.next, struct rma_net_link, in_borrowers);
        struct rma_net_rx *rx = next_to_borrow(link);
        bool may_borrow =
            rx &&
            (link->receiver.loan_bytes == 0 ||
             link->receiver.loan_bytes < domain->loans.free_bytes) &&
            link->sender.records_queued - link->sender.records_sent < RMA_MESSAGES_IN_FLIGHT;

        if (may_borrow && !lend_to(link, rx))
            return;
        rma_list_remove(&link->in_borrowers);
        if (may_borrow)
            rma_list_append(&domain->borrowers, &link->in_borrowers);
    }
}

void gantry_rma_net_release(struct rma_link *base, const void *payload)
{
    struct rma_net_link *link = base->state;
    struct rma_pages *loans = &link->domain->loans;
    size_t free_before = loans->free_bytes;

    if ((uintptr_t)payload - (uintptr_t)loans->base >= RMA_LOANS_BYTES)
        return;
    gantry_rma_pages_give(loans, payload);
    link->receiver.loan_bytes -= loans->free_bytes - free_before;
}

static void release_run(void *pages, const char *run)
{
    gantry_rma_pages_give(pages, run);
}

/* Where an endpoint cannot be revoked, a peer that was only stopped may yet write to the runs. */
static void recall(struct rma_net_link *link, struct rma_pages *pages, const char *const *runs,
                   size_t count)
{
    if (count == 0 || !link->base->keeps_memory) {
        for (size_t i = 0; i < count; i++)
            gantry_rma_pages_give(pages, runs[i]);
        return;
    }
    struct rma_quarantine *quarantine =
        gantry_rma_quarantine_begin(link->base, count, release_run, pages);

    for (size_t i = 0; quarantine && i < count; i++)
        quarantine->buffers[quarantine->count++] = runs[i];
}

void gantry_rma_net_recall_loans(struct rma_net_link *link)
{
    const char *runs[RMA_MESSAGES_IN_FLIGHT];
    size_t count = 0;

    for (uint64_t number = link->receiver.queue.taken; number <= link->receiver.placed; number++) {
        struct rma_net_rx *rx = rma_rx_at(&link->receiver.queue, number);

        if (rx->place == RMA_PLACE_LOAN) {
            runs[count++] = link->domain->memory->base + rx->offset;
            *rx = (struct rma_net_rx){ 0 };
        }
    }
    recall(link, &link->domain->loans, runs, count);
}

void gantry_rma_net_recall_rings(struct rma_net_link *link)
{
    const struct rma_span *rings = link->receiver.queue.rings;
    const char *runs[2];
    size_t count = 0;

    for (size_t i = 0; i < GANTRY_LENGTH(runs); i++) {
        if (rings[i].bytes > 0)
            runs[count++] = link->domain->rings.base + rings[i].offset;
    }
    recall(link, &link->domain->rings, runs, count);
}

const struct rma_endpoint *gantry_rma_net_find_failed(const struct rma_net_link *link)
{
    for (unsigned i = 0; i < link->endpoint_count; i++) {
        if (atomic_load(&link->endpoints[i].has_failed))
            return &link->endpoints[i];
    }
    return NULL;
}

/* An I/O thread may see the peer go before its last messages have come over the first endpoint. */
static void drop_if_broken(struct rma_net_link *link)
{
    const struct rma_endpoint *failed = gantry_rma_net_find_failed(link);

    if (link->receiver.protocol_error)
        gantry_rma_link_fail(link->base, GANTRY_ERR_CORRUPT, "sent ",
                             link->receiver.protocol_error);
    if (!failed)
        return;
    if (!link->failed_at)
        link->failed_at = gantry_now_ns();
    if (failed == link->endpoints ||
        gantry_now_ns() - link->failed_at >= link->base->ops->lag_ms * GANTRY_NS_PER_MS)
        gantry_rma_link_fail(link->base, GANTRY_ERR_PEER_LOST,
                             "is lost: it died, or its connection broke; ", failed->failure);
}

/* Returns whether the count has grown. */
static bool report_acknowledged(struct rma_net_link *link)
{
    struct rma_net_receiver *receiver = &link->receiver;
    uint64_t before = receiver->reported;

    while (receiver->reported < receiver->acknowledged &&
           !link->sender.entries[receiver->reported % RMA_MESSAGES_IN_FLIGHT].is_busy)
        receiver->reported++;
    return receiver->reported > before;
}

bool gantry_rma_net_receive(struct rma_link *base, struct rma_message *message,
                            const void **payload)
{
    struct rma_net_link *link = base->state;
    struct rma_rx_queue *queue = &link->receiver.queue;
    struct rma_net_rx *next = rma_rx_at(queue, queue->taken);
    bool has_news = report_acknowledged(link);
    struct rma_net_window *window;

    if (next_to_borrow(link) && rma_list_is_empty(&link->in_borrowers))
        rma_list_append(&link->domain->borrowers, &link->in_borrowers);
    if (next->message.kind && next->has_landed) {
        *message = next->message;
        *payload = rma_message_has_payload(message) ? address_of(link, next, &window) : NULL;
        *next = (struct rma_net_rx){ 0 };
        queue->taken++;
    } else if (has_news) {
        *message = (struct rma_message){ .kind = RMA_MESSAGE_ACK };
        *payload = NULL;
    } else {
        drop_if_broken(link);
        return false;
    }
    message->acknowledged = (uint16_t)link->receiver.reported;
    return true;
}
