#include "rma/link/net/offer.h"

#include "rma/core/link.h"
#include "util/text.h"

#include <string.h>

#define MIN_PACKET_BYTES 1024

bool gantry_rma_offer_append(struct rma_frame *frame, const void *data, size_t bytes)
{
    uint16_t length = (uint16_t)bytes;

    if (frame->bytes + sizeof(length) + bytes > RMA_MAX_OFFER_BYTES)
        return false;
    memcpy(frame->data + frame->bytes, &length, sizeof(length));
    if (bytes > 0)
        memcpy(frame->data + frame->bytes + sizeof(length), data, bytes);
    frame->bytes += (uint32_t)(sizeof(length) + bytes);
    return true;
}

static bool read_part(struct rma_reader *reader, size_t max_bytes, struct rma_reader *out)
{
    uint16_t length;

    if (!rma_reader_copy(reader, &length, sizeof(length)) || length > max_bytes)
        return false;
    *out = (struct rma_reader){ length > 0 ? rma_reader_take(reader, length) : "", length };
    return out->data != NULL;
}

static bool is_valid_ring(struct rma_span ring)
{
    return ring.bytes <= UINT32_MAX - ring.offset;
}

bool gantry_rma_offer_read(const struct rma_frame *frame, struct rma_offer *offer,
                           struct rma_reader addresses[RMA_MAX_ENDPOINTS],
                           struct rma_reader keys[RMA_MAX_ENDPOINTS])
{
    struct rma_reader reader = { (const char *)frame->data, frame->bytes };

    if (!rma_reader_copy(&reader, offer, sizeof(*offer)) || offer->endpoints == 0 ||
        offer->endpoints > RMA_MAX_ENDPOINTS || offer->packet_bytes < MIN_PACKET_BYTES ||
        !is_valid_ring(offer->ring))
        return false;
    offer->provider[sizeof(offer->provider) - 1] = '\0';
    gantry_text_sanitize(offer->provider);
    for (unsigned i = 0; i < offer->endpoints; i++) {
        if (!read_part(&reader, RMA_MAX_ADDRESS_BYTES, &addresses[i]) ||
            !read_part(&reader, RMA_MAX_KEY_BYTES, &keys[i]))
            return false;
    }
    return reader.bytes == 0;
}

bool gantry_rma_window_offer_read(const struct rma_frame *frame, unsigned endpoints,
                                  struct rma_window_offer *offer,
                                  struct rma_reader keys[RMA_MAX_ENDPOINTS])
{
    struct rma_reader reader = { (const char *)frame->data, frame->bytes };

    if (!rma_reader_copy(&reader, offer, sizeof(*offer)) || !is_valid_ring(offer->ring))
        return false;
    for (unsigned i = 0; i < endpoints; i++) {
        if (!read_part(&reader, RMA_MAX_KEY_BYTES, &keys[i]))
            return false;
    }
    return reader.bytes == 0;
}
