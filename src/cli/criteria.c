/* SPDX-License-Identifier: MIT */
#include "cli/criteria.h"

#include "input/logs.h"
#include "model/log_json.h"
#include "store/baseline.h"
#include "store/reference_json.h"
#include "store/saved_run.h"
#include "supp/merge.h"
#include "supp/parse.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/outfile.h"
#include "util/stored.h"

bool criteria_read_suppressions(struct supp_set *set, const char *const *paths, GError **error)
{
    for (; *paths; paths++)
        if (!supp_read_file(set, *paths, error))
            return false;
    return supp_set_check(set, error);
}

static guint count_variables(const struct rules *rules)
{
    g_autoptr(GPtrArray) variables = rules_facts(rules, FACT_MEMCHECK_ENV);
    g_autoptr(GPtrArray) others = rules_facts(rules, FACT_BOUNDS_ENV);

    return variables->len + others->len;
}

static bool read_rules_file(struct rules *rules, const struct setting *setting, GError **error)
{
    guint variables = count_variables(rules);

    /* A .vgclrc's rules may set no variable: VALGRIND_LIB or LD_PRELOAD would choose what runs. */
    return rules_add_file(rules, setting->value, error) &&
           (setting->layer != LAYER_FILE || count_variables(rules) == variables ||
            fail(error,
                 "%s: it sets environment variables, so name it on the command line or "
                 "in " SETTINGS_VARIABLE,
                 setting->value));
}

static bool read_rules(struct rules *rules, const GArray *list, enum layer layer, GError **error)
{
    for (guint i = 0; i < list->len; i++) {
        const struct setting *setting = &g_array_index(list, struct setting, i);
        /* --user and --vendor are named after the owners that they give. */
        g_autofree char *line = g_strconcat(setting->option->name, " any ", setting->value, NULL);
        if (setting->layer == layer &&
            !(setting->option->type == OPTION_PATHS
                  ? read_rules_file(rules, setting, error)
                  : rules_add_line(rules, line, setting_text(setting), error)))
            return false;
    }
    return true;
}

static bool read_given_rules(struct criteria *criteria, const GArray *list, GError **error)
{
    if (!read_rules(criteria->rules, list, LAYER_COMMAND_LINE, error))
        return false;
    if (!list->len ||
        g_array_index(list, struct setting, list->len - 1).layer == LAYER_COMMAND_LINE)
        return true;
    criteria->command_line_rules = rules_new();
    rules_add_users_of(criteria->command_line_rules, criteria->rules);
    return read_rules(criteria->rules, list, LAYER_VARIABLE, error) &&
           read_rules(criteria->rules, list, LAYER_FILE, error);
}

/* The first rule that matches wins, so rules are added from the strongest layer to the weakest. */
static bool read_kept_rules(struct rules *rules, const GArray *list, const struct criteria *given,
                            GError **error)
{
    rules_add_users_of(rules, given->command_line_rules ? given->command_line_rules : given->rules);
    if (!read_rules(rules, list, LAYER_SAVED_RUN, error))
        return false;
    if (given->command_line_rules)
        rules_add_users_of(rules, given->rules);
    return true;
}

static bool read_references(struct criteria *criteria, const char *const *paths, GError **error)
{
    for (; *paths; paths++) {
        bool stored = stored_is_json(*paths);
        void *read = stored ? (void *)reference_load(*paths, error)
                            : (void *)logs_read((const char *[]){*paths, NULL}, error);
        if (!read)
            return false;
        g_ptr_array_add(stored ? criteria->stored_references : criteria->reference_logs, read);
    }
    return true;
}

static bool read_baselines(struct criteria *criteria, const char *const *paths, GError **error)
{
    for (; *paths; paths++) {
        struct report *baseline = baseline_read(*paths, error);
        if (!baseline)
            return false;
        g_ptr_array_add(criteria->baselines, baseline);
    }
    return true;
}

static void stored_free(void *root)
{
    json_decref(root);
}

struct criteria *criteria_read(const struct options *options, const struct criteria *given,
                               GError **error)
{
    bool kept = given != NULL;
    struct criteria *criteria = g_new0(struct criteria, 1);
    g_autofree const char **references = options_values(options->references, kept);
    g_autofree const char **suppressions = options_values(options->suppressions, kept);
    g_autofree const char **baselines = options_values(options->baselines, kept);
    bool replaced = kept && options->baselines->len &&
                    g_array_index(options->baselines, struct setting, 0).layer > LAYER_SAVED_RUN;

    criteria->rules = rules_new();
    criteria->suppressions = supp_set_new();
    criteria->reference_logs = g_ptr_array_new_with_free_func((GDestroyNotify)log_free);
    criteria->stored_references = g_ptr_array_new_with_free_func(stored_free);
    criteria->baselines = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    if (!(kept ? read_kept_rules(criteria->rules, options->rules, given, error)
               : read_given_rules(criteria, options->rules, error)) ||
        !read_references(criteria, references, error) ||
        (!replaced && !read_baselines(criteria, baselines, error)) ||
        !criteria_read_suppressions(criteria->suppressions, suppressions, error))
        g_clear_pointer(&criteria, criteria_free);
    return criteria;
}

