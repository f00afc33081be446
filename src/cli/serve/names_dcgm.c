/* dcgm-exporter's metrics, default and optional, with its labels and units. */
#include "cli/query/smi.h"
#include "cli/serve/exposition.h"
#include "cli/serve/xid_window.h"
#include "util/clock.h"

#include <inttypes.h>
#include <math.h>

#define MIB 1048576.0

static void label_series(const struct serve_exposition *out, struct serve_series *series)
{
    static const struct cli_smi_field bus_id = { "pci.bus_id", NULL, GANTRY_FIELD_PCI_BUS_ID,
                                                 CLI_SMI_BUS_ID };
    const gantry_item *host = gantry_snapshot_host(out->snapshot), *gpu = series->gpu;
    struct serve_labels *labels = &series->labels;
    char text[CLI_VALUE_BYTES];

    serve_label_field(labels, "gpu", gpu, GANTRY_FIELD_INDEX);
    serve_label_field(labels, "UUID", gpu, GANTRY_FIELD_UUID);
    cli_smi_value(&bus_id, out->snapshot, &(struct cli_row){ gpu, gpu }, false, text);
    if (gantry_item_status(gpu, GANTRY_FIELD_PCI_BUS_ID) == GANTRY_OK)
        serve_label(labels, "pci_bus_id", text);
    if (gantry_item_status(gpu, GANTRY_FIELD_MINOR_NUMBER) == GANTRY_OK) {
        snprintf(text, sizeof(text), "nvidia%" PRId64,
                 cli_int_or(gpu, GANTRY_FIELD_MINOR_NUMBER, 0));
        serve_label(labels, "device", text);
    }
    serve_label_field(labels, "modelName", gpu, GANTRY_FIELD_NAME);
    /* dcgm-exporter has used both spellings, and so have its dashboards. */
    serve_label_field(labels, "Hostname", host, GANTRY_FIELD_HOSTNAME);
    serve_label_field(labels, "hostname", host, GANTRY_FIELD_HOSTNAME);
    serve_label_field(labels, "DCGM_FI_DRIVER_VERSION", host, GANTRY_FIELD_DRIVER_VERSION);
}

static void write_number(struct serve_exposition *out, struct serve_series *series)
{
    gantry_unit unit = gantry_field_describe(out->metric->field)->unit;
    double value;

    if (gantry_item_real(series->item, out->metric->field, &value) != GANTRY_OK)
        return;
    value *= out->metric->factor;
    /* The host's memory is no frame buffer. */
    if (unit != GANTRY_UNIT_BYTES || !cli_int_or(series->gpu, GANTRY_FIELD_MEMORY_UNIFIED, false))
        serve_write_sample(out, &series->labels,
                           unit == GANTRY_UNIT_BYTES ? floor(value)
                           : unit == GANTRY_UNIT_JOULES || unit == GANTRY_UNIT_SECONDS
                               ? round(value)
                               : value);
}

static bool is_first_of_its_gpu_instance(const gantry_item *gpu, size_t place)
{
    int64_t id = cli_int_or(gantry_item_at(gpu, GANTRY_FIELD_MIG_INSTANCES, place),
                            GANTRY_FIELD_GPU_INSTANCE_ID, -1);

    for (size_t i = 0; i < place; i++) {
        if (cli_int_or(gantry_item_at(gpu, GANTRY_FIELD_MIG_INSTANCES, i),
                       GANTRY_FIELD_GPU_INSTANCE_ID, -1) == id)
            return false;
    }
    return true;
}

/* Under MIG a series is about a GPU instance, and repeats what only the whole GPU has. */
static void write_value(struct serve_exposition *out, struct serve_series *series)
{
    bool is_of_instances = gantry_field_describe(out->metric->field)->items >> GANTRY_ITEM_MIG & 1;
    size_t length = series->labels.length, i;
    const gantry_item *instance;

    for (i = 0; (instance = gantry_item_at(series->gpu, GANTRY_FIELD_MIG_INSTANCES, i)); i++) {
        series->labels.length = length;
        series->item = is_of_instances ? instance : series->gpu;
        serve_label_field(&series->labels, "GPU_I_PROFILE", instance, GANTRY_FIELD_MIG_PROFILE);
        serve_label_field(&series->labels, "GPU_I_ID", instance, GANTRY_FIELD_GPU_INSTANCE_ID);
        out->users = serve_workloads_of(out->workloads, instance);
        if (is_first_of_its_gpu_instance(series->gpu, i))
            write_number(out, series);
    }
    if (i == 0)
        write_number(out, series);
}

