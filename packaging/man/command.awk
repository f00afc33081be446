# Turns the output of `gantry --help` or `gantry COMMAND --help` into a man page. For the former,
# a line "Settings:" and the output of `gantry env` follow.

function flush_text() {
    if (text !~ /[^\n]/)
        return
    if (part == "")
        print ".SH DESCRIPTION"
    sub(/^\n+/, "", text)
    render_text(text, "")
    text = ""
}

# Prints a row of two columns, which two or more spaces divide. Either may be absent.
function row(line,    term) {
    if (line !~ /^        /) {
        sub(/^ +/, "", line)
        term = match(line, /  +/) ? substr(line, 1, RSTART - 1) : line
        line = substr(line, length(term) + 1)
        print ".TP\n\\fB" escape(term) "\\fP"
    }
    sub(/^ +/, "", line)
    if (line != "")
        print prose(line)
}

NR == 1 {
    usage = substr($0, length("Usage: ") + 1)
    next
}

NR == 2 {
    summary = $0
    if (match(summary, /\. /)) {
        text = substr(summary, RSTART + 2) "\n"
        summary = substr(summary, 1, RSTART)
    }
    start_page(summary)
    print ".SH SYNOPSIS\n" escape(usage)
    next
}

/^(Commands|Options|Examples|Settings):$/ {
    flush_text()
    part = $1
    print ".SH " (part == "Settings:" ? "ENVIRONMENT" : toupper(substr(part, 1, length(part) - 1)))
    next
}

part == "" || part == "Examples:" {
    text = text $0 "\n"
    next
}

part == "Commands:" && NF {
    print ".TP\n.B " escape($1) "\n" prose(substr($0, index($0, $2 " ")))
    see_also("gantry-" $1, 1)
}

part == "Options:" && NF {
    row($0)
}

part == "Settings:" && /^# / {
    about = about "\n" prose(substr($0, 3)) "."
}

part == "Settings:" && /^#GANTRY_/ {
    print ".TP\n\\fB" escape(substr($0, 2, index($0, "=") - 2)) "\\fP" about
    if ($0 !~ /=$/)
        print "Default: " escape(substr($0, index($0, "=") + 1)) "."
    about = ""
}

END {
    flush_text()
    if (name == "gantry") {
        print ".SH EXIT STATUS\n.TP\n0\nAll is well."
        print ".TP\n1\nA check failed, or there is no GPU to show."
        print ".TP\n2\nWrong usage, a bad setting, or unreadable input."
        see_also("gantry", 3)
    } else {
        see_also("gantry", 1)
    }
    end_page()
}
