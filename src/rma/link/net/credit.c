#include "rma/link/net/credit.h"

#include "rma/link/net/transfer.h"
#include "rma/link/net/window.h"

#define RING_ALIGNMENT 16 /* the GPU copies aligned payloads faster */

uint64_t gantry_rma_net_ring_tail(const struct rma_net_link *link)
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
    return start + bytes - gantry_rma_net_ring_tail(link) <= size ? start + bytes : 0;
}

bool gantry_rma_net_find_place(const struct rma_net_link *link, const struct rma_message *message,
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
    struct rma_net_tx *tx = rma_net_tx_at(&link->sender, loan->number);

    if (!tx->is_busy || tx->record.place != RMA_PLACE_WANTED || tx->record.number != loan->number)
        return "a loan that nothing asked for";
    tx->record.place = RMA_PLACE_LOAN;
    tx->record.offset = loan->offset;
    gantry_rma_net_queue_transfer(link, loan->number);
    return NULL;
}
