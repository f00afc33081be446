#include "cli/command.h"
#include "util/text.h"

#include "commands.h"

#include <gantry/settings.h>
#include <gantry/version.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define AS_DECLARATION(name) extern const struct cli_command cli_##name;
#define AS_ENTRY(name) &cli_##name,

CLI_COMMANDS(AS_DECLARATION)

/* The first is what plain `gantry` runs. */
static const struct cli_command *const commands[] = { CLI_COMMANDS(AS_ENTRY) };

static int print_help(void)
{
    puts("Usage: gantry [COMMAND] [OPTION]...\n"
         "The host runtime for multi-GPU programs. With no command, it lists the GPUs.\n\n"
         "Commands:");
    for (size_t i = 0; i < GANTRY_LENGTH(commands); i++)
        printf("  %-9s%s\n", commands[i]->name, commands[i]->summary);
    puts("\nExamples:\n"
         "  gantry check          Say what works on this machine, and how fast\n"
         "  gantry topo --help    Show a command's options\n"
         "  gantry --version");
    return CLI_OK;
}

static const struct cli_command *find_command(const char *name)
{
    struct gantry_nearest nearest = { .typed = name };

    for (size_t i = 0; i < GANTRY_LENGTH(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
        gantry_nearest_offer(&nearest, commands[i]->name);
    }
    if (nearest.best)
        cli_warn("no command \"%s\": did you mean \"%s\"?", name, nearest.best);
    else
        cli_warn("no command \"%s\"; 'gantry --help' lists them", name);
    return NULL;
}

static int dispatch(int argc, char **argv)
{
    const struct cli_command *command = commands[0];
    const char *first = argc > 0 ? argv[0] : "-";

    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0) {
        printf("gantry %s\n", gantry_version());
        return CLI_OK;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        if (argc == 1)
            return print_help();
        command = find_command(argv[1]);
        return command ? cli_command_run(command, 1, (char *[]){ "--help", NULL }) : CLI_USAGE;
    }
    if (first[0] != '-') {
        if (!(command = find_command(first)))
            return CLI_USAGE;
        argc--;
        argv++;
    }

    /* `env` still runs with a bad setting: it is how one looks at them. */
    gantry_status settings = gantry_settings_check();
    bool has_bad_value = settings == GANTRY_ERR_INVALID_ARGUMENT;

    if (settings != GANTRY_OK)
        cli_warn("%s", gantry_last_error());
    if (has_bad_value && command != &cli_env)
        return CLI_USAGE;
    int exit_status = cli_command_run(command, argc, argv);

    return has_bad_value ? CLI_USAGE : exit_status;
}

int main(int argc, char **argv)
{
    int exit_status = dispatch(argc - 1, argv + 1);

    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail(CLI_FAILED, "cannot write the output: %s", strerror(errno));
    return exit_status;
}
