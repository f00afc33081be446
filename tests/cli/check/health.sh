#!/usr/bin/env bash
# The health step as a fleet uses it: the periodic check, --expect, and findings in a job.
# shellcheck source=tests/cli/check/common.sh
source "$(dirname "$0")/common.sh"

recordings=$GANTRY_TEST_SOURCE/examples/recordings
uuid=GPU-00000001-5151-4000-8000-000000000001

simulate_host() {
    use_fakes
    # shellcheck source=tests/device/health/host.sh
    source "$GANTRY_TEST_SOURCE/tests/device/health/host.sh"
    export GANTRY_SYSROOT=$PWD GANTRY_KERNEL_LOG=$PWD/kmsg
}

test_a_periodic_check_makes_no_context_and_can_demand_a_gpu() {
    use_fakes
    GANTRY_TEST_CUDA_FAIL=cuDevicePrimaryCtxRetain:1:2 check 0 --only health --require-gpu
    GANTRY_TEST_CUDA_FAIL=cuDevicePrimaryCtxRetain:1:2 check 1 --only health,cuda
    export GANTRY_CUDA_LIBRARY=/no/such/driver.so
    check 0 --only health --skip cuda --require-gpu
    for rules in gpus=0 nvmlInit_v2=9 'gpu0.nvml*=4'; do
        GANTRY_TEST_NVML=$rules check 1 --only health --skip cuda --require-gpu
        expect_result health fail "no GPU"
    done
}

test_the_reason_is_one_line_and_warnings_count_on_request() {
    use_fakes
    export GANTRY_TEST_NVML='gpus=2; gpu0.remap_pending=1'
    expect_exit 0 gantry check --only health --reason
    [[ ! -s out && ! -s err ]]
    expect_exit 1 gantry check --only health --reason --fail-on WARN
    [[ $(<out) == 'gantry: gpu0.remap 0000:18:00.0: a row remap is pending' ]]
    GANTRY_TEST_NVML+='; gpu1.nvmlDeviceGetTemp*=16'
    expect_exit 1 gantry check --only health --reason --fail-on warn
    [[ $(<out) == "gantry: gpu1.state 0000:28:00.0: its readings answer 'GPU requires reset' (and 1 more)" ]]
    check 1 --only health
    expect_json out '.reason | startswith("gantry: gpu1.state") and (contains("more") | not)'
    expect_exit 2 gantry check --fail-on never
    expect_exit 2 gantry check --reason --json
}

test_a_finding_says_which_card() {
    use_fakes
    export GANTRY_TEST_NVML='gpus=2; gpu1.ecc_uncorrected=1'
    expect_exit 1 gantry check --only health
    expect_text out "loaded [$(uname -n), 0000:28:00.0, $uuid, serial 1650000000001]"
}

test_ranks_that_fail_alike_each_name_their_own_gpu() {
    use_fakes
    # shellcheck disable=SC2016
    launcher=(gantry run -n 5 --no-plugin --split-hosts never -- bash -c
        'GANTRY_TEST_NVML="gpu0.ecc_uncorrected=1; gpu0.uuid=GPU-$GANTRY_RANK" exec "$@"' bash)
    check 1 --only health
    expect_json out '[.results[] | select(.name == "health.gpu0.ecc") | [.ranks, .uuid, .gpu,
        .pci_bus_id, (.hostname | length > 0)]] == [range(5) | [[.], "GPU-\(.)", 0, "0000:18:00.0", true]]'
}

test_a_rank_that_differs_from_its_job_is_named() {
    use_fakes
    export GANTRY_TEST_NVML=gpus=4
    as_job 3
    check 0 --only health --fail-on warn
    as_job 3 'GANTRY_TEST_NVML=gpus=2;driver=570.86.15;gpu*.ecc=0'
    check 0 --only health
    expect_result health.hosts warn "rank 2 ($(uname -n)): the number of GPUs is 2, but on 1 other host it is 4"
    expect_result health.hosts warn "the driver is 570.86.15"
    expect_json out '[.results[] | select(.name == "health.hosts") | .ranks] == [[2], [2], [2]]'
}

