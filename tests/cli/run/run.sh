#!/usr/bin/env bash
# shellcheck disable=SC2016 # the ranks' shells expand these
# shellcheck source=tests/support/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/harness.sh"

unset "${!NCCL_@}"
export NCCL_CONF_FILE=/dev/null GANTRY_CUDA_LIBRARY=/dev/null/libcuda.so.1

ranks() { TMPDIR=$PWD exec gantry run --no-plugin "$@"; }
expect_ranks() { expect_exit "$1" in_subshell ranks "${@:2}"; }
in_subshell() { ("$@"); }

expect_lines() { diff <(sort out) <(printf '%s\n' "$@" | sort) >&2 || fail "unexpected output"; }

wait_until() {
    local end=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < end)) || fail "never true: $*"
        sleep 0.02
    done
}

# The files *.pid name the processes that must go.
all_gone() {
    local file
    for file in *.pid; do
        [[ -s $file ]] || return 1
        if grep -qsv ') Z ' "/proc/$(<"$file")/stat"; then return 1; fi
    done
    ! compgen -G 'gantry-job-*' >/dev/null
}

# install_into FOLDER: a copy of the command in ./bin, and a plugin in FOLDER.
install_into() {
    mkdir -p bin "$1"
    cp "$build/bin/gantry" bin/
    plugin=$(realpath "$1")/libnccl-gin-gantry.so
    touch "$plugin"
}

show_nccl() { expect_exit 0 env "$@" bin/gantry run -- sh -c 'env | grep -E "^NCCL_(GIN|RMA|NET)"'; }

test_each_rank_knows_its_place() {
    RANK=7 GANTRY_RANK=5 GANTRY_WORLD_SIZE=9 expect_ranks 0 -n 2 sh -c \
        'echo $GANTRY_RANK/$GANTRY_WORLD_SIZE $GANTRY_LOCAL_RANK/$GANTRY_LOCAL_SIZE \
            $(stat -c %a "$GANTRY_STORE_DIR") "$1"; mkdir -p "$GANTRY_STORE_DIR/a/b"' - ' -n  2'
    expect_lines '0/2 0/2 700  -n  2' '1/2 1/2 700  -n  2'
    ! compgen -G 'gantry-job-*'
}

test_only_rank_0_reads_the_input() {
    expect_ranks 0 -n 3 sh -c 'echo "$GANTRY_RANK:$(cat)"' <<<hello
    expect_lines 0:hello 1: 2:
}

test_without_ranks_it_becomes_the_program() {
    install_into lib
    bin/gantry run sh -c 'echo "$$ ${GANTRY_RANK-none}"; exit 7' >out &
    local pid=$! status=0
    wait $pid || status=$?
    ((status == 7))
    expect_lines "$pid none"
}

test_the_plugin_is_found_wherever_it_is_installed() {
    local folder
    for folder in "lib/$(uname -m)-linux-gnu" lib64 lib; do
        install_into "$folder"
        show_nccl
        expect_lines "NCCL_RMA_PLUGIN=$plugin" "NCCL_GIN_PLUGIN=$plugin" NCCL_GIN_TYPE=2 \
            "NCCL_NET_PLUGIN=$plugin,libnccl-net.so"
    done
    ln -s bin/gantry link
    expect_exit 0 ./link run -n 1 sh -c 'echo "$NCCL_RMA_PLUGIN"'
    expect_lines "$plugin"
    rm -r lib lib64
    expect_exit 1 bin/gantry run true
    expect_text err "libnccl-gin-gantry.so is not in"
}

test_a_path_that_nccl_would_misread_is_refused() {
    mkdir a,b
    cd a,b
    install_into lib
    expect_exit 1 bin/gantry run true
    expect_text err "has a comma"
}

test_the_users_settings_are_kept() {
    install_into lib
    show_nccl NCCL_NET_PLUGIN=ofi,spcx NCCL_GIN_PLUGIN=theirs NCCL_RMA_PLUGIN=NONE NCCL_GIN_TYPE=3
    expect_lines "NCCL_NET_PLUGIN=$plugin,ofi,spcx" "NCCL_GIN_PLUGIN=theirs,$plugin" \
        NCCL_RMA_PLUGIN=NONE NCCL_GIN_TYPE=3
    expect_text err "NCCL_RMA_PLUGIN=NONE keeps"
    expect_text err "NCCL_GIN_TYPE=3 rules out"
}

test_settings_in_nccl_conf_are_kept() {
    install_into lib
    printf '#NCCL_NET_PLUGIN=old\r\nNCCL_NET_PLUGIN_REF_COUNT=1\r\nNCCL_NET_PLUGIN=ofi\r\nNCCL_GIN_TYPE=-1' >conf
    show_nccl NCCL_CONF_FILE=conf
    expect_lines "NCCL_NET_PLUGIN=$plugin,ofi" "NCCL_GIN_PLUGIN=$plugin" "NCCL_RMA_PLUGIN=$plugin"
    [[ ! -s err ]]
}

