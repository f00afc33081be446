/* Nothing in a packet is trusted. */
#include "rma/link/net/packet.h"

#include "rma/mem/memory.h"

_Static_assert(RMA_PACKET_OVERHEAD == 96, "these structs travel, so they have no padding");

static bool holds(struct rma_span ring, uint32_t offset, uint64_t bytes)
{
    return offset >= ring.offset && rma_range_fits(offset - ring.offset, bytes, ring.bytes);
}

static const char *check_place(const struct rma_rx_queue *queue, const struct rma_record *record,
                               uint64_t bytes, bool has_landed)
{
    if (bytes > RMA_MAX_NET_PAYLOAD)
        return "a payload that is too large";
    if (record->place > RMA_PLACE_WANTED || (record->place == RMA_PLACE_WANTED && has_landed))
        return "a payload without a place";
    if (record->place == RMA_PLACE_RING && !holds(queue->rings[0], record->offset, bytes) &&
        !holds(queue->rings[1], record->offset, bytes))
        return "a payload beyond its credit";
    return NULL;
}

const char *gantry_rma_rx_add_message(struct rma_rx_queue *queue, const struct rma_record *record,
                                      struct rma_reader *reader)
{
    struct rma_net_rx *rx = rma_rx_at(queue, record->number);
    struct rma_message message;

    if (!rma_reader_copy(reader, &message, sizeof(message)))
        return "a message that is cut short";
    if (message.kind <= RMA_MESSAGE_ACK)
        return "a message of an unknown kind";
    if ((uint16_t)(record->number - queue->taken) >= RMA_MESSAGES_IN_FLIGHT || rx->message.kind)
        return "a message out of turn";
    if (!rma_message_has_payload(&message)) {
        *rx = (struct rma_net_rx){ message, .has_landed = true };
        return NULL;
    }
    const char *error = check_place(queue, record, message.bytes, rx->has_landed);

    if (error)
        return error;
    *rx =
        (struct rma_net_rx){ message, record->offset, record->place, .has_landed = rx->has_landed };
    queue->awaited += rx->place != RMA_PLACE_WANTED && !rx->has_landed;
    return NULL;
}

const char *gantry_rma_rx_add_payload(struct rma_rx_queue *queue, uint16_t number,
                                      struct rma_reader *reader, const void **payload)
{
    struct rma_net_rx *rx = rma_rx_at(queue, number);

    if (!rx->message.kind || rx->place == RMA_PLACE_WANTED || rx->is_copying || rx->has_landed)
        return "a payload that nothing announced";
    if (!(*payload = rma_reader_take(reader, rx->message.bytes)))
        return "a payload that is cut short";
    return NULL;
}

const char *gantry_rma_rx_mark_landed(struct rma_rx_queue *queue, uint16_t number)
{
    struct rma_net_rx *rx = rma_rx_at(queue, number);

    if (rx->place == RMA_PLACE_WANTED || rx->is_copying || rx->has_landed)
        return "a payload that nothing announced";
    rx->has_landed = true;
    queue->awaited -= rx->message.kind != 0;
    return NULL;
}
