#!/usr/bin/env bash
# NCCL does not install its plugin headers, so this compares our declarations with the debug
# information of each libnccl.so.2 in $GANTRY_TEST_NCCL_DEBUG, a list with colons between.
# conda-forge's builds have it. No one release knows every table.
set -euo pipefail

if [[ ! ${GANTRY_TEST_NCCL_DEBUG:-} ]] || ! gdb -nx -batch -ex 'python pass' 2>/dev/null; then
    echo "skipped: needs gdb with Python, and GANTRY_TEST_NCCL_DEBUG" >&2
    exit 77
fi
IFS=: read -ra libraries <<<"$GANTRY_TEST_NCCL_DEBUG"
for library in "${libraries[@]}"; do
    # gdb exits with 0 after an exception in a script, so only the verdict counts.
    report=$(OURS=$1 THEIRS=$library gdb -nx -batch -x "$(dirname "$0")/test_layouts.py" 2>&1)
    echo "$report"
    [[ $report == *"all agree" ]]
done
