/* SPDX-License-Identifier: MIT */
#include "cli/options.h"

#include "supp/set.h"
#include "util/diag.h"

#include <getopt.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

enum type {
    FLAG,
    TEXT,
    OUTPUT, /* a path, in which `run` expands %p and %q{VAR} */
    LIST,
    RULE,
    FORMAT,
    COLOR,
    VERDICTS,
    LEAK_KINDS,
    CALLERS,
    ITERATIONS,
};

#define REPORTING (COMMAND_RUN | COMMAND_REPORT)
#define FORMATTING (REPORTING | COMMAND_DIFF)
#define CLASSIFYING (FORMATTING | COMMAND_SUPPRESS | COMMAND_LINT)
#define LAUNCHING (COMMAND_RUN | COMMAND_CALIBRATE)
#define WRITING (FORMATTING | COMMAND_SUPPRESS | COMMAND_MERGE | COMMAND_CALIBRATE)
#define AT(member) offsetof(struct options, member)

static const struct entry {
    const char *name;
    const char *argument;
    unsigned commands;
    enum type type;
    size_t offset;
    const char *help;
} table[] = {
    /* clang-format off */
    {"native", NULL, COMMAND_RUN, FLAG, AT(native), "no Valgrind: track OpenCL objects only, fast"},
    {"no-track", NULL, COMMAND_RUN, FLAG, AT(no_track), "do not load the object tracker"},
    {"trace-children", NULL, COMMAND_RUN, FLAG, AT(trace_children), "also check programs that it executes"},
    {"save", "DIR", COMMAND_RUN, OUTPUT, AT(save), "keep the run in a new or empty DIR"},
    {"platform", "NAME", COMMAND_CALIBRATE, TEXT, AT(platform), "only platforms with this number or NAME in theirs"},
    {"valgrind", "PATH", LAUNCHING, TEXT, AT(valgrind), "the Valgrind to use"},
    {"valgrind-option", "OPT", LAUNCHING, LIST, AT(valgrind_options), "pass OPT to Valgrind"},
    {"iterations", "A,B", COMMAND_DIFF, ITERATIONS, AT(iterations), "OLD ran A iterations and NEW ran B"},
    {"vendor-report", "FILE", COMMAND_DIFF, OUTPUT, AT(vendor_report), "write the driver's growth up for its maker"},
    {"clean", NULL, COMMAND_SUPPRESS, FLAG, AT(clean), "the program is correct, so suspects are noise too"},
    {"portable", NULL, COMMAND_SUPPRESS, FLAG, AT(portable), "write no rule that names the program's functions"},
    {"append", NULL, COMMAND_SUPPRESS, FLAG, AT(append), "add to the -o file only what it lacks"},
    {"prune", "LOG", COMMAND_MERGE, LIST, AT(against), "drop rules that match nothing in any LOG"},
    {"against", "LOG", COMMAND_LINT, LIST, AT(against), "also find rules that are dead or hide a fault in LOG"},
    {"num-callers", "N", COMMAND_LINT, CALLERS, AT(callers), "the depth that you run Valgrind with (12)"},
    {"flags", NULL, COMMAND_PATHS, FLAG, AT(flags), "print each as --suppressions=PATH"},
    {"output", "FILE", WRITING, OUTPUT, AT(output), "write to FILE"},
    {"format", "FORMAT", FORMATTING, FORMAT, AT(format), "text (the default), json, sarif, junit or html"},
    {"json", "FILE", FORMATTING, OUTPUT, AT(json), "also write JSON to FILE"},
    {"sarif", "FILE", FORMATTING, OUTPUT, AT(sarif), "also write SARIF to FILE"},
    {"junit", "FILE", FORMATTING, OUTPUT, AT(junit), "also write JUnit XML to FILE"},
    {"html", "FILE", FORMATTING, OUTPUT, AT(html), "also write an HTML page to FILE"},
    {"source-root", "DIR", FORMATTING, TEXT, AT(source_root), "write paths relative to DIR (.)"},
    {"color", "WHEN", FORMATTING, COLOR, AT(color), "auto (the default), always or never"},
    {"show", "VERDICTS", REPORTING, VERDICTS, AT(show), "findings to list, or all (user,suspect)"},
    {"fail-on", "VERDICTS", REPORTING, VERDICTS, AT(fail_on), "findings that fail, or none (user,suspect)"},
    {"leak-kinds", "KINDS", FORMATTING | COMMAND_LINT, LEAK_KINDS, AT(leak_kinds), "your leaks to report, or all (all but reachable)"},
    {"suppressions", "FILE", REPORTING, LIST, AT(suppressions), "apply a .supp file as Valgrind would"},
    {"baseline", "JSON", REPORTING, TEXT, AT(baseline), "accept the findings of an earlier JSON report"},
    {"gen-suppressions", "FILE", REPORTING, OUTPUT, AT(gen_suppressions), "also write what 'vgcl suppress' would"},
    {"reference", "LOG", CLASSIFYING, LIST, AT(references), "a correct program's log from the same driver"},
    {"no-calibration", NULL, CLASSIFYING, FLAG, AT(no_calibration), "do not use a saved calibration"},
    {"user", "REGEX", CLASSIFYING, RULE, AT(rules), "frames that match are yours"},
    {"vendor", "REGEX", CLASSIFYING, RULE, AT(rules), "frames that match are a driver's"},
    {"rules", "FILE", CLASSIFYING, RULE, AT(rules), "read ownership and ignore rules from FILE"},
    {"help", NULL, ~0U, FLAG, AT(help), "show this help"},
    /* clang-format on */
};

