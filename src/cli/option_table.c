/* SPDX-License-Identifier: MIT */
#include "cli/option_table.h"

#include "cli/options.h"

#include <stddef.h>
#include <string.h>

#define REPORTING (COMMAND_RUN | COMMAND_REPORT)
#define FORMATTING (REPORTING | COMMAND_DIFF)
#define CLASSIFYING (FORMATTING | COMMAND_SUPPRESS | COMMAND_LINT)
#define LAUNCHING (COMMAND_RUN | COMMAND_CALIBRATE)
#define WRITING (FORMATTING | COMMAND_SUPPRESS | COMMAND_MERGE | COMMAND_CALIBRATE)
#define AT(member) offsetof(struct options, member)

const struct option_spec option_table[] = {
    /* clang-format off */
    {"check", "NAMES", COMMAND_RUN, OPTION_CHECKS_ON, AT(checks), "turn on checks, such as bounds, unwritten, races or all"},
    {"no-check", "NAMES", COMMAND_RUN, OPTION_CHECKS_OFF, AT(checks), "turn these checks off"},
    {"native", NULL, COMMAND_RUN, OPTION_FLAG, AT(native), "no Valgrind: track OpenCL objects only, fast"},
    {"no-track", NULL, COMMAND_RUN, OPTION_FLAG, AT(no_track), "do not load the object tracker"},
    {"guard", NULL, COMMAND_RUN, OPTION_CHECK_FLAG, AT(checks), "put margins around buffers, to find a kernel's overruns"},
    {"origins", NULL, COMMAND_RUN, OPTION_FLAG, AT(origins), "show where uninitialised values come from; slower"},
    {"in-flight", "yes|no", COMMAND_RUN, OPTION_CHECK_FLAG, AT(checks), "watch host memory that a transfer still has (yes)"},

    {"debug", NULL, COMMAND_RUN, OPTION_FLAG, AT(debug), "run under gdb, and stop at each fault of yours"},
    {"trace-children", "yes|no", COMMAND_RUN, OPTION_CHOICE, AT(trace_children), "also check programs that it executes (for a script)"},
    {"wait", "SECONDS", COMMAND_RUN, OPTION_SECONDS, AT(wait_seconds), "wait this long for children that outlive it (5)"},
    {"save", "DIR", COMMAND_RUN, OPTION_OUTPUT, AT(save), "keep the run in a new or empty DIR"},
    {"platform", "NAME", COMMAND_CALIBRATE, OPTION_TEXT, AT(platform), "only platforms with this number or NAME in theirs"},
    {"valgrind", "PATH", LAUNCHING, OPTION_TEXT, AT(valgrind), "the Valgrind to use"},
    {"valgrind-option", "OPT", LAUNCHING, OPTION_LIST, AT(valgrind_options), "pass OPT to Valgrind"},

    {"iterations", "A,B", COMMAND_DIFF, OPTION_ITERATIONS, AT(iterations), "OLD ran A iterations and NEW ran B"},
    {"vendor-report", "FILE", COMMAND_DIFF, OPTION_OUTPUT, AT(vendor_report), "write the driver's growth up for its maker"},
    {"clean", NULL, COMMAND_SUPPRESS, OPTION_FLAG, AT(clean), "the program is correct, so suspects are noise too"},
    {"portable", NULL, COMMAND_SUPPRESS, OPTION_FLAG, AT(portable), "write no rule that names the program's functions"},
    {"lsan", NULL, COMMAND_SUPPRESS, OPTION_FLAG, AT(lsan), "write LeakSanitizer's format"},
    {"append", NULL, COMMAND_SUPPRESS, OPTION_FLAG, AT(append), "add to the -o file only what it lacks"},
    {"prune", "LOG", COMMAND_MERGE, OPTION_PATHS, AT(against), "drop rules that match nothing in any LOG"},
    {"against", "LOG", COMMAND_LINT, OPTION_PATHS, AT(against), "also find rules that are dead or hide a fault in LOG"},
    {"num-callers", "N", COMMAND_LINT, OPTION_CALLERS, AT(callers), "the depth that you run Valgrind with (12)"},
    {"flags", NULL, COMMAND_PATHS, OPTION_FLAG, AT(flags), "print each as --suppressions=PATH"},

    {"output", "FILE", WRITING, OPTION_OUTPUT, AT(output), "write to FILE"},
    {"format", "FORMAT", FORMATTING, OPTION_FORMAT, AT(format), NULL},
#define FORMAT(id, name)
#define FORMAT_WITH_OPTION(id, name, description) \
    {name, "FILE", FORMATTING, OPTION_OUTPUT, AT(also[FORMAT_##id]), "also write " description " to FILE"},
#include "output/formats.def"
    {"gen-suppressions", "FILE", REPORTING, OPTION_OUTPUT, AT(gen_suppressions), "also write what 'vgcl suppress' would"},
    {"device-memory", NULL, FORMATTING, OPTION_FLAG, AT(device_memory), "list what held device memory at its peak, by line"},
    {"source-root", "DIR", FORMATTING, OPTION_PATH, AT(source_root), "write paths relative to DIR (. or, in SARIF, the top)"},
    {"category", "NAME", FORMATTING, OPTION_TEXT, AT(category), "what tells this run's SARIF from others (its command)"},
    {"color", "WHEN", FORMATTING, OPTION_COLOR, AT(color), "auto (the default), always or never"},

    {"show", "VERDICTS", REPORTING, OPTION_VERDICTS, AT(show), "findings to list, or all (user,suspect)"},
    {"fail-on", "VERDICTS", REPORTING, OPTION_VERDICTS, AT(fail_on), "findings that fail, or none (user,suspect)"},
    {"fail-on-growth", NULL, REPORTING, OPTION_FLAG, AT(fail_on_growth), "also fail on objects that piled up but were released"},
    {"max-device-memory", "SIZE", REPORTING, OPTION_SIZE, AT(device_budget), "fail if a device's peak is above SIZE, such as 512M"},
    {"leak-kinds", "KINDS", FORMATTING | COMMAND_LINT, OPTION_LEAK_KINDS, AT(leak_kinds), "your leaks to report, all or none (all but reachable)"},
    {"suppressions", "FILE", REPORTING, OPTION_PATHS, AT(suppressions), "apply a .supp file as Valgrind would"},
    {"baseline", "JSON", REPORTING, OPTION_PATHS, AT(baselines), "accept the findings of an earlier JSON report"},

    {"reference", "LOG", CLASSIFYING, OPTION_PATHS, AT(references), "a correct program's log from the same driver"},
    {"no-calibration", NULL, CLASSIFYING, OPTION_FLAG, AT(no_calibration), "do not use a saved calibration"},
    {"user", "REGEX", CLASSIFYING, OPTION_LIST, AT(rules), "frames that match are yours"},
    {"vendor", "REGEX", CLASSIFYING, OPTION_LIST, AT(rules), "frames that match are a driver's"},
    {"rules", "FILE", CLASSIFYING, OPTION_PATHS, AT(rules), "read ownership and ignore rules from FILE"},

    {"no-config", NULL, ~0U, OPTION_FLAG, AT(no_config), "read neither .vgclrc nor VGCL_OPTS"},
    {"help", NULL, ~0U, OPTION_FLAG, AT(help), "show this help"},
    {NULL, NULL, 0, OPTION_FLAG, 0, NULL},
    /* clang-format on */
};

/* The help's headings, each with the first option that comes under it. */
static const struct {
    const char *first;
    const char *text;
} headings[] = {
    {"check", "What to check"},
    {"debug", "Running"},
    {"iterations", "Options"},
    {"output", "Output"},
    {"show", "What is listed, and what fails"},
    {"reference", "Who owns what"},
    {"no-config", "General"},
};

const struct option_spec *option_find(const char *name)
{
    for (const struct option_spec *option = option_table; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

bool option_is_kept(const struct option_spec *option)
{
    static const char *const kept[] = {
        "leak-kinds", "no-calibration",    "rules", "suppressions", "baseline",
        "reference",  "max-device-memory", NULL};

    return g_strv_contains(kept, option->name);
}

bool option_is_switch(const struct option_spec *option)
{
    return option->type == OPTION_FLAG || option->type == OPTION_CHOICE ||
           option->type == OPTION_CHECK_FLAG;
}

void option_table_describe(enum command_id command, GString *out)
{
    const char *heading = NULL;

    for (const struct option_spec *option = option_table; option->name; option++) {
        for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
            heading = strcmp(headings[i].first, option->name) == 0 ? headings[i].text : heading;
        if (!(option->commands & command))
            continue;
        if (heading)
            g_string_append_printf(out, "\n%s:\n", g_steal_pointer(&heading));
        const char *brief = option == option_find("output") ? "-o, "
                            : option == option_find("help") ? "-h, "
                                                            : "";
        g_autoptr(GString) usage = g_string_new(NULL);
        g_string_printf(usage, "%s--%s", brief, option->name);
        if (option->argument)
            g_string_append_printf(usage, option_is_switch(option) ? "[=%s]" : "=%s",
                                   option->argument);
        g_string_append_printf(out, "  %-25s %s\n", usage->str,
                               option->type == OPTION_FORMAT ? format_names() : option->help);
    }
}
