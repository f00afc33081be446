/* One rank of a program that uses GIN through stock NCCL, 2.28.7 or later: set-up, a deadline for
 * kernels, and data that can be checked. The tests and the benchmark share it. */
#ifndef GANTRY_TESTS_GIN_RANK_CUH
#define GANTRY_TESTS_GIN_RANK_CUH

#include <gantry/check.h>
#include <gantry/job.h>

#include <nccl.h>
#include <nccl_device.h>

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <unistd.h>

#define NCCL_AT_LEAST(minor, patch) (NCCL_VERSION_CODE >= NCCL_VERSION(2, minor, patch))

constexpr int EXIT_SKIPPED = 77;
constexpr uint64_t MEETING_MS = 120000;
constexpr int MAX_RANKS = 8;
constexpr size_t KIB = 1024, MIB = KIB * KIB;

/* In pinned host memory, so that it can be read after a trap. */
struct Verdict {
    int timed_out;
    int wrong;
    uint64_t step; /* of the first wrong byte, or the last one begun */
    uint64_t index;
    uint32_t expected, found;
};

struct Watch {
    unsigned blocks_done;
    int wrong;
    uint64_t step;
};

/* What every kernel gets. It puts from `source` into its peers' `target`. */
struct View {
    ncclDevComm comm;
    ncclWindow_t source_window, target_window;
    uint8_t *source, *target;
    int rank, ranks;
    uint64_t patience_ms; /* GANTRY_TEST_PATIENCE_MS, or 30 s */
    Watch *watch;
    Verdict *verdict;
};

struct Rank : View {
    ncclComm_t nccl;
    cudaStream_t stream;
    int device;
    bool has_gin;
};

/* Device side */

__device__ inline uint64_t now_ns()
{
    uint64_t ns;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

/* NCCL's waits have no deadline, so a kernel's last block only watches the others, and traps if
 * they overstay. A kernel starts with `if (keep_watch(view)) return;` and ends with end_block(). */
__device__ inline bool keep_watch(const View &view)
{
    if (blockIdx.x + 1 < gridDim.x)
        return false;
    if (threadIdx.x == 0) {
        volatile Watch *watch = view.watch;
        const uint64_t deadline = now_ns() + view.patience_ms * 1000000;

        while (watch->blocks_done < blockIdx.x) {
            if (now_ns() > deadline) {
                view.verdict->timed_out = 1;
                view.verdict->step = watch->step;
                __threadfence_system();
                __trap();
            }
            __nanosleep(300);
        }
        watch->blocks_done = 0;
    }
    __syncthreads(); /* the whole block stays, in case the kernel means to fill the GPU */
    return true;
}

__device__ inline void end_block(const View &view)
{
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(&view.watch->blocks_done, 1);
}

/* Tells a timeout's message how far the kernel got. */
__device__ inline void begin_step(const View &view, uint64_t step)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *(volatile uint64_t *)&view.watch->step = step;
}

/* Never 0, so it cannot be mistaken for cleared memory. */
__host__ __device__ inline uint8_t pattern(uint32_t seed, size_t index)
{
    uint32_t x = (uint32_t)index * 0x9e3779b1u + seed * 0x85ebca6bu;

    return (uint8_t)(((x ^ x >> 15) * 0x2c1b3c6du >> 16) % 255 + 1);
}

__host__ __device__ inline uint32_t seed_of(uint32_t step, int from, int to)
{
    return (step * MAX_RANKS + from) * MAX_RANKS + to;
}

__device__ inline void expect_byte(const View &view, uint8_t found, uint8_t expected, uint32_t seed,
                                   size_t index)
{
    if (found != expected && !view.watch->wrong && !atomicExch(&view.watch->wrong, 1))
        *view.verdict = { 0, 1, seed / (MAX_RANKS * MAX_RANKS), index, expected, found };
}

/* The whole block writes, and afterwards any of its threads may put the bytes. */
__device__ inline void fill(uint8_t *data, size_t bytes, uint32_t seed)
{
    for (size_t i = threadIdx.x; i < bytes; i += blockDim.x)
        data[i] = pattern(seed, i);
    __threadfence_system();
    __syncthreads();
}

