#include "cli/common/command.h"
#include "cli/common/json.h"

#include <gantry/settings.h>

#include <ctype.h>
#include <string.h>

enum {
    OPTION_JSON
};

static const struct cli_option options[] = {
    [OPTION_JSON] = { "json", 0, NULL, "Print one JSON object" },
};

static json_t *text_or_null(const char *text)
{
    return cli_json_text(text && *text ? text : NULL);
}

/* Quotes the text if a shell would otherwise act on it. */
static void print_word(const char *text)
{
    const char *special = text;

    while (*special && (isalnum((unsigned char)*special) || strchr("_-+.,/:=@%^", *special)))
        special++;
    if (!*special) {
        fputs(text, stdout);
        return;
    }
    putchar('\'');
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", stdout);
        putchar(*text);
    }
    putchar('\'');
}

static void print_setting(const gantry_setting_info *info)
{
    json_t *value = cli_json_text(info->value);

    printf("# %s", info->help);
    if (info->is_set && *info->default_value)
        printf(" (default: %s)", info->default_value);
    if (*info->accepts)
        printf("\n# Accepts: %s", info->accepts);
    if (info->problem)
        printf("\n# Refused: %s", info->problem);
    printf("\n%s%s=", info->is_set ? "" : "#", info->name);
    print_word(json_is_string(value) ? json_string_value(value) : "");
    puts("\n");
    json_decref(value);
}

static bool is_set(const char *name)
{
    gantry_setting_info info = { .size = sizeof(info) };

    for (size_t i = 0; gantry_setting_describe(i, &info) == GANTRY_OK; i++) {
        if (strcmp(info.name, name) == 0)
            return info.is_set;
    }
    return false;
}

/* Only a job needs the two together, so other commands and the plugin take either alone. */
static const char *find_missing_half(const gantry_setting_info *info)
{
    if (strcmp(info->name, "GANTRY_RANK") == 0 && !is_set("GANTRY_WORLD_SIZE"))
        return "GANTRY_RANK is set without GANTRY_WORLD_SIZE: set both, or neither";
    if (strcmp(info->name, "GANTRY_WORLD_SIZE") == 0 && !is_set("GANTRY_RANK"))
        return "GANTRY_WORLD_SIZE is set without GANTRY_RANK: set both, or neither";
    return NULL;
}

static int run(const struct cli_args *args)
{
    json_t *report = cli_json_report(), *settings = json_array();
    gantry_setting_info info = { .size = sizeof(info) };
    const char *missing_half = NULL;

    json_object_set_new(report, "settings", settings);
    for (size_t i = 0; gantry_setting_describe(i, &info) == GANTRY_OK; i++) {
        if (info.is_set && !info.problem && (info.problem = find_missing_half(&info)))
            missing_half = info.problem;
        json_array_append_new(settings,
                              json_pack("{ss so so sb ss so so}", "name", info.name, "value",
                                        text_or_null(info.value), "default",
                                        text_or_null(info.default_value), "is_set", info.is_set,
                                        "help", info.help, "accepts", text_or_null(info.accepts),
                                        "problem", text_or_null(info.problem)));
        if (!args->values[OPTION_JSON])
            print_setting(&info);
    }
    if (args->values[OPTION_JSON])
        cli_json_print(report);
    else
        json_decref(report);
    return missing_half ? cli_fail(CLI_USAGE, "%s", missing_half) : CLI_OK;
}

const struct cli_command cli_env = {
    .name = "env",
    .summary = "Show the settings, and the value of each",
    .description = "Settings are environment variables. Those left at their default are\n"
                   "commented out. The exit status is 2 if one has a bad value.\n",
    .examples = "  gantry env\n"
                "  GANTRY_LINK=ucx gantry env --json\n",
    .options = options,
    .option_count = GANTRY_LENGTH(options),
    .run = run,
    .shows_settings = true,
};
