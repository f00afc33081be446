/* The helper kernel. It only ever speeds things up: whatever it does not get to do is done by the
 * copy engines. The driver compiles it at run time from kernels.ptx, which scripts/make-ptx writes
 * from this file with clang, so that no CUDA toolkit is needed.
 *
 * A block is a pipeline. One warp fetches commands, most warps copy, and one applies the adds and
 * reports. They never meet at a barrier: while the application's warps poll host memory, any load
 * or fence can take 100 us, and only work that stays in flight hides that. */
#include "rma/mem/gpu/kernels.h"

#define DEVICE static __attribute__((device, always_inline)) inline
#define KERNEL(threads, blocks) extern "C" __attribute__((global, launch_bounds(threads, blocks)))
#define SHARED __attribute__((shared))

typedef uint32_t vector __attribute__((ext_vector_type(4)));

enum {
    WARP = 32,
    COPIERS = RMA_HELPER_THREADS / WARP - 3,
    FETCHER = COPIERS,
    FINISHER = COPIERS + 1,
    WATCHER = COPIERS + 2,
    WATCH_NS = 2000,
    SLOW_FENCE_NS = 20000,
    REPORT_NS = 16000,   /* blocks that all kept storing to one word would slow every copy */
    LOADS_IN_FLIGHT = 8, /* for each thread */
    CHUNK_BYTES = WARP * LOADS_IN_FLIGHT * sizeof(vector), /* what a warp copies at once */
    FEW_COMMANDS = 4,          /* one cache line, which is read while the mailbox is nearly empty */
    MANY_COMMANDS = WARP / 2,  /* one load by a whole warp */
    BACKLOG_BYTES = 128 << 10, /* over twice what the copiers have in flight */
};

/* Counts are the low bits of command numbers. The host never has more commands unfinished than
 * the mailbox holds, so the fetcher always has room. */
struct block_state {
    rma_command commands[RMA_HELPER_COMMANDS];
    uint32_t fetched, copied[COPIERS], finished;
    uint32_t last_leaving; /* the last command fetched whose target may be outside the GPU */
    uint32_t is_closed;    /* `fetched` is final */
    uint32_t preempted_ns;
};

/* Lets the blocks of a launch leave together. */
__attribute__((device)) struct grid_state {
    uint64_t closed; /* the number of the last launch that a block has left */
    uint64_t worked_at;
} gantry_grids[RMA_GRIDS];

DEVICE unsigned lane()
{
    return (unsigned)__nvvm_read_ptx_sreg_tid_x() % WARP;
}

DEVICE uint64_t now_ns()
{
    uint64_t now;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* Not __syncthreads(): clang 14 moves loads of shared variables across that. */
DEVICE void sync_block()
{
    asm volatile("barrier.sync 0;" ::: "memory");
}

DEVICE void sync_warp()
{
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

DEVICE uint32_t ballot(bool vote)
{
    return __nvvm_vote_ballot_sync(~0U, vote);
}

/* The first lane's value, so that the whole warp takes one branch. */
DEVICE uint32_t agree(uint32_t value)
{
    return (uint32_t)__nvvm_shfl_sync_idx_i32(~0U, (int)value, 0, WARP - 1);
}

DEVICE uint32_t warp_min(uint32_t value)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        uint32_t other = (uint32_t)__nvvm_shfl_sync_bfly_i32(~0U, (int)value, distance, WARP - 1);

        value = other < value ? other : value;
    }
    return value;
}

DEVICE uint32_t warp_sum(uint32_t value)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += (uint32_t)__nvvm_shfl_sync_bfly_i32(~0U, (int)value, distance, WARP - 1);
    return value;
}

DEVICE void fence_block()
{
    asm volatile("fence.acq_rel.cta;" ::: "memory");
}

