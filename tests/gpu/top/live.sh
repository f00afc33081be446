#!/usr/bin/env bash
# `gantry top` on a real GPU, while PyTorch keeps its tensor cores busy. Prints the screen.
# shellcheck source=tests/cli/top/tmux.sh
source "$GANTRY_TEST_SOURCE/tests/cli/top/tmux.sh"
unset GANTRY_NVML_LIBRARY HWLOC_XMLFILE

LOAD='import time, torch
a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
end = time.time() + 4
while time.time() < end:
    (a @ a).sum().item()'

test_a_load_shows() {
    gantry list --json >node.json 2>/dev/null || skip "no GPU"
    python3 -c 'import importlib.util as u; exit(not u.find_spec("torch"))' || skip "no PyTorch"
    start 100 30 --id cuda:0
    see 'Memory [0-9.]+/[0-9.]+ GiB +Power [0-9]+/[0-9]+ W +Temp [0-9]+ C'
    python3 -c "$LOAD" &
    see 'Util (100|[5-9][0-9])%' 'Tensor ([1-9][0-9]+%|not supported)' '[KMG]iB .*python'
    sleep 2
    term capture-pane -p
    wait $!
    press q
    expect_end 0
    expect_restored
}

run_tests "$@"
