/* A queue of work for one GPU. Copies run in any order, and may overtake adds. An add follows all
 * earlier copies, and the earlier adds of its `order`. Work finishes whatever the application's
 * kernels do. All of it needs the engine's lock. */
#pragma once

#include <gantry/rma.h>

#define RMA_QUEUE_OPS 2048
#define RMA_QUEUE_READS 32
#define RMA_STREAM_OPS 128 /* a driver call blocks when its stream is full */

/* A copy within the GPU is cut into at most this many ops, for the helper's blocks to share. */
#define RMA_MAX_PIECES 128

/* One op makes up to this many short copies of a list: its run. An op for each would cost the host
 * more time than the copies cost the GPU. */
#define RMA_MAX_RUN 32

enum rma_gpu_op_kind {
    RMA_COPY_TO_HOST,   /* into pinned memory */
    RMA_COPY_FROM_HOST, /* out of pinned memory */
    RMA_COPY_WITHIN,    /* both ends are on this GPU */
    RMA_COPY_ACROSS,    /* one end is on another GPU */
    RMA_GPU_OP_ADD,
};

/* The contexts whose kernels cannot address some memory. */
enum {
    RMA_INACCESSIBLE_TO_PRIMARY = 1,
    RMA_INACCESSIBLE_TO_OWN = 2,
};

/* Who can do an op. */
enum rma_gpu_op_class {
    RMA_OP_STREAM_ONLY,
    RMA_OP_SMALL, /* also the helper's small and medium grids */
    RMA_OP_LARGE, /* also its large grids */
    RMA_OP_CLASSES
};

enum rma_gpu_op_state {
    RMA_OP_WAITING,
    RMA_OP_RUNNING,
    RMA_OP_DONE
};

/* An executor is the number of one of the helper's blocks, or one of these. */
enum {
    RMA_BY_STREAM = UINT8_MAX - 1,
    RMA_BY_ANY
};

struct rma_gpu_op {
    char *target;
    union {
        const char *source; /* copies */
        uint64_t sum;       /* adds that are known: what the word becomes */
    };
    const gantry_piece *run; /* if not NULL, the copies, as offsets from `target` and `source` */
    uint64_t amount;         /* bytes, or the addend */
    uint8_t kind, op_class, state, executor, inaccessible;
    union {
        bool is_continuation; /* copies: the next piece of the op before it */
        bool is_known;        /* adds: the word need not be read */
    };
    union {
        uint16_t order; /* adds */
        uint16_t run_length;
    };
};

struct rma_gpu_queue {
    struct rma_gpu *gpu;
    unsigned index; /* among the GPU's queues */
    struct rma_queue_memory *pinned;

    /* Counts of ops. Those before `finished` are done, and so are the copies before `copied`. No
     * copy before `next_copy` waits. Those before `next_add` are done, or are running on
     * `executor`, so an add can follow them there. */
    uint64_t finished, copied, next_add, next_copy, queued;
    unsigned executor;
    uint64_t backlog[RMA_OP_CLASSES]; /* the bytes of the copies that are not done */
    struct rma_gpu_op ops[RMA_QUEUE_OPS];

    struct rma_stream {
        uint64_t done, issued, given; /* counts of `numbers` */
        uint64_t numbers[RMA_STREAM_OPS];
        uint64_t done_at_launch;    /* when the helper was last launched */
        uint64_t fence, fence_seen; /* the last value sent to the pinned word, and read from it */
        uint64_t bounced; /* bytes of the next op that have been staged through the host */
        unsigned reading; /* adds whose words are being read */
    } stream;

    uint64_t stall_mark, stalled_since;
    gantry_status fault; /* for good: nothing unfinished will finish */
    char fault_text[200];
};

/* Stands for an op and all before it. A zeroed one has finished. */
struct rma_completion {
    struct rma_gpu_queue *queue;
    uint64_t number;
};

static inline bool rma_completion_is_finished(struct rma_completion completion)
{
    return !completion.queue || completion.queue->finished >= completion.number;
}

/* Whether its copies have finished, whatever its adds have done. */
static inline bool rma_completion_has_copied(struct rma_completion completion)
{
    return !completion.queue || completion.queue->copied >= completion.number;
}

static inline bool rma_gpu_queue_has_room(const struct rma_gpu_queue *queue)
{
    return queue->queued - queue->finished <= RMA_QUEUE_OPS - RMA_MAX_PIECES ||
           queue->fault != GANTRY_OK;
}

static inline bool rma_gpu_queue_is_busy(const struct rma_gpu_queue *queue)
{
    return queue->finished < queue->queued && queue->fault == GANTRY_OK;
}

/* How many copies or adds it makes. */
static inline unsigned rma_gpu_op_length(const struct rma_gpu_op *op)
{
    return op->run ? op->run_length : 1;
}

static inline struct rma_gpu_op *rma_gpu_op_at(struct rma_gpu_queue *queue, uint64_t count)
{
    return &queue->ops[count % RMA_QUEUE_OPS];
}

/* These three need room. The work starts at the next gantry_rma_gpu_progress(). */
struct rma_completion gantry_rma_gpu_queue_copy(struct rma_gpu_queue *queue,
                                                enum rma_gpu_op_kind kind, unsigned inaccessible,
                                                char *target, const char *source, size_t bytes);
/* Queues as many of the *count pieces as there is room for, and lowers *count to that. None is
 * empty. They are read until the work has finished, or the queue has failed. `piece_bytes` is the
 * length of each, or 0 if they may differ. */
struct rma_completion gantry_rma_gpu_queue_list(struct rma_gpu_queue *queue,
                                                enum rma_gpu_op_kind kind, unsigned inaccessible,
                                                char *target, const char *source,
                                                const gantry_piece *pieces, size_t piece_bytes,
                                                size_t *count);
/* `known`, if not NULL, holds the word's value, and is kept up to date. */
struct rma_completion gantry_rma_gpu_queue_add(struct rma_gpu_queue *queue, unsigned inaccessible,
                                               uint16_t order, char *word, uint64_t addend,
                                               uint64_t *known);

/* For the executors: a running op is done, or will not be and must wait again. */
void gantry_rma_gpu_queue_finish(struct rma_gpu_queue *queue, uint64_t number);
void gantry_rma_gpu_queue_take_back(struct rma_gpu_queue *queue, uint64_t number);

/* Ends the queue with the thread's message. */
void gantry_rma_gpu_queue_fail(struct rma_gpu_queue *queue, gantry_status fault);
