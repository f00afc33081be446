#compdef gantry
# Completion for gantry. It asks the command's own --help, and so fits any version.

local program=${~words[1]} text value action operands
local -a commands specs help match mbegin mend

for text in ${(f)"$($program --help 2>/dev/null | sed -n '/^Commands:/,/^$/p')"}; do
    [[ $text =~ '^  ([^ ]+) +(.*)' ]] && commands+=("$match[1]:$match[2]")
done
if [[ $CURRENT == 2 && $PREFIX != -* || $words[2] == help ]]; then
    _describe command commands
    return
fi

if [[ $words[2] == -* ]]; then
    words[1]=${commands[1]%%:*}
    specs=('--version[Show the version]')
else
    shift words
    ((CURRENT--))
fi
# A description that has a line of its own is joined to its option.
help=(${(f)"${$($program help $words[1] 2>/dev/null)//$'\n        '/  }"})

# Sets `action` to what completes a value or operand of that name.
_gantry_action() {
    case $1 in
    *\|*) action="(${1//[][|]/ })" ;;
    *DIR*) action='_files -/' ;;
    *FILE* | *PATH* | *PLUGIN* | *LIBRARY*) action=_files ;;
    *) action=' ' ;;
    esac
}

for text in ${help[${help[(i)Options:]},${help[(i)Examples:]}]}; do
    [[ $text =~ '^  (-., |    )(--[^ ]+)( [^ ]+)? +(.*)' ]] || continue
    local short=${match[1]%%[, ]*} long=$match[2] name=${match[3]# }
    local about="[${match[4]//(#m)[][\\]/\\$MATCH}]"
    _gantry_action $name
    value=${name:+:${name//:/\\:}:$action}
    specs+=("*$long${name:+=}$about$value" ${short:+"*$short${name:++}$about$value"})
done

operands=${help[1]#*\[OPTION\]...}
if [[ $operands == *PROGRAM* ]]; then
    specs+=('(-)*::program:_normal')
else
    for text in ${=operands}; do
        _gantry_action $text
        specs+=(":operand:$action")
    done
fi
_arguments -S $specs
