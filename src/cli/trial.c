/* SPDX-License-Identifier: MIT */
#include "cli/trial.h"

#include "cli/publish.h"
#include "cli/stops.h"
#include "compare/accept.h"
#include "launch/rewriter.h"
#include "launch/runtime.h"
#include "launch/signals.h"
#include "launch/vgdb_prompt.h"
#include "store/saved_run.h"
#include "util/diag.h"
#include "util/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Of two runs given one directory, only the first creates run.json. */
static char *claim_directory(const char *path, GError **error)
{
    g_autofree char *claim = g_build_filename(path, SAVED_RUN, NULL);

    g_autoptr(GPtrArray) present = directory_list(path, "", "", NULL);
    int fd = present->len ? -1 : open(claim, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0) {
        close(fd);
        return g_canonicalize_filename(path, NULL);
    }
    if (present->len || errno == EEXIST)
        fail(error, "%s: not empty; remove it, or put %%p in the name for one directory a run",
             path);
    fail_errno(error, path);
    return NULL;
}

static bool run_and_triage(struct analysis *analysis, const struct launch *launch, struct run *run,
                           struct launch_result *result, GError **error)
{
    if (launch->watched && !criteria_keep(analysis->criteria, analysis->options, run, error))
        return false;
    if (!launch_run(launch, run, result, error))
        return false;
    if (analysis_triage(analysis, (const char *[]){run->directory, NULL}, error) &&
        (!launch->watched ||
         criteria_keep_references(analysis->criteria, analysis->reference, run, error)))
        return true;
    result->status = STATUS_CANNOT_RUN;
    return false;
}

static bool run_in_directory(struct analysis *analysis, struct launch *launch,
                             struct launch_result *result, GError **error)
{
    const struct options *options = analysis->options;
    g_autofree char *directory =
        options->save ? claim_directory(options->save, error) : directory_make_temporary(error);

    result->status = options->save && !directory ? STATUS_USAGE : STATUS_CANNOT_RUN;
    if (!directory)
        return false;
    signals_set_temporary(options->save ? NULL : directory);
    launch->rules = analysis->criteria->rules;
    if (accept_needs_origins(analysis->criteria->baselines))
        launch->origins = true;
    launch->trace_children =
        options->trace_children ? options->trace_children == CHOICE_YES : launch_is_script(launch);

    struct run *run = run_new(directory);
    bool triaged = run_and_triage(analysis, launch, run, result, error);
    run_free(run);
    if (!options->save)
        directory_remove(directory);
    signals_set_temporary(NULL);
    return triaged;
}

static bool can_make_checks(const struct options *options, GError **error)
{
    unsigned wanted = options->named_checks;

    if (options->native && options->no_track)
        return fail(error, "--native with --no-track would check nothing");
    if (options->native && !track_checks_in_force(options->checks, false))
        return fail(error, "every check is turned off");
    /* --check=all asks only for the checks that the mode allows, so it causes no error. */
    if (!(options->checks.on & CHECK_BIT(CHECK_OBJECTS)))
        wanted |= options->checks.on & CHECK_BIT(CHECK_GUARD);
    for (enum check check = 0; options->no_track && check < CHECK_COUNT; check++)
        if (check != CHECK_HOST && (wanted & CHECK_BIT(check)))
            return fail(error, "the %s check needs the tracker, so not --no-track",
                        check_words(check)->name);
    return true;
}

static bool can_debug(const struct launch *launch, GError **error)
{
    const char *own_vgdb = vgdb_prompt_option(launch->valgrind_options);

    if (!launch->list_faults)
        return true;
    if (!launch->track)
        return fail(error, "--debug needs the tracker, so not --no-track");
    if (launch->backend == BACKEND_VALGRIND && own_vgdb)
        return fail(error, "--debug sets vgdb up itself, so not %s", own_vgdb);
    if (launch->backend == BACKEND_VALGRIND &&
        g_strv_contains(launch->valgrind_options, "--vgdb=no"))
        return fail(error, "--debug needs vgdb, so not --vgdb=no");
    return true;
}

bool trial_run(struct analysis *analysis, struct launch_result *result, GError **error)
{
    const struct options *options = analysis->options;
    g_autofree const char **valgrind_options = options_values(options->valgrind_options, false);
    enum runtime runtime = runtime_of(options->operands[0]);
    struct launch launch = {
        .argv = options->operands,
        .backend = options->native             ? BACKEND_NATIVE
                   : runtime == RUNTIME_MEMORY ? BACKEND_SANITIZER
                                               : BACKEND_VALGRIND,
        .valgrind = options->valgrind,
        .valgrind_options = valgrind_options,
        .track = !options->no_track,
        .checks = options->checks,
        .named_checks = options->named_checks,
        .origins = options->origins,
        .wait_seconds = options->wait_seconds,
        .quiet = options->quiet || options->debug,
        .watched = options->save != NULL,
        .list_faults = options->debug ? stops_list : NULL,
        .list_faults_data = analysis,
    };

    *result = (struct launch_result){.status = STATUS_USAGE};
    if (!can_make_checks(options, error) || !can_debug(&launch, error))
        return false;
    /* Without the rewriter, --check=all drops the kernel checks, but naming one is an error. */
    bool names_bounds = options->named_checks & CHECKS_OF_KERNELS;
    if ((launch.checks.on & CHECKS_OF_KERNELS) &&
        !rewriter_is_installed(names_bounds ? error : NULL)) {
        if (names_bounds)
            return false;
        launch.checks.on &= ~CHECKS_OF_KERNELS;
    }
    if (runtime == RUNTIME_OTHER && !options->native)
        return fail(error,
                    "%s: Valgrind cannot run a build with ThreadSanitizer or MemorySanitizer; use "
                    "another build, or --native",
                    options->operands[0]);
    if (runtime == RUNTIME_STATIC && !options->native && options->trace_children != CHOICE_YES)
        return fail(error,
                    "%s: it is linked statically, so Memcheck cannot see its heap; link it "
                    "dynamically or, if it only starts your programs, add --trace-children",
                    options->operands[0]);
    result->status = launch_check(&launch, error);
    if (result->status)
        return false;
    result->status = STATUS_USAGE;
    /* Create the directory now, as publish_check() may test a report's path inside it. */
    if (options->save && g_mkdir_with_parents(options->save, 0777) != 0)
        return fail_errno(error, options->save);
    return publish_check(options, error) && run_in_directory(analysis, &launch, result, error);
}
