/* The life of the driver: absent, incomplete, shared, forked. */
#include "device/fixture.h"

#include "vendor/nvml.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void a_host_starts_without_a_driver_and_backs_off(void)
{
    open_host("nvmlInit_v2=9", PATIENT_MS);
    uint64_t began_ns = gantry_now_ns();

    for (int i = 0; i < 100; i++)
        assert_fails(try_take(NULL), GANTRY_ERR_NO_LIBRARY, "driver is not loaded");
    assert_true(fake_nvml_calls("nvmlInit_v2") <=
                1 + (gantry_now_ns() - began_ns) / (250 * GANTRY_NS_PER_MS));
    assert_int_equal(fake_nvml_calls("nvmlShutdown"), 0);
    fake_nvml_add("nvmlInit_v2=0");
    await_state(0, GANTRY_GPU_OK);
    close_host();
}

static void an_init_that_hangs_times_out(void)
{
    open_host("nvmlInit_v2=hang", 20);
    assert_fails(try_take(NULL), GANTRY_ERR_TIMEOUT, "has not answered");
    assert_fails(try_take(NULL), GANTRY_ERR_TIMEOUT, "has not answered");
    gantry_host_close(host);
    open_host("", PATIENT_MS);
    fake_nvml_add("nvmlInit_v2=0");
    await_state(0, GANTRY_GPU_OK);
    assert_int_equal(fake_nvml_calls("nvmlInit_v2"), 1);
    close_host();
}

static void a_gpu_that_crawls_is_not_waited_for_to_the_end(void)
{
    open_host("nvswitch; gpus=2; gpu0.nvml*=slow", 200);
    await_state(1, GANTRY_GPU_OK);
    assert_int(gpu(0), STATE, GANTRY_GPU_HUNG);
    fake_nvml_add("gpu0.nvml*=0");
    await_state(0, GANTRY_GPU_OK);
    close_host();
}

#define take_briefly(...) take(.longest_wait_ms = 20, __VA_ARGS__)

/* Takes brief snapshots until the GPU has that reading. */
static void await_reading(size_t position, gantry_field field, int64_t expected)
{
    uint64_t end_ns = gantry_now_ns() + PATIENT_MS * GANTRY_NS_PER_MS;

    for (int64_t found = -1; found != expected; gantry_sleep_ns(10 * GANTRY_NS_PER_MS)) {
        assert_true(gantry_now_ns() < end_ns);
        take_briefly();
        gantry_item_int(gpu(position), field, &found);
    }
}

static void a_late_gpu_keeps_its_reading_and_holds_up_no_other(void)
{
    open_host("nvswitch; gpus=2", 10 * PATIENT_MS);
    take(.longest_wait_ms = PATIENT_MS);
    fake_nvml_add("gpu0.nvml*=hang; gpu*.temperature=70");
    await_reading(1, F(TEMPERATURE_CELSIUS), 70);
    assert_int(gpu(0), STATE, GANTRY_GPU_OK);
    assert_int(gpu(0), TEMPERATURE_CELSIUS, 45);
    assert_count(gpu(0), NVLINKS, 18);
    assert_true(real_of(gpu(0), F(SAMPLE_AGE_SECONDS)) >= 0.02);

    take_briefly(ONLY(F(POWER_WATTS)));
    assert_unknown(gpu(0), POWER_WATTS, NOT_READY);
    assert_text(gpu(0), UUID, "GPU-00000000-5151-4000-8000-000000000000");

    fake_nvml_add("gpu0.nvml*=0");
    take();
    assert_int(gpu(0), TEMPERATURE_CELSIUS, 70);
    close_host();
}

static void a_gpu_that_is_always_late_is_still_read(void)
{
    open_host("gpus=2; gpu0.nvmlDeviceGetHandle*=slow", PATIENT_MS);
    await_reading(0, F(TEMPERATURE_CELSIUS), 45);
    fake_nvml_add("gpu0.temperature=70");
    await_reading(0, F(TEMPERATURE_CELSIUS), 70);
    fake_nvml_add("gpu0.nvmlDeviceGetMigMode=15");
    await_reading(0, F(STATE), GANTRY_GPU_LOST);
    take_briefly();
    assert_int(gpu(0), STATE, GANTRY_GPU_LOST);
    assert_unknown(gpu(0), TEMPERATURE_CELSIUS, DEVICE_LOST);
    assert_text(gpu(0), UUID, "GPU-00000000-5151-4000-8000-000000000000");
    assert_int_equal(gantry_snapshot_gpu_count(snapshot), 2);
    close_host();
}

static void a_late_gpu_comes_to_be_hung_and_returns(void)
{
    open_host("gpus=2; gpu0.nvml*=hang", HASTY_MS);
    await_reading(0, F(STATE), GANTRY_GPU_HUNG);
    fake_nvml_add("gpu0.nvml*=0");
    await_reading(0, F(STATE), GANTRY_GPU_OK);
    assert_int_equal(gantry_snapshot_gpu_count(snapshot), 2);
}

