/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/publish.h"
#include "supp/lint.h"
#include "supp/parse.h"
#include "util/array.h"
#include "util/outfile.h"
#include "util/text.h"

#include <string.h>

static int by_place(gconstpointer left, gconstpointer right)
{
    const struct supp_problem *a = left;
    const struct supp_problem *b = right;

    ORDER_BY(strcmp(a->file, b->file));
    return COMPARE(a->line_number, b->line_number);
}

static bool print_problems(GArray *problems, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    g_array_sort(problems, by_place);
    for (guint i = 0; i < problems->len; i++) {
        const struct supp_problem *problem = &g_array_index(problems, struct supp_problem, i);
        text_line(out, "%s:%u: %s: %s%s", problem->file, problem->line_number,
                  problem->severity == SUPP_WARNING ? "warning" : "error", problem->message,
                  problem->severity == SUPP_REPAIRED
                      ? "; Valgrind refuses it, and 'vgcl merge' mends it"
                      : "");
    }
    return outfile_write(NULL, out, error);
}

static bool check(struct supp_set *set, struct analysis *analysis, GError **error)
{
    const struct options *options = analysis->options;
    g_autofree const char **logs = options_values(options->against, false);

    for (char **path = options->operands; *path; path++)
        if (!supp_read_file(set, *path, error))
            return false;
    if (*logs) {
        if (!analysis_triage(analysis, logs, error))
            return false;
        publish_warnings(analysis->report);
        supp_lint_against(set, analysis->log, analysis->report, analysis->classifier);
    }
    struct classifier *own = *logs ? NULL : classifier_new(analysis->criteria->rules, NULL);
    supp_lint(set, own ? own : analysis->classifier, (unsigned)options->callers);
    classifier_free(own);
    return rules_check(analysis->criteria->rules, error) && print_problems(set->problems, error);
}

static int lint(const struct options *options, GError **error)
{
    struct analysis *analysis = analysis_new(options, error);
    struct supp_set *set = supp_set_new();
    int status = STATUS_USAGE;

    if (analysis && check(set, analysis, error))
        status = set->problems->len ? STATUS_FINDINGS : STATUS_OK;
    supp_set_free(set);
    analysis_free(analysis);
    return status;
}

const struct command command_lint = {
    .name = "lint",
    .id = COMMAND_LINT,
    .operands = "SUPP...",
    .summary = "find broken, dead and dangerous suppressions",
    .description =
        "Reports what Valgrind would refuse, skip or cut, and rules that are redundant, tied\n"
        "to one version, or broad enough to hide your leaks. Exits with 1 if there are any.",
    .fewest_operands = 1,
    .most_operands = -1,
    .run = lint,
};
