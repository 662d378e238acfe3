/* SPDX-License-Identifier: MIT */
#include "cli/analysis.h"

#include "compare/accept.h"
#include "compare/identity.h"
#include "input/logs.h"
#include "store/baseline.h"
#include "store/calibration.h"
#include "supp/apply.h"
#include "supp/parse.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/text.h"

#include <string.h>

static bool add_rule_option(struct rules *rules, const char *option, GError **error)
{
    const char *value = strchr(option, '=') + 1;

    if (g_str_has_prefix(option, "--rules="))
        return rules_add_file(rules, value, error);
    g_autofree char *line =
        g_strconcat(g_str_has_prefix(option, "--user=") ? "user" : "vendor", " any ", value, NULL);
    return rules_add_line(rules, line, option, error);
}

bool analysis_read_suppressions(struct supp_set *set, const char *const *paths, size_t count,
                                GError **error)
{
    for (size_t i = 0; i < count; i++)
        if (!supp_read_file(set, paths[i], error))
            return false;
    return supp_set_check(set, error);
}

const char **analysis_vector(const GPtrArray *list)
{
    const char **vector = g_new0(const char *, list->len + 1);

    for (guint i = 0; i < list->len; i++)
        vector[i] = list->pdata[i];
    return vector;
}

static bool read_option_files(struct analysis *analysis, GError **error)
{
    const struct options *options = analysis->options;

    FOR_EACH(const char, option, options->rules)
        if (!add_rule_option(analysis->rules, option, error))
            return false;
    FOR_EACH(const char, path, options->references) {
        struct log *log = logs_read((const char *[]){path, NULL}, error);
        if (!log)
            return false;
        g_ptr_array_add(analysis->reference_logs, log);
    }
    if (options->baseline && !(analysis->baseline = baseline_read(options->baseline, error)))
        return false;
    return analysis_read_suppressions(analysis->suppressions, (void *)options->suppressions->pdata,
                                      options->suppressions->len, error);
}

struct analysis *analysis_new(const struct options *options, GError **error)
{
    struct analysis *analysis = g_new0(struct analysis, 1);

    analysis->options = options;
    analysis->rules = rules_new();
    analysis->suppressions = supp_set_new();
    analysis->reference = reference_new();
    analysis->reference_logs = g_ptr_array_new_with_free_func((GDestroyNotify)log_free);
    if (!read_option_files(analysis, error))
        g_clear_pointer(&analysis, analysis_free);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    report_free(analysis->report);
    report_free(analysis->baseline);
    classifier_free(analysis->classifier);
    reference_free(analysis->reference);
    g_ptr_array_unref(analysis->reference_logs);
    supp_set_free(analysis->suppressions);
    rules_free(analysis->rules);
    log_free(analysis->log);
    g_free(analysis);
}

static bool complete_rules(struct analysis *analysis, GPtrArray *notes, GError **error)
{
    const struct log *log = analysis->log;

    FOR_EACH(const char, path, log->saved_rules)
        if (!rules_add_file(analysis->rules, path, error))
            return false;
    FOR_EACH(const struct log, reference, analysis->reference_logs)
        for (guint i = 0; i < reference->drivers->len; i++)
            rules_add_driver(analysis->rules,
                             g_array_index(reference->drivers, struct driver, i).object);

    return analysis->options->no_calibration ||
           calibration_apply(log, analysis->rules, analysis->reference, notes, error);
}

bool analysis_triage(struct analysis *analysis, const char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new();
    struct log *log = analysis->log = logs_read(paths, error);

    if (!log || !complete_rules(analysis, notes, error) ||
        !analysis_read_suppressions(analysis->suppressions, (void *)log->saved_suppressions->pdata,
                                    log->saved_suppressions->len, error))
        return false;
    analysis->classifier = classifier_new(analysis->rules, log);
    FOR_EACH(const struct log, reference, analysis->reference_logs)
        reference_learn(analysis->reference, analysis->classifier, reference);
    analysis->reference->thorough = analysis->reference_logs->len > 0;
    uint64_t doubtful = supp_apply(analysis->suppressions, log, analysis->classifier);

    struct triage_options options = {analysis->options->leak_kinds, analysis->reference};
    analysis->report = triage_log(log, analysis->classifier, &options);
    identity_assign(analysis->report);
    if (analysis->baseline)
        accept_baseline(analysis->report, analysis->baseline);
    report_add_up(analysis->report);
    g_ptr_array_extend(analysis->report->notes, notes, NULL, NULL);
    if (doubtful)
        report_note(
            analysis->report,
            "suppressions may match %s more record%s, whose mangled names or objects the log "
            "lacks; rerun Valgrind with --xml=yes --demangle=no",
            text_count(doubtful).text, text_plural(doubtful));
    if (!rules_check(analysis->rules, error))
        return false;
    FOR_EACH(const char, warning, analysis->report->warnings)
        diag("warning: %s", warning);
    return true;
}

struct analysis *analysis_of(const struct options *options, const char *const *paths,
                             GError **error)
{
    struct analysis *analysis = analysis_new(options, error);

    if (analysis && !analysis_triage(analysis, paths, error))
        g_clear_pointer(&analysis, analysis_free);
    return analysis;
}
