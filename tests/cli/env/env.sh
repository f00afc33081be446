#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

test_defaults_are_commented_out() {
    GANTRY_LINK=ucx expect_exit 0 gantry env
    grep -qx 'GANTRY_LINK=ucx' out
    grep -qx '#GANTRY_LOG=off' out
    expect_text out '(default: auto)'
    [[ ! -s err ]]
}

test_json_tells_set_from_default() {
    GANTRY_LINK=shm expect_exit 0 gantry env --json
    expect_json out '.format == 1 and all(.settings[]; .help != "" and .problem == null)'
    expect_json out '.settings[] | select(.name == "GANTRY_LINK")
                     | .value == "shm" and .default == "auto" and .is_set
                       and (.accepts | startswith("auto|shm|"))'
    expect_json out '.settings[] | select(.name == "GANTRY_JOB_ID")
                     | .value == null and .is_set == false'
}

test_a_bad_value_is_shown_and_fails() {
    GANTRY_LINK=tcp expect_exit 2 gantry env
    expect_text out '# Refused: GANTRY_LINK is "tcp"'
    expect_text err 'expected auto|shm|ofi|ucx'
    GANTRY_LINK=$'\xff\e[2J' expect_exit 2 gantry env --json
    expect_json out '.settings[] | select(.name == "GANTRY_LINK") | .value == "??[2J" and .problem'
}

test_it_refuses_what_the_library_refuses() {
    local setting
    for setting in STAGING_BYTES=1K STAGING_BYTES=1T UCX_THREADS=9 WORLD_SIZE=0 LINK=1; do
        expect_exit 2 env "GANTRY_$setting" gantry env
        expect_text out "# Refused: GANTRY_${setting%=*} is"
    done
    GANTRY_RANK=2 GANTRY_WORLD_SIZE=2 expect_exit 2 gantry env
    expect_text err 'expected less than GANTRY_WORLD_SIZE, which is 2'
    for setting in RANK WORLD_SIZE; do
        expect_exit 2 env "GANTRY_$setting=1" gantry env
        expect_text out "# Refused: GANTRY_$setting is set without"
    done
    GANTRY_RANK=1 GANTRY_WORLD_SIZE=2 expect_exit 0 gantry env
    GANTRY_STAGING_BYTES=4G GANTRY_UCX_THREADS=8 GANTRY_NET_PLUGIN=0 expect_exit 0 gantry env
    expect_text out '# Accepts: a size from 4M to 4G'
}

test_a_mistyped_name_only_warns() {
    GANTRY_LNIK=ucx expect_exit 0 gantry env --json
    expect_text err 'did you mean GANTRY_LINK?'
    expect_json out '.format == 1'
}

test_a_shell_reads_the_output_back() {
    # shellcheck disable=SC2016
    local value='it'\''s $(touch ran); a b'
    GANTRY_JOB_ID=$value expect_exit 0 gantry env
    # shellcheck source=/dev/null
    source ./out
    [[ $GANTRY_JOB_ID == "$value" && ! -e ran ]]
}

run_tests "$@"
