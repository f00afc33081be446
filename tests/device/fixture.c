#include "device/fixture.h"

#include <gantry/deadline.h>

gantry_host *host;
gantry_snapshot *snapshot;

void use_scenario(const char *rules)
{
    test_use_fake("GANTRY_NVML_LIBRARY", "fake_nvml");
    test_use_fake("GANTRY_CUDA_LIBRARY", "fake_cuda");
    setenv("GANTRY_TEST_NVML", rules, 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("CUDA_DEVICE_ORDER");
}

void open_host(const char *rules, uint32_t timeout_ms)
{
    use_scenario(rules);
    assert_ok(gantry_host_open(&GANTRY_SIZED(gantry_host_opts, .timeout_ms = timeout_ms), &host));
}

void close_host(void)
{
    gantry_host_close(host);
    host = NULL;
    assert_int_equal(fake_nvml_resources(), 0);
}

gantry_status try_take(const gantry_snapshot_opts *opts)
{
    gantry_snapshot_free(snapshot);
    snapshot = NULL;
    return gantry_snapshot_take(host, opts, &snapshot);
}

void start(const char *rules)
{
    open_host(rules, PATIENT_MS);
    take();
}

void await_state(size_t position, gantry_gpu_state state)
{
    gantry_deadline deadline = gantry_deadline_after_ms(PATIENT_MS);

    while (try_take(NULL) != GANTRY_OK || int_of(gpu(position), F(STATE)) != state) {
        assert_true(gantry_deadline_left_ms(deadline) > 0);
        gantry_sleep_ns(20 * GANTRY_NS_PER_MS);
    }
}

void let_gpm_age(void)
{
    gantry_sleep_ns(115 * GANTRY_NS_PER_MS);
}

const gantry_item *gpu(size_t position)
{
    assert_non_null(gantry_snapshot_gpu(snapshot, position));
    return gantry_snapshot_gpu(snapshot, position);
}

const gantry_item *part(size_t position, gantry_field list, size_t place)
{
    assert_non_null(gantry_item_at(gpu(position), list, place));
    return gantry_item_at(gpu(position), list, place);
}

int64_t int_of(const gantry_item *item, gantry_field field)
{
    int64_t value = 0;

    assert_ok(gantry_item_int(item, field, &value));
    return value;
}

double real_of(const gantry_item *item, gantry_field field)
{
    double value = 0;

    assert_ok(gantry_item_real(item, field, &value));
    return value;
}

const char *text_of(const gantry_item *item, gantry_field field)
{
    const char *value = NULL;

    assert_ok(gantry_item_text(item, field, &value));
    return value;
}
