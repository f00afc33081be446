# Completion for gantry. It asks the command's own --help, and so fits any version.
# shellcheck shell=bash

_gantry_commands() {
    "$1" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\) .*/\1/p'
}

# Prints "-x --name VALUE" for each option, with "-" for no short form and nothing for no value.
_gantry_options() {
    "$1" help "$2" 2>/dev/null | sed -nE '/^Options:/,/^$/{
        s/^      --/  -, --/
        s/^  (-.?), (--[^ ]+)( [^ ]+)?.*/\1 \2\3/p
    }'
}

_gantry_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

# _gantry_value NAME TYPED: completes a value or operand by its name in the help.
_gantry_value() {
    case $1 in
    PROGRAM) _gantry_offer -c -- "$2" ;;
    *\|*) _gantry_offer -W "${1//[][|]/ }" -- "$2" ;;
    *FILE* | *PATH* | *DIR* | *PLUGIN* | *LIBRARY*) compopt -o default 2>/dev/null ;;
    esac
}

_gantry() {
    local program=${1/#\~/$HOME} current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]}
    local short long value word at=2 pending='' flags='' operands
    local -A values=()
    COMPREPLY=()

    if [[ $COMP_CWORD == 1 && $current != -* || $command == help ]]; then
        _gantry_offer -W "$(_gantry_commands "$program")" -- "$current"
        return
    fi
    if [[ $command == -* ]]; then
        command=$(_gantry_commands "$program" | head -n 1) at=1 flags=--version
    fi
    while read -r short long value; do
        values[$short]=$value values[$long]=$value flags+=" $long"
    done < <(_gantry_options "$program" "$command")
    read -r -a operands < <("$program" help "$command" 2>/dev/null |
        sed -nE '1s/.*\[OPTION\]\.\.\.( \[--\])?//p')

    # Bash splits --name=value into three words.
    for word in "${COMP_WORDS[@]:at:COMP_CWORD-at}"; do
        if [[ $word == = ]]; then
            continue
        elif [[ $pending ]]; then
            pending=''
        elif [[ $word == -?* ]]; then
            pending=${values[$word]-}
        elif [[ ${operands[0]-} == PROGRAM ]]; then
            _gantry_value FILE "$current"
            return
        else
            operands=("${operands[@]:1}")
        fi
    done
    if [[ $pending ]]; then
        _gantry_value "$pending" "${current#=}"
    elif [[ $current == -* || ${#operands[@]} == 0 ]]; then
        _gantry_offer -W "$flags" -- "$current"
    else
        _gantry_value "${operands[0]}" "$current"
    fi
}

complete -F _gantry gantry
