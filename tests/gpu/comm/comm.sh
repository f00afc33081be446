#!/usr/bin/env bash
# Communicators on a real GPU, with the NCCL that the library finds (see GANTRY_NCCL_LIBRARY).
# shellcheck source=tests/support/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/harness.sh"

export NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1

# expect_ranks COMMAND...: it runs four ranks of comm_ranks.
expect_ranks() {
    local status=0
    "$@" "$build/tests/comm_ranks" >out 2>&1 || status=$?
    cat out
    if grep -q '^skipped: ' out; then skip "no GPU or no NCCL"; fi
    ((status == 0)) || fail "exit status $status"
    (($(grep -c 'is done' out) == 4)) || fail "not every rank finished"
}

test_four_ranks_with_nccl_alone() {
    expect_ranks gantry run -n 4 --no-plugin --timeout 200 --
}

test_four_ranks_are_offered_gin_by_the_plugin() {
    expect_ranks gantry run -n 4 --split-hosts always --timeout 200 --
    if grep -q 'needs NCCL 2.28.7' out; then skip "this NCCL has no GIN"; fi
    expect_text out "GIN: proxy"
}

test_four_ranks_under_mpirun() {
    command -v mpirun >/dev/null || skip "no mpirun"
    # shellcheck disable=SC2016 # each rank expands it
    expect_ranks timeout 200 mpirun --allow-run-as-root --oversubscribe --bind-to none \
        --mca oob_tcp_if_include lo -n 4 sh -c 'NCCL_HOSTID=rank$OMPI_COMM_WORLD_RANK exec "$0"'
}

run_tests "$@"
