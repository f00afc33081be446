/* The verdicts are those of gantry/health.h. This file adds only what takes two readings to see. */
#include "tools/check/deep/sensors.h"

#include "base/status.h"
#include "tools/check/traits.h"
#include "util/clock.h"
#include "util/text.h"

#include <gantry/check.h>

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <inttypes.h>
#include <string.h>

#define SAMPLE_NS GANTRY_NS_PER_S
#define SETTLE_NS (2 * GANTRY_NS_PER_S)
#define SETTLE_STEP_NS (100 * GANTRY_NS_PER_MS)
/* An idle GPU has a few MiB in use, and a context takes hundreds. */
#define MAX_IDLE_BYTES ((int64_t)200 << 20)
/* Older drivers count their own memory as used. */
#define MAX_RESERVED_BYTES ((int64_t)1 << 30)
/* A sound link repeats a packet now and then. */
#define MAX_REPLAYS 100
#define MIN_CLOCK_SAMPLES 3
#define READ_DMESG "Read the NVRM lines in dmesg"

static const gantry_field own_fields[] = {
    GANTRY_FIELD_TEMPERATURE_CELSIUS, GANTRY_FIELD_POWER_WATTS,      GANTRY_FIELD_CLOCK_SM_MHZ,
    GANTRY_FIELD_CLOCK_SM_MAX_MHZ,    GANTRY_FIELD_THROTTLE_REASONS, GANTRY_FIELD_ECC_CORRECTED,
    GANTRY_FIELD_PCIE_REPLAYS,
};

static double real_of(const gantry_item *item, gantry_field field)
{
    double value = 0;

    gantry_item_real(item, field, &value);
    return value;
}

/* A container sees no processes of others, but it does see their memory. */
static void find_users(const gantry_item *gpu, struct deep_sensors *out)
{
    size_t count = gantry_item_count(gpu, GANTRY_FIELD_PROCESSES);
    int64_t used = check_int_or(gpu, GANTRY_FIELD_MEMORY_USED_BYTES, 0);
    bool knows_reserved = gantry_item_status(gpu, GANTRY_FIELD_MEMORY_RESERVED_BYTES) == GANTRY_OK;
    const char *name = "unnamed";
    char size[16];

    out->users[0] = '\0';
    if (count > 0) {
        const gantry_item *first = gantry_item_at(gpu, GANTRY_FIELD_PROCESSES, 0);

        gantry_item_text(first, GANTRY_FIELD_NAME, &name);
        gantry_text_append(out->users, sizeof(out->users),
                           "it is in use by process %" PRId64 " (%.100s)",
                           check_int_or(first, GANTRY_FIELD_PID, 0), name);
        if (count > 1)
            gantry_text_append(out->users, sizeof(out->users), " and %zu more", count - 1);
    } else if (used > (knows_reserved ? MAX_IDLE_BYTES : MAX_RESERVED_BYTES) && !out->is_partial &&
               !check_int_or(gpu, GANTRY_FIELD_MEMORY_UNIFIED, false)) {
        gantry_text_append(out->users, sizeof(out->users),
                           "%s of its memory is in use, by processes that cannot be seen from here",
                           gantry_text_from_bytes((uint64_t)used, size));
    }
}

/* Pinned memory then lies on the GPU's side of the host. It fails if those CPUs are not ours. */
static void move_near(const gantry_item *gpu)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    const char *list = "";
    cpu_set_t set;

    gantry_item_text(gpu, GANTRY_FIELD_CPU_SET, &list);
    if (cpus && list[0] && hwloc_bitmap_list_sscanf(cpus, list) == 0) {
        hwloc_cpuset_to_glibc_sched_affinity(NULL, cpus, &set, sizeof(set));
        sched_setaffinity(0, sizeof(set), &set);
    }
    hwloc_bitmap_free(cpus);
}

static void note_start(const gantry_snapshot *snapshot, const gantry_item *gpu,
                       struct deep_sensors *out)
{
    const char *uuid = "";

