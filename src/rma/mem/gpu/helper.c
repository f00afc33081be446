/* A block is given work only while it is seen to be running, and what it leaves undone when it goes
 * is queued again. Being slow is never a reason to do without it: whatever slows a kernel's loads
 * slows the copy engines more. */
#include "rma/mem/gpu/helper.h"

#include "util/clock.h"
#include "util/macros.h"

#include <string.h>

/* The backlogs that call for more blocks. */
#define DEEP_OPS 64
#define MEDIUM_BYTES ((uint64_t)256 << 10)
#define LARGE_BYTES ((uint64_t)8 << 20)

/* Ops wait this long for a launch to start, and as long again as staging their bytes would take. */
#define START_NS (300 * GANTRY_NS_PER_US)
#define STAGED_BYTES_PER_NS 16

/* A block that was preempted is taking turns with another process. The copy engines do not, so they
 * get the light traffic for this many times as long as it was suspended. */
#define REST_FACTOR 16

/* A block's load is its unfinished bytes, and a little for each command. */
#define COMMAND_LOAD 512
#define LIGHT_LOAD ((uint64_t)64 << 10) /* what it has in flight at once */
#define MAX_LOAD ((uint64_t)512 << 10)
/* A round that serves a large grid takes the host as long as a block takes for a long run. */
#define MAX_LARGE_LOAD (2 * MAX_LOAD + LIGHT_LOAD)

/* A run is a command for each copy. It ends with the last, or is taken back as a whole. */
#define NO_OP 0

static const struct grid_spec {
    unsigned first, blocks;
    uint32_t idle_ns;
    enum rma_gpu_op_class min_class;
    unsigned context; /* as an RMA_INACCESSIBLE_ flag */
} specs[RMA_GRIDS] = {
    [RMA_GRID_SMALL] = { 0, 1, 300000, RMA_OP_SMALL, RMA_INACCESSIBLE_TO_PRIMARY },
    [RMA_GRID_MEDIUM] = { 1, 7, 200000, RMA_OP_SMALL, RMA_INACCESSIBLE_TO_PRIMARY },
    [RMA_GRID_LARGE] = { 8, 56, 100000, RMA_OP_LARGE, RMA_INACCESSIBLE_TO_PRIMARY },
    [RMA_GRID_LARGE_OWN] = { 64, 56, 100000, RMA_OP_LARGE, RMA_INACCESSIBLE_TO_OWN },
};

static uint64_t load_of(const struct rma_gpu_op *op)
{
    return (uint64_t)COMMAND_LOAD * rma_gpu_op_length(op) +
           (op->kind == RMA_GPU_OP_ADD ? 0 : op->amount);
}

static uint64_t backlog_of(const struct rma_gpu *gpu, enum rma_gpu_op_class op_class)
{
    return gpu->inbound.backlog[op_class] + gpu->outbound.backlog[op_class];
}

static void launch(struct rma_gpu *gpu, enum rma_grid index, uint64_t now)
{
    const struct grid_spec *spec = &specs[index];
    struct rma_helper_grid *grid = &gpu->helper.grids[index];
    struct rma_mailbox *mailboxes;

    if (grid->present > 0 || !(mailboxes = gpu->ops->kernels->mailboxes(gpu, index)))
        return;
    for (unsigned i = 0; i < spec->blocks; i++) {
        struct rma_helper_block *block = &gpu->helper.blocks[spec->first + i];

        block->mailbox = &mailboxes[spec->first + i];
        block->is_present = true;
        __atomic_store_n(&block->mailbox->finished, block->finished, __ATOMIC_RELAXED);
    }
    *grid = (struct rma_helper_grid){ .number = grid->number + 1, .present = spec->blocks };
    grid->late_at =
        now + START_NS +
        (backlog_of(gpu, RMA_OP_SMALL) + backlog_of(gpu, RMA_OP_LARGE)) / STAGED_BYTES_PER_NS;
    gpu->inbound.stream.done_at_launch = gpu->inbound.stream.done;
    gpu->outbound.stream.done_at_launch = gpu->outbound.stream.done;
    gpu->ops->kernels->launch(gpu,
                              &(struct rma_helper_launch){ mailboxes + spec->first, grid->number,
                                                           spec->idle_ns, index, spec->blocks });
}

