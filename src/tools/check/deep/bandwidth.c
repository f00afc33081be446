/* The speed of the GPU's memory and of its link to the host, against the card's own figures. The
 * best sample counts, since a busy host spoils some samples and a fault all. */
#include "base/status.h"
#include "tools/bench/figures.h"
#include "tools/check/calls.h"
#include "tools/check/deep/tests.h"
#include "util/clock.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define MAX_DEVICE_BYTES ((size_t)2 << 30)
#define MAX_HOST_BYTES ((size_t)128 << 20)
#define MIN_SAMPLES 3
#define WAVES 32
#define TURN_WAIT_NS (20 * GANTRY_NS_PER_S)
/* Healthy cards reach 70% to 90% of either peak. Shared switches and virtual machines cost PCIe
 * more, and a link with half of its lanes is found by the health verdicts anyway. */
#define MIN_MEMORY_SHARE 0.6
#define MIN_PCIE_SHARE 0.4

struct transfer {
    gantry_cu_pointer to, from;
    size_t bytes;
    bool by_kernel;
};

static gantry_status measure(struct deep_gpu *gpu, struct transfer transfer, uint64_t time_ns,
                             double *bytes_per_second)
{
    struct deep_copy copy = { deep_address(transfer.to), deep_address(transfer.from),
                              transfer.bytes };
    uint64_t end_ns = gantry_now_ns() + time_ns, best_ns = UINT64_MAX;

    for (int samples = 0; samples < MIN_SAMPLES || gantry_now_ns() < end_ns; samples++) {
        uint64_t start_ns = gantry_now_ns();

        GANTRY_CHECK(transfer.by_kernel
                         ? deep_launch(gpu, "gantry_deep_copy", WAVES, DEEP_SWEEP_THREADS, &copy)
                         : deep_queue_copy(gpu, transfer.to, transfer.from, transfer.bytes));
        GANTRY_CHECK(deep_wait(gpu));
        uint64_t taken_ns = gantry_now_ns() - start_ns;

        best_ns = GANTRY_MIN(best_ns, taken_ns + 1);
    }
    *bytes_per_second = (double)transfer.bytes / (double)best_ns * 1e9;
    return GANTRY_OK;
}

/* A power of two that is no more than a quarter of what is usable. */
static gantry_status choose_size(const struct deep_gpu *gpu, size_t max_bytes, size_t *out)
{
    size_t usable;

    GANTRY_CHECK(deep_usable_bytes(gpu, &usable));
    for (*out = max_bytes; *out > GANTRY_MAX(usable / 4, 4096);)
        *out /= 2;
    return GANTRY_OK;
}

/* `peak` is 0 if it is unknown. */
static void report(struct deep_gpu *gpu, const char *figures, double speed, double peak,
                   const char *source, double min_share, const char *advice)
{
    bool is_slow = !gpu->is_shared && speed < peak * min_share;
    struct check_result result = deep_result(gpu, is_slow ? CHECK_WARN : CHECK_PASS, advice);
    struct check_fact *facts = result.facts + DEEP_OWN_FACTS;

    facts[0] = (struct check_fact){ "bytes_per_second", NULL, CHECK_REAL, speed };
    facts[1] =
        (struct check_fact){ peak > 0 ? "peak_bytes_per_second" : NULL, NULL, CHECK_REAL, peak };
    if (gpu->is_shared || peak <= 0)
        check_send(gpu->worker, result, "%s; not judged, since %s", figures,
                   gpu->is_shared ? "the GPU or its memory is shared" : "the peak is unknown");
    else
        check_send(gpu->worker, result, "%s: %s%.0f%% of the %s that %s", figures,
                   is_slow ? "only " : "", 100 * speed / peak, bench_figure_speed(peak).text,
                   source);
}

/* Gives 0 for one that this driver does not know. */
static gantry_status read_attribute(const struct deep_gpu *gpu, int attribute, int *out)
{
    int code = gpu->cuda->cuDeviceGetAttribute(out, attribute, gpu->device);

    if (code != GANTRY_CU_ERROR_INVALID_VALUE && code != GANTRY_CU_ERROR_NOT_SUPPORTED)
        return GANTRY_RESULT(CUDA, code, "cuDeviceGetAttribute");
    *out = 0;
    return GANTRY_OK;
}

static gantry_status read_memory_peak(const struct deep_gpu *gpu, double *out)
{
    int kilohertz, bits;

    GANTRY_CHECK(read_attribute(gpu, CHECK_CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, &kilohertz));
    GANTRY_CHECK(read_attribute(gpu, CHECK_CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, &bits));
    *out = 2 * 1e3 * kilohertz * bits / 8; /* two transfers a cycle */
    return GANTRY_OK;
}

