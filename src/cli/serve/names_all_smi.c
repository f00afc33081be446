/* all-smi's NVIDIA metrics, with its labels and units. */
#include "cli/serve/page.h"

#include "util/macros.h"

#include <math.h>

static void name_process(struct serve_subject *subject)
{
    serve_label_field(&subject->labels, "pid", subject->item, GANTRY_FIELD_PID);
    serve_label_field(&subject->labels, "name", subject->item, GANTRY_FIELD_NAME);
    serve_label_number(&subject->labels, "device_id", (int64_t)subject->position);
    serve_label_field(&subject->labels, "device_uuid", subject->gpu, GANTRY_FIELD_UUID);
}

static void name_instance(struct serve_subject *subject)
{
    struct serve_labels *labels = &subject->labels;

    serve_label_field(labels, "mig_instance", subject->item, GANTRY_FIELD_INDEX);
    serve_label_field(labels, "mig_uuid", subject->item, GANTRY_FIELD_UUID);
    serve_label_field(labels, "mig_profile", subject->item, GANTRY_FIELD_MIG_PROFILE);
    serve_label_field(labels, "gpu_instance_id", subject->item, GANTRY_FIELD_GPU_INSTANCE_ID);
    serve_label_field(labels, "compute_instance_id", subject->item,
                      GANTRY_FIELD_COMPUTE_INSTANCE_ID);
}

static void name_subject(const struct serve_page *page, struct serve_subject *subject)
{
    const gantry_item *host = gantry_snapshot_host(page->snapshot);
    bool is_instance = page->metric->list == GANTRY_FIELD_MIG_INSTANCES;

    if (page->metric->list == GANTRY_FIELD_PROCESSES) {
        name_process(subject);
    } else {
        serve_label_field(&subject->labels, "gpu", subject->gpu, GANTRY_FIELD_NAME);
        serve_label_field(&subject->labels, "instance", host, GANTRY_FIELD_HOSTNAME);
        serve_label_field(&subject->labels, "gpu_uuid", subject->gpu, GANTRY_FIELD_UUID);
    }
    serve_label_number(&subject->labels, "gpu_index", (int64_t)subject->position);
    if (is_instance || page->metric->field == GANTRY_FIELD_MIG_ENABLED)
        serve_label_field(&subject->labels, "host", host, GANTRY_FIELD_HOSTNAME);
    if (is_instance)
        name_instance(subject);
}

static void write_info(struct serve_page *page, struct serve_subject *subject)
{
    const gantry_item *host = gantry_snapshot_host(page->snapshot);

    serve_label(&subject->labels, "type", "GPU");
    serve_label_field(&subject->labels, "driver_version", host, GANTRY_FIELD_DRIVER_VERSION);
    serve_label_field(&subject->labels, "cuda_version", host, GANTRY_FIELD_CUDA_VERSION);
    serve_page_sample(page, &subject->labels, 1);
}

static void write_gsp_version(struct serve_page *page, struct serve_subject *subject)
{
    const char *version = cli_text_or(subject->gpu, GANTRY_FIELD_GSP_VERSION, NULL);

    if (version)
        serve_page_sample_with(page, &subject->labels, "version", version, 1);
}

static void write_link(struct serve_page *page, struct serve_subject *subject)
{
    int64_t speed = cli_int_or(subject->item, GANTRY_FIELD_SPEED_BYTES_PER_SECOND, 0);

    if (cli_int_or(subject->item, GANTRY_FIELD_LINK_STATE, GANTRY_NVLINK_INACTIVE) ==
        GANTRY_NVLINK_INACTIVE)
        return;
    serve_label_field(&subject->labels, "link_index", subject->item, GANTRY_FIELD_LINK);
    serve_label(&subject->labels, "remote_type",
                cli_text_or(subject->item, GANTRY_FIELD_REMOTE_TYPE, "unknown"));
    if (speed > 0)
        serve_label_number(&subject->labels, "bandwidth_mb_s", speed / 1000000);
    serve_page_sample(page, &subject->labels, 1);
}

/* Despite its name, all-smi gives the time since the start. */
static void write_process_age(struct serve_page *page, struct serve_subject *subject)
{
    double start, now;

    if (gantry_item_real(subject->item, GANTRY_FIELD_START_TIME_SECONDS, &start) == GANTRY_OK &&
        gantry_item_real(gantry_snapshot_host(page->snapshot), GANTRY_FIELD_TIME_SECONDS, &now) ==
            GANTRY_OK)
        serve_page_sample(page, &subject->labels, floor(fmax(now - start, 0)));
}