    gantry_item_text(gpu, GANTRY_FIELD_UUID, &uuid);
    snprintf(out->uuid, sizeof(out->uuid), "%s", uuid);
    out->index = check_int_or(gpu, GANTRY_FIELD_INDEX, out->index);
    out->pcie_generation = check_int_or(gpu, GANTRY_FIELD_PCIE_GENERATION_MAX, 0);
    out->pcie_width = check_int_or(gpu, GANTRY_FIELD_PCIE_WIDTH_MAX, 0);
    out->is_partial = check_int_or(gpu, GANTRY_FIELD_MIG_ENABLED, false) ||
                      check_int_or(gpu, GANTRY_FIELD_VIRTUALIZATION, 0) == GANTRY_VIRTUAL_VGPU;
    find_users(gpu, out);
    out->shares_memory = out->users[0] || check_int_or(gpu, GANTRY_FIELD_MEMORY_UNIFIED, false);
    out->corrected.first = out->corrected.last = check_int_or(gpu, GANTRY_FIELD_ECC_CORRECTED, -1);
    out->replays.first = out->replays.last = check_int_or(gpu, GANTRY_FIELD_PCIE_REPLAYS, -1);
    for (gantry_health_topic topic = 0; topic < DEEP_MAX_TOPICS && gantry_health_topic_name(topic);
         topic++) {
        gantry_health_verdict verdict = { .size = sizeof(verdict) };

        /* A reading that failed before the load is missing under it too, so that is reported. */
        if (topic != GANTRY_HEALTH_READINGS)
            gantry_health_judge(snapshot, gpu, topic, &verdict);
        out->levels_before[topic] = verdict.level;
    }
    move_near(gpu);
}

static gantry_status require_reading(const gantry_item *gpu, gantry_field field)
{
    gantry_status status = gantry_item_status(gpu, field);

    if (!gantry_is_failed_reading(status))
        return GANTRY_OK;
    return gantry_fail(status, "cannot read %s: %s", gantry_field_describe(field)->name,
                       gantry_status_string(status));
}

static gantry_status look(int ordinal, struct deep_sensors *out)
{
    gantry_snapshot *snapshot;
    const gantry_item *gpu;

    GANTRY_CHECK(gantry_snapshot_take(out->host, NULL, &snapshot));
    gantry_status status = gantry_snapshot_find_cuda(snapshot, ordinal, &gpu);

    if (status == GANTRY_OK)
        note_start(snapshot, gpu, out);
    if (status == GANTRY_OK && (status = require_reading(gpu, GANTRY_FIELD_PROCESSES)) == GANTRY_OK)
        status = require_reading(gpu, GANTRY_FIELD_MEMORY_USED_BYTES);
    gantry_snapshot_free(snapshot);
    return status;
}

gantry_status deep_sensors_open(int ordinal, struct deep_sensors *out)
{
    uint64_t end_ns = gantry_now_ns() + SETTLE_NS;
    uint32_t count;
    const gantry_field *fields = gantry_health_fields(&count);

    *out = (struct deep_sensors){ .index = ordinal };
    count = GANTRY_MIN(count, GANTRY_LENGTH(out->fields) - GANTRY_LENGTH(own_fields));
    memcpy(out->fields, own_fields, sizeof(own_fields));
    memcpy(out->fields + GANTRY_LENGTH(own_fields), fields, count * sizeof(*fields));
    out->field_count = count + GANTRY_LENGTH(own_fields);
    GANTRY_CHECK(gantry_host_open(NULL, &out->host));
    for (;;) {
        GANTRY_CHECK(look(ordinal, out));
        if (!out->users[0] || gantry_now_ns() >= end_ns)
            return GANTRY_OK;
        gantry_sleep_ns(SETTLE_STEP_NS);
    }
}

static void note_sample(const gantry_snapshot *snapshot, const gantry_item *gpu,
                        struct deep_sensors *sensors)
{
    double mhz = real_of(gpu, GANTRY_FIELD_CLOCK_SM_MHZ);
    int64_t excuses = GANTRY_THROTTLE_SW_POWER_CAP | GANTRY_THROTTLE_IDLE;

