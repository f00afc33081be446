#!/usr/bin/env bash
# gantry check on one host: with no GPU, and with fakes that are well or faulty.
# shellcheck source=tests/cli/check/common.sh
source "$(dirname "$0")/common.sh"

test_without_a_gpu_the_host_steps_run_and_the_rest_are_skipped() {
    check 0 --skip libraries
    for name in health cuda handles transport.gpu nccl.all-reduce nccl.gin; do
        expect_result $name skip "no GPU"
    done
    expect_result transport.link pass shm
    expect_result transport.host pass "every byte checked"
    expect_json out '.results[] | select(.name == "transport.host")
        | .round_trip_us > 0 and .bytes_per_second > 0 and .pairs[0].mapped'
    expect_text err "checking transport.host"
}

test_require_gpu_fails_without_one() {
    check 1 --require-gpu --only health
    expect_result health fail "no GPU"
    expect_result cuda fail "no GPU"
    use_fakes
    GANTRY_TEST_CUDA_DEVICES=0 CUDA_VISIBLE_DEVICES='' check 1 --require-gpu --only health
    expect_result cuda fail CUDA_VISIBLE_DEVICES
}

test_every_step_passes_on_a_healthy_host() {
    use_fakes
    check 0 --require-gpu
    expect_json out 'all(.results[]; .status == "pass" or (.name | test("libfabric|ucx|pmix")))'
    expect_result libraries.nccl pass libfake_nccl.so
    expect_result libraries.versions pass
    expect_result health.driver pass "1 x NVIDIA H100 80GB HBM3, driver 580"
    expect_result health.gpu0 pass "PCIe x16"
    for name in cublas cublaslt cudnn; do expect_result handles.$name pass; done
    expect_result transport.gpu pass "share a GPU"
    expect_result transport.gpu.link pass "between mapped GPU memory"
    expect_result nccl.all-reduce pass "2 ranks"
    expect_result nccl.path pass "NCCL at every size"
    expect_result nccl.gin pass proxy
}

test_every_gpu_gets_a_rank() {
    use_fakes
    GANTRY_TEST_CUDA_DEVICES=4 GANTRY_TEST_NVML='nvswitch; gpus=4' check 0 --only nccl.all-reduce
    expect_result nccl.all-reduce pass "4 ranks summed"
    expect_result nccl.path pass "one-shot for 64 KiB"
    expect_json out 'all(.results[]; .name != "cuda")'
}

test_text_has_headings_advice_and_totals() {
    use_fakes
    GANTRY_TEST_NVML='pcie; gpu1.pcie_width=4; gpu2.ecc_uncorrected=1; gpu3.name=A\x1b[2J' \
        expect_exit 1 gantry check --only health
    grep -qx GPUs out
    expect_text out "warn  health.gpu1.pcie"
    expect_text out "fail  health.gpu2.ecc"
    expect_text out "-> Check the slot"
    expect_text out "3 passed, 1 warned, 1 failed, 0 skipped"
    ! grep -q $'\e' out || fail "an escape reached the terminal"
}

test_a_driver_that_does_not_start_fails() {
    use_fakes
    GANTRY_TEST_NVML=nvmlInit_v2=18 check 1 --only health
    expect_result health.driver fail "error 18"
    GANTRY_TEST_CUDA_FAIL=cuInit:0:802 check 1 --only nccl
    expect_result cuda fail 802
    expect_result nccl.gin skip "the cuda step failed"
}

test_a_recording_is_judged_without_a_driver() {
    (use_fakes && GANTRY_TEST_NVML='nvswitch; gpu5.link*.state=0' gantry list --json >node.json)
    check 1 --from node.json
    expect_result health.gpu5.nvlink fail "all 18"
    expect_json out '.recording and all(.results[]; .name | startswith("health"))'
    jq '.simulated = true' node.json | expect_exit 1 gantry check --from -
    expect_text out "from a simulated recording"
    head -c 300 node.json >cut.json
    for file in cut.json absent.json; do
        expect_exit 2 gantry check --json --from $file
        expect_text err $file
        [[ ! -s out ]]
    done
}

