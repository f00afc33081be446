#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
scripts=${GANTRY_TEST_SOURCE:?}/packaging/completion

# A command with every shape of option that --help can show.
make_command() {
    cat >sample <<'END'
#!/bin/sh
[ "$1" = help ] || exec printf 'Commands:\n  show     Show it\n  shout    Say it\n\n'
cat <<HELP
Usage: gantry show [OPTION]... put|get [slow|soon]

Options:
  -n, --count N           How many [at most]
      --mode fast|careful|thorough
                          How
      --quiet             Say less

Examples:
  --example
HELP
END
    chmod +x sample
}

# expect_offer "OFFERS" WORD...: what bash offers for the last word.
expect_offer() {
    local expected=$1 COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
    _gantry "$2" || true
    [[ ${COMPREPLY[*]} == "$expected" ]] || fail "${*:2}: \"${COMPREPLY[*]}\", not \"$expected\""
}

test_bash() {
    # shellcheck source=packaging/completion/gantry.bash
    source "$scripts/gantry.bash"
    make_command
    expect_offer 'show shout' ./sample sh
    expect_offer '--count --mode --quiet' ./sample show --
    expect_offer 'fast careful thorough' ./sample show --mode ''
    expect_offer careful ./sample show --mode = c
    expect_offer '' ./sample show -n ''
    expect_offer 'put get' ./sample show -n 3 --quiet ''
    expect_offer 'slow soon' ./sample show get ''
    expect_offer env gantry en
    expect_offer env gantry help en
    expect_offer --json gantry env --j
    expect_offer --version gantry --vers
    expect_offer '' gantry run -n 2 program --r
}

# Types each line and a tab into a real zsh, and notes what the line has become.
test_zsh() {
    command -v zsh >/dev/null || skip "no zsh"
    make_command
    cp "$scripts/gantry.zsh" _gantry
    cat >setup <<'END'
fpath=($PWD $fpath)
autoload -U compinit && compinit -u -D && compdef _gantry sample
note() { print -r -- "$BUFFER" >>lines; BUFFER= }
zle -N note && bindkey -e && bindkey '^N' note
END
    timeout 60 zsh -f -s 'gantry en' 'gantry env --j' './sample show --mode ca' \
        './sample show -n 3 --q' './sample show g' './sample show get so' <<'END'
zmodload zsh/zpty
TERM=xterm zpty shell zsh -f -i
zpty -w shell 'source ./setup; echo ${:-rea}dy'
zpty -r -m shell output '*ready*'
for line; do zpty -w -n shell "$line"$'\t\x0e'; done
zpty -w shell 'echo ${:-fini}shed'
zpty -r -m shell output '*finished*'
zpty -d shell
END
    printf '%s \n' 'gantry env' 'gantry env --json' './sample show --mode careful' \
        './sample show -n 3 --quiet' './sample show get' './sample show get soon' |
        diff - lines
}

run_tests "$@"
