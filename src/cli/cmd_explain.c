/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "util/diag.h"
#include "util/outfile.h"

#define LEGEND                                                                           \
    "The faulty program has the lines marked -, and the corrected one those marked +.\n" \
    "'buffer' and a kernel's 'a' hold 64 ints. See also 'man vgcl-findings'.\n"

static int explain(const struct options *options, GError **error)
{
    const char *name = options->operands[0];
    g_autofree char *text = name ? kind_explain(name) : kind_list();

    if (!text) {
        fail(error, "'%s' is no kind of finding; 'vgcl explain' lists them", name);
        return STATUS_USAGE;
    }
    g_autoptr(GString) out = g_string_new(text);
    g_string_append(out, name ? "\n\n" LEGEND : "");
    return outfile_write(NULL, out, error) ? STATUS_OK : STATUS_USAGE;
}

const struct command command_explain = {
    .name = "explain",
    .id = COMMAND_EXPLAIN,
    .operands = "[KIND]",
    .summary = "say what a kind of finding means, and how to fix it",
    .description = "Prints what KIND means, its fix, the check that finds it, and an example.\n"
                   "Without KIND, lists the kinds.",
    .most_operands = 1,
    .run = explain,
};