test_running_it_twice_adds_the_plugin_once() {
    install_into lib
    show_nccl bin/gantry run --
    expect_lines "NCCL_RMA_PLUGIN=$plugin" "NCCL_GIN_PLUGIN=$plugin" NCCL_GIN_TYPE=2 \
        "NCCL_NET_PLUGIN=$plugin,libnccl-net.so"
}

test_ranks_that_share_a_gpu_pose_as_hosts() {
    local show='echo "${NCCL_HOSTID-none} ${NCCL_SOCKET_IFNAME-none}"'
    expect_ranks 0 -n 2 sh -c "$show"
    expect_lines "none none" "none none"
    GANTRY_CUDA_LIBRARY=$(fake fake_cuda)
    export GANTRY_TEST_CUDA_DEVICES=2
    expect_ranks 0 -n 2 sh -c "$show"
    expect_lines "none none" "none none"
    expect_ranks 0 -n 3 sh -c "$show"
    (($(sort -u out | grep -c '^gantry-job-.* lo$') == 3))
    NCCL_HOSTID=mine NCCL_SOCKET_IFNAME=eth9 expect_ranks 0 -n 2 --split-hosts always sh -c "$show"
    expect_lines "mine-0 eth9" "mine-1 eth9"
}

# Rank 0 ignores SIGTERM, and leaves a child in another session. Rank 1 then runs its argument.
stubborn='if [ $GANTRY_RANK = 0 ]; then
    trap "" TERM; setsid sleep 600 & echo $! >child.pid; echo $$ >rank.pid; exec sleep 600
fi
until [ -s rank.pid ]; do sleep 0.02; done; eval "$1"'

test_one_failure_ends_them_all() {
    expect_ranks 3 -n 2 --grace 100ms sh -c "$stubborn" - 'exit 3'
    [[ $(<err) == "gantry: rank 1 exited with status 3" ]]
    all_gone
    rm ./*.pid
    expect_ranks 137 -n 2 --grace 100ms sh -c "$stubborn" - 'kill -KILL $$'
    expect_text err "rank 1 was killed by signal 9"
    all_gone
}

test_what_a_rank_leaves_behind_may_finish_but_not_stay() {
    expect_ranks 0 -n 1 sh -c '(while [ -e /proc/$$ ]; do sleep 0.02; done; echo late) &'
    expect_lines late
    expect_ranks 0 -n 1 --grace 50ms sh -c 'setsid sleep 600 & echo $! >child.pid'
    all_gone
}

test_the_others_may_go_on() {
    expect_ranks 4 -n 3 --keep-going sh -c '
        if [ $GANTRY_RANK = 1 ]; then echo $$ >rank.pid; exit 4; fi
        until [ -s rank.pid ] && [ ! -e "/proc/$(cat rank.pid)" ]; do sleep 0.02; done
        echo "went on"; exit $GANTRY_RANK'
    expect_lines "went on" "went on"
    expect_text err "rank 2 exited with status 2"
}

test_a_timeout_ends_them_all() {
    expect_ranks 124 -n 2 --timeout 0.2 sleep 600
    expect_text err "timed out after 0.2: ended 2 of 2 ranks"
}

test_signals_reach_every_rank() {
    ranks -n 2 sh -c 'trap "touch usr1.$GANTRY_RANK" USR1; trap "exit 0" TERM
        touch ready.$GANTRY_RANK; while :; do sleep 0.05; done' 2>err &
    wait_until test -e ready.0 -a -e ready.1
    kill -USR1 $!
    wait_until test -e usr1.0 -a -e usr1.1
    kill -TERM $!
    wait $!
}

test_nothing_is_left_whatever_ends_the_launcher() {
    local signal status
    for signal in TERM KILL; do
        rm -f ./*.pid
        ranks -n 2 --grace 100ms sh -c "$stubborn" - 'echo $$ >other.pid; exec sleep 600' &
        wait_until test -s other.pid
        kill -$signal $!
        wait $! 2>/dev/null || status=$?
        ((status == 128 + $(kill -l $signal)))
        wait_until all_gone
    done
}

test_a_program_that_cannot_run_is_reported_once() {
    expect_ranks 127 -n 4 ./absent
    (($(wc -l <err) == 1))
    expect_text err "could not run ./absent: No such file"
    expect_ranks 127 ./absent
    touch plain
    expect_ranks 126 -n 2 ./plain
    expect_ranks 126 ./plain
}

test_a_bad_temporary_directory_is_named() {
    TMPDIR=/dev/null/x expect_exit 1 gantry run --no-plugin -n 1 true
    expect_text err "/dev/null/x/gantry-job-"
}

test_wrong_usage() {
    expect_ranks 2
    expect_text err "no program"
    expect_ranks 2 -n 0 true
    expect_ranks 2 -n 1025 true
    expect_ranks 2 -n 2 --timeout soon true
    expect_ranks 2 -n 2 --split-hosts maybe true
    expect_ranks 2 --timeout 5 true
    expect_text err "--timeout needs --ranks"
}

run_tests "$@"