/* Even for one op: the stream can be so slow that its traffic would never look dense. A launch may
 * be stuck in a hardware queue behind the application's kernels; each grid has its own stream. */
static void launch_for_op(struct rma_gpu *gpu, uint64_t now)
{
    const struct rma_helper_grid *small = &gpu->helper.grids[RMA_GRID_SMALL];

    launch(gpu, RMA_GRID_SMALL, now);
    if (small->present && !small->running && now >= small->late_at)
        launch(gpu, RMA_GRID_MEDIUM, now);
}

static void launch_for_backlog(struct rma_gpu *gpu, uint64_t now)
{
    uint64_t small = backlog_of(gpu, RMA_OP_SMALL), large = backlog_of(gpu, RMA_OP_LARGE);
    uint64_t ops =
        gpu->inbound.queued - gpu->inbound.finished + gpu->outbound.queued - gpu->outbound.finished;
    bool is_deep = ops >= DEEP_OPS && small > 0;

    if (is_deep)
        launch(gpu, RMA_GRID_SMALL, now);
    if ((small + large >= MEDIUM_BYTES && now >= gpu->helper.rest_until) || is_deep)
        launch(gpu, RMA_GRID_MEDIUM, now);
    if (large >= (gpu->helper.grids[RMA_GRID_MEDIUM].present ? LARGE_BYTES : MEDIUM_BYTES))
        launch(gpu,
               gpu->ops->kernels->mailboxes(gpu, RMA_GRID_LARGE) ? RMA_GRID_LARGE
                                                                 : RMA_GRID_LARGE_OWN,
               now);
}

static bool has_room(const struct rma_helper_block *block, const struct rma_gpu_op *op)
{
    return block->is_running &&
           block->written - block->finished + rma_gpu_op_length(op) <= RMA_HELPER_COMMANDS;
}

/* `number` counts from 1. It stores whole words, because the stores limit the rate of long runs. */
static inline void write_command(struct rma_mailbox *mailbox, uint64_t number,
                                 struct rma_command model)
{
    struct rma_command *command = &mailbox->commands[(number - 1) % RMA_HELPER_COMMANDS];

    command->target = model.target;
    command->source = model.source;
    __atomic_store_n(&command->second_tagged,
                     number << 32 | (uint32_t)model.order << 16 | model.flags, __ATOMIC_RELEASE);
    __atomic_store_n(&command->first_tagged, number << 32 | model.bytes, __ATOMIC_RELEASE);
}

static void submit(struct rma_gpu_queue *queue, uint64_t number, struct rma_helper_block *block)
{
    struct rma_helper *helper = &queue->gpu->helper;
    struct rma_gpu_op *op = rma_gpu_op_at(queue, number);
    struct rma_mailbox *mailbox = block->mailbox;
    uint64_t written = block->written;
    struct rma_command model = { .target = (uintptr_t)op->target,
                                 .bytes = (uint32_t)op->amount,
                                 .source = (uintptr_t)op->source };

    if (op->kind == RMA_GPU_OP_ADD) {
        model = (struct rma_command){ .target = model.target,
                                      .source = op->amount,
                                      .order = op->order };
    } else if (op->kind == RMA_COPY_TO_HOST || op->kind == RMA_COPY_ACROSS) {
        model.flags = RMA_COMMAND_LEAVES_GPU;
    } else if (op->kind == RMA_COPY_FROM_HOST && op->amount <= sizeof(model.source)) {
        model.flags = RMA_COMMAND_IMMEDIATE;
        memcpy(&model.source, op->source, op->amount);
    }
    if (!op->run)
        write_command(mailbox, ++written, model);
    for (const gantry_piece *it = op->run, *end = it ? it + op->run_length : NULL; it != end; it++)
        write_command(mailbox, ++written,
                      (struct rma_command){ .target = model.target + it->target_offset,
                                            .bytes = (uint32_t)it->bytes,
                                            .source = model.source + it->source_offset,
                                            .flags = model.flags });
    block->written = written;
    helper->ops[block - helper->blocks][(written - 1) % RMA_HELPER_COMMANDS] =
        1 + number * RMA_GPU_QUEUES + queue->index;
    block->load += load_of(op);
    op->state = RMA_OP_RUNNING;
    op->executor = (uint8_t)(block - helper->blocks);
}

