/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/publish.h"
#include "launch/launch.h"
#include "launch/signals.h"
#include "store/calibration.h"
#include "supp/parse.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/install.h"
#include "util/outfile.h"

#include <string.h>

struct calibration {
    struct options options; /* the user's options, with saved calibrations turned off */
    char *workload;
    struct supp_set *written; /* so that one platform's rules are not repeated for the next */
    GString *rules;
    struct rules *built_in;
};

/* Runs the workload natively to list the platforms' names, one on each line. */
static char **list_platforms(char *workload, GError **error)
{
    char *argv[] = {workload, NULL};
    g_autofree char *names = NULL;

    if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &names, NULL, NULL, error))
        return NULL;
    return g_strsplit(names, "\n", -1);
}

static bool is_chosen(const char *wanted, const char *number, const char *name)
{
    if (!wanted || !wanted[strspn(wanted, "0123456789")])
        return !wanted || strcmp(wanted, number) == 0;
    return strcasestr(name, wanted) != NULL;
}

static bool run_workload(const struct calibration *calibration, char *number, const char *scratch,
                         const char *phase, GError **error)
{
    g_autofree char *cache = g_build_filename(scratch, "cache", NULL);
    g_autofree char *directory = g_build_filename(scratch, "runs", phase, NULL);
    const struct options *options = &calibration->options;
    g_autofree const char **valgrind_options = options_values(options->valgrind_options, false);
    struct launch launch = {
        .argv = (char *[]){calibration->workload, number, NULL},
        .backend = BACKEND_VALGRIND,
        .valgrind = options->valgrind,
        .valgrind_options = valgrind_options,
        .wait_seconds = options->wait_seconds,
        .rules = calibration->built_in,
        .kernel_cache = cache,
        .checks.off = CHECK_BIT(CHECK_IN_FLIGHT),
        .track = true,
    };
    struct launch_result result;

    if (g_mkdir_with_parents(cache, 0700) != 0 || g_mkdir_with_parents(directory, 0700) != 0)
        return fail_errno(error, directory);
    struct run *run = run_new(directory);
    bool ran = launch_check(&launch, error) == 0 && launch_run(&launch, run, &result, error);
    run_free(run);
    return ran &&
           (!result.status || fail(error, "the workload ended with status %d", result.status));
}

static GPtrArray *unlisted_objects(const struct analysis *analysis)
{
    GPtrArray *objects = g_ptr_array_new();

    FOR_EACH(const struct record, record, analysis->log->records) {
        for (unsigned i = 0; i < record->stack->depth; i++) {
            const struct frame *frame = record->stack->frames[i];
            struct ownership own = classifier_frame(analysis->classifier, frame);
            if (frame->object && own.role == ROLE_VENDOR && strcmp(own.name, "driver") == 0)
                array_add_once(objects, frame->object);
        }
    }
    array_sort_texts(objects);
    return objects;
}

static bool save_profile(const struct analysis *analysis, const GString *rules, GError **error)
{
    if (!analysis->log->drivers->len)
        return fail(error, "the driver cannot be identified, so use -o FILE");
    const struct driver *driver = &g_array_index(analysis->log->drivers, struct driver, 0);
    g_autoptr(GPtrArray) objects = unlisted_objects(analysis);
    g_autofree char *profile = calibration_path(driver, ".json");
    g_autofree char *suppressions = calibration_path(driver, ".supp");

    reference_learn(analysis->reference, analysis->log);
    if (!calibration_save(driver, analysis->reference, objects, error) ||
        !outfile_write(suppressions, rules, error))
        return false;
    diag("saved %s, and rules for plain Valgrind in %s", profile, suppressions);
    return true;
}

static bool learn(struct calibration *calibration, const char *scratch, GError **error)
{
    g_autofree char *runs = g_build_filename(scratch, "runs", NULL);
    struct analysis *analysis = analysis_new(&calibration->options, error);
    struct generalise_options how = {
        .clean = true, .portable = true, .existing = calibration->written};
    g_autoptr(GString) rules = g_string_new(NULL);

    if (!analysis)
        return false;
    /* The workload uses nothing but OpenCL, so any library that no rule knows is the driver's. */
    rules_take_unknown_libraries_for_drivers(analysis->criteria->rules);
    bool learnt = analysis_triage(analysis, (const char *[]){runs, NULL}, error);
    if (learnt)
        publish_warnings(analysis->report);
    if (learnt)
        publish_make_suppressions(analysis, &how, rules);
    if (learnt && calibration->options.output) {
        g_string_append_printf(calibration->rules, "%s%s", calibration->rules->len ? "\n" : "",
                               rules->str);
        supp_read_text(calibration->written, "calibration", rules->str, rules->len);
    } else if (learnt) {
        learnt = save_profile(analysis, rules, error);
    }
    analysis_free(analysis);
    return learnt;
}

static bool calibrate_platform(struct calibration *calibration, char *number, const char *name,
                               GError **error)
{
    g_autofree char *scratch = directory_make_temporary(error);

    if (!scratch)
        return false;
    signals_set_temporary(scratch);
    diag("calibrating %s, with a cold and then a warm kernel cache; this takes minutes", name);
    bool done = run_workload(calibration, number, scratch, "cold", error) &&
                run_workload(calibration, number, scratch, "warm", error) &&
                learn(calibration, scratch, error);
    directory_remove(scratch);
    signals_set_temporary(NULL);
    return done;
}

static bool calibrate_platforms(struct calibration *calibration, GError **error)
{
    const struct options *options = &calibration->options;
    g_auto(GStrv) names = list_platforms(calibration->workload, error);
    unsigned chosen = 0;

    for (unsigned i = 0; names && names[i]; i++) {
        g_autofree char *number = g_strdup_printf("%u", i);
        if (!*names[i] || !is_chosen(options->platform, number, names[i]))
            continue;
        if (!calibrate_platform(calibration, number, names[i], error))
            return false;
        chosen++;
    }
    if (!chosen)
        return fail(error, "no OpenCL platform%s has a device; 'clinfo -l' lists them",
                    options->platform ? " of that name or number" : "");
    return !options->output || outfile_write(options->output, calibration->rules, error);
}

static int calibrate(const struct options *options, GError **error)
{
    struct calibration calibration = {*options, install_find_workload(error), supp_set_new(),
                                      g_string_new(NULL), rules_new()};

    calibration.options.no_calibration = true;
    bool done = calibration.workload && publish_check(options, error) &&
                calibrate_platforms(&calibration, error);
    g_string_free(calibration.rules, TRUE);
    supp_set_free(calibration.written);
    rules_free(calibration.built_in);
    g_free(calibration.workload);
    return done ? STATUS_OK : STATUS_USAGE;
}

const struct command command_calibrate = {
    .name = "calibrate",
    .id = COMMAND_CALIBRATE,
    .operands = "",
    .summary = "learn the noise of the installed drivers",
    .description =
        "Runs a workload that is known to be correct on each installed driver, under Valgrind.\n"
        "Saves what it leaves as a profile, which later reports on that same driver use.\n"
        "With -o, writes suppressions instead.",
    .run = calibrate,
};