static void a_late_first_reading_is_not_ready_and_restarts_nothing(void)
{
    open_host("gpu0.nvml*=hang", PATIENT_MS);
    take_briefly();
    assert_unknown(gpu(0), STATE, NOT_READY);
    assert_unknown(gpu(0), POWER_WATTS, NOT_READY);
    fake_nvml_add("gpu0.nvml*=0");
    await_reading(0, F(STATE), GANTRY_GPU_OK);
    assert_int_equal(fake_nvml_calls("nvmlInit_v2"), 1);
    close_host();
}

static void a_late_gpu_at_a_new_index_has_one_row(void)
{
    start("gpus=1; gpu0.uuid=GPU-00000001-5151-4000-8000-000000000001");
    fake_nvml_add("gpus=2; gpu0.uuid=GPU-another; gpu1.nvml*=hang");
    take_briefly();
    fake_nvml_add("gpu1.nvml*=0");
    take();
    assert_int_equal(gantry_snapshot_gpu_count(snapshot), 2);
}

static void a_late_reading_does_not_outlive_an_absence(void)
{
    start("gpus=2");
    fake_nvml_add("gpu1.nvml*=hang");
    take_briefly();
    fake_nvml_add("gpu1.nvml*=0; nvmlDeviceGetCount_v2=999");
    take_briefly();
    assert_int(gpu(1), STATE, GANTRY_GPU_LOST);
    let_gpm_age(); /* the late reading ends meanwhile */
    fake_nvml_add("gpu1.nvml*=hang; nvmlDeviceGetCount_v2=0");
    take_briefly();
    assert_true(gantry_item_status(gpu(1), F(POWER_WATTS)) != GANTRY_OK);
}

static void a_late_recovery_is_not_restarted_again(void)
{
    start("");
    fake_nvml_add("gpu0.nvml*=15");
    take();
    fake_nvml_add("gpu0.nvml*=0; gpu0.nvmlDeviceGetHandle*=hang");
    take_briefly();
    assert_int(gpu(0), STATE, GANTRY_GPU_LOST);
    assert_int_equal(fake_nvml_calls("nvmlInit_v2"), 2);
    fake_nvml_add("gpu0.nvml*=0");
    gantry_sleep_ns(500 * GANTRY_NS_PER_MS); /* another restart falls due */
    await_reading(0, F(STATE), GANTRY_GPU_OK);
    assert_int_equal(fake_nvml_calls("nvmlInit_v2"), 2);
}

static void xids_that_wait_at_a_restart_are_counted_once(void)
{
    start("");
    fake_nvml_add("gpu0.nvmlDeviceGetHandle*=15");
    take();
    fake_nvml_add("gpu0.xids=79; nvmlInit_v2=999");
    take();
    assert_int(gpu(0), STATE, GANTRY_GPU_LOST);
    assert_int(gpu(0), XID_COUNT, 1);
    fake_nvml_add("gpu0.nvml*=0; nvmlInit_v2=0");
    await_state(0, GANTRY_GPU_OK);
    assert_int(gpu(0), XID_COUNT, 1);
    close_host();
}

static void a_lost_gpu_keeps_its_xid_count_though_its_queue_fails(void)
{
    start("gpus=2");
    fake_nvml_add("gpu0.xids=79");
    take();
    fake_nvml_add("gpu0.nvml*=15; nvmlEventSetWait_v2=999");
    take();
    assert_int(gpu(0), STATE, GANTRY_GPU_LOST);
    assert_int(gpu(0), XID_COUNT, 1);
    assert_int_equal(gantry_item_status(gpu(1), GANTRY_FIELD_XID_COUNT), GANTRY_ERR_VENDOR);
    close_host();
}

static void the_failure_of_an_xid_queue_ends_with_a_restart(void)
{
    start("");
    fake_nvml_add("gpu0.nvmlDeviceGetHandle*=15; nvmlEventSetWait_v2=999");
    take();
    fake_nvml_add("nvmlInit_v2=999");
    take();
    fake_nvml_add("gpu0.nvml*=0; nvmlInit_v2=0; nvmlEventSetWait_v2=0");
    await_state(0, GANTRY_GPU_OK);
    assert_int(gpu(0), XID_COUNT, 0);
    close_host();
}

static void odd_counts_and_versions_are_explained(void)
{
    use_scenario("gpus=0");
    take();
    assert_int_equal(gantry_snapshot_gpu_count(snapshot), 0);
    fake_nvml_add("gpus=-1");
    assert_fails(try_take(NULL), GANTRY_ERR_VENDOR, "claims 4294967295 GPUs");
    fake_nvml_add("nvmlInit_v2=18");
    assert_fails(try_take(NULL), GANTRY_ERR_VENDOR, "different versions");
    assert_int_equal(fake_nvml_resources(), 0);
}