static void write_xid(struct serve_exposition *out, struct serve_series *series)
{
    int64_t code = cli_int_or(series->gpu, GANTRY_FIELD_XID_LAST, 0);
    char text[32];

    if (!code && gantry_item_status(series->gpu, GANTRY_FIELD_XID_COUNT) != GANTRY_OK)
        return;
    snprintf(text, sizeof(text), "Xid %" PRId64, code);
    serve_label_number(&series->labels, "err_code", code);
    serve_write_sample_with(out, &series->labels, "err_msg", code ? text : "No Error",
                            (double)code);
}

/* A series for each code that is in the window, or else one of 0 with no code. */
static void write_recent_xids(struct serve_exposition *out, struct serve_series *series)
{
    const char *uuid = cli_text_or(series->gpu, GANTRY_FIELD_UUID, "");
    const gantry_item *xid;
    bool has_any = false;

    serve_label_number(&series->labels, "window_size_in_ms", SERVE_XID_WINDOW_MS);
    for (size_t i = 0; (xid = gantry_item_at(series->gpu, GANTRY_FIELD_XIDS, i)); i++) {
        int64_t code = cli_int_or(xid, GANTRY_FIELD_XID, 0);
        int64_t count = serve_recent_xids(uuid, code, cli_int_or(xid, GANTRY_FIELD_XID_COUNT, 0),
                                          gantry_now_ns() / GANTRY_NS_PER_MS);
        char text[24];

        snprintf(text, sizeof(text), "%" PRId64, code);
        if (count > 0)
            serve_write_sample_with(out, &series->labels, "xid", text, (double)count);
        has_any |= count > 0;
    }
    if (!has_any && gantry_item_status(series->gpu, GANTRY_FIELD_XID_COUNT) == GANTRY_OK)
        serve_write_sample(out, &series->labels, 0);
}

/* Of the first link if `list` is the links, and else of the whole GPU. */
static bool nvlink_traffic(const gantry_item *gpu, gantry_field list, double *bytes)
{
    const gantry_item *item = list == GANTRY_FIELD_NVLINKS ? gantry_item_at(gpu, list, 0) : gpu;
    double sent, received;

    if (gantry_item_real(item, GANTRY_FIELD_NVLINK_TX_BYTES, &sent) != GANTRY_OK ||
        gantry_item_real(item, GANTRY_FIELD_NVLINK_RX_BYTES, &received) != GANTRY_OK)
        return false;
    *bytes = sent + received;
    return true;
}

/* dcgm-exporter calls it a counter, but it is a rate. */
static void write_nvlink_rate(struct serve_exposition *out, struct serve_series *series)
{
    double seconds = 0, before, now;
    const gantry_item *earlier = serve_previous_gpu(out, series->gpu, &seconds);

    if (earlier && nvlink_traffic(earlier, out->metric->field, &before) &&
        nvlink_traffic(series->gpu, out->metric->field, &now) && now >= before)
        serve_write_sample(out, &series->labels, floor((now - before) / 1024 / seconds / 1000));
}

/* Links that are down have no counts, and add nothing. */
static void write_link_total(struct serve_exposition *out, struct serve_series *series)
{
    const gantry_item *link;
    bool is_known = false;
    double total = 0;

    for (size_t i = 0; (link = gantry_item_at(series->gpu, GANTRY_FIELD_NVLINKS, i)); i++) {
        is_known |= gantry_item_status(link, out->metric->field) == GANTRY_OK;
        total += (double)cli_int_or(link, out->metric->field, 0);
    }
    if (is_known)
        serve_write_sample(out, &series->labels, total);
}

