/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/entry.h"
#include "util/diag.h"
#include "util/outfile.h"

#include <string.h>

static const struct command *const commands[] = {
    &command_run,  &command_report,    &command_diff,    &command_suppress, &command_merge,
    &command_lint, &command_calibrate, &command_explain, &command_paths,
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return NULL;
}

static int print(const GString *text, GError **error)
{
    return outfile_write(NULL, text, error) ? STATUS_OK : STATUS_USAGE;
}

static int show_help(const struct command *command, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (command) {
        g_string_printf(text, "Usage: vgcl %s [OPTION...]%s%s\n\n%s\n", command->name,
                        *command->operands ? " " : "", command->operands, command->description);
        option_table_describe(command->id, text);
        return print(text, error);
    }
    g_string_assign(text, "Usage: vgcl COMMAND [OPTION...] [ARGUMENT...]\n\n"
                          "Tells your OpenCL program's memory faults from its driver's noise.\n\n"
                          "Commands:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        g_string_append_printf(text, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    g_string_append(text, "\nExit status: 0 nothing to fail on, 1 findings, 2 bad usage or input,\n"
                          "3 no findings, but something escaped a check.\n\n"
                          "Start with 'vgcl run -- ./app'. See also 'vgcl COMMAND --help',\n"
                          "'vgcl --version' and 'man vgcl'.\n");
    return print(text, error);
}

static int run_command(const struct command *command, int argc, char **argv, GError **error)
{
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(struct setting));
    g_autoptr(GError) misuse = NULL;
    struct options options = {0};
    int operands = argc;
    int status = STATUS_USAGE;

    if (settings_add_command_line(settings, command->id, argc, argv, &operands, &misuse))
        options_load(&options, command->id, settings, &misuse);
    options.operands = argv + operands;
    options.operand_count = argc - operands;
    if (misuse)
        fail(error, "%s; see 'vgcl %s --help'", misuse->message, command->name);
    else if (options.help)
        status = show_help(command, error);
    else if (options.operand_count < command->fewest_operands ||
             (command->most_operands >= 0 && options.operand_count > command->most_operands))
        fail(error, "usage: vgcl %s [OPTION...] %s", command->name, command->operands);
    else
        status = command->run(&options, error);
    if (!misuse)
        options_locate_error(&options, error);
    options_clear(&options);
    return status;
}

static int dispatch(int argc, char **argv, GError **error)
{
    const char *word = argc > 1 ? argv[1] : "";
    const struct command *command = find_command(word);

    if (command)
        return run_command(command, argc - 1, argv + 1, error);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return show_help(argc > 2 ? find_command(argv[2]) : NULL, error);
    if (strcmp(word, "--version") == 0) {
        g_autoptr(GString) text = g_string_new(PACKAGE_STRING "\n");
        return print(text, error);
    }
    if (argc > 1)
        fail(error, "'%s' is no command; see 'vgcl --help'", word);
    else
        fail(error, "which command? Try 'vgcl run -- ./app', or see 'vgcl --help'");
    return STATUS_USAGE;
}

int main(int argc, char **argv)
{
    return entry_run(dispatch, argc, argv);
}