__device__ inline void check(const View &view, const uint8_t *data, size_t bytes, uint32_t seed)
{
    for (size_t i = threadIdx.x; i < bytes; i += blockDim.x)
        expect_byte(view, data[i], pattern(seed, i), seed, i);
    __syncthreads();
}

__global__ void fill_kernel(uint8_t *data, size_t bytes, uint32_t seed)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes; i += gridDim.x * blockDim.x)
        data[i] = pattern(seed, i);
}

/* `first` is where in the pattern the data starts. */
__global__ void check_kernel(View view, const uint8_t *data, size_t bytes, uint32_t seed,
                             size_t first)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes; i += gridDim.x * blockDim.x)
        expect_byte(view, data[i], pattern(seed, first + i), seed, i);
}

/* Host side */

/* Skips exit handlers, which could wait for a kernel or a peer. */
[[noreturn]] __attribute__((format(printf, 2, 3))) inline void fail(const Rank &self,
                                                                    const char *format, ...)
{
    char text[512];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    fflush(stdout);
    fprintf(stderr, "FAIL  rank %d: %s\n", self.rank, text);
    _exit(1);
}

inline void meet()
{
    GANTRY_REQUIRE(gantry_job_allgather(nullptr, nullptr, GANTRY_ALL_RANKS, "meet", nullptr, 0,
                                        gantry_deadline_after_ms(MEETING_MS), nullptr));
}

/* Waits for the stream, and fails if a kernel found a wrong byte or overstayed. */
inline void finish(const Rank &self, const char *what)
{
    const gantry_deadline deadline = gantry_deadline_after_ms(self.patience_ms + 2000);
    const volatile Verdict &verdict = *self.verdict;
    cudaError_t state;

    GANTRY_REQUIRE_CUDART(cudaPeekAtLastError());
    while ((state = cudaStreamQuery(self.stream)) == cudaErrorNotReady) {
        if (!gantry_deadline_left_ms(deadline))
            fail(self, "%s: the stream is still busy at the deadline", what);
        usleep(200);
    }
    (void)cudaGetLastError(); /* "not ready" would linger */
    if (verdict.timed_out)
        fail(self, "%s: the kernel passed its deadline in step %lu", what, verdict.step);
    if (state != cudaSuccess)
        fail(self, "%s: %s", what, cudaGetErrorString(state));
    if (verdict.wrong)
        fail(self, "%s: in step %lu, byte %ld is %u, not %u", what, verdict.step,
             (long)verdict.index, verdict.found, verdict.expected);
}

inline void enqueue_fill(const Rank &self, uint8_t *data, size_t bytes, uint32_t seed)
{
    fill_kernel<<<128, 512, 0, self.stream>>>(data, bytes, seed);
}

inline void enqueue_check(const Rank &self, const uint8_t *data, size_t bytes, uint32_t seed,
                          size_t first = 0)
{
    check_kernel<<<128, 512, 0, self.stream>>>(self, data, bytes, seed, first);
}

inline void choose_gpu(Rank &self)
{
    gantry_job_info job = {};
    int gpus = 0;

    job.size = sizeof(job);
    GANTRY_REQUIRE(gantry_job_describe(nullptr, &job));
    self.rank = (int)job.rank;
    self.ranks = (int)job.world_size;
    if (self.ranks % 2 || self.ranks > MAX_RANKS)
        fail(self, "start 2, 4, 6 or 8 ranks with `gantry run -n`");
    if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
        fprintf(stderr, "skipped: no GPU\n");
        exit(EXIT_SKIPPED);
    }
    self.device = self.rank % gpus;
    GANTRY_REQUIRE_CUDART(cudaSetDevice(self.device));
}

