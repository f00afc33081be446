#!/usr/bin/env bash
# gantry check --deep on a simulated GPU: each test passes on a sound one, and can fail.
# shellcheck source=tests/cli/check/common.sh
source "$(dirname "$0")/common.sh"

# The card promises 100 MB/s from its memory and 250 MB/s from its link, which the CPU that plays it
# keeps even when it is busy.
idle='gpu*.pcie_gen=1; gpu*.pcie_gen_max=1; gpu*.pcie_width=1; gpu*.pcie_width_max=1;
    gpu*.processes=0; gpu*.memory_used=1000000'

# deep STATUS [ARGUMENT]...: GPUS, MAJOR, FAULT, RULES and UNDER_LOAD describe the machine.
deep() {
    use_fakes
    GANTRY_CUDA_LIBRARY=$(fake deep_cuda) GANTRY_TEST_CUDA_ATTRIBUTES=36=50000,37=8${MAJOR:+,75=$MAJOR} \
        GANTRY_TEST_CUDA_DEVICES=${GPUS:-1} GANTRY_TEST_DEEP_FAULT=${FAULT:-} \
        GANTRY_TEST_NVML="gpus=${GPUS:-1}; $idle; ${RULES:-}" \
        GANTRY_TEST_DEEP_UNDER_LOAD=${UNDER_LOAD:-} check "$1" --only deep --duration 10ms "${@:2}"
}

# expect_only STATUS NAME: no other result has that status.
expect_only() {
    expect_json out "[.results[] | select(.status == \"$1\").name] | unique == [\"$2\"]"
}

test_a_sound_gpu_passes_every_test() {
    deep 0 --duration 2s
    expect_json out '[.results[] | .name + " " + .status] == (["bandwidth", "pcie", "memory", "fp64",
        "fp32", "tensor", "sensors"] | map("deep.gpu0." + . + " pass"))'
    expect_result deep.gpu0.bandwidth pass "of the 100 MB/s that"
    expect_result deep.gpu0.pcie pass "of the 250 MB/s that PCIe 1 x1 allows"
    expect_json out '.results[2] | .bytes == 8 * 1048576 and .patterns >= 8 and .errors == 0
        and (.uuid | startswith("GPU-")) and .pci_bus_id == "0000:18:00.0"'
    expect_text err "of GPU 0"
}

test_memory_faults_are_found() {
    local fault
    for fault in stuck-at-one stuck-at-zero; do
        FAULT=0:$fault deep 1
        expect_result deep.gpu0.memory fail "1 wrong word in 8 MiB; at byte 0x557308, bits 0x200 had flipped"
    done
    FAULT=0:address-line deep 1
    expect_only fail deep.gpu0.memory
}

test_one_wrong_bit_in_a_product_is_found() {
    local kind
    for kind in fp64 fp32 tensor; do
        FAULT=0:wrong-$kind deep 1
        expect_result deep.gpu0.$kind fail "first on multiprocessor 17"
        expect_only fail deep.gpu0.$kind
    done
}

test_wrong_data_on_the_link_is_found() {
    FAULT=0:wrong-pcie deep 1
    expect_result deep.gpu0.pcie fail "1 of 262144 words changed"
}

test_speed_is_held_against_the_cards_own_figures() {
    FAULT=0:slow-memory deep 0
    expect_result deep.gpu0.bandwidth warn "of the 100 MB/s"
    FAULT=0:slow-pcie deep 0
    expect_result deep.gpu0.pcie warn "of the 250 MB/s"
    FAULT=0:slow-memory RULES=gpu0.mig=1 deep 0
    expect_result deep.gpu0.bandwidth pass "not judged"
}

test_a_slow_gpu_stands_out_among_its_model() {
    GPUS=3 FAULT=1:slow-cores deep 0
    expect_result deep.gpu1.tensor warn "of the median of 3 x "
}

test_an_error_or_a_hang_costs_only_its_gpu() {
    GPUS=2 FAULT=1:uncorrectable deep 1
    expect_result deep.gpu1.memory fail CUDA_ERROR_ECC_UNCORRECTABLE
    expect_result deep.gpu1.sensors pass
    expect_result deep.gpu0.tensor pass
    GPUS=2 FAULT=0:hang deep 1 --timeout 15s
    expect_result deep.gpu0.fp64 fail "while multiplying in FP64 on GPU 0"
    expect_only fail deep.gpu0.fp64
    expect_json out '.reason | startswith("gantry: deep.gpu0.fp64 0000:18:00.0: timed out")'
}