gantry_status deep_test_bandwidth(struct deep_gpu *gpu, uint64_t time_ns)
{
    struct transfer transfer = { .by_kernel = true };
    char figures[96];
    double speed, peak;

    deep_begin(gpu, "bandwidth", "timing the memory of", time_ns);
    GANTRY_CHECK(read_memory_peak(gpu, &peak));
    GANTRY_CHECK(choose_size(gpu, MAX_DEVICE_BYTES, &transfer.bytes));
    GANTRY_CHECK_CUDA(gpu->cuda->cuMemAlloc_v2(&transfer.from, 2 * transfer.bytes));
    transfer.to = transfer.from + transfer.bytes;
    GANTRY_CHECK(measure(gpu, transfer, time_ns, &speed));
    snprintf(figures, sizeof(figures), "%s read and written", bench_figure_speed(2 * speed).text);
    report(gpu, figures, 2 * speed, peak, "its memory clock and bus allow", MIN_MEMORY_SHARE,
           "See whether the memory clock is locked or held down; gantry query shows the clocks");
    return GANTRY_CUDA(gpu->cuda->cuMemFree_v2(transfer.from));
}

/* GPUs share PCIe switches and the host's memory, so they take turns. Closing the descriptor ends
 * the turn. A process that hangs in its turn holds the others up only so long. */
static int await_turn(void)
{
    const char *directory = getenv("GANTRY_STORE_DIR");
    int fd = directory ? open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    uint64_t end_ns = gantry_now_ns() + TURN_WAIT_NS;

    while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           gantry_now_ns() < end_ns)
        gantry_sleep_ns(10 * GANTRY_NS_PER_MS);
    return fd;
}

static gantry_status move_both_ways(struct deep_gpu *gpu, uint64_t *host, gantry_cu_pointer device,
                                    size_t bytes, uint64_t time_ns, double speeds[2])
{
    gantry_cu_pointer pinned = deep_pointer(host);

    GANTRY_CHECK(measure(gpu, (struct transfer){ device, pinned, bytes }, time_ns / 2, &speeds[0]));
    memset(host, 0, bytes);
    return measure(gpu, (struct transfer){ pinned, device, bytes }, time_ns / 2, &speeds[1]);
}

static void report_pcie(struct deep_gpu *gpu, const double speeds[2])
{
    /* Of one lane, by generation, after its encoding. */
    static const double lane_speeds[] = { 0, 0.25e9, 0.5e9, 0.985e9, 1.969e9, 3.938e9, 7.563e9 };
    int64_t generation = gpu->sensors.pcie_generation, width = gpu->sensors.pcie_width;
    bool is_known = generation > 0 && generation < (int64_t)GANTRY_LENGTH(lane_speeds);
    char figures[128], source[64];

    snprintf(figures, sizeof(figures), "%s to the GPU and %s back",
             bench_figure_speed(speeds[0]).text, bench_figure_speed(speeds[1]).text);
    snprintf(source, sizeof(source), "PCIe %d x%d allows", (int)generation, (int)width);
    report(gpu, figures, GANTRY_MIN(speeds[0], speeds[1]),
           is_known ? lane_speeds[generation] * (double)width : 0, source, MIN_PCIE_SHARE,
           "Compare LnkSta with LnkCap in lspci -vv, for the GPU and each bridge above it");
}

gantry_status deep_test_pcie(struct deep_gpu *gpu, uint64_t time_ns)
{
    const struct deep_pattern pattern = { .seed = 1 };
    size_t bytes, wrong = 0;
    gantry_cu_pointer device;
    double speeds[2];
    uint64_t *host;

    deep_begin(gpu, "pcie", "timing the host's link to", time_ns);
    GANTRY_CHECK(choose_size(gpu, MAX_HOST_BYTES, &bytes));
    GANTRY_CHECK_CUDA(gpu->cuda->cuMemAlloc_v2(&device, bytes));
    GANTRY_CHECK(deep_pin(gpu, bytes, (void **)&host));
    for (size_t i = 0; i < bytes / sizeof(*host); i++)
        host[i] = deep_word(pattern, i);
    int turn = await_turn();
    gantry_status status = move_both_ways(gpu, host, device, bytes, time_ns, speeds);

    if (turn >= 0)
        close(turn);
    GANTRY_CHECK(status);
    for (size_t i = 0; i < bytes / sizeof(*host); i++)
        wrong += host[i] != deep_word(pattern, i);
    if (wrong)
        check_send(gpu->worker, deep_result(gpu, CHECK_FAIL, DEEP_CORRUPTION_ADVICE),
                   "%zu of %zu words changed on their way to the GPU and back", wrong,
                   bytes / sizeof(*host));
    else
        report_pcie(gpu, speeds);
    deep_unpin(gpu, host, bytes);
    return GANTRY_CUDA(gpu->cuda->cuMemFree_v2(device));
}