static void a_gpu_that_leaves_the_list_stays_in_ours(void)
{
    start("gpus=3; gpu2.nvmlDeviceGetHandle*=4");
    assert_int(gpu(2), STATE, GANTRY_GPU_DENIED);
    assert_unknown(gpu(2), POWER_WATTS, PERMISSION);
    fake_nvml_add("gpus=1; gpu0.uuid=GPU-00000001-5151-4000-8000-000000000001");
    take();
    assert_text(gpu(0), STATE, "ok");
    assert_text(gpu(1), UUID, "GPU-00000000-5151-4000-8000-000000000000");
    assert_text(gpu(1), PROBLEM, "the driver no longer lists it");
    const gantry_item *found;

    assert_ok(gantry_snapshot_find(snapshot, "0", &found));
    assert_ptr_equal(found, gpu(0));
}

static void the_programs_own_init_is_left_alone(void)
{
    const struct gantry_nvml *nvml;

    use_scenario("");
    assert_ok(gantry_nvml_load(&nvml));
    assert_int_equal(nvml->nvmlInit_v2(), 0);
    start("");
    fake_nvml_add("gpu0.nvml*=15");
    take();
    take();
    assert_int_equal(fake_nvml_calls("nvmlInit_v2"), 3);
    gantry_host_close(host);
    assert_int_equal(fake_nvml_resources(), 1);
}

static void *poll_some(void *shared)
{
    for (int i = 0; i < 10; i++) {
        gantry_snapshot *mine;

        assert_ok(gantry_snapshot_take(i % 2 ? shared : NULL, NULL, &mine));
        assert_real(gantry_snapshot_gpu(mine, 1), POWER_WATTS, 312.45);
        gantry_snapshot_free(mine);
    }
    return NULL;
}

