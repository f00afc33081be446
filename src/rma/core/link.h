/* A link carries messages and their payloads to one peer. It knows nothing of teams, requests or
 * the protocol: only this header, and the engine's lock, segments and quarantine. */
#pragma once

#include "rma/core/frame.h"
#include "rma/core/lock.h"
#include "rma/core/message.h"
#include "rma/core/segment.h"
#include "util/macros.h"

struct rma_link {
    /* Set by the engine. */
    const struct rma_link_ops *ops;
    struct rma_engine *engine;
    struct rma_segment *staging; /* the engine's own segment */
    uint32_t rank, peer_rank;
    uint32_t peers; /* how many ranks of the team have these ops */
    uint32_t timeout_ms;
    bool allows_rdma; /* not once that has been tried, and has passed nothing */
    int socket;       /* the control socket; -1 in the link to this rank */
    const char *host;
    char reason[512];      /* why the peer has this link */
    uint64_t acknowledged; /* how many of the sent messages are; under the engine's lock */

    /* Once the peer is dropped. */
    bool may_live;       /* it may yet act on what it was sent or told */
    bool is_unreachable; /* its host has stopped answering, so the socket will tell no more */

    /* Set by the link, while it is made. */
    void *state;
    char transport[64];
    char warning[128];
    size_t max_payload; /* starts as the table's, and may be lowered */
    bool uses_rdma;

    /* Set by the link, under the engine's lock. */
    bool keeps_memory;         /* it has quiesced without being able to stop the peer's transfers */
    unsigned payloads_awaited; /* while there are any, the peer's silence is timed */
    bool was_heard;            /* something has come from the peer; the engine clears it */
};

/* The rest of the frame is the engine's. */
#define RMA_MAX_OFFER_BYTES (RMA_FRAME_BYTES - 1)

/* Our part of a window. */
struct rma_link_window {
    uint32_t id;
    char *host; /* NULL unless it is host memory */
    size_t bytes;
    bool is_read_only;
};

struct rma_link_ops {
    const char *name;

    /* The peer can map our memory. Payloads must then lie in the staging pool, which it reads in
     * place; otherwise they may be any host memory. */
    bool shares_memory;
    /* Longer fragments are sent in pieces of this size. */
    size_t max_payload;
    /* From this size on, payloads are sent faster if they lie side by side in staging; or 0. */
    size_t min_coalesced;
    /* How long messages may still arrive after the control socket has hung up. */
    uint32_t lag_ms;

    /* Set-up and teardown run on the application's thread, without the engine's lock. */

    /* Sets link->state, and describes our end. Descriptors in the frame are given away. */
    gantry_status (*offer)(struct rma_link *link, struct rma_frame *offer);
    /* Joins the end that the peer offered, and fills link->transport. The descriptors are lent. */
    gantry_status (*join)(struct rma_link *link, const struct rma_frame *offer);
    /* Waits until it is known that messages get through. The engine is running. */
    gantry_status (*confirm)(struct rma_link *link, gantry_deadline deadline);
    /* Makes received payloads readable by that kind of GPU's copy engines. */
    gantry_status (*pin)(struct rma_link *link, struct rma_gpu *gpu);
    /* Undoes offer, and join if it happened. */
    void (*close)(struct rma_link *link);

    /* A link that does not share memory may have the next five. Otherwise they are NULL. */

    /* Whether this process could have such a link: its library loads, and has a device. */
    gantry_status (*check)(void);
    /* The most descriptors that links to so many peers open. */
    unsigned (*count_descriptors)(unsigned peers);
    /* Registers our part of a new window, and describes it. A PUT or REPLY names its target in
     * `window` and `offset`, and its source's window in `source_window`; 0 is no window. */
    gantry_status (*offer_window)(struct rma_link *link, const struct rma_link_window *own,
                                  struct rma_frame *offer);
    gantry_status (*join_window)(struct rma_link *link, uint32_t id, const struct rma_frame *offer);
    /* Undoes those two, whichever happened. Afterwards the link does not touch the memory. */
    void (*close_window)(struct rma_link *link, uint32_t id);

    /* The rest run with the engine locked, and never block. */

    /* False if there is no room now. The payload stays valid until it is acknowledged. */
    bool (*send)(struct rma_link *link, const struct rma_message *message, const void *payload);
    /* Ends a burst of sends. */
    void (*flush)(struct rma_link *link);
    /* False if nothing has arrived. *payload is NULL if the message has none, or names a bad one.
     */
    bool (*receive)(struct rma_link *link, struct rma_message *message, const void **payload);
    /* Gives back a received payload. */
    void (*release)(struct rma_link *link, const void *payload);
    /* Once the peer is dropped. False while the link may still read or write a payload. */
    bool (*quiesce)(struct rma_link *link);
};

/* What the links of one kind share, if the engine has to drive it. Under the engine's lock. */
struct rma_domain {
    const struct rma_domain_ops {
        void (*receive)(struct rma_domain *domain); /* at the start of most rounds */
        void (*send)(struct rma_domain *domain);    /* at the end of each */
        bool (*arm)(struct rma_domain *domain);     /* before a sleep; false if there is work */
        void (*forked)(struct rma_domain *domain);  /* in a child, which will not drive it */
    } * ops;
    struct rma_domain *next;
};

/* What the engine does for its links, with its lock. */

/* These also need the set-up lock. */
void gantry_rma_domain_add(struct rma_engine *engine, struct rma_domain *domain);
void gantry_rma_domain_remove(struct rma_engine *engine, struct rma_domain *domain);
/* Under either lock. NULL if none with these ops has been added. */
struct rma_domain *gantry_rma_domain_find(struct rma_engine *engine,
                                          const struct rma_domain_ops *ops);
/* Ends the engine's sleep, once, when the descriptor is readable. False on failure. */
bool gantry_rma_domain_wake_on(struct rma_engine *engine, int fd);

/* Drops the peer. The message reads "rank 3 on HOST " and then the two texts. */
void gantry_rma_link_fail(struct rma_link *link, gantry_status fault, const char *what,
                          const char *detail);
