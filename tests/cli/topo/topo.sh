#!/usr/bin/env bash
# shellcheck source=tests/cli/list/devices.sh
source "$GANTRY_TEST_SOURCE/tests/cli/list/devices.sh"

test_the_matrix_has_nvidia_smis_layout() {
    scenario 'bridged; gpu1.gpu_numa=9; gpu3.nvml*=15'
    expect_exit 0 gantry topo -m
    head -n 6 out | cut -f 1-7,14- | tr '\t' '|' >matrix
    diff -u - matrix <<'END'
|GPU0|GPU1|GPU2|GPU3|NIC0|NIC1|CPU Affinity|NUMA Affinity|GPU NUMA ID
GPU0| X |NV12|NODE|?|PIX|PXB|0-31|0||N/A
GPU1|NV12| X |NODE|?|PXB|PIX|0-31|0||9
GPU2|NODE|NODE| X |?|NODE|NODE|32-63|1||N/A
GPU3|?|?|?| X |?|?|N/A|N/A||N/A
NIC0|PIX|PXB|NODE|?| X |PXB
END
    expect_text out 'NIC7: mlx5_7'
}

test_a_terminal_gets_aligned_columns() {
    command -v script >/dev/null || skip "no script command"
    scenario nvswitch
    script -qec 'gantry topo -i 0,4' /dev/null </dev/null | tr -d '\r' >out
    expect_line out 'GPU4  NV18   X    (SYS   ){4}PIX   PXB   NODE  NODE  32-63 {9}1 {14}N/A'
    expect_text out 'NIC4: mlx5_4, nearest to GPU4'
}

test_p2p() {
    scenario 'pcie; gpus=2; gpu0.peer1.p2p=1'
    expect_exit 0 gantry topo -p2p w
    expect_line out $'GPU0\t X \tCNS'
    expect_exit 0 gantry topo --p2p nvlink
    expect_line out $'GPU1\tNS\t X '
    expect_exit 2 gantry topo --p2p all
    expect_exit 2 gantry topo --json --dot
}

test_json() {
    scenario nvswitch
    expect_exit 0 gantry topo --json
    expect_json out '.format == 1 and (.nics | length) == 9 and (.gpus[0] | contains({
        peers: [{index: 4, pci_path: "SYS", nvlink_count: 18, through_switch: true, p2p_read: "ok"}]})
        and .nic_paths[0] == {name: "mlx5_0", pci_path: "PIX"})'
}

test_dot_keeps_text_in_its_label() {
    scenario "bridged; gpu0.name=$NASTY"
    expect_exit 0 gantry topo --dot
    expect_printable out
    expect_text out 'label="GPU 0\n=a,\"b\"\\N&amp;lt;?[31m??\n0000:18:00.0"'
    expect_text out 'gpu2 -- gpu3 [label="NV12"'
    expect_text out 'gpu1 -- nic1 [label="PIX"'
}

test_graphviz_draws_it() {
    command -v dot >/dev/null || skip "no Graphviz"
    scenario "nvswitch; gpu0.name=$NASTY; gpu5.nvml*=15"
    gantry topo --dot | dot -Tplain >out
    [[ $(grep -c '^edge switches' out) == 7 && $(grep -c '^node' out) == 17 ]]
}

test_a_recording_needs_its_topology() {
    scenario bridged
    gantry list --sample 0 --save node.json --json >/dev/null
    expect_exit 0 gantry topo --from node.json
    expect_line out 'Recording of .*'
    gantry topo | diff <(tail -n +3 out) -
    gantry list --sample 0 --json >plain.json
    expect_exit 2 gantry topo --from plain.json
    expect_text err 'has no topology'
}

run_tests "$@"
