/* One engine serves all the teams of a process: one lock, one thread, one staging pool, and one
 * writer for the signal words of each GPU. It runs while a team is open.
 *
 * Whoever holds the lock does the work: a thread that posts, a thread that waits, or the engine's
 * own, which spins briefly after traffic, stands back while others poll, and otherwise sleeps. */
#pragma once

#include "rma/core/lock.h"
#include "rma/core/segment.h"
#include "rma/mem/staging.h"

#include <pthread.h>

struct rma_peer;

/* A team that is connecting. The engine does not serve it yet, but a fork has to find its sockets.
 */
struct rma_connecting_team {
    struct rma_list in_engine;
    gantry_team *team;
};

struct rma_engine {
    struct rma_segment *segment;
    int epoll;
    pthread_t thread;
    bool is_orphan; /* inherited through fork(), and so of no use */

    /* Under the set-up lock. */
    unsigned references;

    /* Under `lock`. */
    pthread_mutex_t lock;
    struct rma_list teams, connecting;
    struct rma_gpu *gpus;       /* changed under both locks, and kept until the engine stops */
    struct rma_domain *domains; /* changed under both locks */
    struct rma_staging staging;
    struct rma_list quarantines;
    struct rma_list spare_requests;
    size_t spare_count;
    unsigned posts; /* that were queued */
    uint64_t work;  /* grows whenever anything moves */
    bool must_poll; /* written only by lock.c */
    bool is_stopping;

    atomic_uint waiting_for_lock;
    atomic_uint polls;           /* by the application's threads; it need not be exact */
    atomic_bool is_being_polled; /* one of them is making a round */
};

/* The peer is dropped when its socket hangs up. Both need the lock. */
gantry_status gantry_rma_engine_watch(struct rma_engine *engine, struct rma_peer *peer);
void gantry_rma_engine_unwatch(struct rma_engine *engine, struct rma_peer *peer);

/* The GPU, opened on first use, with the engine's own staging memory pinned for it. */
gantry_status gantry_rma_engine_gpu(struct rma_engine *engine, const struct rma_memory_ops *memory,
                                    int ordinal, struct rma_gpu **out);
