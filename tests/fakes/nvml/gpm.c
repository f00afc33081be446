#include "fakes/nvml/fake.h"
#include "util/clock.h"

#define METRICS_IN_13_2 333

struct nvmlGpmSample_st {
    gantry_nvml_device device;
    uint64_t taken_ns;
};

FAKE(nvmlGpmQueryDeviceSupport, gantry_nvml_device device, struct gantry_nvml_gpm_support *support)
{
    ENTER(device);
    if (support->version != 1)
        return GANTRY_NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    support->supported = (unsigned)VALUE(device, "gpm");
    return GANTRY_NVML_SUCCESS;
}

FAKE(nvmlGpmSampleAlloc, gantry_nvml_gpm_sample *sample)
{
    ENTER(NULL);
    if (!(*sample = calloc(1, sizeof(**sample))))
        return GANTRY_NVML_ERROR_MEMORY;
    fake_count_resource(1);
    return GANTRY_NVML_SUCCESS;
}

FAKE(nvmlGpmSampleFree, gantry_nvml_gpm_sample sample)
{
    ENTER(NULL);
    free(sample);
    fake_count_resource(-1);
    return GANTRY_NVML_SUCCESS;
}

FAKE(nvmlGpmSampleGet, gantry_nvml_device device, gantry_nvml_gpm_sample sample)
{
    ENTER(device);
    *sample = (struct nvmlGpmSample_st){ device, gantry_now_ns() };
    return VALUE(device, "gpm") ? GANTRY_NVML_SUCCESS : GANTRY_NVML_ERROR_NOT_SUPPORTED;
}

FAKE(nvmlGpmMigSampleGet, gantry_nvml_device device, unsigned gpu_instance_id,
     gantry_nvml_gpm_sample sample)
{
    ENTER(device);
    if (device->instance >= 0 || gpu_instance_id - 3 >= VALUE(device, "migs"))
        return GANTRY_NVML_ERROR_INVALID_ARGUMENT;
    *sample = (struct nvmlGpmSample_st){ fake_device(device->gpu, (int)gpu_instance_id - 3),
                                         gantry_now_ns() };
    return GANTRY_NVML_SUCCESS;
}

FAKE(nvmlGpmMetricsGet, struct gantry_nvml_gpm_metrics *query)
{
    gantry_nvml_device device = query->later->device;
    char text[FAKE_TEXT_BYTES];

    ENTER(device);
    if (query->version != 1 || !device || device != query->earlier->device ||
        query->later->taken_ns <= query->earlier->taken_ns + 100 * GANTRY_NS_PER_MS) {
        fputs("fake NVML: GPM needs two samples of one device, over 100 ms apart\n", stderr);
        abort();
    }
    memset(&query->metrics[query->count], 0,
           (METRICS_IN_13_2 - query->count) * sizeof(query->metrics[0]));
    for (struct gantry_nvml_gpm_metric *metric = query->metrics;
         metric < query->metrics + query->count; metric++) {
        fake_text(text, "%s.gpm%u", device->key, metric->id);
        metric->value = strtod(text, NULL);
        metric->code = (int)fake_number("%s.gpm%u_code", device->key, metric->id);
    }
    return GANTRY_NVML_SUCCESS;
}