test_libraries_that_do_not_suit_each_other_are_named() {
    use_fakes
    GANTRY_TEST_CUDA_VERSION=12080 GANTRY_UCX_LIBRARY=/no/ucx.so check 0 --only libraries
    expect_result libraries.versions warn "cuBLAS is built for CUDA 13, but the driver supports only CUDA 12.8"
    expect_result libraries.ucx warn /no/ucx.so
    cp "$(fake fake_cuda)" libcuda.so.570.86.10
    cp "$(fake fake_nvml)" libnvidia-ml.so.580.65.06
    GANTRY_CUDA_LIBRARY=$PWD/libcuda.so.570.86.10 GANTRY_NVML_LIBRARY=$PWD/libnvidia-ml.so.580.65.06 \
        check 0 --only libraries
    expect_result libraries.versions warn "580.65.06, but libcuda of driver 570.86.10"
}

test_a_file_that_is_not_the_library_does_not_pass() {
    use_fakes
    for name in cuda nvml cudart cublas cublaslt cudnn nccl hip ofi ucx pmix; do
        export "GANTRY_${name^^}_LIBRARY=libm.so.6"
    done
    check 0 --only libraries
    expect_json out '[.results[] | select(.status == "warn")] | length == 11'
    expect_result libraries.nccl warn ncclGetVersion
    expect_result libraries.nvml warn libm.so.6
}

test_a_version_that_cannot_be_read_warns_unless_that_is_normal() {
    use_fakes
    cc -shared -fPIC -x c -o refuses.so - <<END
int cudaRuntimeGetVersion(int *out) { return 35; }
int cudnnGetProperty(int part, int *out) { return 1; }
END
    GANTRY_CUDART_LIBRARY=$PWD/refuses.so GANTRY_CUDNN_LIBRARY=$PWD/refuses.so check 0 --only libraries
    expect_result libraries.cudart pass refuses.so
    expect_result libraries.cudnn warn cudnnGetProperty
    for rule in nvmlSystemGetNVMLVersion=3 nvmlInit_v2={4,9,18}; do
        GANTRY_TEST_NVML=$rule check 0 --only libraries
        expect_result libraries.nvml pass
    done
    GANTRY_TEST_NVML=nvmlSystemGetNVMLVersion=999 check 0 --only libraries
    expect_result libraries.nvml warn "gives no version"
}

test_a_missing_library_skips_its_step() {
    use_fakes
    GANTRY_CUDNN_LIBRARY=/no/cudnn.so GANTRY_NCCL_LIBRARY=/no/nccl.so check 0 --only handles --only nccl
    expect_result handles.cublas pass
    expect_result handles.cudnn skip "cuDNN was not found"
    expect_result nccl.all-reduce skip "NCCL was not found"
    expect_result nccl.gin skip "NCCL was not found"
}

test_a_wrong_result_fails() {
    use_fakes
    GANTRY_TEST_MATH_FAULT=cublasLtMatmul:wrong check 1 --only handles --verbose
    expect_result handles.cublaslt fail "element 4095"
    expect_result handles.cudnn pass
    expect_text err "cublasLtMatmul speaks on standard output"
}

test_repeats_do_not_hide_a_gpu_copy_that_moves_only_a_part() {
    use_fakes
    GANTRY_CUDA_LIBRARY=$(fake halving_cuda) check 1 --only transport.gpu
    expect_result transport.gpu fail "wrong data"
}

test_a_step_that_crashes_fails_alone() {
    use_fakes
    GANTRY_TEST_MATH_FAULT=cublasLtMatmul:crash check 1 --only handles,nccl.gin
    expect_json out '[.results[] | .name + " " + .status] == ["handles.cublas pass",
        "handles.cublaslt fail", "handles.cudnn pass", "nccl.gin pass"]'
    expect_result handles.cublaslt fail "killed by signal 9 (Killed) while computing with cuBLASLt"
}

test_a_library_that_ends_the_process_quietly_fails() {
    use_fakes
    GANTRY_TEST_MATH_FAULT=cublasSgemm_v2:exit check 1 --only handles
    expect_result handles.cublas fail "exited with status 0 while computing with cuBLAS"
    expect_result handles.cudnn pass
}

