/* A GPU as the engine uses it, and what a vendor's back end supplies. */
#pragma once

#include "rma/mem/gpu/kernels.h"
#include "rma/mem/gpu/queue.h"
#include "rma/mem/memory.h"

#include <stdalign.h>

#define RMA_GPU_QUEUES 2
#define RMA_HELPER_BLOCKS 120 /* of all grids */
#define RMA_BOUNCE_BYTES ((size_t)1 << 20)

_Static_assert(RMA_HELPER_BLOCKS <= RMA_BY_STREAM, "a block's number is an executor");

/* Pinned host memory, one for each queue. */
struct rma_queue_memory {
    alignas(128) uint64_t fence;
    alignas(128) uint64_t words_read[RMA_QUEUE_READS];
    alignas(4096) char bounce[RMA_BOUNCE_BYTES];
};

/* The host's side of the helper kernel. */
struct rma_helper {
    struct rma_helper_block {
        struct rma_mailbox *mailbox;
        uint64_t finished, copied, written; /* counts of commands */
        uint64_t load;
        bool is_present; /* launched, and not seen to have left */
        bool is_running;
    } blocks[RMA_HELPER_BLOCKS];
    struct rma_helper_grid {
        uint64_t number;           /* of the latest launch, which the rest describe */
        unsigned present, running; /* counts of blocks */
        unsigned turn;
        uint64_t late_at;
    } grids[RMA_GRIDS];
    uint64_t rest_until;
    /* The op and queue that each unfinished command ends, counted from 1; else 0. */
    uint64_t ops[RMA_HELPER_BLOCKS][RMA_HELPER_COMMANDS];
};

struct rma_gpu {
    const struct rma_memory_ops *memory;
    const struct rma_gpu_ops *ops;
    int ordinal;
    uint64_t id;  /* the same in every process for one GPU, and never 0 */
    void *driver; /* the back end's own */
    struct rma_gpu *next;

    struct rma_queue_memory *pinned;
    char *pinned_on_gpu; /* the same memory, as the GPU addresses it */
    uint64_t stall_ns;
    bool is_entered;
    struct rma_gpu_queue inbound, outbound;
    struct rma_helper helper;
};

struct rma_word_write {
    char *word; /* as the GPU addresses it */
    uint64_t value;
};

/* Every call leaves the thread's current context, or device, as it was, but for `enter`. */
struct rma_gpu_ops {
    /* Sets *ordinal to -1 for memory that is not on such a GPU. Never loads the driver. */
    gantry_status (*locate)(const void *base, size_t bytes, int *ordinal);

    /* Sets `id` and `driver`, and makes a stream for each queue. close() also follows a failure. */
    gantry_status (*open)(struct rma_gpu *gpu);
    void (*close)(struct rma_gpu *gpu);
    /* For all GPUs of the kind. */
    gantry_status (*pin)(struct rma_gpu *gpu, void *host, size_t bytes, char **on_gpu);
    void (*unpin)(struct rma_gpu *gpu, void *host);

    /* The rest run between these two, on any thread, and never wait for the GPU. */
    gantry_status (*enter)(struct rma_gpu *gpu);
    void (*leave)(struct rma_gpu *gpu);
    /* Never RMA_COPY_WITHIN. Each stream runs in order. */
    gantry_status (*copy)(struct rma_gpu *gpu, unsigned stream, enum rma_gpu_op_kind kind,
                          char *target, const char *source, size_t bytes);
    /* Each is one store, made once all before it is visible. */
    gantry_status (*write)(struct rma_gpu *gpu, unsigned stream,
                           const struct rma_word_write *writes, unsigned count);
    /* Fails if the stream has. */
    gantry_status (*check)(struct rma_gpu *gpu, unsigned stream);

    /* NULL for a back end without the helper kernel. */
    const struct rma_kernel_ops *kernels;
};

struct rma_kernel_ops {
    /* Without the engine's lock, when a window is made on the GPU: loads the kernels, if it can,
     * and gives the RMA_INACCESSIBLE_ flags of the memory. */
    unsigned (*prepare)(struct rma_gpu *gpu, const void *base);
    /* Unloads them. It waits a second at most for a launch that is stuck. */
    void (*close)(struct rma_gpu *gpu);
    /* RMA_HELPER_BLOCKS of them, if the grid can be launched; else NULL. */
    struct rma_mailbox *(*mailboxes)(struct rma_gpu *gpu, enum rma_grid grid);
    /* Never blocks. The grid's last launch has left. Each block may start late, or never. */
    void (*launch)(struct rma_gpu *gpu, const struct rma_helper_launch *launch);
};

gantry_status gantry_rma_gpu_open(const struct rma_memory_ops *memory, int ordinal,
                                  struct rma_gpu **out);
void gantry_rma_gpu_close(struct rma_gpu *gpu);

/* The rest need the engine's lock. */

/* For the executors, before a driver call. It lasts until the round ends. */
gantry_status gantry_rma_gpu_enter(struct rma_gpu *gpu);

static inline bool rma_gpu_is_busy(const struct rma_gpu *gpu)
{
    return rma_gpu_queue_is_busy(&gpu->inbound) || rma_gpu_queue_is_busy(&gpu->outbound);
}

static inline struct rma_gpu_queue *rma_gpu_queue_at(struct rma_gpu *gpu, unsigned index)
{
    return index == 0 ? &gpu->inbound : &gpu->outbound;
}

/* How the GPU addresses something in its pinned memory. */
static inline void *rma_gpu_address_of(const struct rma_gpu *gpu, const void *pinned)
{
    return gpu->pinned_on_gpu + ((const char *)pinned - (const char *)gpu->pinned);
}

/* For words that the GPU writes. */
static inline uint64_t rma_gpu_word(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}
