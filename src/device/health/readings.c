#include "device/health/readings.h"

#include "base/status.h"
#include "util/text.h"

#include <string.h>

#define NAMED_FIELDS 4

/* Only these are judged, even in a snapshot that has more, so that all commands agree. */
static const gantry_field fields[] = {
    GANTRY_FIELD_DRIVER_VERSION,
    GANTRY_FIELD_UPTIME_SECONDS,
    GANTRY_FIELD_DEVICE_FILES,
    GANTRY_FIELD_PCI_DEVICES,
    GANTRY_FIELD_RDMA_PORTS,
    GANTRY_FIELD_LOGGED_XIDS,

    GANTRY_FIELD_UUID,
    GANTRY_FIELD_NAME,
    GANTRY_FIELD_PCI_BUS_ID,
    GANTRY_FIELD_PCI_DEVICE_ID,
    GANTRY_FIELD_PCI_SUBSYSTEM_ID,
    GANTRY_FIELD_SERIAL,
    GANTRY_FIELD_VBIOS_VERSION,
    GANTRY_FIELD_GSP_ENABLED,
    GANTRY_FIELD_VIRTUALIZATION,
    GANTRY_FIELD_VGPU_LICENSED,
    GANTRY_FIELD_COMPUTE_MODE,
    GANTRY_FIELD_PERSISTENCE_ENABLED,
    GANTRY_FIELD_MIG_ENABLED,
    GANTRY_FIELD_MIG_PENDING,
    GANTRY_FIELD_RECOVERY_ACTION,
    GANTRY_FIELD_RESET_REQUIRED,

    GANTRY_FIELD_ECC_ENABLED,
    GANTRY_FIELD_ECC_PENDING,
    GANTRY_FIELD_ECC_CORRECTED,
    GANTRY_FIELD_ECC_UNCORRECTED,
    GANTRY_FIELD_SRAM_THRESHOLD_EXCEEDED,
    GANTRY_FIELD_REMAPPED_ROWS_CORRECTABLE,
    GANTRY_FIELD_REMAPPED_ROWS_UNCORRECTABLE,
    GANTRY_FIELD_REMAP_PENDING,
    GANTRY_FIELD_REMAP_FAILED,
    GANTRY_FIELD_RETIRED_PAGES_PENDING,
    GANTRY_FIELD_RETIRED_PAGES_CORRECTABLE,
    GANTRY_FIELD_RETIRED_PAGES_UNCORRECTABLE,
    GANTRY_FIELD_MEMORY_TOTAL_BYTES,
    GANTRY_FIELD_MEMORY_USED_BYTES,
    GANTRY_FIELD_MEMORY_UNIFIED,

    GANTRY_FIELD_THROTTLE_REASONS,
    GANTRY_FIELD_THROTTLE_HW_THERMAL_SECONDS,
    GANTRY_FIELD_THROTTLE_HW_POWER_BRAKE_SECONDS,
    GANTRY_FIELD_TEMPERATURE_CELSIUS,
    GANTRY_FIELD_MEMORY_TEMPERATURE_CELSIUS,
    GANTRY_FIELD_TEMPERATURE_MARGIN_CELSIUS,
    GANTRY_FIELD_TEMPERATURE_SLOWDOWN_CELSIUS,
    GANTRY_FIELD_TEMPERATURE_SHUTDOWN_CELSIUS,
    GANTRY_FIELD_TEMPERATURE_MAX_OPERATING_CELSIUS,
    GANTRY_FIELD_TEMPERATURE_MEMORY_MAX_CELSIUS,
    GANTRY_FIELD_FAN_PERCENT,
    GANTRY_FIELD_POWER_WATTS,
    GANTRY_FIELD_POWER_LIMIT_ENFORCED_WATTS,
    GANTRY_FIELD_POWER_LIMIT_MAX_WATTS,
    GANTRY_FIELD_UTILIZATION_PERCENT,
    GANTRY_FIELD_PERFORMANCE_STATE,
    GANTRY_FIELD_CLOCK_SM_MHZ,
    GANTRY_FIELD_CLOCK_SM_MAX_MHZ,

    GANTRY_FIELD_NUMA_NODE,
    GANTRY_FIELD_GPU_NUMA_NODE,
    GANTRY_FIELD_PCIE_WIDTH,
    GANTRY_FIELD_PCIE_WIDTH_MAX,
    GANTRY_FIELD_PCIE_GENERATION,
    GANTRY_FIELD_PCIE_GENERATION_MAX,
    GANTRY_FIELD_PCIE_REPLAYS,

    GANTRY_FIELD_LINK,
    GANTRY_FIELD_LINK_STATE,
    GANTRY_FIELD_REMOTE_TYPE,
    GANTRY_FIELD_REMOTE_PCI_BUS_ID,
    GANTRY_FIELD_SPEED_BYTES_PER_SECOND,
    GANTRY_FIELD_REPLAY_ERRORS,
    GANTRY_FIELD_RECOVERY_ERRORS,
    GANTRY_FIELD_CRC_ERRORS,
    GANTRY_FIELD_RECEIVE_ERRORS,

    GANTRY_FIELD_FABRIC_STATE,
    GANTRY_FIELD_FABRIC_STATUS,
    GANTRY_FIELD_FABRIC_HEALTH,
    GANTRY_FIELD_FABRIC_HEALTH_MASK,
    GANTRY_FIELD_CLUSTER_UUID,
    GANTRY_FIELD_CLIQUE_ID,
    GANTRY_FIELD_XIDS,
    GANTRY_FIELD_XID_COUNT,
};

