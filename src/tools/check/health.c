/* Finds the GPUs through NVML, and words the library's verdicts on the host and on each. */
#include "base/status.h"
#include "tools/check/expect.h"
#include "tools/check/hosts.h"
#include "tools/check/steps.h"
#include "tools/check/traits.h"
#include "util/text.h"

#include <gantry/health.h>
#include <gantry/recording.h>

#include <inttypes.h>
#include <string.h>

static const char *model_of(const gantry_snapshot *snapshot, size_t position)
{
    return check_text_or(gantry_snapshot_gpu(snapshot, position), GANTRY_FIELD_NAME, "unnamed GPU");
}

static size_t count_model(const gantry_snapshot *snapshot, const char *model, size_t end)
{
    size_t count = 0;

    for (size_t i = 0; i < end; i++)
        count += strcmp(model_of(snapshot, i), model) == 0;
    return count;
}

static void report_inventory(struct check_worker *worker, const gantry_snapshot *snapshot)
{
    size_t count = gantry_snapshot_gpu_count(snapshot);
    char models[512] = "";

    for (size_t i = 0; i < count; i++) {
        const char *model = model_of(snapshot, i);

        if (count_model(snapshot, model, i) == 0)
            gantry_text_append(models, sizeof(models), "%zu x %s, ",
                               count_model(snapshot, model, count), model);
    }
    struct check_result result = { CHECK_PASS, "health.driver",
                                   .facts = {
                                       { "gpu_count", NULL, CHECK_INTEGER, (double)count } } };

    check_send(worker, result, "%sdriver %s", models,
               check_text_or(gantry_snapshot_host(snapshot), GANTRY_FIELD_DRIVER_VERSION,
                             "of unknown version"));
}

/* A result that says where it is from. `gpu` is NULL for one about the host. */
static struct check_result about(const gantry_snapshot *snapshot, const gantry_item *gpu,
                                 enum check_verdict verdict, const char *name, const char *advice)
{
    int64_t index = check_int_or(gpu, GANTRY_FIELD_INDEX, -1);

    return (
        struct check_result){ verdict, name, advice,
                              .facts = {
                                  { "hostname", check_text_or(gantry_snapshot_host(snapshot),
                                                              GANTRY_FIELD_HOSTNAME, NULL) },
                                  { gpu ? "uuid" : NULL,
                                    check_text_or(gpu, GANTRY_FIELD_UUID, NULL) },
                                  { "pci_bus_id",
                                    check_text_or(gpu, GANTRY_FIELD_PCI_BUS_ID, NULL) },
                                  { "serial", check_text_or(gpu, GANTRY_FIELD_SERIAL, NULL) },
                                  { index >= 0 ? "gpu" : NULL, NULL, CHECK_INTEGER, (double)index },
                              } };
}

static void send_verdict(struct check_worker *worker, const gantry_snapshot *snapshot,
                         const gantry_item *gpu, const char *name,
                         const gantry_health_verdict *verdict)
{
    static const enum check_verdict verdicts[] = { CHECK_SKIP, CHECK_PASS, CHECK_WARN, CHECK_FAIL };

    check_send(worker,
               about(snapshot, gpu, verdicts[verdict->level], name,
                     verdict->advice[0] ? verdict->advice : NULL),
               "%s", verdict->detail);
}

static void report_host(struct check_worker *worker, const gantry_snapshot *snapshot)
{
    gantry_status log =
        gantry_item_status(gantry_snapshot_host(snapshot), GANTRY_FIELD_LOGGED_XIDS);
    const char *topic;
    char name[64];

    for (gantry_health_topic at = 0; (topic = gantry_health_topic_name(at)); at++) {
        gantry_health_verdict verdict = { .size = sizeof(verdict) };

        gantry_health_judge_host(snapshot, at, &verdict);
        snprintf(name, sizeof(name), "health.%s", topic);
        /* A log that was not read is a blind spot. Of one that was, each GPU's result tells. */
        bool is_notable = at == GANTRY_HEALTH_XID
                              ? log != GANTRY_OK && log != GANTRY_ERR_INVALID_STATE
                              : verdict.level == GANTRY_HEALTH_OK;

        if (is_notable || verdict.level >= GANTRY_HEALTH_WARNING)
            send_verdict(worker, snapshot, NULL, name, &verdict);
    }
}