test_what_appears_only_under_load_is_found() {
    UNDER_LOAD='gpu0.ecc_uncorrected=1; gpu0.throttle=0x40; gpu0.pcie_replays=500' deep 1
    expect_result deep.gpu0.sensors.ecc fail "under load"
    expect_result deep.gpu0.sensors.throttle warn "under load"
    expect_result deep.gpu0.sensors.pcie warn "repeated 500 packets"
    UNDER_LOAD='gpu0.ecc_corrected=3' RULES=gpu0.nvmlDeviceValidateInforom=14 deep 0
    expect_result deep.gpu0.sensors.inforom warn corrupt
    expect_result deep.gpu0.sensors.ecc warn "3 ECC errors were corrected"
    UNDER_LOAD='gpu0.xids=95' GANTRY_KERNEL_LOG=/no/such/log deep 1
    expect_result deep.gpu0.sensors.xid fail "under load: Xid 95"
    RULES='gpu0.clock_sm=300; gpu0.throttle=2' deep 0 --duration 3s
    expect_result deep.gpu0.sensors.clock warn "below half"
}

test_a_reading_that_fails_is_a_finding() {
    RULES='gpu0.nvmlDeviceValidateInforom=999; gpu0.nvmlDeviceGetTemp*=999' deep 0
    expect_result deep.gpu0.sensors.inforom warn "was not checked: cannot read inforom_valid"
    expect_result deep.gpu0.sensors.readings warn "cannot read temperature_celsius"
    expect_json out '[.results[] | select(.name | contains("sensors.")) | tostring]
        | all(test("replace the GPU|under load") | not)'
    RULES='gpu0.nvmlDeviceValidateInforom=3; gpu0.nvmlDeviceGetTemp*=3' deep 0
    expect_json out 'all(.results[]; (.name | contains("sensors.")) | not)'
    RULES='gpu0.nvmlDeviceGetComputeRunning*=999' deep 1
    expect_result deep.gpu0 fail "cannot tell whether it is in use: cannot read processes"
    RULES=nvmlEventSetWait_v2=999 deep 0
    expect_result deep.gpu0.sensors.readings warn "cannot read xids"
    RULES=nvmlInit_v2=999 deep 0 --allow-busy
    expect_result deep.gpu0.sensors.readings warn "before the load: nvmlInit"
}

test_a_gpu_that_others_use_is_refused() {
    GPUS=2 RULES='gpu1.processes=1' deep 1
    expect_result deep.gpu1 fail "not tested: it is in use by process 5000100 (python3)"
    expect_json out 'all(.results[]; .name | startswith("deep.gpu1.") | not)'
    expect_result deep.gpu0.tensor pass
    RULES='gpu0.memory_used=5000000000' deep 1
    expect_result deep.gpu0 fail "cannot be seen from here"
    RULES=nvmlInit_v2=18 deep 1
    expect_result deep.gpu0 fail "NVML cannot tell"
    RULES='gpu0.processes=1' deep 0 --allow-busy
    expect_result deep.gpu0.memory pass "over 4 MiB"
}

test_a_gpu_that_is_too_old_is_not_called_faulty() {
    MAJOR=6 deep 1
    expect_result deep.gpu0 fail "not tested: its compute capability is 6."
}

test_a_job_tests_each_gpu_once() {
    as_job 3
    GPUS=2 deep 0
    expect_json out '[.results[] | select(.bytes).name] == ["deep.gpu0.memory", "deep.gpu1.memory"]'
    as_job 2 GANTRY_TEST_CUDA_VISIBLE=1
    GANTRY_TEST_CUDA_VISIBLE=0 GPUS=2 deep 0
    expect_json out '[.results[] | select(.bytes) | [.name, .ranks]]
        == [["deep.gpu0.memory", [0]], ["deep.gpu1.memory", [1]]]'
}

test_it_runs_only_on_request() {
    check 0 --skip libraries,transport
    expect_json out 'all(.results[]; .name != "deep")'
    check 0 --deep --only health
    expect_result deep skip "no GPU"
    expect_exit 2 gantry check --duration 1m
    expect_text err "--duration needs --deep"
    expect_exit 2 gantry check --deep --from node.json
}

test_the_ptx_is_what_its_source_compiles_to() {
    command -v clang-14 >/dev/null || skip "clang-14 is not installed"
    "$GANTRY_TEST_SOURCE/scripts/make-ptx" src/tools/check/deep |
        diff "$GANTRY_TEST_SOURCE/src/tools/check/deep/kernels.ptx" -
}

run_tests "$@"