test_a_host_that_lost_its_driver_is_not_one_without_gpus() {
    simulate_host
    export GANTRY_TEST_NVML=nvmlInit_v2=9
    check 0 --only health
    # As in a container that was given no GPU, or no NVML.
    gpus 2
    device_files 2
    gpu 2 vfio-pci
    check 0 --only health
    gpu 3 nouveau
    gpu 4
    check 1 --only health
    expect_result health.bus fail "0000:48:00.0 is on the PCI bus"
    expect_result health.bus fail "0000:58:00.0 is on the PCI bus"
}

test_hosts_vote_once_however_many_ranks_they_have() {
    unshare -ru true 2>/dev/null || skip "cannot make namespaces"
    use_fakes
    # shellcheck disable=SC2016
    launcher=(gantry run -n 5 --no-plugin --split-hosts never -- unshare -ru bash -c '
        hostname "node$((GANTRY_RANK < 3 ? 0 : GANTRY_RANK))"
        ((GANTRY_RANK > 2)) || export GANTRY_TEST_NVML=$ODD
        exec "$@"' bash)
    ODD='' check 0 --only health
    expect_result health.hosts pass "the same GPUs"
    ODD=gpu0.vbios=99 check 0 --only health
    expect_result health.hosts warn "(node0): the VBIOS is 99, but on 2 other hosts it is 96"
    expect_json out '[.results[] | select(.name == "health.hosts") | .ranks] == [[0, 1, 2]]'
}

test_a_log_that_cannot_be_read_is_mentioned() {
    simulate_host
    xid 0 79
    check 1 --only health
    expect_result health.gpu0.xid fail "Xid 79"
    GANTRY_KERNEL_LOG=/no/such/log check 0 --only health --fail-on warn
    expect_result health.xid skip "the kernel log cannot be read"
    gzip kmsg
    GANTRY_KERNEL_LOG=kmsg.gz check 0 --only health
    expect_result health.xid skip "the kernel log cannot be read"
}

test_lines_may_end_in_cr_if_the_first_does() {
    local line='[    7.000000] NVRM: Xid (PCI:0000:18:00): 79, lost'
    simulate_host
    printf '[    1.000000] boot\r\r%s\r%s\r' "$line" "$line" >kmsg
    check 1 --only health
    expect_result health.gpu0.xid fail "Xid 79"
    mv out cr
    tr '\r' '\n' <kmsg >lf
    GANTRY_KERNEL_LOG=lf check 1 --only health
    diff cr out
    printf '[    1.000000] boot\n[    2.000000] audit: name="a\r%s"\n' "$line" >kmsg
    check 0 --only health --fail-on warn
}

test_no_call_that_the_check_makes_fails_in_silence() {
    local call
    use_fakes
    GANTRY_TEST_NVML_TRACE=$PWD/calls GANTRY_TEST_NVML=fabric check 0 --only health --fail-on warn
    # These come after the report, as NVML is closed.
    sort -u calls | grep -v 'Shutdown\|EventSetWait\|EventSetFree' >readings
    (($(wc -l <readings) > 40))
    for call in $(<readings); do
        GANTRY_TEST_NVML="fabric; $call=999" expect_exit 1 gantry check --only health --fail-on warn ||
            fail "nothing was said of $call"
    done
}

test_a_reading_of_the_host_that_fails_is_a_finding() {
    simulate_host
    port 0 active
    rm sys/class/infiniband/mlx5_0/ports/1/state
    check 0 --only health --fail-on warn
    mkdir sys/class/infiniband/mlx5_0/ports/1/state
    check 0 --only health
    expect_result health.readings warn "cannot read mlx5_0's state"
    mkdir -p broken/sys/bus/pci
    ln -s devices broken/sys/bus/pci/devices
    GANTRY_SYSROOT=broken GANTRY_NVML_LIBRARY=/no/such/driver.so check 0 --only health
    expect_result health.readings warn "cannot read pci_devices"
}

test_a_reading_that_only_a_job_compares_is_a_finding_if_it_fails() {
    use_fakes
    as_job 2 GANTRY_TEST_NVML=gpu0.nvmlDeviceGetBAR1MemoryInfo=999
    check 0 --only health
    expect_result health.hosts warn "rank 1 ($(uname -n)): cannot read the BAR1 size"
}

test_a_log_copied_from_a_terminal_is_read() {
    simulate_host
    printf '\e[32m[    7.000000] \e[0m\e[33mNVRM: \e[0mXid (PCI:0000:18:00): 79, lost\r\n' >kmsg
    check 1 --only health
    expect_result health.gpu0.xid fail "Xid 79"
    echo '[    7.000000] NVRM: Xid (PCI:0000:18:00): 79, lost' | sed 's/ /\xc2\xa0/g' >kmsg
    check 1 --only health
    expect_result health.gpu0.xid fail "Xid 79"
}

test_the_log_names_the_gpu_that_keeps_the_driver_from_starting() {
    simulate_host
    gpus 2
    xid 1 79
    GANTRY_TEST_NVML=nvmlInit_v2=999 check 1 --only health
    expect_result health.driver fail nvmlInit
    expect_result health.xid fail "0000:28:00.0"
}

test_each_gpu_that_cuda_cannot_use_is_named() {
    use_fakes
    GANTRY_TEST_CUDA_DEVICES=2 GANTRY_TEST_CUDA_FAIL=cuDevicePrimaryCtxRetain:0:2 check 1 --only cuda
    expect_json out '[.results[] | [.status, .pci_bus_id, (.uuid | startswith("GPU-")), .hostname != ""]]
        == [["fail", "0000:18:00.0", true, true], ["fail", "0000:28:00.0", true, true]]'
}

# differs RULES NAME STATUS WORDS
differs() {
    GANTRY_TEST_NVML="bridged; $1" check 1 --only health --expect good.json --fail-on warn
    expect_result "${@:2}"
}

test_expect_finds_what_no_threshold_could() {
    simulate_host
    port 0 active
    port 1 active 200 0 1
    export GANTRY_TEST_NVML=bridged
    gantry list --save good.json --sample 0
    GANTRY_TEST_NVML='bridged; gpu*.uuid=; gpu*.temperature=70' check 0 --only health --expect - <good.json
    expect_result health.expect pass "agree with the recording"
    differs gpus=2 health.expect fail "is 2, expected 4; there is no GPU at 0000:38:00.0, 0000:48:00.0"
    differs nvmlInit_v2=9 health fail "no GPU"
    differs 'gpu*.link*.state=0' health.gpu3.expect fail "working NVLinks is 0, expected 12"
    differs 'gpu*.name=NVIDIA L4' health.gpu0.expect fail "model is NVIDIA L4"
    differs 'gpu*.ecc=0; gpu*.vbios=1; gpu*.pcie_gen*=3; gpu*.power_limit_mw=250000; driver=5' \
        health.expect warn "the driver is 5, expected 580.65.06"
    for words in 'ECC is off' 'VBIOS is 1,' 'generation is 3' '250 W, expected 300 W'; do
        expect_result health.gpu2.expect warn "$words"
    done
    port 1 active 100 0 1 28.1
    differs '' health.expect warn "mlx5_1/1: the RDMA port's speed is 100 Gb/s, expected 200 Gb/s"
    expect_result health.expect warn "firmware is 28.1"
    rm -r sys/class/infiniband/mlx5_1
    differs '' health.expect fail "mlx5_1/1: there is no such RDMA port"
}

test_expect_refuses_what_is_no_good_host() {
    use_fakes
    head -c 2000 "$recordings/h200.json" >cut.json
    echo '{"format": 1, "gpus": []}' >none.json
    gantry query --query-gpu=name --json >partial.json
    gantry check --only health --json >report.json
    jq '.gpus[0].state = "lost"' "$recordings/h200.json" >lost.json
    for file in {cut,none,partial,report,lost,absent}.json; do
        expect_exit 2 gantry check --only health --expect "$file"
        expect_text err "$file"
    done
    expect_exit 2 gantry check --only cuda --expect "$recordings/h200.json"
}

test_recordings_of_the_first_release_are_judged_and_compared() {
    check 0 --from "$recordings/h200.json" --expect "$recordings/h200.json" --fail-on warn
    jq '.gpus[].nvlinks[4].state = "inactive"' "$recordings/nvswitch-8gpu-simulated.json" >bad.json
    check 1 --from bad.json --expect "$recordings/nvswitch-8gpu-simulated.json"
    expect_result health.gpu7.nvlink fail "NVSwitch"
    expect_result health.gpu7.expect fail "17, expected 18"
}

run_tests "$@"
