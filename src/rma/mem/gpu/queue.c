#include "rma/mem/gpu/queue.h"

#include "base/status.h"

/* Above this, a copy over PCIe or NVLink is worth a copy engine's 10 us to start. */
#define MAX_HELPER_COPY ((size_t)256 << 10)
#define MIN_LARGE_COPY ((size_t)16 << 10)
#define PIECE_UNIT ((size_t)64 << 10)
#define LONG_LIST ((size_t)32 << 20)

static struct rma_completion latest(struct rma_gpu_queue *queue)
{
    return (struct rma_completion){ queue, queue->queued };
}

static uint64_t copied_bytes(const struct rma_gpu_op *op)
{
    return op->kind == RMA_GPU_OP_ADD ? 0 : op->amount;
}

static enum rma_gpu_op_class classify(const struct rma_gpu_op *op)
{
    if (op->inaccessible & RMA_INACCESSIBLE_TO_PRIMARY)
        return RMA_OP_STREAM_ONLY;
    if (op->kind == RMA_COPY_WITHIN && op->amount >= MIN_LARGE_COPY)
        return RMA_OP_LARGE;
    return copied_bytes(op) <= MAX_HELPER_COPY ? RMA_OP_SMALL : RMA_OP_STREAM_ONLY;
}

/* An op is built in its place: a copy of it would stall on its byte-sized members. */
static struct rma_gpu_op *next_free(struct rma_gpu_queue *queue)
{
    return rma_gpu_op_at(queue, queue->queued);
}

/* Queues the op that was built at next_free(). */
static inline void append(struct rma_gpu_queue *queue)
{
    struct rma_gpu_op *op = rma_gpu_op_at(queue, queue->queued++);

    op->op_class = (uint8_t)classify(op);
    queue->backlog[op->op_class] += copied_bytes(op);
}

struct rma_completion gantry_rma_gpu_queue_copy(struct rma_gpu_queue *queue,
                                                enum rma_gpu_op_kind kind, unsigned inaccessible,
                                                char *target, const char *source, size_t bytes)
{
    size_t piece = kind == RMA_COPY_WITHIN
                       ? ((bytes - 1) / (RMA_MAX_PIECES * PIECE_UNIT) + 1) * PIECE_UNIT
                       : bytes;

    for (size_t at = 0; at < bytes && target != source; at += piece) {
        *next_free(queue) = (struct rma_gpu_op){ .target = target + at,
                                                 .source = source + at,
                                                 .amount = GANTRY_MIN(piece, bytes - at),
                                                 .kind = (uint8_t)kind,
                                                 .inaccessible = (uint8_t)inaccessible,
                                                 .is_continuation = at > 0 };
        append(queue);
    }
    return latest(queue);
}

/* Within a GPU, the host's work for each run limits a long list. Its end gets shorter runs, so that
 * the blocks finish together. */
static size_t max_run_bytes(enum rma_gpu_op_kind kind, size_t bytes_left)
{
    return kind == RMA_COPY_WITHIN && bytes_left >= LONG_LIST ? 2 * MAX_HELPER_COPY
                                                              : MAX_HELPER_COPY;
}

/* Returns how many of the pieces make the next run, and gives their bytes. Pieces of one length, as
 * the pages of a cache are, need not be read: the GPU is still waiting for its first op. Of others,
 * the first stands for the rest in the estimate of what is left. */
static size_t measure_run(enum rma_gpu_op_kind kind, const gantry_piece *pieces, size_t piece_bytes,
                          size_t count, uint64_t *bytes)
{
    size_t max_bytes = max_run_bytes(kind, count * (piece_bytes ? piece_bytes : pieces->bytes));
    size_t length = 0, max_length = GANTRY_MIN(count, RMA_MAX_RUN);

    if (piece_bytes) {
        length = GANTRY_MIN(max_length, max_bytes / piece_bytes);
        *bytes = length * piece_bytes;
        return length;
    }
    for (*bytes = 0; length < max_length && pieces[length].bytes <= max_bytes - *bytes; length++)
        *bytes += pieces[length].bytes;
    return length;
}

