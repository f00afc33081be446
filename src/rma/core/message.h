/* What ranks say to each other once connected. A link carries messages reliably and in order.
 *
 * Every message but an ACK is counted. The receiver acknowledges one when all of its effects are
 * visible, but for a signal that may lag. It does so in order, by the count that each of its own
 * messages carries. Nothing is ever refused: origins check what they post, so a message that is not
 * valid ends the connection. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Ranks must agree on it. Raise it with any change to what they exchange. */
#define RMA_PROTOCOL_VERSION 3

/* What may be unacknowledged, and how many gets unanswered, towards one peer. */
#define RMA_MESSAGES_IN_FLIGHT 512
#define RMA_LOCAL_MESSAGES_IN_FLIGHT 1024 /* over a link that shares memory */
#define RMA_GETS_IN_FLIGHT 64

/* In a CLOSING message: the sender is leaving. Real windows count from 1. */
#define RMA_WHOLE_TEAM 0

enum rma_message_kind {
    RMA_MESSAGE_ACK = 1,
    RMA_MESSAGE_PUT,      /* the payload, if any, goes to `offset` of `window` */
    RMA_MESSAGE_PULL,     /* the same, from the sender's part of `source_window` */
    RMA_MESSAGE_GET,      /* asks for `bytes` at `offset` of `window`, for the `source_` place */
    RMA_MESSAGE_REPLY,    /* the payload is the next piece of the oldest unanswered get */
    RMA_MESSAGE_CLOSING,  /* the sender is about to close `window` */
    RMA_MESSAGE_RELEASED, /* answers CLOSING: all that was posted before has finished */
};

struct rma_message {
    uint8_t kind;
    uint8_t order : 7; /* equal for the signals of one context; others need no order among them */
    uint8_t signal_may_lag : 1; /* it may be acknowledged while its signal is queued for a GPU */
    uint16_t acknowledged;      /* the low bits of the count */
    uint32_t window;
    uint32_t source_window;
    uint32_t signal_window; /* PUT and PULL: 0 for no signal */
    uint64_t bytes;
    uint64_t offset;
    uint64_t source_offset; /* where there is a payload, a link that shares memory sets it */
    uint64_t signal_offset;
    uint64_t signal_value;
};

static inline bool rma_message_has_payload(const struct rma_message *message)
{
    return message->bytes > 0 &&
           (message->kind == RMA_MESSAGE_PUT || message->kind == RMA_MESSAGE_REPLY);
}
