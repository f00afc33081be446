/* Filling a packet. The caller has made room in it. */
#pragma once

#include "rma/link/net/transport.h"

#include <string.h>

static inline void rma_net_append(struct rma_net_op *packet, const void *data, size_t bytes)
{
    memcpy(packet->data + packet->bytes, data, bytes);
    packet->bytes += bytes;
}

static inline void rma_net_append_record(struct rma_net_op *packet, struct rma_record record)
{
    rma_net_append(packet, &record, sizeof(record));
}

static inline void rma_net_append_message(struct rma_net_op *packet, struct rma_record record,
                                          const struct rma_message *message)
{
    rma_net_append_record(packet, record);
    rma_net_append(packet, message, sizeof(*message));
}

static inline void rma_net_append_payload(struct rma_net_op *packet, uint16_t number,
                                          const void *payload, size_t bytes)
{
    rma_net_append_record(packet, (struct rma_record){ RMA_RECORD_PAYLOAD, .number = number });
    rma_net_append(packet, payload, bytes);
}