struct rma_completion gantry_rma_gpu_queue_list(struct rma_gpu_queue *queue,
                                                enum rma_gpu_op_kind kind, unsigned inaccessible,
                                                char *target, const char *source,
                                                const gantry_piece *pieces, size_t piece_bytes,
                                                size_t *count)
{
    const gantry_piece *next = pieces, *end = pieces + *count;

    while (next < end && rma_gpu_queue_has_room(queue)) {
        uint64_t bytes;
        size_t length = measure_run(kind, next, piece_bytes, (size_t)(end - next), &bytes);

        if (length > 0) {
            *next_free(queue) = (struct rma_gpu_op){ .target = target,
                                                     .source = source,
                                                     .run = next,
                                                     .run_length = (uint16_t)length,
                                                     .amount = bytes,
                                                     .kind = (uint8_t)kind,
                                                     .inaccessible = (uint8_t)inaccessible };
            append(queue);
            next += length;
        } else {
            gantry_rma_gpu_queue_copy(queue, kind, inaccessible, target + next->target_offset,
                                      source + next->source_offset, next->bytes);
            next++;
        }
    }
    *count = (size_t)(next - pieces);
    return latest(queue);
}

struct rma_completion gantry_rma_gpu_queue_add(struct rma_gpu_queue *queue, unsigned inaccessible,
                                               uint16_t order, char *word, uint64_t addend,
                                               uint64_t *known)
{
    struct rma_gpu_op *op = rma_gpu_op_at(queue, queue->queued - 1);

    /* Adds to one word that follow each other become one. */
    if (op->state != RMA_OP_WAITING || op->kind != RMA_GPU_OP_ADD || op->target != word ||
        op->order != order) {
        op = next_free(queue);
        *op = (struct rma_gpu_op){ .target = word,
                                   .kind = RMA_GPU_OP_ADD,
                                   .inaccessible = (uint8_t)inaccessible,
                                   .order = order };
        append(queue);
    }
    op->amount += addend;
    op->is_known = known != NULL;
    if (known)
        op->sum = *known += addend;
    return latest(queue);
}

static bool is_unfinished_copy(const struct rma_gpu_op *op)
{
    return op->kind != RMA_GPU_OP_ADD && op->state != RMA_OP_DONE;
}

void gantry_rma_gpu_queue_finish(struct rma_gpu_queue *queue, uint64_t number)
{
    struct rma_gpu_op *op = rma_gpu_op_at(queue, number);

    /* A failed queue always has room, so the op may have been overwritten. */
    if (queue->fault != GANTRY_OK)
        return;
    op->state = RMA_OP_DONE;
    queue->backlog[op->op_class] -= copied_bytes(op);
    while (queue->finished < queue->queued &&
           rma_gpu_op_at(queue, queue->finished)->state == RMA_OP_DONE)
        queue->finished++;
    queue->copied = GANTRY_MAX(queue->copied, queue->finished);
    while (queue->copied < queue->queued &&
           !is_unfinished_copy(rma_gpu_op_at(queue, queue->copied)))
        queue->copied++;
}

void gantry_rma_gpu_queue_take_back(struct rma_gpu_queue *queue, uint64_t number)
{
    rma_gpu_op_at(queue, number)->state = RMA_OP_WAITING;
    queue->next_add = GANTRY_MIN(queue->next_add, number);
    queue->next_copy = GANTRY_MIN(queue->next_copy, number);
}

void gantry_rma_gpu_queue_fail(struct rma_gpu_queue *queue, gantry_status fault)
{
    queue->fault = fault;
    snprintf(queue->fault_text, sizeof(queue->fault_text), "%s", gantry_last_error());
}