    sensors->samples++;
    sensors->max_celsius =
        GANTRY_MAX(sensors->max_celsius, real_of(gpu, GANTRY_FIELD_TEMPERATURE_CELSIUS));
    sensors->max_watts = GANTRY_MAX(sensors->max_watts, real_of(gpu, GANTRY_FIELD_POWER_WATTS));
    sensors->max_mhz = GANTRY_MAX(sensors->max_mhz, mhz);
    sensors->min_mhz = sensors->min_mhz > 0 ? GANTRY_MIN(sensors->min_mhz, mhz) : mhz;
    sensors->peak_mhz = real_of(gpu, GANTRY_FIELD_CLOCK_SM_MAX_MHZ);
    sensors->slow_samples += mhz > 0 && mhz < sensors->peak_mhz / 2 &&
                             !(check_int_or(gpu, GANTRY_FIELD_THROTTLE_REASONS, 0) & excuses);
    sensors->corrected.last =
        check_int_or(gpu, GANTRY_FIELD_ECC_CORRECTED, sensors->corrected.last);
    sensors->replays.last = check_int_or(gpu, GANTRY_FIELD_PCIE_REPLAYS, sensors->replays.last);
    for (gantry_health_topic topic = 0; topic < DEEP_MAX_TOPICS && gantry_health_topic_name(topic);
         topic++) {
        gantry_health_verdict verdict = { .size = sizeof(verdict) };

        gantry_health_judge(snapshot, gpu, topic, &verdict);
        if (verdict.level > sensors->worst[topic].level)
            sensors->worst[topic] = verdict;
    }
}

void deep_sensors_sample(struct deep_sensors *sensors, bool is_last)
{
    gantry_snapshot_opts opts = { sizeof(opts), .fields = sensors->fields,
                                  .field_count = sensors->field_count };
    gantry_snapshot *snapshot = NULL;
    const gantry_item *gpu;

    if (!sensors->uuid[0] || (!is_last && gantry_now_ns() < sensors->next_sample_ns))
        return;
    if (gantry_snapshot_take(sensors->host, &opts, &snapshot) == GANTRY_OK &&
        gantry_snapshot_find(snapshot, sensors->uuid, &gpu) == GANTRY_OK)
        note_sample(snapshot, gpu, sensors);
    else
        snprintf(sensors->problem, sizeof(sensors->problem), "%s", gantry_last_error());
    gantry_snapshot_free(snapshot);
    sensors->next_sample_ns = gantry_now_ns() + SAMPLE_NS;
}

static int64_t rise_of(struct deep_counter counter)
{
    return counter.first < 0 ? 0 : counter.last - counter.first;
}

/* The result, under a name that ends with `topic`. */
static struct check_result concern(struct check_result about, enum check_verdict verdict,
                                   const char *topic, const char *advice)
{
    static char name[96];

    snprintf(name, sizeof(name), "%s.%s", about.name, topic);
    about.verdict = verdict;
    about.name = name;
    about.advice = advice;
    return about;
}

/* The driver reads the flash for this, which is too slow for the periodic check. */
static void report_inforom(const struct deep_sensors *sensors, struct check_worker *worker,
                           struct check_result about)
{
    static const gantry_field field = GANTRY_FIELD_INFOROM_VALID;
    gantry_snapshot_opts opts = { sizeof(opts), .fields = &field, .field_count = 1 };
    gantry_snapshot *snapshot = NULL;
    const gantry_item *gpu;

    if (gantry_snapshot_take(sensors->host, &opts, &snapshot) != GANTRY_OK ||
        gantry_snapshot_find(snapshot, sensors->uuid, &gpu) != GANTRY_OK ||
        require_reading(gpu, field) != GANTRY_OK)
        check_send(worker, concern(about, CHECK_WARN, "inforom", READ_DMESG),
                   "its InfoROM was not checked: %s", gantry_last_error());
    else if (!check_int_or(gpu, field, true))
        check_send(worker,
                   concern(about, CHECK_WARN, "inforom",
                           "Reboot; if it stays so, ask the vendor to repair or replace the GPU"),
                   "its InfoROM, which records its errors and repairs, is corrupt");
    gantry_snapshot_free(snapshot);
}

