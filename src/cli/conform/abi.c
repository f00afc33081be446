#include "cli/conform/abi.h"

#include "conform/table.h"
#include "util/text.h"

bool cli_option_abi(const struct cli_args *args, int option, int *out)
{
    const char *text = args->values[option];
    char known[128] = "";
    enum conform_abi abi;

    *out = -1;
    if (!text)
        return true;
    if (conform_abi_parse(text, &abi)) {
        *out = (int)abi;
        return true;
    }
    for (int each = 0; each < CONFORM_ABI_COUNT; each++)
        gantry_text_append(known, sizeof(known), "%s%s", each ? "|" : "", conform_abis[each].name);
    cli_usage_error(args, "--abi is \"%s\": expected %s", text, known);
    return false;
}