#define FIRST_LONG_CODE 256

void options_init(struct options *options)
{
    *options = (struct options){
        .format = "text",
        .color = "auto",
        .source_root = ".",
        .show = VERDICTS_OF_THE_USER,
        .fail_on = VERDICTS_OF_THE_USER,
        .leak_kinds = LEAK_DEFINITE | LEAK_INDIRECT | LEAK_POSSIBLE,
        .rules = g_ptr_array_new(),
        .suppressions = g_ptr_array_new(),
        .references = g_ptr_array_new(),
        .against = g_ptr_array_new(),
        .valgrind_options = g_ptr_array_new(),
        .callers = DEFAULT_CALLERS,
    };
}

void options_clear(struct options *options)
{
    g_ptr_array_unref(options->rules);
    g_ptr_array_unref(options->suppressions);
    g_ptr_array_unref(options->references);
    g_ptr_array_unref(options->against);
    g_ptr_array_unref(options->valgrind_options);
}

static unsigned verdict_bit(const char *name)
{
    return verdict_parse(name) == VERDICT_COUNT ? 0 : VERDICT_BIT(verdict_parse(name));
}

static bool parse_set(const char *text, enum type type, unsigned *set)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);

    *set = 0;
    for (char **word = words; *word; word++) {
        unsigned bit = type == VERDICTS ? verdict_bit(*word) : leak_kind_parse(*word);
        if (strcmp(*word, "all") == 0)
            bit = type == VERDICTS ? VERDICT_BIT(VERDICT_COUNT) - 1 : LEAK_ALL;
        if (!bit && strcmp(*word, "none") != 0)
            return false;
        *set |= bit;
    }
    return true;
}

static bool parse_iterations(const char *text, uint64_t *counts)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);

    return g_strv_length(words) == 2 &&
           g_ascii_string_to_unsigned(words[0], 10, 0, G_MAXINT64, &counts[0], NULL) &&
           g_ascii_string_to_unsigned(words[1], 10, counts[0] + 1, G_MAXINT64, &counts[1], NULL);
}

/* As in Valgrind's file names, so that parallel runs can each have their own. NULL if malformed. */
static const char *expand_path(const char *path)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (const char *p = path; *p; p++) {
        if (g_str_has_prefix(p, "%q{")) {
            g_autofree char *name = g_strndup(p + 3, strcspn(p + 3, "}"));
            p += 3 + strlen(name);
            if (!*p || !g_getenv(name))
                return NULL;
            g_string_append(out, g_getenv(name));
        } else if (g_str_has_prefix(p, "%p")) {
            g_string_append_printf(out, "%ld", (long)getpid());
            p++;
        } else {
            g_string_append_c(out, *p);
            p += g_str_has_prefix(p, "%%");
        }
    }
    return intern(out->str);
}

