/* SPDX-License-Identifier: MIT */
#include "cli/analysis.h"

#include "compare/accept.h"
#include "compare/identity.h"
#include "input/logs.h"
#include "store/calibration.h"
#include "supp/apply.h"
#include "util/array.h"
#include "util/text.h"

/* A group of inputs whose saved runs keep the same settings, which apply to no other input. */
struct scope {
    uint64_t settings_key;
    struct criteria *kept; /* or NULL */
    struct rules *rules;   /* borrowed */
    struct policy policy;
};

static void scope_free(void *data)
{
    struct scope *scope = data;

    classifier_free(scope->policy.classifier);
    reference_free(scope->policy.reference);
    criteria_free(scope->kept);
    g_free(scope);
}

struct analysis *analysis_new(const struct options *options, GError **error)
{
    struct analysis *analysis = g_new0(struct analysis, 1);

    analysis->options = options;
    analysis->scopes = g_ptr_array_new_with_free_func(scope_free);
    analysis->criteria = criteria_read(options, NULL, error);
    if (!analysis->criteria)
        g_clear_pointer(&analysis, analysis_free);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    report_free(analysis->report);
    g_ptr_array_unref(analysis->scopes);
    criteria_free(analysis->criteria);
    log_free(analysis->log);
    g_free(analysis);
}

static bool make_policy(const struct analysis *analysis, const struct options *options,
                        struct scope *scope, GPtrArray *notes, GError **error)
{
    struct policy *policy = &scope->policy;

    scope->rules = (scope->kept ? scope->kept : analysis->criteria)->rules;
    policy->leak_kinds = options->leak_kinds;
    policy->device_budget = options->device_budget;
    policy->reference = reference_new();
    criteria_add_drivers(analysis->criteria, scope->rules, policy->reference);
    if (scope->kept)
        criteria_add_drivers(scope->kept, scope->rules, policy->reference);
    if (!options->no_calibration &&
        !calibration_apply(analysis->log, scope->rules, policy->reference, notes, error))
        return false;
    policy->classifier = classifier_new(scope->rules, analysis->log);
    criteria_learn(analysis->criteria, policy->reference);
    return true;
}

static bool open_scope(const struct analysis *analysis, const struct run *run, struct scope *scope,
                       GPtrArray *notes, GError **error)
{
    const struct options *given = analysis->options;
    struct options combined = {0};

    /* For `vgcl run`, the saved settings are the ones that the user has just given. */
    if (!scope->settings_key || given->command == COMMAND_RUN)
        return make_policy(analysis, given, scope, notes, error);

    g_autoptr(GArray) settings = g_array_copy((GArray *)given->settings);
    bool opened = settings_add_saved_run(settings, given->command, run, error) &&
                  options_resolve(&combined, given->command, settings, error) &&
                  (scope->kept = criteria_read(&combined, analysis->criteria, error)) &&
                  make_policy(analysis, &combined, scope, notes, error);
    options_clear(&combined);
    return opened;
}

static bool add_scope(struct analysis *analysis, const struct run *run, GHashTable *policies,
                      GPtrArray *notes, GError **error)
{
    uint64_t key = run_settings_key(run);

    if (g_hash_table_contains(policies, &key))
        return true;
    struct scope *scope = g_new0(struct scope, 1);
    scope->settings_key = key;
    g_ptr_array_add(analysis->scopes, scope);
    g_hash_table_insert(policies, &scope->settings_key, &scope->policy);
    return open_scope(analysis, run, scope, notes, error);
}

static bool add_scopes(struct analysis *analysis, GHashTable *policies, GPtrArray *notes,
                       GError **error)
{
    FOR_EACH(const struct process, process, analysis->log->processes)
        if (!add_scope(analysis, process->run, policies, notes, error))
            return false;
    if (!analysis->scopes->len && !add_scope(analysis, NULL, policies, notes, error))
        return false;

    const struct scope *first = analysis->scopes->pdata[0];
    analysis->classifier = first->policy.classifier;
    analysis->reference = first->policy.reference;
    return true;
}

static void apply_suppressions(const struct analysis *analysis, GPtrArray *notes)
{
    uint64_t doubtful = 0;

    FOR_EACH(const struct scope, scope, analysis->scopes) {
        struct classifier *classifier = scope->policy.classifier;
        doubtful += supp_apply(analysis->criteria->suppressions, analysis->log, scope->settings_key,
                               classifier);
        if (scope->kept)
            doubtful += supp_apply(scope->kept->suppressions, analysis->log, scope->settings_key,
                                   classifier);
    }
    if (doubtful)
        g_ptr_array_add(
            notes,
            (void *)intern_printf(
                "suppressions may match %s more record%s, whose mangled names or objects the log "
                "lacks; rerun Valgrind with --xml=yes --demangle=no",
                text_count(doubtful).text, text_plural(doubtful)));
}

static void apply_baselines(const struct analysis *analysis)
{
    accept_baselines(analysis->report, analysis->criteria->baselines, 0);
    FOR_EACH(const struct scope, scope, analysis->scopes)
        if (scope->kept)
            accept_baselines(analysis->report, scope->kept->baselines, scope->settings_key);
    accept_conclude(analysis->report);
}

void analysis_note_settings(const struct analysis *analysis)
{
    const struct options *options = analysis->options;
    const struct settings_file *file = &options->settings_file;

    if (file->path && !file->ignored)
        report_note(analysis->report, "settings were read from %s", file->path);
    if (file->ignored &&
        settings_file_is_stricter(options->settings, options->command, file->path)) {
        array_add_once(analysis->report->warnings,
                       intern_printf("%s was ignored, and may ask for more to be checked; make it "
                                     "yours alone, or give its options with --no-config",
                                     file->path));
        analysis->report->complete = false;
    }
    for (guint i = 0; i < options->settings->len; i++)
        if (g_array_index(options->settings, struct setting, i).layer == LAYER_VARIABLE)
            report_note(analysis->report, "settings were read from " SETTINGS_VARIABLE);
}

bool analysis_triage(struct analysis *analysis, const char *const *paths, GError **error)
{
    g_autoptr(GHashTable) policies = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GPtrArray) notes = g_ptr_array_new();

    analysis->log = logs_read(paths, error);
    if (!analysis->log || !add_scopes(analysis, policies, notes, error))
        return false;
    apply_suppressions(analysis, notes);
    analysis->report = triage_log(analysis->log, policies);
    identity_assign(analysis->report);
    apply_baselines(analysis);
    report_add_up(analysis->report);
    FOR_EACH(const char, note, notes)
        report_note(analysis->report, "%s", note);
    analysis_note_settings(analysis);
    FOR_EACH(const struct scope, scope, analysis->scopes)
        if (!rules_check(scope->rules, error))
            return false;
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
