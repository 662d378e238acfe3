/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/publish.h"
#include "supp/apply.h"
#include "supp/cover.h"
#include "supp/merge.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/outfile.h"

/* What a rule has suppressed is missing from the log, so that rule would look unused. */
static bool shows_what_is_used(const struct log *log)
{
    FOR_EACH(const struct process, process, log->processes) {
        const struct memcheck_log *own = &process->memcheck;
        if (own->finished && own->may_have_suppressed && !own->names_suppressions) {
            diag("warning: %s: it does not say which rules Valgrind applied, so nothing was "
                 "pruned; make it without them, or with -s and without -q",
                 own->file);
            return false;
        }
    }
    if (!log_has_memcheck(log))
        diag("warning: no log is Memcheck's, so nothing was pruned");
    return log_has_memcheck(log);
}

static bool prune(struct supp_set *set, const struct options *options, GError **error)
{
    g_autofree const char **logs = options_values(options->against, false);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    struct analysis *analysis = analysis_of(options, logs, error);

    if (analysis)
        publish_warnings(analysis->report);
    bool usable = analysis && (analysis->report->complete ||
                               fail(error, "an incomplete log cannot show that a rule is unused"));

    if (usable && shows_what_is_used(analysis->log)) {
        supp_find_used(set, analysis->log, analysis->classifier, used);
        FOR_EACH(struct supp_rule, rule, set->rules)
            rule->dropped = !g_hash_table_contains(used, rule);
    }
    analysis_free(analysis);
    return usable;
}

static int merge(const struct options *options, GError **error)
{
    struct supp_set *set = supp_set_new();
    g_autoptr(GString) out = g_string_new(NULL);
    bool done = criteria_read_suppressions(set, (void *)options->operands, error) &&
                (!options->against->len || prune(set, options, error));

    if (done) {
        g_hash_table_unref(supp_drop_redundant(set));
        supp_write_merged(set, out);
        done = outfile_write(options->output, out, error);
    }
    supp_set_free(set);
    return done ? STATUS_OK : STATUS_USAGE;
}

const struct command command_merge = {
    .name = "merge",
    .id = COMMAND_MERGE,
    .operands = "SUPP...",
    .summary = "combine suppression files, without repeats",
    .description =
        "Combines suppression files, or text logs made with --gen-suppressions=all, and drops\n"
        "rules that others cover. The result suppresses exactly what the inputs did. The\n"
        "output may be one of the inputs.",
    .fewest_operands = 1,
    .most_operands = -1,
    .run = merge,
};