/* Returns what a bad value should have been, or NULL. */
static const char *store(void *member, const struct entry *entry, const char *value, bool running)
{
    static const char *const colors[] = {"auto", "always", "never", NULL};

    switch (entry->type) {
    case FLAG:
        *(bool *)member = true;
        return NULL;
    case LIST:
        g_ptr_array_add(*(GPtrArray **)member, (void *)value);
        return NULL;
    case RULE:
        g_ptr_array_add(*(GPtrArray **)member,
                        (void *)intern_printf("--%s=%s", entry->name, value));
        return NULL;
    case VERDICTS:
        return parse_set(value, VERDICTS, member)
                   ? NULL
                   : "all, none, or some of user,suspect,held,vendor,system,suppressed";
    case LEAK_KINDS:
        return parse_set(value, LEAK_KINDS, member)
                   ? NULL
                   : "all, none, or some of definite,indirect,possible,reachable";
    case CALLERS:
        return g_ascii_string_to_unsigned(value, 10, 1, MOST_CALLERS, member, NULL) ? NULL
                                                                                    : "1 to 500";
    case ITERATIONS:
        return parse_iterations(value, member) ? NULL : "two numbers, the smaller first, like 3,30";
    default:
        break;
    }
    *(const char **)member = entry->type == OUTPUT && running ? expand_path(value) : value;
    if (entry->type == FORMAT && !format_writer(value))
        return "text, json, sarif, junit or html";
    if (entry->type == COLOR && !g_strv_contains(colors, value))
        return "auto, always or never";
    return *(const char **)member ? NULL : "a path whose %q{VARIABLE} is set";
}

static const struct entry *entry_for(int code)
{
    const char *name = code == 'o' ? "output" : "help";
    const struct entry *entry = table;

    if (code >= FIRST_LONG_CODE)
        return &table[code - FIRST_LONG_CODE];
    while (strcmp(entry->name, name) != 0)
        entry++;
    return entry;
}

bool options_parse(struct options *options, enum command_id command, int argc, char **argv,
                   GError **error)
{
    struct option longs[G_N_ELEMENTS(table) + 1] = {{0}};
    /* What follows the program's name is the program's. */
    const char *shorts = command == COMMAND_RUN ? "+:ho:" : command & WRITING ? ":ho:" : ":h";
    size_t count = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (table[i].commands & command)
            longs[count++] = (struct option){table[i].name, table[i].argument != NULL, NULL,
                                             FIRST_LONG_CODE + (int)i};
    for (int code; (code = getopt_long(argc, argv, shorts, longs, NULL)) != -1;) {
        if (code == ':')
            return fail(error, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt && optopt < FIRST_LONG_CODE)
            return fail(error, "unknown option '-%c'", optopt);
        if (code == '?')
            return fail(error, "unknown option '%s'", argv[optind - 1]);
        const struct entry *entry = entry_for(code);
        if (entry->argument && !*optarg)
            return fail(error, "--%s needs a value", entry->name);
        const char *expected =
            store((char *)options + entry->offset, entry, optarg, command == COMMAND_RUN);
        if (expected)
            return fail(error, "--%s=%s: expected %s", entry->name, optarg, expected);
    }
    options->operands = argv + optind;
    options->operand_count = argc - optind;
    return true;
}

void options_describe(enum command_id command, GString *out)
{
    for (const struct entry *entry = table; entry < table + G_N_ELEMENTS(table); entry++) {
        const char *brief = entry == entry_for('o')   ? "-o, "
                            : entry == entry_for('h') ? "-h, "
                                                      : "";
        g_autofree char *usage = g_strconcat(brief, "--", entry->name, entry->argument ? "=" : NULL,
                                             entry->argument, NULL);
        if (entry->commands & command)
            g_string_append_printf(out, "  %-24s %s\n", usage, entry->help);
    }
}
