/* Does CUDA start, and can each GPU be used? Its CHECK_GPUS message decides whether the steps that
 * need a GPU run. */
#include "tools/check/calls.h"
#include "tools/check/gpu.h"
#include "util/text.h"

#include <gantry/cuda.h>

#define ELEMENTS ((size_t)256 << 10)

static const char advice[] = "Mend what the libraries and health steps found; dmesg may show an "
                             "Xid, and gantry list who holds the GPU";

static gantry_status try_device(struct check_worker *worker, int ordinal, int *mode)
{
    static float values[ELEMENTS];
    void *copy;
    int device;

    GANTRY_CHECK(check_gpu_announce(worker, ordinal, NULL));
    CHECK_TRY(cuDeviceGet, &device, ordinal);
    CHECK_TRY(cuDeviceGetAttribute, mode, CHECK_CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device);
    GANTRY_CHECK(check_gpu_use(ordinal));
    check_fill_small(values, ELEMENTS, (uint64_t)ordinal);
    GANTRY_CHECK(check_gpu_upload(values, ELEMENTS, &copy));
    GANTRY_CHECK(check_gpu_expect(copy, values, ELEMENTS));
    CHECK_TRY(cuMemFree_v2, copy);
    CHECK_TRY(cuCtxSetCurrent, NULL);
    return CHECK_CALL(cuDevicePrimaryCtxRelease_v2, device);
}

static void report_none(struct check_worker *worker, gantry_status status)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char reason[256] = "CUDA sees no device";

    if (status == GANTRY_ERR_NO_LIBRARY)
        snprintf(reason, sizeof(reason), "there is no CUDA driver");
    else if (visible)
        gantry_text_append(reason, sizeof(reason), ", with CUDA_VISIBLE_DEVICES=\"%.100s\"",
                           visible);
    check_report_no_gpu(worker, "cuda", reason);
}

static void send_uuids(struct check_worker *worker, int count)
{
    for (int ordinal = 0; ordinal < count; ordinal++) {
        gantry_cuda_device_info device = { .size = sizeof(device) };
        gantry_status status = gantry_cuda_device_describe(ordinal, &device);

        if (status != GANTRY_OK) {
            check_log_write(worker->out, (struct check_message){ CHECK_PLACE }); /* not our own */
            check_gpu_report_error(worker, ordinal, "cuda", status, advice);
        }
        check_log_write(worker->out, (struct check_message){ CHECK_UUID, .text = device.uuid });
    }
}

static void try_devices(struct check_worker *worker, int first, int end, int count)
{
    bool is_shareable = true;
    int exclusive = 0;

    for (int ordinal = first; ordinal < end; ordinal++) {
        int mode = CHECK_CU_COMPUTEMODE_DEFAULT;

        check_doing(worker, "using CUDA device %d", ordinal);
        gantry_status status = try_device(worker, ordinal, &mode);

        is_shareable &= mode == CHECK_CU_COMPUTEMODE_DEFAULT;
        exclusive += mode == CHECK_CU_COMPUTEMODE_EXCLUSIVE_PROCESS;

        if (status != GANTRY_OK)
            check_gpu_report_error(worker, ordinal, "cuda", status, advice);
    }
    if (end - first > 1)
        check_log_write(worker->out, (struct check_message){ CHECK_PLACE });
    if (!worker->has_failed)
        send_uuids(worker, count);
    if (worker->has_failed)
        return;
    check_log_write(worker->out, (struct check_message){
                                     CHECK_GPUS, .gpus = { (uint32_t)count, is_shareable } });
    check_report(worker, CHECK_PASS, "cuda", NULL,
                 "%d device%s visible; made a context and checked a copy on %s", count,
                 count == 1 ? "" : "s",
                 worker->in_job ? "each rank's"
                 : count == 1   ? "it"
                                : "each");
    if (exclusive > 0)
        check_report(worker, CHECK_WARN, "cuda.compute-mode",
                     "If programs here wait for Gantry's signals in kernels, use the default mode "
                     "(nvidia-smi -c 0)",
                     "%d device%s in EXCLUSIVE_PROCESS mode, which allows one context. Gantry then "
                     "shares the application's, and does not promise progress: a cudaFree, or work "
                     "queued behind a kernel that waits for a signal, can deadlock",
                     exclusive, exclusive == 1 ? " is" : "s are");
}

static void run(struct check_worker *worker)
{
    int count = 0, own = 0;

    check_doing(worker, "starting CUDA");
    gantry_status status = gantry_cuda_device_count(&count);

    if (status == GANTRY_OK && worker->in_job && count > 0)
        status = check_gpu_choose(worker, &own, NULL);
    if (status == GANTRY_ERR_NO_LIBRARY || status == GANTRY_ERR_NOT_FOUND ||
        (status == GANTRY_OK && count == 0))
        report_none(worker, status);
    else if (status != GANTRY_OK)
        check_report_error(worker, "cuda", status, advice);
    else if (worker->avoids_context)
        check_log_write(worker->out,
                        (struct check_message){ CHECK_GPUS, .gpus = { (uint32_t)count } });
    else
        try_devices(worker, own, worker->in_job ? own + 1 : count, count);
}

const struct check_step check_cuda = {
    .name = "cuda",
    .heading = "GPUs",
    .timeout_ms = 40000,
    .run = run,
    .advice = "Look for an Xid in dmesg, then reset the GPU or reboot",
};
