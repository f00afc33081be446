# Turns a public header into a man page. The first comment describes the header. Any other that
# starts a line describes the declarations right below it; with none, it is a heading or a remark.

function describe_header(    summary, file) {
    file = FILENAME
    sub(/.*\//, "", file)
    summary = comment
    sub(/\n\n.*/, "", summary)
    gsub(/\n/, " ", summary)
    if (match(summary, /[.:]( |$)/))
        summary = substr(summary, 1, RSTART)
    start_page(summary)
    print ".SH SYNOPSIS\n.B #include <gantry/" file ">\n.PP\nLink with \\fB\\-lgantry\\fP."
    print ".SH DESCRIPTION"
    render_text(comment, "")
    comment = ""
    described = 1
}

function flush_entry() {
    if (code != "") {
        print ".PP\n.EX\n.ft B\n" code ".ft\n.EE"
        if (comment != "") {
            print ".RS 4"
            render_text(comment, "")
            print ".RE"
        }
    } else if (comment ~ /^[^.\n]+\n$/) {
        print ".SS " prose(substr(comment, 1, length(comment) - 1))
    } else if (comment != "") {
        render_text(comment, ".PP")
    }
    comment = code = ""
}

function add_code(line) {
    if (sub(/^GANTRY_API /, "", line))
        dedent = length("GANTRY_API ")
    else if (line ~ /^                /)
        line = substr(line, dedent + 1)
    else
        dedent = 0
    code = code escape(line) "\n"
}

/^\/\* (clang-format|NOLINT)/ { next }
/^\/\* The rest is private/ { exit }

depth == 0 && /^\/\*/ {
    flush_entry()
    in_comment = 1
}

in_comment {
    line = $0
    in_comment = !sub(/ *\*\/$/, "", line)
    sub(/^(\/| )\* ?/, "", line)
    if (line != "" || in_comment)
        comment = comment line "\n"
    if (!in_comment && !described)
        describe_header()
    next
}

# The bodies of macros and of inline functions are left out.
in_macro { in_macro = /\\$/; next }
in_body { in_body = !/^}/; next }
/^\{$/ && code !~ /class [^>(]*\n$/ { in_body = code != ""; next }

/^#include <gantry\/.*\.h>/ {
    page = $2
    gsub(/^<gantry\/|\.h>$/, "", page)
    if (page != "gantry")
        see_also("gantry-" page, 3)
}

/^#(include|if|else|endif)/ || /^#define GANTRY_[A-Z_]*_H(PP)?$/ || /^GANTRY_(BEGIN|END)_DECLS/ ||
    /^(} \/\* )?namespace/ { next }

/^#define [A-Za-z_0-9]+\(/ || /^#define .*\\$/ {
    in_macro = /\\$/
    add_code(match($0, /^#define [A-Za-z_0-9]+\([^)]*\)/) ? substr($0, 1, RLENGTH) : $1 " " $2)
    next
}

NF == 0 && depth == 0 { flush_entry(); next }

{
    add_code($0)
    depth += gsub(/\{/, "") - gsub(/\}/, "")
}

END {
    flush_entry()
    see_also("gantry", name == "gantry" ? 1 : 3)
    end_page()
}
