#!/usr/bin/env bash
# shellcheck source=tests/cli/serve/server.sh
source "$GANTRY_TEST_SOURCE/tests/cli/serve/server.sh"

thread_count() { find "/proc/$server/task" -mindepth 1 -maxdepth 1 | wc -l; }

test_a_hung_gpu_leaves_the_others_fresh() {
    local threads
    GANTRY_NVML_TIMEOUT_MS=1s start_server gpus=2
    eventually has_metric 'gantry_gpu_up\{gpu="0".* 1'
    threads=$(thread_count)
    set_rules 'gpus=2; gpu0.nvml*=hang'
    eventually has_metric 'gantry_gpu_health_level\{gpu="0".*topic="state"\} 2'
    for celsius in 60 61 62; do
        set_rules "gpus=2; gpu0.nvml*=hang; gpu1.temperature=$celsius"
        eventually has_metric "gantry_gpu_temperature_celsius\{gpu=\"1\".* $celsius"
    done
    expect_line out 'gantry_gpu_up\{gpu="0".* 0'
    (($(thread_count) == threads))
    stop_server
}

# Freeing an event set is a step of a restart, which gets five timeouts.
test_values_that_have_gone_stale_are_left_out() {
    GANTRY_NVML_TIMEOUT_MS=2s start_server ''
    eventually has_metric 'gantry_gpu_xid_events_total.* 0'
    set_rules 'boot=1; nvmlEventSetFree=hang'
    eventually expect_status 503 /healthz
    has_metric 'gantry_gpu_up.* 0'
    expect_no_line out 'xid|info'
    expect_status 503 /json
    stop_server
}

test_a_request_that_drips_is_cut_off() {
    local raw line deadline=$((SECONDS + 60))
    start_server ''
    trap '' PIPE
    exec {raw}<>"/dev/tcp/127.0.0.1/$port"
    printf 'GET /metrics HTTP/1.1\r\nX: ' >&"$raw"
    while read -r -t 0.2 -u "$raw" line; (($? > 128)); do
        ((SECONDS < deadline))
        printf x >&"$raw" || true
        expect_status 200 /metrics
    done
    [[ -z $line ]]
}

run_tests "$@"
