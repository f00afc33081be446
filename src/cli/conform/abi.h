/* The --abi option of conform and bench. */
#ifndef GANTRY_CLI_CONFORM_ABI_H
#define GANTRY_CLI_CONFORM_ABI_H

#include "cli/command.h"

/* *out gets an enum conform_abi, or -1 if the option is absent. False after a usage error. */
bool cli_option_abi(const struct cli_args *args, int option, int *out);

#endif