/* clang-format off */
#define GAUGE(name, field, factor, help) \
    { "DCGM_FI_" name, GANTRY_FIELD_GPUS, GANTRY_FIELD_##field, factor, help, write_value, false, true }
#define COUNTER(name, field, factor, help) \
    { "DCGM_FI_" name, GANTRY_FIELD_GPUS, GANTRY_FIELD_##field, factor, help, write_value, true, true }
#define VIOLATION(name, field) \
    COUNTER("DEV_" name "_VIOLATION", THROTTLE_##field##_SECONDS, 1e9, "Time held down, in ns")
#define OVER_LINKS(name, field) \
    { "DCGM_FI_DEV_NVLINK_" name "_ERROR_COUNT_TOTAL", GANTRY_FIELD_GPUS, GANTRY_FIELD_##field, 1, NULL, \
      write_link_total, true, true }

static const struct serve_metric metrics[] = {
    GAUGE("DEV_SM_CLOCK", CLOCK_SM_MHZ, 1, "SM clock, in MHz"),
    GAUGE("DEV_MEM_CLOCK", CLOCK_MEMORY_MHZ, 1, "Memory clock, in MHz"),
    GAUGE("DEV_MEMORY_TEMP", MEMORY_TEMPERATURE_CELSIUS, 1, "Memory temperature, in C"),
    GAUGE("DEV_GPU_TEMP", TEMPERATURE_CELSIUS, 1, "GPU temperature, in C"),
    GAUGE("DEV_POWER_USAGE", POWER_WATTS, 1, "Power draw, in W"),
    COUNTER("DEV_TOTAL_ENERGY_CONSUMPTION", ENERGY_JOULES, 1000, "Energy since driver load, in mJ"),
    COUNTER("DEV_PCIE_REPLAY_COUNTER", PCIE_REPLAYS, 1, NULL),
    GAUGE("DEV_GPU_UTIL", UTILIZATION_PERCENT, 1, "Time with a kernel running, in %"),
    GAUGE("DEV_MEM_COPY_UTIL", MEMORY_UTILIZATION_PERCENT, 1, "Time with memory in use, in %"),
    GAUGE("DEV_ENC_UTIL", ENCODER_UTILIZATION_PERCENT, 1, "Video encoder use, in %"),
    GAUGE("DEV_DEC_UTIL", DECODER_UTILIZATION_PERCENT, 1, "Video decoder use, in %"),
    { "DCGM_FI_DEV_XID_ERRORS", GANTRY_FIELD_GPUS, GANTRY_FIELD_XID_LAST, .write = write_xid,
      .has_workloads = true },
    GAUGE("DEV_FB_FREE", MEMORY_FREE_BYTES, 1 / MIB, "Free memory, in MiB"),
    GAUGE("DEV_FB_USED", MEMORY_USED_BYTES, 1 / MIB, "Memory in use, in MiB"),
    GAUGE("DEV_FB_RESERVED", MEMORY_RESERVED_BYTES, 1 / MIB, "Reserved memory, in MiB"),
    { "DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL", GANTRY_FIELD_GPUS, .write = write_nvlink_rate,
      .help = "NVLink traffic both ways, in 1000 KiB a second", .is_counter = true, .has_workloads = true },
    GAUGE("DEV_VGPU_LICENSE_STATUS", VGPU_LICENSED, 1, NULL),
    COUNTER("DEV_UNCORRECTABLE_REMAPPED_ROWS", REMAPPED_ROWS_UNCORRECTABLE, 1, NULL),
    COUNTER("DEV_CORRECTABLE_REMAPPED_ROWS", REMAPPED_ROWS_CORRECTABLE, 1, NULL),
    GAUGE("DEV_ROW_REMAP_FAILURE", REMAP_FAILED, 1, NULL),
    GAUGE("PROF_GR_ENGINE_ACTIVE", GRAPHICS_ACTIVE_PERCENT, 0.01, NULL),
    GAUGE("PROF_PIPE_TENSOR_ACTIVE", TENSOR_ACTIVE_PERCENT, 0.01, NULL),
    GAUGE("PROF_DRAM_ACTIVE", DRAM_ACTIVE_PERCENT, 0.01, NULL),
    GAUGE("PROF_PCIE_TX_BYTES", PCIE_TX_BYTES_PER_SECOND, 1, "PCIe send rate, in bytes a second"),
    GAUGE("PROF_PCIE_RX_BYTES", PCIE_RX_BYTES_PER_SECOND, 1, "PCIe receive rate, in bytes a second"),

    /* Those that dcgm-exporter leaves off by default. */
    GAUGE("PROF_SM_ACTIVE", SM_ACTIVE_PERCENT, 0.01, NULL),
    GAUGE("PROF_SM_OCCUPANCY", SM_OCCUPANCY_PERCENT, 0.01, NULL),
    GAUGE("PROF_PIPE_FP64_ACTIVE", FP64_ACTIVE_PERCENT, 0.01, NULL),
    GAUGE("PROF_PIPE_FP32_ACTIVE", FP32_ACTIVE_PERCENT, 0.01, NULL),
    GAUGE("PROF_PIPE_FP16_ACTIVE", FP16_ACTIVE_PERCENT, 0.01, NULL),
    GAUGE("PROF_NVLINK_TX_BYTES", NVLINK_TX_BYTES_PER_SECOND, 1, "NVLink send rate, in bytes a second"),
    GAUGE("PROF_NVLINK_RX_BYTES", NVLINK_RX_BYTES_PER_SECOND, 1, "NVLink receive rate, in bytes a second"),
    COUNTER("DEV_ECC_SBE_VOL_TOTAL", ECC_CORRECTED, 1, NULL),
    COUNTER("DEV_ECC_DBE_VOL_TOTAL", ECC_UNCORRECTED, 1, NULL),
    COUNTER("DEV_ECC_SBE_AGG_TOTAL", ECC_CORRECTED_LIFETIME, 1, NULL),
    COUNTER("DEV_ECC_DBE_AGG_TOTAL", ECC_UNCORRECTED_LIFETIME, 1, NULL),
    COUNTER("DEV_RETIRED_SBE", RETIRED_PAGES_CORRECTABLE, 1, NULL),
    COUNTER("DEV_RETIRED_DBE", RETIRED_PAGES_UNCORRECTABLE, 1, NULL),
    COUNTER("DEV_RETIRED_PENDING", RETIRED_PAGES_PENDING, 1, NULL),
    GAUGE("DEV_ROW_REMAP_PENDING", REMAP_PENDING, 1, NULL),
    VIOLATION("POWER", SW_POWER_CAP),
    VIOLATION("THERMAL", THERMAL),
    VIOLATION("SYNC_BOOST", SYNC_BOOST),
    VIOLATION("BOARD_LIMIT", BOARD_LIMIT),
    VIOLATION("LOW_UTIL", IDLE),
    VIOLATION("RELIABILITY", RELIABILITY),
    OVER_LINKS("CRC_FLIT", CRC_ERRORS),
    OVER_LINKS("REPLAY", REPLAY_ERRORS),
    OVER_LINKS("RECOVERY", RECOVERY_ERRORS),
    { "DCGM_FI_DEV_NVLINK_BANDWIDTH_L0", GANTRY_FIELD_GPUS, GANTRY_FIELD_NVLINKS, .write = write_nvlink_rate,
      .help = "Traffic of link 0 both ways, in 1000 KiB a second", .is_counter = true, .has_workloads = true },
    { "DCGM_EXP_XID_ERRORS_COUNT", GANTRY_FIELD_GPUS, .help = "Xid events in the last five minutes",
      .write = write_recent_xids, .has_workloads = true },
    GAUGE("DEV_FB_TOTAL", MEMORY_TOTAL_BYTES, 1 / MIB, "Total memory, in MiB"),
    GAUGE("DEV_BAR1_TOTAL", BAR1_TOTAL_BYTES, 1 / MIB, "Total BAR1 space, in MiB"),
    GAUGE("DEV_BAR1_USED", BAR1_USED_BYTES, 1 / MIB, "BAR1 space in use, in MiB"),
    GAUGE("DEV_POWER_MGMT_LIMIT", POWER_LIMIT_WATTS, 1, "Power limit that is set, in W"),
    GAUGE("DEV_ENFORCED_POWER_LIMIT", POWER_LIMIT_ENFORCED_WATTS, 1, "Power limit in force, in W"),
    GAUGE("DEV_SLOWDOWN_TEMP", TEMPERATURE_SLOWDOWN_CELSIUS, 1, "Slowdown temperature, in C"),
    GAUGE("DEV_SHUTDOWN_TEMP", TEMPERATURE_SHUTDOWN_CELSIUS, 1, "Shutdown temperature, in C"),
    GAUGE("DEV_FAN_SPEED", FAN_PERCENT, 1, "Fan speed, in %"),
    GAUGE("DEV_PSTATE", PERFORMANCE_STATE, 1, NULL),
    GAUGE("DEV_VIDEO_CLOCK", CLOCK_VIDEO_MHZ, 1, "Video clock, in MHz"),
    GAUGE("DEV_CLOCKS_EVENT_REASONS", THROTTLE_REASONS, 1, NULL),
    GAUGE("DEV_CLOCK_THROTTLE_REASONS", THROTTLE_REASONS, 1, NULL),
    GAUGE("DEV_PCIE_LINK_GEN", PCIE_GENERATION, 1, NULL),
    GAUGE("DEV_PCIE_LINK_WIDTH", PCIE_WIDTH, 1, NULL),
};
/* clang-format on */

void serve_write_dcgm(struct serve_exposition *out)
{
    out->label_series = label_series;
    serve_write_metrics(out, metrics, GANTRY_LENGTH(metrics));
}
