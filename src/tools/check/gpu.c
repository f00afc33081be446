#include "tools/check/gpu.h"

#include "tools/bench/binding.h"
#include "tools/check/advice.h"
#include "tools/check/calls.h"
#include "util/random.h"
#include "vendor/cuda_context.h"

#include <unistd.h>

gantry_status check_gpu_announce(struct check_worker *worker, int ordinal,
                                 gantry_cuda_device_info *out)
{
    gantry_cuda_device_info device = { .size = sizeof(device) };
    gantry_status status = gantry_cuda_device_describe(ordinal, &device);
    struct check_place place = { .uuid = status == GANTRY_OK ? device.uuid : NULL,
                                 .address = device.pci_bus_id };

    check_log_write(worker->out, (struct check_message){ CHECK_PLACE, .place = place });
    if (out && status == GANTRY_OK)
        *out = device;
    return status;
}

gantry_status check_gpu_choose(struct check_worker *worker, int *ordinal,
                               gantry_cuda_device_info *out)
{
    int count;

    GANTRY_CHECK(gantry_cuda_device_count(&count));
    *ordinal = (int)(bench_local_rank(&worker->info) % (uint32_t)GANTRY_MAX(count, 1));
    return check_gpu_announce(worker, *ordinal, out);
}

gantry_status check_gpu_use(int ordinal)
{
    struct gantry_primary primary;

    GANTRY_CHECK(gantry_primary_retain(ordinal, &primary));
    return gantry_primary_set_current(&primary);
}

gantry_status check_gpu_upload(const float *values, size_t count, void **out)
{
    CHECK_TRY(cuMemAlloc_v2, out, count * sizeof(*values));
    CHECK_TRY(cuMemcpyHtoD_v2, *out, values, count * sizeof(*values));
    return CHECK_CALL(cuCtxSynchronize, );
}

static gantry_status compare(const void *address, const float *expected, size_t count, float *found)
{
    CHECK_TRY(cuCtxSynchronize, );
    CHECK_TRY(cuMemcpyDtoH_v2, found, address, count * sizeof(*found));
    for (size_t i = 0; i < count; i++) {
        if (found[i] != expected[i])
            return gantry_fail(GANTRY_ERR_CORRUPT, "wrong result: element %zu of %zu is %g, not %g",
                               i, count, found[i], expected[i]);
    }
    return GANTRY_OK;
}

gantry_status check_gpu_expect(const void *address, const float *expected, size_t count)
{
    float *found = calloc(count, sizeof(*found));
    gantry_status status = found ? compare(address, expected, count, found)
                                 : gantry_fail(GANTRY_ERR_NO_MEMORY, "out of memory");

    free(found);
    return status;
}

void check_gpu_report_error(struct check_worker *worker, int ordinal, const char *name,
                            gantry_status status, const char *advice)
{
    gantry_cuda_device_info device = { .size = sizeof(device) };
    char error[1024], host[256] = "";

    snprintf(error, sizeof(error), "%s", gantry_last_error());
    gethostname(host, sizeof(host) - 1);
    bool is_known = gantry_cuda_device_describe(ordinal, &device) == GANTRY_OK;
    struct check_result result = { CHECK_FAIL, name, check_advice_for(status, error, advice),
                                   .facts = { { "hostname", host },
                                              { is_known ? "uuid" : NULL, device.uuid },
                                              { "pci_bus_id", device.pci_bus_id } } };

    check_send(worker, result, "device %d: %s", ordinal, error);
}

void check_fill_small(float *values, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)gantry_random_below(&seed, 7) - 3;
}

bool check_has_library(struct check_worker *worker, gantry_library library, const char *name)
{
    const char *path;

    check_doing(worker, "loading %s", gantry_library_name(library));
    if (gantry_library_path(library, &path) == GANTRY_OK)
        return true;
    check_report(worker, CHECK_SKIP, name, NULL, "%s was not found", gantry_library_name(library));
    return false;
}