void criteria_free(struct criteria *criteria)
{
    if (!criteria)
        return;
    rules_free(criteria->rules);
    rules_free(criteria->command_line_rules);
    supp_set_free(criteria->suppressions);
    g_ptr_array_unref(criteria->reference_logs);
    g_ptr_array_unref(criteria->stored_references);
    g_ptr_array_unref(criteria->baselines);
    g_free(criteria);
}

static GPtrArray *reference_drivers(const struct criteria *criteria)
{
    GPtrArray *objects = g_ptr_array_new();

    FOR_EACH(const struct log, log, criteria->reference_logs)
        for (guint i = 0; i < log->drivers->len; i++)
            g_ptr_array_add(objects, (void *)g_array_index(log->drivers, struct driver, i).object);
    FOR_EACH(const json_t, stored, criteria->stored_references)
        texts_from_json(json_object_get(stored, "objects"), objects);
    return objects;
}

static bool has_references(const struct criteria *criteria)
{
    return criteria->reference_logs->len || criteria->stored_references->len;
}

void criteria_add_drivers(const struct criteria *criteria, struct rules *rules,
                          struct reference *reference)
{
    g_autoptr(GPtrArray) objects = reference_drivers(criteria);

    FOR_EACH(const json_t, stored, criteria->stored_references)
        reference_from_json(stored, rules, reference);
    FOR_EACH(const char, object, objects)
        rules_add_driver(rules, object);
    reference->thorough |= has_references(criteria);
}

void criteria_learn(const struct criteria *criteria, struct reference *reference)
{
    FOR_EACH(const struct log, log, criteria->reference_logs)
        reference_learn(reference, log);
}

static bool keep_text(struct run *run, const char *option, const char *name, const GString *text,
                      GError **error)
{
    g_autofree char *path = g_build_filename(run->directory, name, NULL);

    if (!text->len)
        return true;
    g_ptr_array_add(run->settings, (void *)intern_printf("--%s=%s", option, name));
    return outfile_write(path, text, error);
}

/* Writes the baselines out again rather than copying their files, which may have been pipes. */
static bool keep_baselines(const GPtrArray *baselines, struct run *run, GError **error)
{
    for (guint i = 0; i < baselines->len; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autofree char *name = saved_run_baseline_name(i);
        write_json(baselines->pdata[i], &(struct output_options){0}, text);
        if (!keep_text(run, "baseline", name, text, error))
            return false;
    }
    return true;
}

static void keep_values(const GArray *settings, enum layer layer, struct run *run)
{
    for (guint i = 0; i < settings->len; i++) {
        const struct setting *setting = &g_array_index(settings, struct setting, i);
        if (setting->layer == layer && option_is_kept(setting->option) &&
            setting->option->type != OPTION_PATH && setting->option->type != OPTION_PATHS)
            g_ptr_array_add(run->settings, (void *)setting_text(setting));
    }
}

bool criteria_keep(const struct criteria *criteria, const struct options *options, struct run *run,
                   GError **error)
{
    g_autoptr(GString) rules = g_string_new(NULL);
    g_autoptr(GString) suppressions = g_string_new(NULL);

    for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
        keep_values(options->settings, layer, run);
    rules_write_users(criteria->rules, rules);
    supp_write_merged(criteria->suppressions, suppressions);
    return keep_text(run, "rules", SAVED_RULES, rules, error) &&
           keep_text(run, "suppressions", SAVED_SUPPRESSIONS, suppressions, error) &&
           keep_baselines(criteria->baselines, run, error);
}

bool criteria_keep_references(const struct criteria *criteria, const struct reference *learnt,
                              struct run *run, GError **error)
{
    g_autoptr(GPtrArray) objects = reference_drivers(criteria);
    g_autofree char *path = g_build_filename(run->directory, SAVED_REFERENCE, NULL);

    if (!has_references(criteria))
        return true;
    g_ptr_array_add(run->settings, (void *)intern("--reference=" SAVED_REFERENCE));
    return reference_save(path, learnt, objects, error) && saved_run_write(run, error);
}
