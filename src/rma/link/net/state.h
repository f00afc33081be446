/* The state of the network links. It is under the engine's lock, unless said otherwise. */
#pragma once

#include "rma/core/link.h"
#include "rma/link/net/pages.h"
#include "rma/link/net/transport.h"

/* All that payloads in transit can occupy, beside staging and the library's own buffers. Peers
 * write to the first two, which are the domain's "buffers". */
#define RMA_RINGS_BYTES ((size_t)10 << 20)
#define RMA_LOANS_BYTES ((size_t)10 << 20)
#define RMA_OUTGOING_BYTES ((size_t)4 << 20)

/* A link's id is its place in the domain, below a count that tells it from earlier links there. */
#define RMA_LINK_PLACE_BITS 16

/* What an engine's network links share, in every team and on either library. */
struct rma_net_domain {
    struct rma_domain base;
    struct rma_engine *engine;
    struct rma_segment *staging;

    /* Under the set-up lock. */
    unsigned references;
    struct rma_segment *memory;
    struct rma_device_choice {
        const struct rma_transport *transport;
        struct rma_path path;
        unsigned count;
        struct rma_device devices[RMA_MAX_DEVICES];
    } last_choice;

    struct rma_list workers; /* changed under both locks */
    struct rma_pages rings, loans, outgoing;
    struct rma_net_link **links; /* by place; some are NULL */
    uint32_t link_capacity, links_made;
    struct rma_list senders;   /* links with something to send */
    struct rma_list borrowers; /* links whose peers await a loan, in turn */
    struct rma_list spare_ops;
    uint64_t probed_at;
};

/* One window, as one link knows it. */
struct rma_net_window {
    uint32_t id;
    unsigned users; /* ops and copies */
    char *base;     /* our part, or NULL if it is not host memory */
    size_t bytes;
    bool is_writable;
    bool is_remote_host, is_remote_registered;
    struct {
        struct rma_net_region *local;
        struct rma_net_remote remote;
    } endpoints[];
};

/* A message whose payload does not go with it. */
struct rma_net_tx {
    struct rma_message message;
    const char *payload;
    size_t bytes; /* with the payloads that are coalesced behind it */
    struct rma_record record;
    struct rma_net_window *window; /* its target, of which it is a user until it has an op */
    bool is_busy; /* until the payload has left; the message is not acknowledged before that */
};

struct rma_net_sender {
    struct rma_net_key key; /* the peer's */
    uint64_t numbered;      /* messages so far */
    uint32_t acknowledgement;
    bool owes_packet; /* even if there is no record for it */
    bool owes_probe;
    /* When the engine first and last asked for an acknowledgement that is still owed. */
    uint64_t owed_since, owed_at;
    bool is_answering; /* a message followed the last one that it asked for, and promptly */

    /* The packet that is being filled. */
    struct rma_net_op *packet;
    size_t packet_room;
    uint64_t packet_first;         /* the number of its first message */
    size_t seen_bytes;             /* its size at the end of the last round */
    uint64_t seen_at;              /* when it was first seen with that size */
    struct rma_net_tx *coalescing; /* one of its messages, whose write may still grow; or NULL */
    bool is_from_gpu;              /* the last payload was */
    bool expects_more; /* its last message is a burst's token from a GPU, with no signal */

    size_t outgoing_bytes; /* what it holds of the domain's pages */
    unsigned ops, last_endpoint;

    /* The peer's ring. Positions only grow. */
    struct rma_span ring;
    uint64_t ring_first; /* the first message since it got this ring */
    uint64_t ring_head;
    uint64_t ring_starts[RMA_MESSAGES_IN_FLIGHT]; /* the head before each message */

    /* Queues of the payloads that have a place, and of the LOAN and LANDED records to send. */
    uint64_t transfers_seen; /* begun by the end of the last round */
    uint64_t transfers_begun, transfers_queued, records_sent, records_queued;
    uint16_t transfers[RMA_MESSAGES_IN_FLIGHT];
    struct rma_record records[2 * RMA_MESSAGES_IN_FLIGHT];

    struct rma_net_tx entries[RMA_MESSAGES_IN_FLIGHT];
};

struct rma_net_receiver {
    uint64_t acknowledged; /* the newest count that came */
    uint64_t reported;     /* the count that the engine was last given */
    uint64_t placed;       /* messages before this need no loan, or have one */
    size_t loan_bytes;
    unsigned copies; /* that I/O threads are making */
    const char *protocol_error;
    struct rma_rx_queue queue;
};

struct rma_net_link {
    struct rma_link *base;
    struct rma_net_domain *domain;
    struct rma_net_key key;

    /* Fixed once it is joined. The first endpoint's worker is the engine's. */
    bool is_joined, notifies;
    unsigned endpoint_count;
    struct rma_endpoint endpoints[RMA_MAX_ENDPOINTS];
    size_t packet_bytes, max_packed;
    char route[IF_NAMESIZE];
    bool is_detour;
    uint64_t joined_at;

    struct rma_list in_senders, in_borrowers;
    struct rma_net_window *
        *windows; /* sorted by id; changed only by collective calls and closing */
    size_t window_count, window_capacity;

    uint64_t moves, moved_at; /* a count of its progress, and when that was last seen to grow */
    uint64_t failed_at;       /* when it saw an I/O thread's endpoint fail; or 0 */
    bool has_ended;

    struct rma_net_sender sender;
    struct rma_net_receiver receiver;
};

static inline struct rma_net_tx *rma_net_tx_at(struct rma_net_sender *sender, uint64_t number)
{
    return &sender->entries[number % RMA_MESSAGES_IN_FLIGHT];
}

static inline void rma_net_wants_to_send(struct rma_net_link *link)
{
    if (rma_list_is_empty(&link->in_senders) && !link->has_ended)
        rma_list_append(&link->domain->senders, &link->in_senders);
    gantry_rma_engine_keep_polling(link->domain->engine);
}

static inline void rma_net_queue_record(struct rma_net_link *link, struct rma_record record)
{
    struct rma_net_sender *sender = &link->sender;

    sender->records[sender->records_queued++ % GANTRY_LENGTH(sender->records)] = record;
    rma_net_wants_to_send(link);
}
