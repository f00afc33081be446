#!/usr/bin/env bash
# The tests of gantry check that take a while.
# shellcheck source=tests/cli/check/common.sh
source "$(dirname "$0")/common.sh"

test_a_step_that_hangs_fails_alone() {
    use_fakes
    GANTRY_TEST_MATH_FAULT=cublasLtMatmul:hang check 1 --only handles,nccl.gin --timeout 8s
    expect_result handles.cublas pass
    expect_result handles.cublaslt fail "timed out after 8 s while computing with cuBLASLt"
    expect_result handles.cudnn pass
    expect_result nccl.gin pass
}

test_a_second_hang_ends_the_step() {
    use_fakes
    GANTRY_TEST_MATH_FAULT=load:hang check 1 --only handles --timeout 5s
    expect_json out '[.results[] | .name + " " + .status]
        == ["handles.cublas fail", "handles.cublaslt fail", "handles.cudnn skip"]'
    expect_result handles.cudnn skip "ran out of time at handles.cublaslt"
    GANTRY_TEST_MATH_FAULT=load:hang check 1 --only libraries --timeout 5s
    expect_json out '[.results[] | select(.detail | startswith("not reached")) | .name[10:]]
        == ["cudnn", "nccl", "hip", "libfabric", "ucx", "pmix", "nccl.python", "plugin", "versions"]'
}

# The step keeps two cores busy for over a second, and each wait gets a third of the timeout.
test_a_suspension_is_no_failure() {
    use_fakes
    touch out err
    gantry check --json --only transport.gpu --timeout 30s >out 2>err &
    until grep -q "checking transport" err; do sleep 0.01; done
    sleep 0.15
    kill -TSTP $!
    sleep 31
    kill -CONT $!
    wait $! || fail "$(cat out)"
    expect_result transport.gpu pass
}

test_a_suspended_benchmark_goes_on() {
    touch out err
    gantry bench pingpong --no-bind --sizes 8,4M --time 1s --timeout 3s >out 2>err &
    until grep -q " 8 B" out; do sleep 0.01; done
    kill -TSTP $!
    sleep 6
    kill -CONT $!
    wait $! || fail "$(cat err)"
}

test_a_hung_driver_does_not_stop_the_rest() {
    use_fakes
    GANTRY_TEST_NVML=nvmlInit_v2=hang GANTRY_NVML_TIMEOUT_MS=300 check 1 --only libraries,health,cuda
    expect_result libraries.plugin pass
    expect_result health.driver fail nvmlInit
    expect_result cuda pass
}

test_every_pair_of_gpus_is_measured() {
    use_fakes
    GANTRY_TEST_CUDA_DEVICES=4 GANTRY_TEST_NVML=bridged check 0 --only transport.gpu
    expect_json out '[.results[0].pairs[] | select(.bytes_per_second > 0) | .nvlinks > 0]
        == [true, false, false, false, false, true]'
}

test_a_job_reports_the_link_of_each_pair() {
    check 0 --only libraries
    jq -e 'any(.results[]; .name == "libraries.ucx" and .status == "pass")' out >/dev/null || skip "no UCX"
    as_job 3 GANTRY_LINK=ucx
    check 0 --only transport.host
    expect_result transport.link pass "0-1: shm"
    expect_result transport.link pass "0-2, 1-2: ucx on tcp"
}

test_a_rank_that_cannot_be_reached_breaks_only_its_pairs() {
    as_job 3 GANTRY_LINK=ucx GANTRY_UCX_LIBRARY=/no/ucx.so
    check 1 --only transport.host --timeout 15s
    expect_result transport.host.1-2 fail /no/ucx.so
    expect_json out '[.results[].pairs[]? | .status] == ["pass", "fail", "fail"]'
}

run_tests "$@"