/* One command waits behind the one that is running, however long they are. */
static bool wants_more(const struct rma_helper_block *block, const struct rma_gpu_op *op,
                       uint64_t max_load)
{
    return has_room(block, op) && (block->load < max_load || block->written - block->finished < 2);
}

static bool is_light(const struct rma_helper_block *block)
{
    return block && block->load < LIGHT_LOAD;
}

/* The first block with a light load, so that a put and its signal stay together; else the least
 * loaded of these and `best`. */
static struct rma_helper_block *choose_least(struct rma_helper_block *blocks, unsigned count,
                                             const struct rma_gpu_op *op,
                                             struct rma_helper_block *best)
{
    for (unsigned i = 0; i < count && !is_light(best); i++) {
        if (wants_more(&blocks[i], op, MAX_LOAD) && (!best || blocks[i].load < best->load))
            best = &blocks[i];
    }
    return best;
}

/* The blocks of a large grid take turns: comparing them all would cost more than the copy. */
static struct rma_helper_block *choose_next(struct rma_helper_block *blocks, unsigned count,
                                            unsigned *turn, const struct rma_gpu_op *op,
                                            struct rma_helper_block *best)
{
    for (unsigned i = 0; i < count && !is_light(best); i++) {
        struct rma_helper_block *block = &blocks[*turn];
        bool is_willing = wants_more(block, op, MAX_LARGE_LOAD);

        if (is_willing && best && best->load < block->load)
            break;
        *turn = *turn + 1 < count ? *turn + 1 : 0;
        if (is_willing)
            return block;
    }
    return best;
}

/* A long backlog goes round the large grid, and the other grids are compared only between laps or
 * when it is full: doing so for each op would make its last block start late. */
static struct rma_helper_block *continue_lap(struct rma_gpu_queue *queue,
                                             const struct rma_gpu_op *op)
{
    const struct grid_spec *spec = &specs[RMA_GRID_LARGE];
    struct rma_helper *helper = &queue->gpu->helper;
    struct rma_helper_grid *grid = &helper->grids[RMA_GRID_LARGE];

    if (op->op_class != RMA_OP_LARGE || queue->backlog[RMA_OP_LARGE] < LARGE_BYTES ||
        !grid->running || grid->turn == 0)
        return NULL;
    return choose_next(&helper->blocks[spec->first], spec->blocks, &grid->turn, op, NULL);
}

enum rma_helper_answer gantry_rma_helper_offer(struct rma_gpu_queue *queue, uint64_t number,
                                               unsigned executor, uint64_t now)
{
    struct rma_helper *helper = &queue->gpu->helper;
    const struct rma_gpu_op *op = rma_gpu_op_at(queue, number);
    enum rma_helper_answer answer = RMA_HELPER_ABSENT;
    struct rma_helper_block *best = NULL;

    if (!queue->gpu->ops->kernels || op->op_class == RMA_OP_STREAM_ONLY)
        return RMA_HELPER_ABSENT;
    if (executor == RMA_BY_ANY && (best = continue_lap(queue, op))) {
        submit(queue, number, best);
        return RMA_HELPER_TAKEN;
    }
    if (executor == RMA_BY_ANY && now >= helper->rest_until)
        launch_for_op(queue->gpu, now);
    for (int index = 0; index < RMA_GRIDS; index++) {
        const struct grid_spec *spec = &specs[index];
        struct rma_helper_grid *grid = &helper->grids[index];
        struct rma_helper_block *blocks = &helper->blocks[spec->first];

        if (!grid->present || op->inaccessible & spec->context ||
            (op->op_class < spec->min_class && op->kind != RMA_GPU_OP_ADD))
            continue;
        answer = GANTRY_MIN(answer, grid->running || now < grid->late_at ? RMA_HELPER_BUSY
                                                                         : RMA_HELPER_LATE);
        if (executor == RMA_BY_ANY && grid->running)
            best = spec->min_class == RMA_OP_LARGE
                       ? choose_next(blocks, spec->blocks, &grid->turn, op, best)
                       : choose_least(blocks, spec->blocks, op, best);
        else if (executor - spec->first < spec->blocks && has_room(&helper->blocks[executor], op))
            best = &helper->blocks[executor];
    }
    if (!best)
        return answer;
    submit(queue, number, best);
    return RMA_HELPER_TAKEN;
}