inline Rank open_rank(size_t buffer_bytes)
{
    Rank self = {};
    ncclUniqueId mine = {}, ids[MAX_RANKS];
    const char *patience = getenv("GANTRY_TEST_PATIENCE_MS");
    int version;

    self.patience_ms = patience ? strtoull(patience, nullptr, 10) : 30000;
    choose_gpu(self);
    GANTRY_REQUIRE_NCCL(ncclGetVersion(&version));
    if (version != NCCL_VERSION_CODE)
        fail(self, "built for NCCL %d, but running under %d", NCCL_VERSION_CODE, version);
    if (self.rank == 0)
        GANTRY_REQUIRE_NCCL(ncclGetUniqueId(&mine));
    GANTRY_REQUIRE(gantry_job_allgather(nullptr, nullptr, GANTRY_ALL_RANKS, "id", &mine,
                                        sizeof(mine), gantry_deadline_after_ms(MEETING_MS), ids));
    GANTRY_REQUIRE_NCCL(ncclCommInitRank(&self.nccl, self.ranks, ids[0], self.rank));

    GANTRY_REQUIRE_CUDART(cudaStreamCreateWithFlags(&self.stream, cudaStreamNonBlocking));
    GANTRY_REQUIRE_NCCL(ncclMemAlloc((void **)&self.source, buffer_bytes));
    GANTRY_REQUIRE_NCCL(ncclMemAlloc((void **)&self.target, buffer_bytes));
    GANTRY_REQUIRE_CUDART(cudaMalloc(&self.watch, sizeof(Watch)));
    GANTRY_REQUIRE_CUDART(cudaMemset(self.watch, 0, sizeof(Watch)));
    GANTRY_REQUIRE_CUDART(cudaMallocHost(&self.verdict, sizeof(Verdict)));
    *self.verdict = {};
    GANTRY_REQUIRE_CUDART(cudaDeviceSynchronize());
    return self;
}

/* Registers both buffers, and asks for one barrier a context. They are the rail's barriers, which
 * span all ranks if each is a host. Barriers of our own would not work: up to 2.30.7,
 * ncclDevCommCreate drops the signals that a resource requirement asks for. */
inline void open_gin(Rank &self, size_t buffer_bytes, int contexts, int signals)
{
#if NCCL_AT_LEAST(29, 0)
    ncclDevCommRequirements needs = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
#else
    ncclDevCommRequirements needs = {};
#endif

    GANTRY_REQUIRE_NCCL(ncclCommWindowRegister(self.nccl, self.source, buffer_bytes,
                                               &self.source_window, NCCL_WIN_COLL_SYMMETRIC));
    GANTRY_REQUIRE_NCCL(ncclCommWindowRegister(self.nccl, self.target, buffer_bytes,
                                               &self.target_window, NCCL_WIN_COLL_SYMMETRIC));
    needs.railGinBarrierCount = contexts;
    needs.ginContextCount = contexts;
    needs.ginSignalCount = signals;
    needs.ginCounterCount = 1;
#if NCCL_AT_LEAST(29, 7)
    needs.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
#endif
    GANTRY_REQUIRE_NCCL(ncclDevCommCreate(self.nccl, &needs, &self.comm));
    if (ncclTeamRail(self.nccl).nRanks != self.ranks)
        fail(self, "each rank must be a host: use `gantry run --split-hosts always`");
    self.has_gin = true;
}

inline void close_rank(Rank &self)
{
    ncclResult_t fault;

    GANTRY_REQUIRE_NCCL(ncclCommGetAsyncError(self.nccl, &fault));
    if (fault != ncclSuccess)
        fail(self, "NCCL reports: %s", ncclGetErrorString(fault));
    meet();
    if (self.has_gin) {
        GANTRY_REQUIRE_NCCL(ncclDevCommDestroy(self.nccl, &self.comm));
        GANTRY_REQUIRE_NCCL(ncclCommWindowDeregister(self.nccl, self.target_window));
        GANTRY_REQUIRE_NCCL(ncclCommWindowDeregister(self.nccl, self.source_window));
    }
    GANTRY_REQUIRE_NCCL(ncclCommDestroy(self.nccl));
    GANTRY_REQUIRE_NCCL(ncclMemFree(self.target));
    GANTRY_REQUIRE_NCCL(ncclMemFree(self.source));
}

#endif
