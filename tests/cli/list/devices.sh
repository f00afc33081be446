# shellcheck shell=bash
# What the tests of list, query and topo share.
# shellcheck source=tests/support/harness.sh
source "$GANTRY_TEST_SOURCE/tests/support/harness.sh"

GANTRY_NVML_LIBRARY=$(fake fake_nvml)
export GANTRY_NVML_LIBRARY GANTRY_NVML_TIMEOUT_MS=60s
export HWLOC_XMLFILE=$GANTRY_TEST_SOURCE/tests/fakes/nvml/nvswitch.xml
export RECORDINGS=$GANTRY_TEST_SOURCE/examples/recordings
# A name with a terminal escape, a byte that is not UTF-8, and what CSV and DOT give meaning to.
export NASTY='=a,"b"\x5cN&lt\x3b\x1b[31m\xff\x0a'
unset COLUMNS CUDA_VISIBLE_DEVICES

scenario() { export GANTRY_TEST_NVML=$1; }

# expect_line FILE PATTERN: a whole line matches the extended regular expression.
expect_line() { grep -qxE -- "$2" "$1" || fail "$1 has no line like $2:"$'\n'"$(cat "$1")"; }

# expect_out LINE...: the output is just these.
expect_out() { diff -u <(printf '%s\n' "$@") out; }

expect_printable() {
    if LC_ALL=C grep -q $'[\x01-\x08\x0b-\x1f\xff]' "$1"; then
        fail "$1 has raw bytes"
    fi
}