static void poll_on_threads(void)
{
    pthread_t threads[4];

    for (size_t i = 0; i < GANTRY_LENGTH(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, poll_some, host), 0);
    for (size_t i = 0; i < GANTRY_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

static void threads_share_one_init(void)
{
    setenv("GANTRY_NVML_TIMEOUT_MS", "60s", 1);
    open_host("gpus=2", 0);
    poll_on_threads();
    assert_int_equal(fake_nvml_calls("nvmlInit_v2"), 1);
    close_host();
    poll_on_threads();
    assert_int_equal(fake_nvml_resources(), 0);
}

static void fork_and_poll(void)
{
    start("");
    pid_t child = test_fork();

    if (child == 0) {
        take(); /* the fake aborts unless the child initialises for itself */
        assert_text(gpu(0), STATE, "ok");
        close_host();
        _exit(0);
    }
    test_join(child);
    take();
    close_host();
}

static void a_host_survives_fork(void **state)
{
#ifdef __SANITIZE_THREAD__
    skip(); /* ThreadSanitizer forbids new threads after such a fork */
#endif
    test_run_isolated(&(void *){ (void *)fork_and_poll });
}

#define SMALL_HOST "nvswitch; gpus=2; gpu*.links=2; gpu1.mig=1; gpu1.migs=1;"
#define MAX_LOSSES 30 /* of some 300 values */

/* Whatever is known in `poorer` is as in `whole`. Returns how many values it has lost. */
static int count_losses(const gantry_item *whole, const gantry_item *poorer)
{
    const gantry_field_info *info;
    int losses = 0;

    for (gantry_field field = 0; (info = gantry_field_describe(field)); field++) {
        if (gantry_item_status(whole, field) != GANTRY_OK || info->unit == GANTRY_UNIT_SECONDS ||
            field == F(RECORDING))
            continue;
        if (gantry_item_status(poorer, field) != GANTRY_OK) {
            losses++;
        } else if (info->type == GANTRY_VALUE_LIST) {
            assert_int_equal(gantry_item_count(whole, field), gantry_item_count(poorer, field));
            for (size_t i = 0; i < gantry_item_count(whole, field); i++)
                losses +=
                    count_losses(gantry_item_at(whole, field, i), gantry_item_at(poorer, field, i));
        } else if (info->type == GANTRY_VALUE_TEXT) {
            assert_string_equal(text_of(whole, field), text_of(poorer, field));
        } else if (field != F(MEMORY_USED_BYTES) &&
                   real_of(whole, field) != real_of(poorer, field)) {
            fail_msg("%s differs", info->name);
        }
    }
    return losses;
}

static bool has_twin(const char *name)
{
    static const char *const twins[] = { "CudaDriverVersion", "PciInfo",       "CpuAffinity",
                                         "RunningProcesses",  "CurrentClocks", "EventSetWait",
                                         "TemperatureV" };
    bool has = false;

    for (size_t i = 0; i < GANTRY_LENGTH(twins); i++)
        has |= strstr(name, twins[i]) != NULL;
    return has;
}

static void go_without(size_t position, const struct gantry_symbol *symbol, const char *baseline)
{
    gantry_snapshot *whole;
    const char *name;
    char rules[256];
    bool present;

    snprintf(rules, sizeof(rules), SMALL_HOST "%s=missing", symbol->name);
    open_host(rules, PATIENT_MS);
    if (symbol->required) {
        assert_fails(try_take(NULL), GANTRY_ERR_NO_SYMBOL, symbol->name);
        return;
    }
    take();
    assert_ok(gantry_driver_function(position, &name, &present));
    assert_true(!present && strcmp(name, symbol->name) == 0);
    assert_ok(gantry_snapshot_load(baseline, &whole));
    int losses = count_losses(gantry_snapshot_host(whole), gantry_snapshot_host(snapshot));

    if (losses > (has_twin(name) ? 0 : MAX_LOSSES))
        fail_msg("without %s, %d values are lost", name, losses);
}

static void each_symbol_may_be_missing(void **state)
{
    static const struct gantry_symbol symbols[] = { GANTRY_NVML_SYMBOLS(GANTRY_AS_SYMBOL) };
    char baseline[] = "/tmp/gantry-baseline-XXXXXX";
    size_t required = 0;
    pid_t child;

    close(mkstemp(baseline));
    if ((child = test_fork()) == 0) {
        start(SMALL_HOST);
        assert_ok(gantry_snapshot_save(snapshot, baseline));
        _exit(0);
    }
    test_join(child);
    for (size_t i = 0; i < GANTRY_LENGTH(symbols); i++) {
        if ((child = test_fork()) == 0) {
            go_without(i, &symbols[i], baseline);
            _exit(0);
        }
        test_join(child);
        required += symbols[i].required;
    }
    unlink(baseline);
    assert_int_equal(required, 4);
}

/* Its call ends only after the process has been stopped for longer than the timeout. */
static void *suspend_during_a_call(void *unused)
{
    pid_t process = getpid();

    while (fake_nvml_calls("nvmlDeviceGetPowerUsage") == 0)
        gantry_sleep_ns(GANTRY_NS_PER_MS);
    pid_t shell = fork();

    if (shell == 0) {
        gantry_sleep_ns(20 * GANTRY_NS_PER_MS);
        kill(process, SIGSTOP);
        gantry_sleep_ns(1100 * GANTRY_NS_PER_MS);
        kill(process, SIGCONT);
        _exit(0);
    }
    test_join(shell);
    gantry_sleep_ns(20 * GANTRY_NS_PER_MS);
    fake_nvml_add("gpu0.nvmlDeviceGetPowerUsage=0");
    return unused;
}

static void a_suspension_is_not_taken_for_a_hung_gpu(void)
{
    pthread_t thread;

    open_host("gpu0.nvmlDeviceGetPowerUsage=hang", 1000);
    assert_int_equal(pthread_create(&thread, NULL, suspend_during_a_call, NULL), 0);
    take();
    assert_int(gpu(0), STATE, GANTRY_GPU_OK);
    pthread_join(thread, NULL);
    close_host();
}

int run_fault_tests(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(a_host_starts_without_a_driver_and_backs_off),
        isolated_test(an_init_that_hangs_times_out),
        isolated_test(a_gpu_that_crawls_is_not_waited_for_to_the_end),
        isolated_test(a_late_gpu_keeps_its_reading_and_holds_up_no_other),
        isolated_test(a_gpu_that_is_always_late_is_still_read),
        isolated_test(a_late_gpu_comes_to_be_hung_and_returns),
        isolated_test(a_late_first_reading_is_not_ready_and_restarts_nothing),
        isolated_test(a_late_gpu_at_a_new_index_has_one_row),
        isolated_test(a_late_reading_does_not_outlive_an_absence),
        isolated_test(a_late_recovery_is_not_restarted_again),
        isolated_test(xids_that_wait_at_a_restart_are_counted_once),
        isolated_test(a_lost_gpu_keeps_its_xid_count_though_its_queue_fails),
        isolated_test(the_failure_of_an_xid_queue_ends_with_a_restart),
        isolated_test(odd_counts_and_versions_are_explained),
        isolated_test(a_gpu_that_leaves_the_list_stays_in_ours),
        isolated_test(the_programs_own_init_is_left_alone),
        isolated_test(threads_share_one_init),
        cmocka_unit_test(a_host_survives_fork),
        cmocka_unit_test(each_symbol_may_be_missing),
        isolated_test(a_suspension_is_not_taken_for_a_hung_gpu),
    };

    return cmocka_run_group_tests_name("faults", tests, NULL, NULL);
}
