#!/usr/bin/env bash
# gantry check beside a Python environment that has an NCCL of its own.
# shellcheck source=tests/cli/check/common.sh
source "$(dirname "$0")/common.sh"

# nccl_in FOLDER VERSION: the fake NCCL, as one of that version.
nccl_in() {
    mkdir -p "$1"
    cc -shared -fPIC -x c -o "$1/libnccl.so.2" -Wl,-soname,libnccl.so.2 - -x none \
        -Wl,--no-as-needed,-rpath,"$build/tests/fakes" "$(fake fake_nccl)" <<END
#include <stdlib.h>
int ncclGetVersion(int *out) { *out = $2; return setenv("GANTRY_TEST_NCCL_VERSION", "$2", 1); }
END
}

use_python() {
    use_fakes
    unset GANTRY_NCCL_LIBRARY
    nccl_in system "$1"
    nccl_in packages/nvidia/nccl/lib "$2"
    export LD_LIBRARY_PATH=$PWD/system PYTHONPATH=$PWD/packages
}

test_an_old_nccl_of_the_systems_is_no_alarm_if_pythons_has_gin() {
    use_python 22602 22809
    check 0 --only libraries,nccl
    expect_result libraries.nccl pass 2.26.2
    expect_result libraries.nccl.python pass "2.28.9       $PWD/packages/nvidia/nccl/lib/"
    expect_result nccl.gin skip "Python programs use their own"
    expect_result nccl.gin.python pass "NCCL 2.28.9 offers GIN"
}

test_an_old_nccl_of_pythons_is_named() {
    use_python 23007 22602
    check 0 --only gin
    expect_result nccl.gin pass 2.30.7
    expect_result nccl.gin.python warn "NCCL 2.26.2 has no GIN"
    GANTRY_NCCL_LIBRARY=$(fake fake_nccl) check 0 --only gin
    expect_json out '[.results[].name] == ["nccl.gin"]'
}

test_a_broken_package_is_named() {
    use_python 23007 23007
    echo broken >packages/nvidia/nccl/lib/libnccl.so.2
    check 0 --only libraries
    expect_result libraries.nccl.python warn "cannot load Python's NCCL"
    cc -shared -fPIC -x c -o packages/nvidia/nccl/lib/libnccl.so.2 - <<<'int other;'
    check 0 --only libraries
    expect_result libraries.nccl.python warn "gives no version"
}

run_tests "$@"
