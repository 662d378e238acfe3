/* SPDX-License-Identifier: MIT */
#include "cli/settings.h"

#include "store/saved_run.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/text.h"

#include <getopt.h>
#include <string.h>

#define FIRST_LONG_CODE 256

static GArray *long_options(enum command_id command)
{
    GArray *longs = g_array_new(TRUE, TRUE, sizeof(struct option));

    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        int argument = spec->type == OPTION_CHOICE ? optional_argument
                       : spec->argument            ? required_argument
                                                   : no_argument;
        struct option option = {spec->name, argument, NULL,
                                FIRST_LONG_CODE + (int)(spec - option_table)};
        if (spec->commands & command)
            g_array_append_val(longs, option);
    }
    return longs;
}

bool settings_add_command_line(GArray *settings, enum command_id command, int argc, char **argv,
                               int *operands, GError **error)
{
    g_autoptr(GArray) longs = long_options(command);
    const struct option_spec *output = option_find("output");
    /* What follows the program's name is the program's. */
    const char *shorts = command == COMMAND_RUN       ? "+:ho:"
                         : output->commands & command ? ":ho:"
                                                      : ":h";

    for (int code; (code = getopt_long(argc, argv, shorts, (void *)longs->data, NULL)) != -1;) {
        if (code == ':')
            return fail(error, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt && optopt < FIRST_LONG_CODE)
            return fail(error, "unknown option '-%c'", optopt);
        if (code == '?')
            return fail(error, "unknown option '%s'", argv[optind - 1]);
        struct setting setting = {
            .option = code == 'o'   ? output
                      : code == 'h' ? option_find("help")
                                    : &option_table[code - FIRST_LONG_CODE],
            .layer = LAYER_COMMAND_LINE,
        };
        setting.value = setting.option->argument ? intern(optarg) : NULL;
        g_array_append_val(settings, setting);
    }
    *operands = optind;
    return true;
}

bool settings_add_saved_run(GArray *settings, enum command_id command, const struct run *run,
                            GError **error)
{
    const char *origin = intern_printf("%s/" SAVED_RUN, run->directory);

    FOR_EACH(const char, word, run->settings) {
        g_auto(GStrv) parts = g_strsplit(word, "=", 2);
        const struct option_spec *option =
            g_str_has_prefix(word, "--") ? option_find(parts[0] + 2) : NULL;
        if (!option || !option_is_kept(option) || strchr(word, '/'))
            return fail(error, "%s: '%.80s' is no setting that a saved run keeps", origin, word);
        /* Its files may have been gzipped since. */
        g_autofree char *file = parts[1] ? saved_run_find(run->directory, parts[1]) : NULL;
        struct setting setting = {option, intern(file ? text_base_name(file) : parts[1]),
                                  LAYER_SAVED_RUN, origin, run->directory};
        /* A baseline is for the commands that take one. The rest decide verdicts in any. */
        if ((option->commands & command) || option != option_find("baseline"))
            g_array_append_val(settings, setting);
    }
    return true;
}

const char *setting_text(const struct setting *setting)
{
    return intern_printf("--%s%s%s", setting->option->name, setting->value ? "=" : "",
                         setting->value ? setting->value : "");
}
