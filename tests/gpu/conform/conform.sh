#!/usr/bin/env bash
# usage: conform.sh [OPTION]...
# Our plugin keeps every rule on a real GPU's memory. The options are those of `gantry conform`.
# shellcheck source=tests/support/harness.sh
source "$GANTRY_TEST_SOURCE/tests/support/harness.sh"

options=("$@")

passes_strictly() {
    local status=0
    gantry conform --strict --memory "$1" "${options[@]}" >out 2>err || status=$?
    if grep -q "there is no $1 memory" out; then
        skip "needs a GPU with $1 memory"
    fi
    grep -v '^pass\|^skip' out
    grep -v 'cases done' err >&2 || true
    ((status == 0))
}

test_cuda_memory() { passes_strictly cuda; }
test_hip_memory() { passes_strictly hip; }

run_tests test_cuda_memory test_hip_memory