static void report_concerns(const struct deep_sensors *sensors, struct check_worker *worker,
                            struct check_result about)
{
    for (gantry_health_topic topic = 0; topic < DEEP_MAX_TOPICS; topic++) {
        const gantry_health_verdict *worst = &sensors->worst[topic];

        if (worst->level > GANTRY_MAX(sensors->levels_before[topic], GANTRY_HEALTH_OK))
            check_send(
                worker,
                concern(about, worst->level == GANTRY_HEALTH_FAILURE ? CHECK_FAIL : CHECK_WARN,
                        gantry_health_topic_name(topic), worst->advice),
                "%s%s", topic == GANTRY_HEALTH_READINGS ? "" : "under load: ", worst->detail);
    }
    if (rise_of(sensors->corrected) > 0)
        check_send(worker,
                   concern(about, CHECK_WARN, "ecc",
                           "Run the check again, and replace the GPU if errors keep coming"),
                   "%" PRId64 " ECC errors were corrected during the tests",
                   rise_of(sensors->corrected));
    if (rise_of(sensors->replays) > MAX_REPLAYS)
        check_send(worker,
                   concern(about, CHECK_WARN, "pcie", "Reseat the GPU, and its riser or cable"),
                   "the PCIe link repeated %" PRId64 " packets during the tests",
                   rise_of(sensors->replays));
    if (sensors->samples >= MIN_CLOCK_SAMPLES && sensors->slow_samples > sensors->samples / 2)
        check_send(worker,
                   concern(about, CHECK_WARN, "clock",
                           "See whether someone has locked the clocks; nvidia-smi -rgc frees them"),
                   "under load the clock stayed below half of its %.0f MHz", sensors->peak_mhz);
    if (sensors->blind_spot[0])
        check_send(worker, concern(about, CHECK_WARN, "readings", READ_DMESG),
                   "before the load: %s", sensors->blind_spot);
    if (sensors->uuid[0])
        report_inforom(sensors, worker, about);
    if (sensors->problem[0])
        check_send(worker, concern(about, CHECK_FAIL, "state", "Look for an Xid in dmesg"),
                   "NVML stopped answering under load: %s", sensors->problem);
}

void deep_sensors_report(const struct deep_sensors *sensors, struct check_worker *worker,
                         struct check_result about)
{
    struct check_result summary = about;
    struct check_fact *fact = summary.facts;
    char detail[256] = "";

    while (fact->key)
        fact++;
    if (sensors->max_celsius > 0) {
        gantry_text_append(detail, sizeof(detail), ", up to %.0f C", sensors->max_celsius);
        *fact++ = (struct check_fact){ "max_temperature_celsius", NULL, CHECK_REAL,
                                       sensors->max_celsius };
    }
    if (sensors->max_watts > 0) {
        gantry_text_append(detail, sizeof(detail), ", up to %.0f W", sensors->max_watts);
        *fact++ = (struct check_fact){ "max_power_watts", NULL, CHECK_REAL, sensors->max_watts };
    }
    if (sensors->min_mhz > 0) {
        gantry_text_append(detail, sizeof(detail), ", %.0f to %.0f MHz", sensors->min_mhz,
                           sensors->max_mhz);
        *fact++ = (struct check_fact){ "min_clock_sm_mhz", NULL, CHECK_REAL, sensors->min_mhz };
    }
    if (sensors->corrected.first >= 0 && rise_of(sensors->corrected) == 0)
        gantry_text_append(detail, sizeof(detail), ", no new corrected ECC error");
    summary.verdict = detail[0] ? CHECK_PASS : CHECK_SKIP;
    check_send(worker, summary, "%s", detail[0] ? detail + strlen(", ") : "NVML gave no readings");
    report_concerns(sensors, worker, about);
}
