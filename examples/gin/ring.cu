/* Each rank's kernel puts numbers into the next rank's memory, and waits for its own to arrive.
 * The kernel is ordinary NCCL code: Gantry's plugin is what lets it run without InfiniBand.
 *
 *     nvcc -std=c++17 -arch=native ring.cu -lnccl -lgantry -o ring
 *     gantry run -n 2 -- ./ring
 */
#include <gantry/check.h>
#include <gantry/comm.h>

#include <nccl.h>
#include <nccl_device.h>

constexpr int COUNT = 256;
constexpr size_t HALF = COUNT * sizeof(int); /* the window: what we send, then what we get */
constexpr ncclGinSignal_t ARRIVED = 0;
constexpr long long PATIENCE_CYCLES = 30000000000;

__global__ void pass_along(ncclDevComm comm, ncclWindow_t window, int *numbers)
{
    const ncclGin gin(comm, /* context */ 0);
    const long long start = clock64();

    numbers[threadIdx.x] = 1000 * comm.rank + threadIdx.x;
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    gin.put(ncclTeamWorld(comm), (comm.rank + 1) % comm.nRanks, window, HALF, window, 0, HALF,
            ncclGin_SignalInc{ ARRIVED });

    /* Whoever sees the signal sees the numbers too. gin.waitSignal() would wait for ever. */
    while (gin.readSignal(ARRIVED) == 0) {
        if (clock64() - start > PATIENCE_CYCLES)
            return;
    }
    gin.flush(ncclCoopThread());
}

static ncclDevComm make_device_comm(ncclComm_t nccl)
{
    ncclDevComm comm;
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 29, 0)
    ncclDevCommRequirements needs = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
#else
    ncclDevCommRequirements needs = {};
#endif
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 29, 7)
    needs.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
#endif
    needs.ginSignalCount = 1;
    GANTRY_REQUIRE_NCCL(ncclDevCommCreate(nccl, &needs, &comm));
    return comm;
}

int main()
{
    gantry_job_info job = { sizeof(job) };
    gantry_comm *everyone;
    ncclWindow_t window;
    int gpus, *numbers, received[COUNT], wrong = 0;

    GANTRY_REQUIRE(gantry_job_describe(nullptr, &job));
    GANTRY_REQUIRE_CUDART(cudaGetDeviceCount(&gpus));
    GANTRY_REQUIRE_CUDART(cudaSetDevice(job.local_rank % gpus));
    GANTRY_REQUIRE(gantry_comm_get(nullptr, nullptr, GANTRY_ALL_RANKS, nullptr, &everyone));
    ncclComm_t nccl = gantry_comm_nccl(everyone);

    GANTRY_REQUIRE_NCCL(ncclMemAlloc((void **)&numbers, 2 * HALF));
    GANTRY_REQUIRE_NCCL(ncclCommWindowRegister(nccl, numbers, 2 * HALF, &window, 0));
    const ncclDevComm comm = make_device_comm(nccl);

    pass_along<<<1, COUNT>>>(comm, window, numbers);
    GANTRY_REQUIRE_CUDART(cudaMemcpy(received, numbers + COUNT, HALF, cudaMemcpyDeviceToHost));

    const int previous = (comm.rank + comm.nRanks - 1) % comm.nRanks;

    for (int i = 0; i < COUNT; i++)
        wrong += received[i] != 1000 * previous + i;
    printf("rank %d got %d numbers from rank %d, %d of them wrong\n", comm.rank, COUNT, previous,
           wrong);

    GANTRY_REQUIRE_NCCL(ncclDevCommDestroy(nccl, &comm));
    GANTRY_REQUIRE_NCCL(ncclCommWindowDeregister(nccl, window));
    gantry_comm_release(everyone);
    GANTRY_REQUIRE(gantry_comm_shutdown(nullptr, gantry_deadline_after_ms(30000)));
    GANTRY_REQUIRE_NCCL(ncclMemFree(numbers));
    return wrong != 0;
}