DEVICE void fence_gpu()
{
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

DEVICE void fence_system()
{
    asm volatile("fence.acq_rel.sys;" ::: "memory");
}

/* Volatile loads pass by the L1 cache, which would keep what others have since overwritten. */
template <typename T> DEVICE T load(const T *address)
{
    return *(const volatile T *)address;
}

template <typename T> DEVICE void store(T *address, T value)
{
    *(volatile T *)address = value;
}

/* Tells the block's other warps, once all that this warp has written is visible to them. */
DEVICE void publish(uint32_t *word, uint32_t value)
{
    sync_warp();
    fence_block();
    if (lane() == 0)
        store(word, value);
}

DEVICE void add(uint64_t *word, uint64_t value)
{
    asm volatile("red.relaxed.gpu.add.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
}

/* By a warp. The addresses are equally far from a multiple of sizeof(T). */
template <typename T> DEVICE void copy_as(char *to, const char *from, unsigned bytes)
{
    unsigned head = -(uintptr_t)to % sizeof(T) < bytes ? -(uintptr_t)to % sizeof(T) : bytes;
    unsigned count = (bytes - head) / sizeof(T), tail = head + count * sizeof(T);
    const T *source = (const T *)(from + head) + lane();
    T *target = (T *)(to + head) + lane();

#pragma unroll 1
    for (int left = (int)(count - lane()); left > 0; left -= LOADS_IN_FLIGHT * WARP) {
        T held[LOADS_IN_FLIGHT] = {};

        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (i * WARP < left)
                held[i] = load(source + i * WARP);
        }
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (i * WARP < left)
                target[i * WARP] = held[i];
        }
        source += LOADS_IN_FLIGHT * WARP;
        target += LOADS_IN_FLIGHT * WARP;
    }
    if (lane() < head + (bytes - tail)) {
        unsigned edge = lane() < head ? lane() : tail + (lane() - head);

        to[edge] = load(from + edge);
    }
}

DEVICE void copy_chunk(const rma_command *command, unsigned chunk)
{
    /* Else the caller's loop keeps a dozen addresses that follow from it, and registers spill. */
    asm volatile("" : "+r"(chunk));

    uint64_t at = (uint64_t)chunk * CHUNK_BYTES, left = command->bytes - at;
    unsigned bytes = left < CHUNK_BYTES ? left : CHUNK_BYTES;
    char *to = (char *)command->target + at;
    const char *from = command->flags & RMA_COMMAND_IMMEDIATE ? (const char *)&command->source
                                                              : (const char *)command->source + at;
    uintptr_t skew = (uintptr_t)to ^ (uintptr_t)from;

    if (skew % sizeof(vector) == 0)
        copy_as<vector>(to, from, bytes);
    else if (skew % sizeof(uint32_t) == 0)
        copy_as<uint32_t>(to, from, bytes);
    else
        copy_as<char>(to, from, bytes);
}

/* Returns the count fetched once it has passed `seen`, or `seen` at the end. */
DEVICE uint32_t await_commands(const block_state *block, uint32_t seen)
{
    for (;;) {
        uint32_t is_closed = load(&block->is_closed), fetched = load(&block->fetched);

        if (ballot(fetched != seen || is_closed) == ~0U) {
            fence_block();
            return agree(fetched);
        }
    }
}

/* The chunks of all copies are dealt to the copiers in turn. */
DEVICE void run_copier(block_state *block, unsigned me, uint32_t next)
{
    unsigned first_chunk = me;

    for (uint32_t end; (end = await_commands(block, next)) != next;) {
#pragma unroll 1
        while (next != end) {
            const rma_command *command = &block->commands[next++ % RMA_HELPER_COMMANDS];
            unsigned chunks = (command->bytes + CHUNK_BYTES - 1) / CHUNK_BYTES;

            if (first_chunk < chunks)
                publish(&block->copied[me], next - 1);
#pragma unroll 1
            for (; first_chunk < chunks; first_chunk += COPIERS)
                copy_chunk(command, first_chunk);
            first_chunk -= chunks;
        }
        publish(&block->copied[me], next);
    }
}

