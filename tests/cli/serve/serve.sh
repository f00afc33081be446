#!/usr/bin/env bash
# shellcheck source=tests/cli/serve/server.sh
source "$GANTRY_TEST_SOURCE/tests/cli/serve/server.sh"

GPU0='gpu="0",uuid="GPU-00000000-5151-4000-8000-000000000000"'

test_our_names_are_in_base_units() {
    start_server 'nvswitch; gpus=2; gpu*.links=2; gpu0.link1.state=0; gpu0.throttle=4; gpu1.mig=1
                  gpu1.migs=1; gpu0.ecc_uncorrected=1'
    eventually has_metric "gantry_gpu_tensor_active_ratio\{$GPU0\} 0.6"
    expect_line out "gantry_gpu_clock_sm_hertz\{$GPU0\} 1755000000"
    expect_line out "gantry_gpu_energy_joules_total\{$GPU0\} 123456789.012"
    expect_line out '# TYPE gantry_gpu_energy_joules_total counter'
    expect_line out "gantry_gpu_info\{$GPU0,name=\"NVIDIA H100 80GB HBM3\",pci_bus_id=.*\} 1"
    expect_line out "gantry_gpu_throttle_reasons\{$GPU0,reason=\"sw_power_cap\"\} 1"
    expect_line out "gantry_gpu_fabric_state\{$GPU0,state=\"in_progress\"\} 0"
    expect_line out "gantry_nvlink_up\{$GPU0,link=\"1\"\} 0"
    expect_line out "gantry_nvlink_tx_bytes_total\{$GPU0,link=\"0\"\} 1024000"
    expect_line out 'gantry_mig_sm_active_ratio\{gpu="1",.*,mig="0"\} 0.5'
    expect_line out "gantry_process_memory_bytes\{$GPU0,pid=\"5000000\",process=\"python3\"\} 1073741824"
    expect_line out "gantry_gpu_health_level\{$GPU0,topic=\"ecc\"\} 2"
    expect_no_line out 'fan|DCGM|all_smi'
    stop_server
}

test_dcgm_names_have_its_labels_and_units() {
    local labels='gpu="0",UUID="GPU-[-0-9]*",pci_bus_id="00000000:18:00.0",device="nvidia1",'
    labels+='modelName="NVIDIA H100 80GB HBM3",Hostname="[^"]+",hostname="[^"]+",'
    labels+='DCGM_FI_DRIVER_VERSION="580.65.06"'
    start_server 'nvswitch; gpus=2; gpu*.licensed=1; gpu1.mig=1; gpu1.migs=2
                  gpu0.ecc_uncorrected=2; gpu0.link*.crc_errors=3; gpu0.scope0.value74=0' --names dcgm
    eventually has_metric "DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL\{$labels\} 0"
    (($(grep -c '^# TYPE DCGM' out) > 50))
    expect_line out "DCGM_FI_PROF_SM_OCCUPANCY\{$labels\} 0.3025"
    expect_line out "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL\{$labels\} 2"
    expect_line out "DCGM_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL\{$labels\} 54"
    expect_line out "DCGM_FI_DEV_NVLINK_BANDWIDTH_L0\{$labels\} 0"
    expect_line out "DCGM_FI_DEV_FB_USED\{$labels\} 20480"
    expect_line out "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION\{$labels\} 123456789012"
    expect_line out "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE\{$labels\} 0.6"
    expect_line out "DCGM_FI_DEV_XID_ERRORS\{$labels,err_code=\"0\",err_msg=\"No Error\"\} 0"
    expect_line out 'DCGM_FI_DEV_FB_USED\{gpu="1",.*GPU_I_PROFILE="2g.20gb",GPU_I_ID="4"\} 1024'
    expect_line out 'DCGM_FI_DEV_GPU_TEMP\{gpu="1",.*GPU_I_ID="3"\} 45'
    expect_line out "gantry_gpu_up\{$GPU0\} 1"
    expect_no_line out gantry_gpu_power
    expect_line out "DCGM_EXP_XID_ERRORS_COUNT\{$labels,window_size_in_ms=\"300000\"\} 0"
    set_rules 'gpu0.xids=31,31; gpu0.scope0.value74=5532025001'
    eventually has_metric "DCGM_EXP_XID_ERRORS_COUNT\{$labels,window_size_in_ms=\"300000\",xid=\"31\"\} 2"
    eventually has_metric "DCGM_FI_DEV_POWER_VIOLATION\{$labels\} 5532025001"
}