const gantry_field *gantry_health_fields(uint32_t *count)
{
    if (count)
        *count = GANTRY_LENGTH(fields);
    return fields;
}

static bool has_failed(const gantry_item *item, gantry_field field)
{
    return gantry_is_failed_reading(gantry_item_status(item, field));
}

struct failures {
    size_t count;
    gantry_status first;
    char names[160];
};

static void note(struct failures *failures, const gantry_item *item, gantry_field field)
{
    char owner[96] = "";

    if (gantry_dev_kind_of(item) == GANTRY_ITEM_NVLINK)
        gantry_text_append(owner, sizeof(owner), "an NVLink's ");
    else if (gantry_dev_kind_of(item) == GANTRY_ITEM_RDMA_PORT)
        gantry_text_append(owner, sizeof(owner), "%.64s's ", TEXT(item, NAME));
    if (failures->count == 0)
        failures->first = gantry_item_status(item, field);
    if (failures->count++ < NAMED_FIELDS)
        gantry_text_append(failures->names, sizeof(failures->names), "%s%s%s",
                           failures->names[0] ? ", " : "", owner,
                           gantry_dev_fields[field].info.name);
}

static void judge_failures(struct dev_case *c, const gantry_item *item, gantry_health_level level,
                           const char *advice)
{
    struct failures failures = { 0 };
    const gantry_item *link, *port;

    DEV_EACH(port, item, RDMA_PORTS)
    {
        if (has_failed(port, GANTRY_FIELD_PORT_STATE))
            note(&failures, port, GANTRY_FIELD_PORT_STATE);
    }
    if (has_failed(item, GANTRY_FIELD_NVLINKS))
        note(&failures, item, GANTRY_FIELD_NVLINKS);
    for (const gantry_field *field = fields; field < fields + GANTRY_LENGTH(fields); field++) {
        if (has_failed(item, *field))
            note(&failures, item, *field);
        /* A link that is down has little to tell. */
        DEV_EACH(link, item, NVLINKS)
        {
            if (has_failed(link, *field) && NUMBER(link, LINK_STATE) != GANTRY_NVLINK_INACTIVE) {
                note(&failures, link, *field);
                break;
            }
        }
    }
    if (failures.count > NAMED_FIELDS)
        gantry_text_append(failures.names, sizeof(failures.names), " and %zu more",
                           failures.count - NAMED_FIELDS);
    if (failures.count > 0)
        gantry_dev_conclude(c, level, advice, "cannot read %s: %s", failures.names,
                            gantry_status_string(failures.first));
}

