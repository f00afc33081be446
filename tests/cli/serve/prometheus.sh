#!/usr/bin/env bash
# shellcheck source=tests/cli/serve/server.sh
source "$GANTRY_TEST_SOURCE/tests/cli/serve/server.sh"

MONITORING=$GANTRY_TEST_SOURCE/packaging/monitoring
EVERYTHING="fabric; gpus=2; gpu*.links=2; gpu*.fan=30; gpu*.licensed=1; gpu1.mig=1; gpu1.migs=2
            gpu0.name=$NASTY; gpu0.process0.pid=$$"

need() { command -v "$1" >/dev/null || skip "$1 is not installed"; }

test_promtool_accepts_our_names() {
    need promtool
    start_server "$EVERYTHING"
    eventually has_metric 'gantry_gpu_xid_events_total.* 0'
    set_rules "$EVERYTHING; gpu0.xids=48"
    eventually has_metric 'gantry_xid_events_total.* 1'
    promtool check metrics <out
}

test_the_alert_rules_pass_their_tests() {
    need promtool
    promtool test rules "$GANTRY_TEST_SOURCE/tests/cli/serve/alerts_test.yml"
}

test_systemd_accepts_the_unit() {
    need systemd-analyze
    sed "s|^ExecStart=gantry|ExecStart=$(command -v gantry)|" "$MONITORING/gantry-serve.service" >x.service
    expect_exit 0 systemd-analyze verify --man=no ./x.service
    expect_no_line err x.service
}

# answers QUERY FILTER: the jq filter is true of Prometheus's results.
answers() {
    curl -sf --noproxy '*' -m 60 -o result "http://127.0.0.1:$web_port/api/v1/query" \
        --data-urlencode "query=$1" && expect_json result ".data.result | $2"
}

start_prometheus() {
    cat >prometheus.yml <<END
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: ["$MONITORING/alerts.yml"]
scrape_configs: [{job_name: gantry, static_configs: [{targets: ["127.0.0.1:$port"]}]}]
END
    prometheus --config.file=prometheus.yml --storage.tsdb.path=data \
        --web.listen-address=127.0.0.1:0 2>prometheus.log &
    own
    eventually grep -q 'Listening on' prometheus.log
    web_port=$(sed -n 's/.*Listening on.*127.0.0.1:\([0-9]*\).*/\1/p' prometheus.log)
}

test_prometheus_answers_from_each_set_and_for_each_panel() {
    local query
    need prometheus
    start_server "$EVERYTHING" --names gantry,dcgm,all-smi
    start_prometheus
    eventually answers 'sum(gantry_gpu_power_watts)' '.[0].value[1] == "624.9"'
    answers 'DCGM_FI_DEV_GPU_TEMP{gpu="0"}' \
        '.[0] | .value[1] == "45" and .metric.modelName == "=a,\"b\"\\N&lt;?[31m??"'
    eventually answers 'all_smi_gpu_sm_occupancy{gpu_index="0"}' '.[0].value[1] == "0.3025"'

    jq -r '.panels[].targets[].expr | gsub("\\$(instance|gpu)"; ".*") | gsub("\\$__rate_interval"; "1m")' \
        "$MONITORING/dashboard.json" >queries
    (($(wc -l <queries) > 10))
    while read -r query; do eventually answers "$query" 'length > 0'; done <queries

    set_rules "$EVERYTHING; gpu1.xids=48"
    eventually answers 'ALERTS{alertname="GpuXid",alertstate="firing"}' '.[0].metric.gpu == "1"'
}

run_tests "$@"