/* A result for each concern, or else one that lists what was found well. */
static void report_gpu(struct check_worker *worker, const gantry_snapshot *snapshot,
                       size_t position, const struct check_difference *difference)
{
    const gantry_item *gpu = gantry_snapshot_gpu(snapshot, position);
    char gpu_name[40], name[64], well[512] = "", unknown[256] = "";
    bool has_concern = difference->verdict != CHECK_PASS;
    const char *topic;

    snprintf(gpu_name, sizeof(gpu_name), "health.gpu%" PRId64,
             check_int_or(gpu, GANTRY_FIELD_INDEX, (int64_t)position));
    for (gantry_health_topic at = 0; (topic = gantry_health_topic_name(at)); at++) {
        gantry_health_verdict verdict = { .size = sizeof(verdict) };

        gantry_health_judge(snapshot, gpu, at, &verdict);
        snprintf(name, sizeof(name), "%s.%s", gpu_name, topic);
        if (verdict.level >= GANTRY_HEALTH_WARNING) {
            has_concern = true;
            send_verdict(worker, snapshot, gpu, name, &verdict);
        } else if (verdict.level == GANTRY_HEALTH_OK) {
            gantry_text_append(well, sizeof(well), "%s%s", well[0] ? ", " : "", verdict.detail);
        } else if (!unknown[0]) {
            gantry_text_append(unknown, sizeof(unknown), "%s", verdict.detail);
        }
    }
    snprintf(name, sizeof(name), "%s.expect", gpu_name);
    if (difference->verdict != CHECK_PASS)
        check_send(worker, about(snapshot, gpu, difference->verdict, name, difference->advice),
                   "%s", difference->detail);
    if (!has_concern)
        check_send(worker, about(snapshot, gpu, well[0] ? CHECK_PASS : CHECK_SKIP, gpu_name, NULL),
                   "%s", well[0] ? well : unknown);
}

static void report_gpus(struct check_worker *worker, const gantry_snapshot *snapshot,
                        const gantry_snapshot *expected)
{
    const gantry_item *model = gantry_snapshot_host(expected);
    struct check_difference of_host = { 0 };
    bool has_odd_gpu = false;

    if (expected)
        check_expect_host(snapshot, expected, &of_host);
    if (of_host.verdict != CHECK_PASS)
        check_send(worker, about(snapshot, NULL, of_host.verdict, "health.expect", of_host.advice),
                   "%s", of_host.detail);
    for (size_t i = 0; i < gantry_snapshot_gpu_count(snapshot); i++) {
        struct check_difference of_gpu = { 0 };

        if (expected)
            check_expect_gpu(snapshot, i, expected, &of_gpu);
        report_gpu(worker, snapshot, i, &of_gpu);
        of_host.compared += of_gpu.compared;
        has_odd_gpu |= of_gpu.verdict != CHECK_PASS || (expected && of_gpu.compared == 0);
    }
    if (expected && of_host.verdict == CHECK_PASS && !has_odd_gpu)
        check_report(worker, CHECK_PASS, "health.expect", NULL,
                     "%zu facts agree with the %srecording of %s", of_host.compared,
                     check_int_or(model, GANTRY_FIELD_SIMULATED, false) ? "simulated " : "",
                     check_text_or(model, GANTRY_FIELD_HOSTNAME, "an unnamed host"));
}

static bool may_open_any(const gantry_snapshot *snapshot)
{
    for (size_t i = 0; i < gantry_snapshot_gpu_count(snapshot); i++) {
        if (check_int_or(gantry_snapshot_gpu(snapshot, i), GANTRY_FIELD_STATE, -1) !=
            GANTRY_GPU_DENIED)
            return true;
    }
    return false;
}

void check_health_report(struct check_worker *worker, const gantry_snapshot *snapshot,
                         const gantry_snapshot *expected)
{
    if (gantry_snapshot_gpu_count(snapshot) == 0)
        check_report_no_gpu(worker, "health", "the driver lists none");
    else
        report_inventory(worker, snapshot);
    if (worker->requires_gpu && gantry_snapshot_gpu_count(snapshot) > 0 && !may_open_any(snapshot))
        check_report_no_gpu(worker, "health", "this process may open none of them");
    report_host(worker, snapshot);
    report_gpus(worker, snapshot, expected);
}

/* The judge's fields, and those of the traits if anything is to be compared. */
static gantry_status take_snapshot(const struct check_worker *worker, gantry_snapshot **out)
{
    gantry_field fields[256];
    gantry_snapshot_opts opts = { sizeof(opts), .fields = fields,
                                  .topology = worker->expected_path != NULL };
    const gantry_field *judged = gantry_health_fields(&opts.field_count);
    const struct check_trait *trait;

    memcpy(fields, judged, opts.field_count * sizeof(*fields));
    for (size_t i = 0; (worker->expected_path || worker->in_job) && (trait = check_trait_at(i));
         i++) {
        if (gantry_field_describe(trait->field)->type != GANTRY_VALUE_LIST)
            fields[opts.field_count++] = trait->field;
    }
    return gantry_snapshot_take(NULL, &opts, out);
}