test_all_smi_names_have_gpm_filled() {
    local labels='gpu="NVIDIA GB200",instance="[^"]+",gpu_uuid="GPU-[-0-9]*",gpu_index="0"'
    start_server "fabric; gpus=1; gpu0.link1.state=0; gpu0.gsp_enabled=0; gpu0.process0.pid=$$" \
        --names all-smi --names gantry
    eventually has_metric "all_smi_process_cpu_percent\{pid=\"$$\",.*\} [0-9.]+"
    expect_line out "all_smi_gpu_sm_occupancy\{$labels\} 0.3025"
    expect_line out "all_smi_gpu_memory_bandwidth_utilization\{$labels\} 0.4"
    expect_line out "all_smi_gpu_numa_node_id\{$labels\} 2"
    expect_line out "all_smi_gpu_gsp_firmware_mode\{$labels\} 0"
    expect_line out "all_smi_gpu_gsp_firmware_version_info\{$labels,version=\"580.65.06\"\} 1"
    expect_line out "all_smi_nvlink_remote_device_type\{$labels,link_index=\"0\",remote_type=\"switch\",bandwidth_mb_s=\"50000\"\} 1"
    expect_no_line out 'link_index="1"'
    expect_text out gantry_gpu_power_watts
}

test_text_stays_a_label_and_no_series_repeats() {
    start_server "gpu0.name=$NASTY; pid*.name=$(printf '\\xc3\\xa9%.0s' {1..300})x; gpu0.processes=3
                  gpu0.process*.pid=7" --names gantry,dcgm,all-smi
    eventually has_metric 'gantry_gpu_up.* 1'
    expect_printable out
    iconv -f UTF-8 -t UTF-8 out >/dev/null
    expect_text out 'modelName="=a,\"b\"\\N&lt;?[31m??"'
    expect_no_series_twice
}

test_a_lost_gpu_is_down_with_its_xids_and_no_values() {
    start_server gpus=2
    eventually has_metric "gantry_gpu_xid_events_total\{$GPU0\} 0"
    set_rules 'gpus=2; gpu0.xids=31,31,79; gpu0.nvml*=15'
    eventually has_metric "gantry_xid_events_total\{$GPU0,xid=\"79\"\} 1"
    eventually has_metric "gantry_gpu_up\{$GPU0\} 0"
    expect_line out "gantry_xid_events_total\{$GPU0,xid=\"31\"\} 2"
    expect_line out "gantry_gpu_sample_age_seconds\{$GPU0\} [0-9.]+"
    expect_line out 'gantry_gpu_power_watts\{gpu="1".*\} 312.45'
    expect_no_line out '_(watts|celsius|ratio|bytes)\{gpu="0"'
    expect_status 200 /healthz
    set_rules 'gpus=2; gpu0.xids=31,31,79'
    eventually has_metric "gantry_gpu_up\{$GPU0\} 1"
    stop_server
    [[ $(grep -c 'GPU 0 is lost' log) == 1 ]]
}

test_an_xid_queue_that_fails_is_a_warning_and_keeps_its_codes() {
    local readings="gantry_gpu_health_level\{$GPU0,topic=\"readings\"\}"
    start_server '' --names gantry,dcgm
    eventually has_metric "gantry_gpu_xid_events_total\{$GPU0\} 0"
    set_rules gpu0.xids=31
    eventually has_metric "gantry_gpu_xid_events_total\{$GPU0\} 1"
    expect_line out "$readings 0"
    set_rules 'gpu0.xids=31; nvmlEventSetWait_v2=999'
    eventually has_metric "$readings 1"
    expect_no_line out '^gantry_gpu_xid_events_total\{'
    expect_line out "gantry_xid_events_total\{$GPU0,xid=\"31\"\} 1"
    expect_line out 'DCGM_FI_DEV_XID_ERRORS\{.*\} 31'
    set_rules gpu0.xids=31
    eventually has_metric "$readings 0"
    expect_line out "gantry_gpu_xid_events_total\{$GPU0\} 1"
    stop_server
}

test_it_starts_without_a_driver_and_follows_it() {
    start_server nvmlInit_v2=9
    eventually expect_status 200 /healthz
    has_metric 'gantry_driver_up 0'
    expect_status 503 /json
    expect_json out '.format == 1 and .gpus == [] and (.problem | contains("not loaded"))'
    set_rules ''
    eventually has_metric 'gantry_driver_up 1'
    set_rules 'boot=1; driver=590.1'
    eventually has_metric 'gantry_host_info.*driver_version="590.1".* 1'
    expect_status 200 /json
    expect_json out '.format == 1 and .gpus[0].power_watts == 312.45'
}

# The server's timeout is a minute here, so its collection is stuck for the whole test.
test_a_scrape_does_not_wait_for_the_driver() {
    start_server ''
    eventually has_metric 'gantry_gpu_up.* 1'
    set_rules 'nvml*=hang'
    eventually has_metric 'gantry_gpu_sample_age_seconds.* (0\.[5-9]|[1-9])[0-9.]*'
    expect_line out 'gantry_gpu_up.* 1'
    set_rules ''
}

# keeps_pace RULES: under them, GPU 1 goes on changing in every answer.
keeps_pace() {
    local celsius
    for celsius in 60 61 62; do
        set_rules "$1; gpu1.temperature=$celsius"
        eventually has_metric "gantry_gpu_temperature_celsius\{gpu=\"1\".* $celsius"
    done
    expect_status 200 /json
    expect_json out '.gpus[1].temperature_celsius == 62'
    expect_status 200 /healthz
}

