/* What the network links send, and its decoder.
 *
 * A packet is an envelope and any number of records. Nothing keeps the order of packets and writes,
 * so messages are numbered, and the receiver hands one to the engine when all before it have gone
 * and its payload has landed. A payload comes in a record, or as a write, to one of three places:
 *
 *   window   straight to where the message says, if that is host memory
 *   ring     a ring of the receiver's memory, which is the sender's credit in bytes
 *   loan     memory that the receiver lends on request, when the ring is too small or is full
 *
 * One write may hold the payloads of several messages. The later ones are declared landed at once.
 */
#pragma once

#include "rma/core/message.h"

#include <string.h>

#define RMA_SECRET_BYTES 16
#define RMA_MAX_NET_PAYLOAD ((size_t)1 << 20)

/* Names a link to the process that made it, and proves that the sender was told of it. */
struct rma_net_key {
    uint8_t secret[RMA_SECRET_BYTES];
    uint32_t id;
};

struct rma_envelope {
    struct rma_net_key key;
    uint32_t acknowledged; /* the low bits of the count */
};

enum rma_record_kind {
    RMA_RECORD_MESSAGE = 1, /* an rma_message follows; `place` and `offset` are its payload's */
    RMA_RECORD_PAYLOAD,     /* the payload of a message that has its place follows */
    RMA_RECORD_LANDED,      /* the write of that payload has been delivered */
    RMA_RECORD_LOAN,        /* the payload of the receiver's message may go to `offset` */
    RMA_RECORD_PROBE,       /* any packet answers it */
    RMA_RECORD_HELLO,       /* WELCOME answers it, on the same endpoint */
    RMA_RECORD_WELCOME,
};

enum rma_place {
    RMA_PLACE_WINDOW,
    RMA_PLACE_RING,
    RMA_PLACE_WANTED, /* the sender awaits a loan */
    RMA_PLACE_LOAN,   /* never sent */
};

struct rma_record {
    uint8_t kind;
    uint8_t place;
    uint16_t number; /* the low bits of the message's */
    uint32_t offset; /* in the receiver's buffers */
};

/* Of a packet with one message and its payload. */
#define RMA_PACKET_OVERHEAD \
    (sizeof(struct rma_envelope) + 2 * sizeof(struct rma_record) + sizeof(struct rma_message))

/* A write's tag is a link's id, above the low bits of a message's number. */
#define RMA_TAG_NUMBER_BITS 10
_Static_assert((1 << RMA_TAG_NUMBER_BITS) % RMA_MESSAGES_IN_FLIGHT == 0, "a tag names a message");

/* What is left to read of a packet. It may come in two parts, which divide no item. */
struct rma_reader {
    const char *data;
    size_t bytes;
    const char *tail;
    size_t tail_bytes;
};

/* The next bytes, which need not be aligned. NULL if there are not that many. */
static inline const void *rma_reader_take(struct rma_reader *reader, size_t bytes)
{
    if (reader->bytes == 0)
        *reader = (struct rma_reader){ reader->tail, reader->tail_bytes };
    if (bytes > reader->bytes || !reader->data)
        return NULL;
    reader->bytes -= bytes;
    reader->data += bytes;
    return reader->data - bytes;
}

static inline bool rma_reader_copy(struct rma_reader *reader, void *out, size_t bytes)
{
    const void *data = rma_reader_take(reader, bytes);

    if (data)
        memcpy(out, data, bytes);
    return data != NULL;
}

/* Part of the receiver's buffers. */
struct rma_span {
    uint32_t offset, bytes;
};

/* Messages of which something has arrived, and which the engine has yet to take. */
struct rma_rx_queue {
    struct rma_span rings[2]; /* the first, and a larger one that may follow */
    uint64_t taken;
    unsigned awaited; /* payloads that have a place, and have not landed */
    struct rma_net_rx {
        struct rma_message message; /* of no kind until it arrives */
        uint32_t offset;
        uint8_t place;
        bool is_copying, has_landed;
    } entries[RMA_MESSAGES_IN_FLIGHT];
};

static inline struct rma_net_rx *rma_rx_at(struct rma_rx_queue *queue, uint64_t number)
{
    return &queue->entries[number % RMA_MESSAGES_IN_FLIGHT];
}

/* These return NULL, or say what the peer did wrong. What a message asks for is left for the engine
 * to check. */

/* Reads what follows a MESSAGE record. */
const char *gantry_rma_rx_add_message(struct rma_rx_queue *queue, const struct rma_record *record,
                                      struct rma_reader *reader);
/* Reads what follows a PAYLOAD record. The caller copies *payload, and then marks it landed. */
const char *gantry_rma_rx_add_payload(struct rma_rx_queue *queue, uint16_t number,
                                      struct rma_reader *reader, const void **payload);
/* A write may land before its message arrives. */
const char *gantry_rma_rx_mark_landed(struct rma_rx_queue *queue, uint16_t number);