test_libraries_that_crash_when_loaded_fail_alone() {
    use_fakes
    check 0 --only libraries
    jq '[.results[].name]' out >names
    GANTRY_TEST_MATH_FAULT=load:crash check 1 --only libraries
    expect_json out "[.results[].name] == $(cat names)"
    expect_json out '[.results[] | select(.status == "fail") | .name]
        == ["libraries.cublas", "libraries.cublaslt", "libraries.cudnn"]'
    expect_result libraries.cudnn fail "while loading cuDNN"
    expect_result libraries.versions pass
}

test_vendors_errors_are_passed_on() {
    use_fakes
    GANTRY_TEST_CUDA_FAIL=cuMemCreate:0:2 check 1 --only transport.gpu
    expect_result transport.gpu fail cuMemCreate
    GANTRY_TEST_CUDA_FAIL=ncclAllReduce:0:2 check 1 --only nccl.all-reduce
    expect_result nccl.all-reduce fail ncclAllReduce
}

test_an_exclusive_gpu_is_not_shared() {
    use_fakes
    GANTRY_TEST_CUDA_ATTRIBUTES=20=3 check 0 --only transport.gpu,nccl
    expect_result transport.gpu skip "compute mode"
    GANTRY_TEST_CUDA_ATTRIBUTES=20=3 check 0 --only cuda
    expect_result cuda.compute-mode warn "does not promise progress"
}

# expect_gate GATE SETTING...
expect_gate() {
    launcher=(env GANTRY_TEST_NCCL_GIN=0 "${@:2}")
    check 0 --only nccl.gin
    expect_json out "[.results[] | select(.status == \"warn\") | .gate] | index(\"$1\")"
}

test_the_gate_that_keeps_gin_shut_is_named() {
    use_fakes
    expect_gate nccl-version GANTRY_TEST_NCCL_VERSION=22703
    expect_gate compute-capability GANTRY_TEST_CUDA_ATTRIBUTES=75=6
    expect_gate vmm GANTRY_TEST_CUDA_ATTRIBUTES=102=0
    expect_gate gpudirect-rdma GANTRY_TEST_CUDA_ATTRIBUTES=110=0
    expect_gate p2p GANTRY_TEST_CUDA_DEVICES=2 GANTRY_TEST_CUDA_P2P=none
    expect_gate settings NCCL_CUMEM_ENABLE=0
    expect_gate settings NCCL_GIN_ENABLE=0 GANTRY_TEST_NCCL_GIN=2
    expect_gate settings NCCL_RMA_PLUGIN=none
    expect_gate settings GANTRY_GIN_PLUGIN=off
    expect_gate settings NCCL_NET_PLUGIN=ofi GANTRY_TEST_NCCL_VERSION=22903
    expect_gate unknown NCCL_NET_PLUGIN=ofi
    expect_gate unknown GANTRY_TEST_CUDA_ATTRIBUTES=110=0 GANTRY_TEST_NCCL_VERSION=22903
    mkdir bin && cp "$build/bin/gantry" bin
    expect_gate plugin "PATH=$PWD/bin"
}

test_advice_names_a_limit_or_a_signal_and_not_the_gpu() {
    use_fakes
    launcher=(prlimit --nofile=100 env GANTRY_TEST_CUDA_FAIL=cuInit:0:999)
    check 1 --only cuda
    expect_json out '.results[0].advice | contains("ulimit -n")'
    launcher=()
    GANTRY_TEST_MATH_FAULT=cublasLtMatmul:crash check 1 --only handles
    expect_json out '.results[1].advice | contains("what sent that signal")'
}

test_wrong_usage() {
    expect_exit 2 gantry check --only helth
    expect_text err 'no step "helth"; the steps are libraries, health'
    expect_exit 2 gantry check --only nccl --skip nccl
    expect_exit 2 gantry check --only ''
    expect_exit 2 gantry check --only cuda --from node.json
    expect_exit 2 gantry check --timeout soon
    check 0 --only ' Health, cuda,gin all_reduce'
}

run_tests "$@"
