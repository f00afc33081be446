#!/usr/bin/env bash
# The man pages and the table of settings say what the code does.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
root=${GANTRY_TEST_SOURCE:?}

# page_text SECTION NAME: without the escapes that names and options have.
page_text() { sed 's/\\-/-/g' "$build/man/man$1/$2.$1"; }

test_the_settings_page_matches_the_code() {
    "$root/scripts/settings-doc" check "$build/bin/gantry"
}

test_every_setting_is_in_the_main_page() {
    page_text 1 gantry >page
    gantry env --json | jq -r '.settings[].name' >names
    diff names <(sed -n 's/^\\fB\(GANTRY_.*\)\\fP$/\1/p' page)
}

test_every_command_has_a_page_with_its_options() {
    local command option
    for command in $(gantry --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
        page_text 1 "gantry-$command" | sed -n '/^.SH OPTIONS/,/^.SH EXAMPLES/p' | grep '^\\fB' >page
        for option in $(gantry "$command" --help | sed -nE '/^Options:/,/^$/s/^.{6}(--[^ ]+).*/\1/p'); do
            expect_text page "$option"
        done
    done
    expect_text page --help
}

test_every_function_leads_to_a_page_that_declares_it() {
    local function target
    local -A pages=()
    for function in $("$root/scripts/list-functions" "$root"/include/gantry/*.h); do
        read -r _ target <"$build/man/man3/$function.3"
        [[ -v pages[$target] ]] || pages[$target]=$(sed -n '/^.ft B/,/^.ft$/p' "$build/man/$target")
        [[ ${pages[$target]} == *"$function("* ]] || fail "$target does not declare $function"
    done
    ((${#pages[@]} > 10))
}

# Registered as a test of its own, so that it can show as skipped.
ask_groff() {
    command -v groff >/dev/null || skip "no groff"
    groff -man -Tutf8 -ww -z "$build"/man/man?/gantry[-.]* 2>err
    [[ ! -s err ]] || fail "$(cat err)"
}

run_tests "$@"
