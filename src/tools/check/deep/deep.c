/* `gantry check --deep`: tests one GPU under load. The runner starts a process for each GPU. */
#include "base/status.h"
#include "tools/check/advice.h"
#include "tools/check/deep/outliers.h"
#include "tools/check/deep/tests.h"
#include "tools/check/gpu.h"
#include "util/clock.h"

#include <unistd.h>

#define MIN_COMPUTE_MAJOR 7 /* of kernels.ptx */
#define ADVICE \
    "Look for an Xid in dmesg; take this GPU out of service until it passes after a reset"

static const struct test {
    gantry_status (*run)(struct deep_gpu *gpu, uint64_t time_ns);
    unsigned percent; /* of the duration */
    uint64_t max_ns;  /* or 0 */
} tests[] = {
    { deep_test_bandwidth, 2, GANTRY_NS_PER_S },
    { deep_test_pcie, 1, GANTRY_NS_PER_S / 2 },
    { deep_test_memory, 30 },
    { deep_test_products, 64 },
};

static gantry_status identify(struct deep_gpu *gpu)
{
    GANTRY_CHECK(gantry_cuda_start(&gpu->cuda));
    GANTRY_CHECK(gantry_cuda_find_device(gpu->cuda, gpu->ordinal, &gpu->device));
    return check_gpu_announce(gpu->worker, gpu->ordinal, &gpu->info);
}

/* A GPU that was not tested fails, or a node could pass without a test. */
static bool may_test(struct deep_gpu *gpu)
{
    static const char advice[] =
        "Run it on an idle GPU, or give --allow-busy to test beside the others";
    struct deep_sensors *sensors = &gpu->sensors;
    gantry_status status = deep_sensors_open(gpu->ordinal, sensors);

    if (gantry_is_failed_reading(status))
        snprintf(sensors->blind_spot, sizeof(sensors->blind_spot), "%s", gantry_last_error());
    if (status != GANTRY_OK) {
        snprintf(sensors->users, sizeof(sensors->users),
                 "NVML cannot tell whether it is in use: %.200s", gantry_last_error());
        sensors->shares_memory = true;
    }
    gpu->index = sensors->index;
    gpu->is_shared = sensors->shares_memory || sensors->is_partial;
    deep_begin(gpu, NULL, "making a context on", 0);
    if (gpu->info.compute_major < MIN_COMPUTE_MAJOR) {
        check_send(gpu->worker,
                   deep_result(gpu, CHECK_FAIL, "Leave this GPU out with CUDA_VISIBLE_DEVICES"),
                   "not tested: its compute capability is %d.%d, and the tests need %d.0",
                   gpu->info.compute_major, gpu->info.compute_minor, MIN_COMPUTE_MAJOR);
        return false;
    }
    if (!sensors->users[0] || gpu->worker->allows_busy)
        return true;
    check_send(gpu->worker, deep_result(gpu, CHECK_FAIL, advice), "not tested: %s", sensors->users);
    return false;
}

static void report_error(struct deep_gpu *gpu, gantry_status status)
{
    check_send(gpu->worker,
               deep_result(gpu, CHECK_FAIL, check_advice_for(status, gantry_last_error(), ADVICE)),
               "%s", gantry_last_error());
}

static void run(struct check_worker *worker)
{
    static struct deep_gpu gpu;
    gantry_status status;

    gpu = (struct deep_gpu){ worker, .ordinal = worker->ordinal, .index = worker->ordinal,
                             .info.size = sizeof(gpu.info) };
    gethostname(gpu.host, sizeof(gpu.host) - 1);
    deep_begin(&gpu, NULL, "asking the driver about", 0);
    if ((status = identify(&gpu)) != GANTRY_OK) {
        report_error(&gpu, status);
        return;
    }
    if (!may_test(&gpu))
        return;
    status = deep_gpu_start(&gpu);
    for (const struct test *it = tests; status == GANTRY_OK && it < tests + GANTRY_LENGTH(tests);
         it++) {
        uint64_t time_ns = worker->duration_ms * GANTRY_NS_PER_MS / 100 * it->percent;

        status = it->run(&gpu, it->max_ns ? GANTRY_MIN(time_ns, it->max_ns) : time_ns);
    }
    if (status != GANTRY_OK)
        report_error(&gpu, status);
    deep_begin(&gpu, "sensors", "reading the sensors of", 0);
    deep_sensors_sample(&gpu.sensors, true);
    deep_sensors_report(&gpu.sensors, worker, deep_result(&gpu, CHECK_PASS, NULL));
}

const struct check_step check_deep = {
    .name = "deep",
    .heading = "Under load",
    .timeout_ms = 60000,
    .needs_gpu = true,
    .is_per_gpu = true,
    .run = run,
    .conclude = deep_mark_outliers,
    .advice = ADVICE,
};