/* Reports a concern on a topic of the host that rests on one field, and needs no driver. */
static void report_from_kernel(struct check_worker *worker, gantry_health_topic topic,
                               gantry_field field)
{
    gantry_snapshot_opts opts = { sizeof(opts), .fields = &field, .field_count = 1 };
    gantry_health_verdict verdict = { .size = sizeof(verdict) };
    gantry_snapshot *snapshot;
    gantry_status status = gantry_snapshot_take(NULL, &opts, &snapshot);
    char name[64];

    if (status != GANTRY_OK) {
        check_report_error(worker, "health.readings", status, "Check that /sys is mounted");
        return;
    }
    if (gantry_is_failed_reading(gantry_item_status(gantry_snapshot_host(snapshot), field)))
        topic = GANTRY_HEALTH_READINGS;
    snprintf(name, sizeof(name), "health.%s", gantry_health_topic_name(topic));
    gantry_health_judge_host(snapshot, topic, &verdict);
    if (verdict.level >= GANTRY_HEALTH_WARNING)
        send_verdict(worker, snapshot, NULL, name, &verdict);
    gantry_snapshot_free(snapshot);
}

static bool is_judged(gantry_field field)
{
    uint32_t count;
    const gantry_field *judged = gantry_health_fields(&count);

    while (count > 0 && judged[count - 1] != field)
        count--;
    return count > 0;
}

/* The verdicts cover their own readings, and --expect those that it compares. This is for the
 * others that a job's hosts are compared by. */
static void report_unread_traits(struct check_worker *worker, const gantry_snapshot *snapshot,
                                 const gantry_item *gpu)
{
    const struct check_trait *trait;

    for (size_t i = 0; (trait = check_trait_at(i)); i++) {
        gantry_status status = gantry_item_status(gpu, trait->field);

        if (trait->kind == GANTRY_ITEM_GPU && !trait->count && !is_judged(trait->field) &&
            gantry_is_failed_reading(status) &&
            check_int_or(gpu, GANTRY_FIELD_STATE, -1) == GANTRY_GPU_OK)
            check_send(
                worker,
                about(snapshot, gpu, CHECK_WARN, "health.hosts", "Read the NVRM lines in dmesg"),
                "cannot read %s: %s", trait->name, gantry_status_string(status));
    }
}

static void run(struct check_worker *worker)
{
    gantry_snapshot *snapshot = NULL, *expected = NULL;
    gantry_status status =
        worker->expected_path ? gantry_snapshot_load(worker->expected_path, &expected) : GANTRY_OK;

    if (status != GANTRY_OK) {
        check_report_error(worker, "health.expect", status, "Check that /proc is mounted");
        return;
    }
    worker->requires_gpu |= expected != NULL;
    check_doing(worker, "asking NVML");
    status = take_snapshot(worker, &snapshot);
    if (status == GANTRY_ERR_NO_LIBRARY) {
        check_report_no_gpu(worker, "health", "there is no NVIDIA driver");
        /* The bus tells a host that has no GPU from one that has lost its driver. */
        report_from_kernel(worker, GANTRY_HEALTH_BUS, GANTRY_FIELD_PCI_DEVICES);
    } else if (status == GANTRY_ERR_PERMISSION) {
        check_report_error(worker, "health.driver", status,
                           "Give this user access to /dev/nvidia*");
    } else if (status != GANTRY_OK) {
        check_report_error(worker, "health.driver", status,
                           "If the driver was upgraded since the last boot, reboot; otherwise "
                           "read the NVRM lines in dmesg");
        /* One broken GPU can keep NVML from starting, and then only the log says which. */
        report_from_kernel(worker, GANTRY_HEALTH_XID, GANTRY_FIELD_LOGGED_XIDS);
    } else {
        check_health_report(worker, snapshot, expected);
        for (size_t i = 0; worker->in_job && !expected && i < gantry_snapshot_gpu_count(snapshot);
             i++)
            report_unread_traits(worker, snapshot, gantry_snapshot_gpu(snapshot, i));
    }
    if (status == GANTRY_OK || status == GANTRY_ERR_NO_LIBRARY)
        check_hosts_send(worker, snapshot);
    gantry_snapshot_free(snapshot);
    gantry_snapshot_free(expected);
}

const struct check_step check_health = {
    .name = "health",
    .heading = "GPUs",
    .timeout_ms = 30000,
    .run = run,
    .conclude = check_hosts_compare,
    .advice = "Read the NVRM lines in dmesg; reload the driver or reboot",
};