static const char distrust[] = "Read the NVRM lines in dmesg; " RESET ", or reboot";

static void judge_bounds(struct dev_case *c)
{
    static const struct {
        gantry_field field, bound;
        double factor;
    } pairs[] = {
        { GANTRY_FIELD_MEMORY_USED_BYTES, GANTRY_FIELD_MEMORY_TOTAL_BYTES, 1 },
        { GANTRY_FIELD_PCIE_WIDTH, GANTRY_FIELD_PCIE_WIDTH_MAX, 1 },
        { GANTRY_FIELD_PCIE_GENERATION, GANTRY_FIELD_PCIE_GENERATION_MAX, 1 },
        { GANTRY_FIELD_POWER_LIMIT_ENFORCED_WATTS, GANTRY_FIELD_POWER_LIMIT_MAX_WATTS, 1.5 },
        /* A burst of work overshoots for a moment. */
        { GANTRY_FIELD_POWER_WATTS, GANTRY_FIELD_POWER_LIMIT_MAX_WATTS, 1.5 },
    };

    for (size_t i = 0; i < GANTRY_LENGTH(pairs); i++) {
        double value = gantry_dev_real_or(c->gpu, pairs[i].field, 0),
               bound = gantry_dev_real_or(c->gpu, pairs[i].bound, 0);

        if (bound > 0 && value > bound * pairs[i].factor)
            WARN(c, distrust, "%s is %.0f, yet %s is %.0f",
                 gantry_dev_fields[pairs[i].field].info.name, value,
                 gantry_dev_fields[pairs[i].bound].info.name, bound);
    }
}

static void judge_identity(struct dev_case *c)
{
    const char *uuid = TEXT(c->gpu, UUID), *address = TEXT(c->gpu, PCI_BUS_ID);
    const gantry_item *other;

    DEV_EACH(other, c->host, GPUS)
    {
        bool has_uuid = uuid[0] && strcmp(TEXT(other, UUID), uuid) == 0;

        if (other != c->gpu && NUMBER(other, STATE) == GANTRY_GPU_OK &&
            (has_uuid || (address[0] && strcmp(TEXT(other, PCI_BUS_ID), address) == 0))) {
            WARN(c, distrust, "GPU %" PRId64 " has the same %s", NUMBER(other, INDEX),
                 has_uuid ? "UUID" : "PCI address");
            break;
        }
    }
}

void gantry_dev_judge_readings(struct dev_case *c)
{
    const gantry_item *gpu = c->gpu;
    int vital = has_failed(gpu, GANTRY_FIELD_TEMPERATURE_CELSIUS) +
                has_failed(gpu, GANTRY_FIELD_POWER_WATTS) +
                has_failed(gpu, GANTRY_FIELD_MEMORY_TOTAL_BYTES) +
                has_failed(gpu, GANTRY_FIELD_ECC_UNCORRECTED);

    if (NUMBER(gpu, STATE) > GANTRY_GPU_OK || NUMBER(gpu, RESET_REQUIRED) > 0) {
        SKIP(c, "its state says why it cannot be read");
        return;
    }
    judge_failures(c, gpu, vital >= 2 ? GANTRY_HEALTH_FAILURE : GANTRY_HEALTH_WARNING, distrust);
    judge_bounds(c);
    judge_identity(c);
    if (gantry_item_status(gpu, GANTRY_FIELD_THROTTLE_REASONS) == DEV_NOT_ASKED ||
        NUMBER(gpu, STATE) < 0)
        SKIP(c, "too little was read");
    else
        PASS(c, "no reading fails");
}

void gantry_dev_judge_host_readings(struct dev_case *c)
{
    judge_failures(c, c->host, GANTRY_HEALTH_WARNING,
                   "Read dmesg for a driver or an adapter that hangs, and check GANTRY_KERNEL_LOG "
                   "and GANTRY_SYSROOT if they are set");
    SKIP(c, "no reading of the host fails");
}
