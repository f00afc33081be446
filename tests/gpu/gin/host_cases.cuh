/* Cases in which the host calls NCCL or CUDA. */
#ifndef GANTRY_TESTS_GIN_HOST_CASES_CUH
#define GANTRY_TESTS_GIN_HOST_CASES_CUH

#include "rank.cuh"

/* Sums of bytes, modulo 256. The sizes reach each of NCCL's protocols. The buffers are in no
 * window, or NCCL might use GIN instead of its net. */
inline void test_all_reduce(Rank &self)
{
    const size_t sizes[] = { 1, 4097, 300 * KIB, 6 * MIB + 7 };
    std::vector<uint8_t> sums(sizes[3]);
    uint8_t *data;
    uint32_t step = 0;

    GANTRY_REQUIRE_CUDART(cudaMalloc(&data, sums.size()));
    for (size_t bytes : sizes) {
        enqueue_fill(self, data, bytes, seed_of(step, self.rank, 0));
        GANTRY_REQUIRE_NCCL(
            ncclAllReduce(data, data, bytes, ncclUint8, ncclSum, self.nccl, self.stream));
        finish(self, "all_reduce");
        GANTRY_REQUIRE_CUDART(cudaMemcpy(sums.data(), data, bytes, cudaMemcpyDeviceToHost));
        for (size_t i = 0; i < bytes; i++) {
            uint8_t expected = 0;

            for (int rank = 0; rank < self.ranks; rank++)
                expected += pattern(seed_of(step, rank, 0), i);
            if (sums[i] != expected)
                fail(self, "all_reduce: byte %zu of %zu is %u, not %u", i, bytes, sums[i],
                     expected);
        }
        step++;
    }
    GANTRY_REQUIRE_CUDART(cudaFree(data));
}

inline void test_send_receive(Rank &self)
{
    constexpr size_t bytes = MIB + 1;
    uint8_t *data;

    GANTRY_REQUIRE_CUDART(cudaMalloc(&data, 2 * self.ranks * bytes));
    uint8_t *received = data + self.ranks * bytes;

    for (int peer = 0; peer < self.ranks; peer++)
        enqueue_fill(self, data + peer * bytes, bytes, seed_of(0, self.rank, peer));
    GANTRY_REQUIRE_NCCL(ncclGroupStart());
    for (int peer = 0; peer < self.ranks; peer++) {
        GANTRY_REQUIRE_NCCL(
            ncclSend(data + peer * bytes, bytes, ncclUint8, peer, self.nccl, self.stream));
        GANTRY_REQUIRE_NCCL(
            ncclRecv(received + peer * bytes, bytes, ncclUint8, peer, self.nccl, self.stream));
    }
    GANTRY_REQUIRE_NCCL(ncclGroupEnd());
    for (int peer = 0; peer < self.ranks; peer++)
        enqueue_check(self, received + peer * bytes, bytes, seed_of(0, peer, self.rank));
    finish(self, "send_receive");
    GANTRY_REQUIRE_CUDART(cudaFree(data));
}

/* These wait for the whole GPU, so they hang if the plugin leaves work on it. */
inline void test_synchronize(Rank &self)
{
    void *memory;

    alarm(self.patience_ms / 1000 + 1);
    GANTRY_REQUIRE_CUDART(cudaDeviceSynchronize());
    GANTRY_REQUIRE_CUDART(cudaMalloc(&memory, 64 * MIB));
    GANTRY_REQUIRE_CUDART(cudaFree(memory));
    alarm(0);
}

#if NCCL_AT_LEAST(30, 7)
/* To the next rank of a ring. */
inline void enqueue_put_signal(Rank &self, size_t bytes)
{
    ncclWaitSignalDesc_t arrival = {};

    arrival.opCnt = 1;
    arrival.peer = (self.rank + self.ranks - 1) % self.ranks;
    GANTRY_REQUIRE_NCCL(ncclPutSignal(self.source, bytes, ncclUint8, (self.rank + 1) % self.ranks,
                                      self.target_window, 0, 0, 0, 0, self.nccl, self.stream));
    GANTRY_REQUIRE_NCCL(ncclWaitSignal(1, &arrival, self.nccl, self.stream));
}

/* `enqueue` has to leave `bytes` of the previous rank's source in the target. */
template <typename Enqueue>
void check_ring(Rank &self, uint32_t step, size_t bytes, Enqueue enqueue)
{
    enqueue_fill(self, self.source, bytes, seed_of(step, self.rank, 0));
    enqueue();
    enqueue_check(self, self.target, bytes,
                  seed_of(step, (self.rank + self.ranks - 1) % self.ranks, 0));
    finish(self, "ncclPutSignal");
    meet();
}

inline void test_put_signal(Rank &self)
{
    uint32_t step = 0;

    for (size_t bytes : { size_t{ 8 }, size_t{ 65537 }, 9 * MIB + 1 })
        check_ring(self, step++, bytes, [&] { enqueue_put_signal(self, bytes); });
}

/* In a graph, NCCL keeps the signals in host memory, and flushes with a put to itself. */
inline void test_put_signal_graph(Rank &self)
{
    cudaGraph_t graph;
    cudaGraphExec_t replay;

    GANTRY_REQUIRE_CUDART(cudaStreamBeginCapture(self.stream, cudaStreamCaptureModeGlobal));
    enqueue_put_signal(self, MIB);
    GANTRY_REQUIRE_CUDART(cudaStreamEndCapture(self.stream, &graph));
    GANTRY_REQUIRE_CUDART(cudaGraphInstantiate(&replay, graph));
    for (uint32_t step = 0; step < 3; step++)
        check_ring(self, step, MIB,
                   [&] { GANTRY_REQUIRE_CUDART(cudaGraphLaunch(replay, self.stream)); });
    GANTRY_REQUIRE_CUDART(cudaGraphExecDestroy(replay));
    GANTRY_REQUIRE_CUDART(cudaGraphDestroy(graph));
}
#endif

#endif