typedef void end_fn(struct rma_gpu_queue *queue, uint64_t number);

/* Ends the op that the command ends, if any, once. */
static void end_command(struct rma_gpu *gpu, struct rma_helper_block *block, uint64_t command,
                        bool spares_adds, end_fn *end)
{
    uint64_t *entry = &gpu->helper.ops[block - gpu->helper.blocks][command % RMA_HELPER_COMMANDS];

    if (*entry == NO_OP)
        return;
    struct rma_gpu_queue *queue = rma_gpu_queue_at(gpu, (*entry - 1) % RMA_GPU_QUEUES);
    const struct rma_gpu_op *op = rma_gpu_op_at(queue, (*entry - 1) / RMA_GPU_QUEUES);

    if (spares_adds && op->kind == RMA_GPU_OP_ADD)
        return;
    block->load -= load_of(op);
    end(queue, (*entry - 1) / RMA_GPU_QUEUES);
    *entry = NO_OP;
}

/* Ends the block's commands up to `count`, with `end`. */
static void collect(struct rma_gpu *gpu, struct rma_helper_block *block, uint64_t count,
                    end_fn *end)
{
    for (; block->finished < count; block->finished++)
        end_command(gpu, block, block->finished, false, end);
    block->copied = GANTRY_MAX(block->copied, block->finished);
}

static bool poll_block(struct rma_gpu *gpu, struct rma_helper_grid *grid,
                       struct rma_helper_block *block, uint64_t now)
{
    /* In this order, so that a block that has left has said all that it did. */
    uint64_t presence = rma_gpu_word(&block->mailbox->presence);
    uint64_t finished = rma_gpu_word(&block->mailbox->finished);
    uint64_t copied = rma_gpu_word(&block->mailbox->copied);
    bool has_worked = finished > block->finished || copied > block->copied;
    bool is_running = presence == 2 * grid->number - 1;

    collect(gpu, block, finished, gantry_rma_gpu_queue_finish);
    for (; block->copied < copied; block->copied++)
        end_command(gpu, block, block->copied, true, gantry_rma_gpu_queue_finish);
    grid->running += (unsigned)is_running - block->is_running;
    block->is_running = is_running;
    if (presence != 2 * grid->number)
        return has_worked;

    uint64_t rest_ns = REST_FACTOR * rma_gpu_word(&block->mailbox->preempted_ns);

    if (rest_ns > 0)
        gpu->helper.rest_until = now + GANTRY_MIN(rest_ns, GANTRY_NS_PER_S);
    collect(gpu, block, block->written, gantry_rma_gpu_queue_take_back);
    block->load = 0;
    block->is_present = false;
    grid->present--;
    return true;
}

bool gantry_rma_helper_poll(struct rma_gpu *gpu, uint64_t now)
{
    bool moved = false;

    if (!gpu->ops->kernels)
        return false;
    for (int index = 0; index < RMA_GRIDS; index++) {
        struct rma_helper_grid *grid = &gpu->helper.grids[index];
        struct rma_helper_block *blocks = &gpu->helper.blocks[specs[index].first];

        for (unsigned i = 0; grid->present > 0 && i < specs[index].blocks; i++)
            moved |= blocks[i].is_present && poll_block(gpu, grid, &blocks[i], now);
    }
    if (rma_gpu_is_busy(gpu))
        launch_for_backlog(gpu, now);
    return moved;
}
