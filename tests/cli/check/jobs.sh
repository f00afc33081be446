#!/usr/bin/env bash
# gantry check as the ranks of a job.
# shellcheck source=tests/cli/check/common.sh
source "$(dirname "$0")/common.sh"

test_mpirun_gives_one_report_with_a_matrix() {
    command -v mpirun >/dev/null || skip "no mpirun"
    expect_exit 0 mpirun --oversubscribe -n 3 gantry check --only transport.host
    expect_text out "job of 3 ranks"
    expect_text out "3 pairs"
    [[ $(grep -c 'Round trip, us' out) == 1 ]]
    [[ $(grep -cE '^ +[012] \S+( +([0-9.]+!?|-)){3}\s*$' out) == 6 ]] || fail "$(cat out)"
}

test_a_faulty_rank_breaks_only_its_pairs() {
    use_fakes
    as_job 3 GANTRY_TEST_CUDA_FAIL=cuMemCreate:0:2
    check 1 --only transport.gpu
    expect_result transport.gpu fail "3 pairs, 2 broken"
    expect_result transport.gpu.1-2 fail cuMemCreate
    expect_json out '[.results[].pairs[]?.error | values | test("rank [01]\\b")] == [false, false]'
    expect_json out '[.results[].pairs[]? | .status] == ["pass", "fail", "fail"]'
}

test_a_finding_names_the_gpu_of_each_of_its_ranks() {
    local second=GPU-00000001-5151-4000-8000-000000000001
    use_fakes
    export GANTRY_TEST_CUDA_DEVICES=3
    as_job 3 GANTRY_TEST_CUDA_FAIL=cuMemCreate:0:2
    check 1 --only transport.gpu
    expect_json out '.results[] | select(.name == "transport.gpu.1-2").gpus | .[0].uuid == "'$second'"
        and map([.rank, .pci_bus_id]) == [[1, "0000:28:00.0"], [2, "0000:38:00.0"]]'
    as_job 2 GANTRY_TEST_MATH_FAULT=cudnnActivationForward:crash
    check 1 --only handles
    expect_json out '.results[] | select(.status == "fail") | .uuid == "'$second'"'
    GANTRY_TEST_CUDA_FAIL=ncclAllReduce:0:2 expect_exit 1 "${launcher[@]}" gantry check --only nccl.all-reduce
    expect_text out "rank 1: $(uname -n), 0000:28:00.0, $second]"
    as_job 2
    check 0 --only transport.gpu,nccl
    expect_json out 'all(.results[]; has("gpus") | not)'
}

test_a_fault_of_another_device_does_not_name_a_ranks_own() {
    use_fakes
    export GANTRY_TEST_CUDA_DEVICES=3
    as_job 2
    GANTRY_TEST_CUDA_FAIL=cuDeviceGetUuid_v2:3:999 check 1 --only cuda
    expect_result cuda fail "device 2"
    expect_json out '[.results[].gpus[]?.pci_bus_id] - ["0000:38:00.0"] == []'
}

test_ranks_that_agree_get_one_result_and_the_odd_one_is_named() {
    use_fakes
    as_job 3 GANTRY_TEST_MATH_FAULT=cudnnActivationForward:crash GANTRY_TEST_NCCL_VERSION=22809 \
        GANTRY_TEST_NVML=gpu0.remap_pending=1
    check 1 --only libraries,health,handles
    expect_json out '[.results[] | select(.name == "handles.cublas") | .ranks] == [[0, 1, 2]]'
    expect_result health.gpu0.remap warn "rank 2 ($(uname -n)): a row remap is pending"
    expect_result handles.cudnn fail "rank 2 ($(uname -n)): its process was killed"
    expect_result libraries.versions warn "rank 0 has NCCL 2.30.7, but rank 2 has 2.28.9"
}

test_nccl_runs_across_the_job_if_every_rank_can() {
    use_fakes
    as_job 3
    check 0 --only nccl
    expect_result nccl.all-reduce pass "3 ranks"
    expect_result nccl.gin pass
    as_job 2 GANTRY_TEST_CUDA_DEVICES=0
    check 0 --only nccl
    expect_result nccl.gin skip "not every rank has a GPU"
    as_job 2 GANTRY_NCCL_LIBRARY=/no/nccl.so
    check 1 --only nccl.gin
    expect_result nccl.gin fail "1 of 2 ranks have no NCCL"
}

test_a_job_that_cannot_meet_says_so() {
    export GANTRY_RANK=0 GANTRY_WORLD_SIZE=2 GANTRY_STORE_DIR=$PWD GANTRY_JOB_ID=lonely
    check 1 --timeout 100ms
    expect_result job fail "rank 1"
    check 0 --local --only health
    GANTRY_WORLD_SIZE=257 expect_exit 2 gantry check
    expect_text err "the limit is 256"
}

run_tests "$@"
