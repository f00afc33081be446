#!/usr/bin/env bash
# list and serve show the verdicts of check, no more and no fewer.
# shellcheck source=tests/cli/serve/server.sh
source "$GANTRY_TEST_SOURCE/tests/cli/serve/server.sh"

broken_host() {
    # shellcheck source=tests/device/health/host.sh
    source "$GANTRY_TEST_SOURCE/tests/device/health/host.sh"
    export GANTRY_SYSROOT=$PWD GANTRY_KERNEL_LOG=$PWD/kmsg
    gpus 4
    gpu 4
    port 0 active
    port 1 polling 400 3
    scenario 'nvswitch; gpus=4; gpu0.temperature=91; gpu1.link4.state=0; gpu2.sram_exceeded=1
              gpu3.remap_pending=1'
}

serves_what_is_listed() {
    expect_status 200 /metrics
    sed -nE 's/^gantry_(gpu|host)_health_level\{(gpu="(.)".*)?topic="(\w+)"\} ([12])/\3 \4 \5/p' out | sort |
        diff -u listed - >&2
}

test_a_broken_host_has_the_same_findings_everywhere() {
    local detail
    broken_host
    expect_exit 1 gantry check --only health --json
    cp out check.json
    COLUMNS=1000 expect_exit 0 gantry list
    sed -nE 's/^(GPU (.)|Host) warning \((\w+)\).*/\2 \3 1/p; s/^(GPU (.)|Host) failure \((\w+)\).*/\2 \3 2/p' out |
        sort >listed
    (($(wc -l <listed) >= 6))
    grep -qE "^GPU [0-9] .* \[$(uname -n), 0000:[0-9a-f:.]+, GPU-[0-9a-f-]+]$" out
    expect_json check.json "[.results[] | select(.status == \"warn\" or .status == \"fail\")] | length == $(wc -l <listed)"
    while read -r detail; do
        expect_text check.json "$detail"
    done < <(sed -nE 's/^(GPU .|Host) [a-z]+ \(\w+\): ([^.]*).*/\2/p' out)
    start_server "$GANTRY_TEST_NVML" --names dcgm
    eventually serves_what_is_listed
}

test_list_says_why_the_driver_has_no_gpu() {
    broken_host
    GANTRY_TEST_NVML=gpus=0 expect_exit 1 gantry list
    expect_text out 'Host failure (bus): '
}

run_tests "$@"