/* Each lane reads half a command. Returns how many of the `wanted` after `next` are valid. */
DEVICE unsigned fetch(block_state *block, const rma_mailbox *mailbox, uint32_t next,
                      unsigned wanted)
{
    uint32_t number = next + lane() / 2, place = number % RMA_HELPER_COMMANDS;
    vector half = { 0, 0, 0, number };

    if (lane() < 2 * wanted)
        half = load((const vector *)&mailbox->commands[place] + lane() % 2);
    uint32_t invalid = ballot(half.w != number + 1);
    unsigned count = (invalid ? __builtin_ctz(invalid) : WARP) / 2;

    if (lane() < 2 * count)
        ((vector *)&block->commands[place])[lane() % 2] = half;
    uint32_t leaving = ballot(lane() < 2 * count && lane() % 2 && half.z & RMA_COMMAND_LEAVES_GPU);

    if (leaving && lane() == 0)
        store(&block->last_leaving, next + (WARP - __builtin_clz(leaving)) / 2);
    return count;
}

/* The fetcher leaves the mailbox alone while the copiers have plenty to do. That speeds up short
 * copies when dozens of blocks run; a lone block gains nothing. */
DEVICE bool has_backlog(const block_state *block, uint32_t fetched)
{
    uint32_t first = agree(load(&block->copied[0])), bytes = 0;

    if (first == fetched)
        return false;
    if (lane() < fetched - first)
        bytes = block->commands[(first + lane()) % RMA_HELPER_COMMANDS].bytes;
    return warp_sum(bytes < BACKLOG_BYTES ? bytes : BACKLOG_BYTES) >= BACKLOG_BYTES;
}

/* Fences are this slow while many warps poll host memory. Those wait for NCCL's proxy, so more work
 * is on its way, and a new launch would be slow too. */
DEVICE bool is_awaited()
{
    uint64_t before = now_ns();

    fence_gpu();
    return agree(now_ns() - before > SLOW_FENCE_NS);
}

DEVICE void run_fetcher(block_state *block, const rma_helper_launch &launch,
                        const rma_mailbox *mailbox, uint32_t next)
{
    grid_state *grid = &gantry_grids[launch.grid];
    uint64_t born_at = now_ns(), worked_at = born_at, reported_at = 0;

    for (unsigned wanted = FEW_COMMANDS, must_leave = 0; !must_leave;) {
        bool is_closed = launch.blocks > 1 && load(&grid->closed) == launch.number;

        if (!has_backlog(block, next)) {
            unsigned count = fetch(block, mailbox, next, wanted);

            wanted = count < FEW_COMMANDS ? FEW_COMMANDS : MANY_COMMANDS;
            if (count > 0)
                publish(&block->fetched, next += count);
        }
        uint64_t now = now_ns();
        bool is_idle = agree(now - worked_at > launch.idle_ns &&
                             (int64_t)(now - load(&grid->worked_at)) > launch.idle_ns);

        if (agree(next != load(&block->finished)) ||
            (is_idle && launch.grid < RMA_GRID_LARGE && is_awaited())) {
            is_idle = false;
            worked_at = now_ns();
            if (lane() == 0 && launch.blocks > 1 && worked_at - reported_at > REPORT_NS)
                store(&grid->worked_at, reported_at = worked_at);
        }
        must_leave = agree(is_closed || is_idle || now - born_at > RMA_HELPER_LIFE_NS ||
                           load(&block->preempted_ns) > 0);
    }
    store(&grid->closed, launch.number);
    publish(&block->is_closed, 1);
}

/* Each lane's command, of the `count` that start at `first`; NULL past the last. */
DEVICE const rma_command *command_of_lane(const block_state *block, uint32_t first, uint32_t count)
{
    return lane() < count ? &block->commands[(first + lane()) % RMA_HELPER_COMMANDS] : nullptr;
}

/* Applies the first add of each order, among the `count` commands from `first` on. `applied` has a
 * bit for each that an earlier call has applied, and so has the result. */
