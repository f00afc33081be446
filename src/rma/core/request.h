/* Requests, and the send queues that they queue in. All of it is under the engine's lock, unless
 * atomic.
 */
#pragma once

#include "rma/core/message.h"
#include "rma/os/list.h"

#include <gantry/rma.h>

#include <stdatomic.h>

struct rma_engine;
struct rma_gpu;
struct rma_peer;

/* What one context has posted to one peer. Send queues take turns, a fragment at a time. */
struct rma_send_queue {
    struct rma_list requests;   /* unfinished, oldest first */
    struct rma_list *unstarted; /* the first of those with more to send, or NULL */
    struct rma_list in_peer;    /* on the peer's list while `unstarted` is set */
    atomic_bool is_busy;        /* whether `requests` holds any; for good after `may_lag` */
    bool may_lag;               /* a finished request's signal may not have been applied */
    uint64_t bytes_asked_for;   /* by gets that are not answered yet */

    /* Of the requests that failed with nobody to tell: the numbers of the first and the last, or 0.
     * Once a flush has told of them all, `told_at` is the context's `posted` at that moment. */
    uint64_t first_lost, last_lost, told_at;
};

struct gantry_context {
    gantry_team *team;
    struct rma_list in_team;
    struct rma_list requests;  /* unfinished, oldest first */
    struct rma_list unclaimed; /* finished, and not yet tested */
    struct rma_list marks;     /* in streams that later requests wait for, oldest first */
    atomic_bool has_marks;
    uint64_t posted;
    bool has_losses;
    struct rma_send_queue send_queues[];
};

/* How the bytes of a put, get or reply travel. */
enum rma_route {
    RMA_ROUTE_LINK,   /* as payloads; also when there are none */
    RMA_ROUTE_PULL,   /* the peer's GPU reads our memory */
    RMA_ROUTE_DIRECT, /* our GPU reads or writes the peer's memory */
};

struct gantry_request {
    /* The whole operation, as if it were one message. A flush has no kind, and sends nothing. */
    struct rma_message message;
    enum rma_route route;
    char *local;
    struct rma_gpu *gpu;   /* NULL if `local` is host memory */
    unsigned inaccessible; /* RMA_INACCESSIBLE_ flags of `local` and `mapped` */
    char *mapped;          /* DIRECT: the peer's bytes */
    bool is_on_same_gpu;   /* DIRECT: they are on our own GPU */

    /* A list: the fields above describe pieces[piece]. None is empty. Freed with the request. */
    gantry_piece *pieces;
    size_t piece, piece_count;
    size_t piece_bytes; /* the length of every piece, or 0 if they may differ */
    bool may_gather;    /* until it starts, later puts may become pieces of it */

    gantry_context *context; /* NULL for the engine's own requests */
    struct rma_peer *peer;   /* NULL for a flush of every peer */
    struct rma_send_queue *send_queue;
    struct rma_list in_context, in_send_queue, in_peer;

    uint64_t number; /* among the context's requests, from 1 */
    uint64_t bytes_sent;
    unsigned references; /* it finishes when this comes to 0 */
    bool is_claimed;     /* the application has it, and will release it */
    bool owns_local;     /* `local` is freed with it */
    struct rma_peer *failed_peer;

    /* All that a test of an unfinished request reads. */
    struct rma_engine *engine;
    atomic_uint extra_claims; /* one for each put that it has gathered, until that is tested */
    atomic_bool is_finished;
};

/* Stands for any operation that finished within the call that posted it. */
extern gantry_request gantry_rma_finished_request;

void gantry_rma_send_queue_init(struct rma_send_queue *send_queue);

/* Queues a copy of `model`, referenced until its last fragment has been made. NULL if memory is
 * short. */
gantry_request *gantry_rma_request_queue(const gantry_request *model);

/* Moves the send queue past its first unstarted request, and drops that reference. */
void gantry_rma_send_queue_advance(struct rma_send_queue *send_queue);

void gantry_rma_request_unref(gantry_request *request);

/* Finishes the request as failed, whatever refers to it. */
void gantry_rma_request_fail(gantry_request *request);

void gantry_rma_request_free(gantry_request *request);

/* Gives up a claimed request that has not finished. A flush goes at once, and tells of no failure;
 * any other frees itself when it ends. */
void gantry_rma_request_abandon(gantry_request *request);

/* Finishes the flush if nothing stands before it. */
void gantry_rma_flush_try(gantry_request *flush);