# With this timeout, a round that waited for GPU 0 would outlast the test.
test_a_gpu_that_is_late_holds_up_no_other() {
    GANTRY_NVML_TIMEOUT_MS=600s start_server 'nvswitch; gpus=2'
    eventually has_metric "gantry_gpu_up\{$GPU0\} 1"
    keeps_pace 'nvswitch; gpus=2; gpu0.nvml*=hang'
    eventually has_metric "gantry_gpu_sample_age_seconds\{$GPU0\} [1-9].*"
    expect_line out "gantry_gpu_temperature_celsius\{$GPU0\} 45"
    keeps_pace 'nvswitch; gpus=2; gpu0.nvml*=slow; gpu0.temperature=70'
    set_rules 'nvswitch; gpus=2; gpu0.nvmlDeviceGetNvLink*=slow; gpu0.temperature=71'
    eventually has_metric "gantry_gpu_temperature_celsius\{$GPU0\} 71"
    expect_no_line log 'GPU'
}

test_a_gpu_that_hangs_from_the_start_holds_up_no_other() {
    GANTRY_NVML_TIMEOUT_MS=600s start_server 'gpus=2; gpu0.nvml*=hang'
    keeps_pace 'gpus=2; gpu0.nvml*=hang'
    has_metric 'gantry_driver_up 1'
    expect_no_line out '_(up|watts|level)\{gpu="0"'
    set_rules gpus=2
    eventually has_metric "gantry_gpu_up\{$GPU0\} 1"
}

test_bad_requests_are_refused() {
    local raw line
    start_server ''
    expect_status 404 /../etc/passwd --path-as-is
    expect_status 405 /metrics -d x
    expect_status 413 /metrics -X GET -H 'Content-Length: 999999999'
    expect_status 431 /metrics -H "X-Long: $(printf 'x%.0s' {1..20000})"
    expect_status 414 "/$(printf 'x%.0s' {1..20000})"
    exec {raw}<>"/dev/tcp/127.0.0.1/$port"
    printf '\x16\x03\x01 nonsense\r\n\r\n' >&"$raw"
    read -r -t 60 -u "$raw" line || (($? < 128))
    [[ $line != *' 200 '* ]]
    expect_status 200 '/metrics?ignored=1' --head
    expect_text out 'version=0.0.4'
}

test_idle_connections_make_room_for_a_scrape() {
    local first next line
    start_server ''
    exec {first}<>"/dev/tcp/127.0.0.1/$port"
    for _ in {1..200}; do exec {next}<>"/dev/tcp/127.0.0.1/$port"; done
    expect_status 200 /metrics
    read -r -t 60 -u "$first" line || (($? == 1))
    (($(find "/proc/$server/fd" -lname 'socket:*' | wc -l) <= 129 && next > first))
}

test_only_serve_needs_libmicrohttpd() {
    echo text >libmicrohttpd.so.12
    export LD_LIBRARY_PATH=$PWD
    expect_exit 0 gantry query --query-gpu=name
    expect_exit 1 gantry serve --listen 127.0.0.1:0
    expect_text err 'serving needs libmicrohttpd'
}

test_the_log_follows_a_gpu_that_leaves_the_list() {
    start_server gpus=2
    eventually has_metric "gantry_gpu_up\{$GPU0\} 1"
    set_rules 'gpus=1; gpu0.uuid=GPU-00000001-5151-4000-8000-000000000001'
    eventually grep -q 'GPU 0 is lost' log
    set_rules gpus=2
    eventually grep -q 'is ok' log
    expect_text log 'GPU 0 is ok'
}

test_the_manual_names_only_metrics_that_exist() {
    local name
    mkdir jobs && echo 1 | tee jobs/0 >jobs/1.3
    start_server 'fabric; gpus=2' --names gantry,dcgm,all-smi --hpc-job-mapping-dir jobs
    eventually has_metric 'gantry_gpu_xid_events_total.* 0'
    set_rules 'fabric; gpus=2; gpu0.xids=31; gpu*.licensed=1; gpu1.mig=1; gpu1.migs=1; gpu0.nvlink5=0'
    grep -oE '(gantry|all_smi|DCGM_FI)_[A-Za-z_]+' "$GANTRY_TEST_SOURCE/docs/monitoring.md" >names
    while read -r name; do
        grep -q "^$name" out || eventually has_metric "$name.*"
    done <names
}

test_wrong_usage_and_a_port_in_use() {
    start_server ''
    expect_exit 1 gantry serve --listen "127.0.0.1:$port"
    [[ $(wc -l <err) == 1 ]]
    expect_text err "cannot listen on 127.0.0.1:$port: Address already in use"
    expect_exit 1 gantry serve --listen "$port"
    for option in --listen=127.0.0.1 --listen=127.0.0.1:70000 --listen=::1:9400 --interval=0 \
        --interval=soon --names=dcgm,nvidia; do
        expect_exit 2 gantry serve $option
        expect_text err "${option%%=*}"
    done
}

run_tests "$@"
