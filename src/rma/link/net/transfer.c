#include "rma/link/net/transfer.h"

#include "rma/link/net/compose.h"
#include "rma/link/net/window.h"
#include "rma/link/net/worker.h"

/* As RMA_MAX_UNTHREADED, with nothing else in flight. */
#define MAX_LONE ((size_t)256 << 10)
/* With this many messages from a GPU in flight over TCP, the engine's own system calls limit the
 * link. */
#define BURST_MESSAGES 8
#define MAX_UNTHREADED_IN_BURST ((size_t)8 << 10)
/* Of the outgoing pages. However many peers stall, it is left for the links that hold none. */
#define RESERVE_BYTES (RMA_OUTGOING_BYTES / 4)

bool gantry_rma_net_take_pages(struct rma_net_op *op, size_t bytes, bool may_use_reserve)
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

bool gantry_rma_net_is_in_burst(const struct rma_net_link *link)
{
    return link->sender.is_from_gpu && !link->base->uses_rdma &&
           link->sender.numbered - link->base->acknowledged >= BURST_MESSAGES;
}

unsigned gantry_rma_net_choose_endpoint(struct rma_net_link *link, size_t bytes, bool is_lone)
{
    unsigned threads = link->endpoint_count - 1, best = 0;
    size_t max_unthreaded =
        gantry_rma_net_is_in_burst(link) ? MAX_UNTHREADED_IN_BURST : RMA_MAX_UNTHREADED;

    if (bytes <= (is_lone ? MAX_LONE : max_unthreaded))
        return 0;
    for (unsigned i = 0; i < threads; i++) {
        unsigned next = 1 + (link->sender.last_endpoint + i) % threads;

        if (best == 0 || link->endpoints[next].ops < link->endpoints[best].ops)
            best = next;
    }
    return link->sender.last_endpoint = best;
}

void gantry_rma_net_start_packet(struct rma_net_link *link, struct rma_net_op *packet,
                                 unsigned endpoint)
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
    } else if (gantry_rma_net_take_pages(op, op->bytes, false)) {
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
        rma_net_append_message(op, tx->record, &tx->message);
    rma_net_append_record(op,
                          (struct rma_record){ RMA_RECORD_PAYLOAD, .number = tx->record.number });
    op->tail = tx->payload;
    op->tail_bytes = tx->bytes;
    gantry_rma_net_start_packet(op->link, op, endpoint);
}

static void unpin_window(struct rma_net_tx *tx)
{
    if (tx->window)
        tx->window->users--;
    tx->window = NULL;
}

void gantry_rma_net_start_transfers(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;

    for (; sender->transfers_begun < sender->transfers_queued && sender->ops < RMA_MAX_LINK_OPS;
         sender->transfers_begun++) {
        struct rma_net_tx *tx = rma_net_tx_at(
            sender, sender->transfers[sender->transfers_begun % RMA_MESSAGES_IN_FLIGHT]);
        /* A payload of the largest size is most likely the first piece of a longer one. */
        bool is_lone = sender->numbered - link->base->acknowledged == 1 &&
                       (tx->message.bytes < link->base->max_payload || tx->message.signal_window);
        unsigned endpoint = gantry_rma_net_choose_endpoint(link, tx->bytes, is_lone);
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

void gantry_rma_net_queue_transfer(struct rma_net_link *link, uint16_t number)
{
    link->sender.transfers[link->sender.transfers_queued++ % RMA_MESSAGES_IN_FLIGHT] = number;
    rma_net_wants_to_send(link);
}

void gantry_rma_net_drop_transfers(struct rma_net_link *link)
{
    struct rma_net_sender *sender = &link->sender;

    for (; sender->transfers_begun < sender->transfers_queued; sender->transfers_begun++)
        unpin_window(rma_net_tx_at(
            sender, sender->transfers[sender->transfers_begun % RMA_MESSAGES_IN_FLIGHT]));
}