DEVICE uint32_t apply_adds(const block_state *block, uint32_t first, uint32_t count,
                           uint32_t fenced, uint32_t applied)
{
    const rma_command *command = command_of_lane(block, first, count);
    const uint32_t before_me = (1U << lane()) - 1;
    bool is_due = command && command->bytes == 0 && !(applied >> lane() & 1);
    uint32_t in_the_way = __nvvm_match_any_sync_i32(~0U, is_due ? command->order : ~0U) |
                          ballot(command && command->bytes > 0 && lane() >= fenced - first);

    is_due &= !(in_the_way & before_me);
    if (is_due)
        add((uint64_t *)command->target, command->source);
    return applied | ballot(is_due);
}

/* Counts the commands before the first add that is still to apply, and shifts them out of
 * *applied. */
DEVICE uint32_t count_done(const block_state *block, uint32_t first, uint32_t count,
                           uint32_t *applied)
{
#pragma unroll 1
    for (uint32_t done = 0; done < count; done += WARP, *applied = 0) {
        const rma_command *command = command_of_lane(block, first + done, count - done);
        uint32_t due = ballot(command && command->bytes == 0) & ~*applied;

        if (due) {
            *applied >>= __builtin_ctz(due);
            return done + __builtin_ctz(due);
        }
    }
    return count;
}

/* Each turn has one fence, and adds of one order take a turn each. Copies are reported without
 * waiting for those: warps that flush poll until then, which is what makes a fence slow. */
DEVICE void run_finisher(block_state *block, rma_mailbox *mailbox, uint64_t finished)
{
    for (uint32_t fenced = (uint32_t)finished, applied = 0;;) {
        uint32_t next = (uint32_t)finished, is_closed = agree(load(&block->is_closed));
        uint32_t count = warp_min(load(&block->copied[lane() % COPIERS]) - next);

        if (count == 0 && is_closed && agree(load(&block->fetched)) == next)
            return;
        if (count == 0)
            continue;
        sync_warp();
        fence_block();
        applied = apply_adds(block, next, count, fenced, applied);
        sync_warp();
        if (ballot((int32_t)(load(&block->last_leaving) - fenced) > 0))
            fence_system();
        else
            fence_gpu();
        fenced = next + count;

        uint32_t done = count_done(block, next, count, &applied);

        if (lane() == 0 && done < count)
            store(&mailbox->copied, finished + count);
        finished += done;
        if (lane() == 0 && done > 0) {
            store(&mailbox->finished, finished);
            store(&block->finished, (uint32_t)finished);
        }
    }
}

/* A nap touches no memory, so one that lasts long means that another context had the GPU. */
DEVICE void run_watcher(block_state *block)
{
    while (!load(&block->is_closed)) {
        uint64_t before = now_ns();

        asm volatile("nanosleep.u32 %0;" ::"n"(WATCH_NS));
        uint32_t took = (uint32_t)(now_ns() - before);

        if (took > RMA_HELPER_PREEMPTED_NS)
            store(&block->preempted_ns, took);
    }
}

KERNEL(RMA_HELPER_THREADS, 2) void gantry_helper(rma_helper_launch launch)
{
    SHARED __attribute__((aligned(16))) block_state block;
    SHARED uint64_t first;

    const unsigned me = __nvvm_read_ptx_sreg_tid_x(), warp = me / WARP;
    rma_mailbox *mailbox = &launch.mailboxes[__nvvm_read_ptx_sreg_ctaid_x()];

    if (me == 0) {
        first = load(&mailbox->finished);
        store(&mailbox->presence, 2 * launch.number - 1);
        block.fetched = block.finished = block.last_leaving = (uint32_t)first;
        block.is_closed = block.preempted_ns = 0;
        for (uint32_t &copied : block.copied)
            copied = (uint32_t)first;
    }
    sync_block();
    if (warp == FETCHER)
        run_fetcher(&block, launch, mailbox, (uint32_t)first);
    else if (warp == FINISHER)
        run_finisher(&block, mailbox, first);
    else if (warp == WATCHER)
        run_watcher(&block);
    else
        run_copier(&block, warp, (uint32_t)first);
    sync_block();
    if (me == 0) {
        store(&mailbox->preempted_ns, (uint64_t)block.preempted_ns);
        fence_system();
        store(&mailbox->presence, 2 * launch.number);
    }
}
