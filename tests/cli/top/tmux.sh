# shellcheck shell=bash
# Drives `gantry top` in a tmux server of the test's own.
# shellcheck source=tests/cli/list/devices.sh
source "$GANTRY_TEST_SOURCE/tests/cli/list/devices.sh"

command -v tmux >/dev/null || skip "tmux is not installed"
export LC_ALL=C.UTF-8 GANTRY_TEST_NVML=./rules SHELL=/bin/sh
unset NO_COLOR TMUX

term() { LC_ALL=C.UTF-8 tmux -u -f /dev/null -S socket "$@"; }
press() { term send-keys "$@"; }
resize() { term resize-window -x "$1" -y "$2"; }

# Also changes the host under a running top.
rules() { echo "$1" >next && mv next rules; }

# start_shell WIDTH HEIGHT COMMAND: the pane stays when the command has ended.
start_shell() {
    trap 'term kill-server' EXIT
    term new-session -d -x "$1" -y "$2" "$3; exec sleep 300"
}

# start WIDTH HEIGHT [OPTION]...: leaves top's pid, its exit status, and the terminal's modes
# before and after it, in files. $with holds more variables for it.
start() {
    local run="sh -c 'echo \$\$ >pid; exec env ${with:-} gantry top -d 200ms ${*:3}'"
    start_shell "$1" "$2" "trap : INT; echo earlier text; stty -g >modes; $run; s=\$?;
                           stty -g >modes_after; echo \$s >status"
}

eventually() {
    local deadline=$((SECONDS + ${GANTRY_TEST_PATIENCE_S:-60}))
    until term capture-pane -p >screen && "$@"; do
        ((SECONDS < deadline)) || fail "never true: $*"$'\n'"$(cat screen)" || return
        sleep 0.05
    done
}

shows() { grep -qE -- "$1" screen; }
lacks() { ! shows "$1"; }

# see PATTERN...: waits for each extended regular expression in turn.
see() {
    local pattern
    for pattern; do eventually shows "$pattern"; done
}

expect_end() {
    eventually test -s status
    [[ $(cat status) == "$1" ]] || fail "exit status $(cat status), not $1:"$'\n'"$(cat screen)"
}

expect_restored() {
    cmp modes modes_after
    see '^earlier text'
    [[ $(term display -p '#{alternate_on} #{cursor_flag} #{keypad_flag}') == "0 1 0" ]]
}