static void write_process_cpu(struct serve_page *page, struct serve_subject *subject)
{
    double seconds = 0, before, now;
    const gantry_item *gpu = serve_page_earlier(page, subject->gpu, &seconds), *earlier;

    for (size_t i = 0; (earlier = gantry_item_at(gpu, GANTRY_FIELD_PROCESSES, i)); i++) {
        if (cli_int_or(earlier, GANTRY_FIELD_PID, -1) ==
            cli_int_or(subject->item, GANTRY_FIELD_PID, -1))
            break;
    }
    if (earlier && gantry_item_real(earlier, GANTRY_FIELD_CPU_SECONDS, &before) == GANTRY_OK &&
        gantry_item_real(subject->item, GANTRY_FIELD_CPU_SECONDS, &now) == GANTRY_OK &&
        now >= before)
        serve_page_sample(page, &subject->labels, round((now - before) / seconds * 1000) / 10);
}

/* clang-format off */
#define OF_GPU(name, field, factor) \
    { "all_smi_gpu_" name, GANTRY_FIELD_GPUS, GANTRY_FIELD_##field, factor }
#define OF_INSTANCE(name, field) \
    { "all_smi_mig_instance_" name, GANTRY_FIELD_MIG_INSTANCES, GANTRY_FIELD_##field, 1 }

static const struct serve_metric metrics[] = {
    { "all_smi_gpu_info", GANTRY_FIELD_GPUS, .help = "What the GPU is", .write = write_info },
    OF_GPU("utilization", UTILIZATION_PERCENT, 1),
    OF_GPU("memory_used_bytes", MEMORY_USED_BYTES, 1),
    OF_GPU("memory_total_bytes", MEMORY_TOTAL_BYTES, 1),
    OF_GPU("temperature_celsius", TEMPERATURE_CELSIUS, 1),
    OF_GPU("power_consumption_watts", POWER_WATTS, 1),
    OF_GPU("frequency_mhz", CLOCK_GRAPHICS_MHZ, 1),
    OF_GPU("clock_graphics_max_mhz", CLOCK_GRAPHICS_MAX_MHZ, 1),
    OF_GPU("clock_memory_max_mhz", CLOCK_MEMORY_MAX_MHZ, 1),
    OF_GPU("power_limit_current_watts", POWER_LIMIT_WATTS, 1),
    OF_GPU("power_limit_max_watts", POWER_LIMIT_MAX_WATTS, 1),
    OF_GPU("performance_state", PERFORMANCE_STATE, 1),
    OF_GPU("temperature_threshold_slowdown_celsius", TEMPERATURE_SLOWDOWN_CELSIUS, 1),
    OF_GPU("temperature_threshold_shutdown_celsius", TEMPERATURE_SHUTDOWN_CELSIUS, 1),
    OF_GPU("temperature_threshold_max_operating_celsius", TEMPERATURE_MAX_OPERATING_CELSIUS, 1),
    OF_GPU("temperature_threshold_acoustic_celsius", TEMPERATURE_ACOUSTIC_CELSIUS, 1),
    OF_GPU("pcie_gen_current", PCIE_GENERATION, 1),
    OF_GPU("pcie_width_current", PCIE_WIDTH, 1),
    OF_GPU("numa_node_id", GPU_NUMA_NODE, 1),
    OF_GPU("gsp_firmware_mode", GSP_ENABLED, 1),
    { "all_smi_gpu_gsp_firmware_version_info", GANTRY_FIELD_GPUS, GANTRY_FIELD_GSP_VERSION,
      .write = write_gsp_version },
    OF_GPU("sm_occupancy", SM_OCCUPANCY_PERCENT, 0.01),
    OF_GPU("memory_bandwidth_utilization", DRAM_ACTIVE_PERCENT, 0.01),
    { "all_smi_nvlink_remote_device_type", GANTRY_FIELD_NVLINKS, GANTRY_FIELD_REMOTE_TYPE,
      .write = write_link },
    OF_GPU("mig_mode", MIG_ENABLED, 1),
    OF_INSTANCE("memory_used_bytes", MEMORY_USED_BYTES),
    OF_INSTANCE("memory_total_bytes", MEMORY_TOTAL_BYTES),
    OF_INSTANCE("utilization_gpu", UTILIZATION_PERCENT),
    OF_INSTANCE("utilization_memory", MEMORY_UTILIZATION_PERCENT),
    { "all_smi_process_memory_used_bytes", GANTRY_FIELD_PROCESSES, GANTRY_FIELD_MEMORY_BYTES, 1 },
    { "all_smi_process_start_time_seconds", GANTRY_FIELD_PROCESSES,
      .help = "Time since the process started", .write = write_process_age },
    { "all_smi_process_cpu_percent", GANTRY_FIELD_PROCESSES,
      .help = "CPU use of the process, in % of a core", .write = write_process_cpu },
};
/* clang-format on */

void serve_write_all_smi(struct serve_page *page)
{
    page->name_subject = name_subject;
    serve_page_write(page, metrics, GANTRY_LENGTH(metrics));
}
