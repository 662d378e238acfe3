/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/publish.h"
#include "compare/accept.h"
#include "launch/launch.h"
#include "launch/signals.h"
#include "store/saved_run.h"
#include "util/diag.h"
#include "util/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* Of two runs given one directory, only the first creates run.json. */
static char *claim_directory(const char *path, GError **error)
{
    g_autofree char *claim = g_build_filename(path, SAVED_RUN, NULL);

    if (g_mkdir_with_parents(path, 0777) != 0) {
        fail_errno(error, path);
        return NULL;
    }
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

static int run_and_report(struct analysis *analysis, const struct launch *launch, struct run *run,
                          int *signal, GError **error)
{
    struct launch_result result;

    if (launch->watched && !criteria_keep(analysis->criteria, analysis->options, run, error))
        return STATUS_CANNOT_RUN;
    if (!launch_run(launch, run, &result, error))
        return result.status;
    *signal = result.signal;
    if (!analysis_triage(analysis, (const char *[]){run->directory, NULL}, error) ||
        (launch->watched &&
         !criteria_keep_references(analysis->criteria, analysis->reference, run, error)) ||
        !publish_analysis(analysis, stderr, error))
        return STATUS_CANNOT_RUN;
    return result.status ? result.status : publish_status(analysis->report, analysis->options);
}

static int run_in_directory(struct analysis *analysis, struct launch *launch, GError **error)
{
    const struct options *options = analysis->options;
    g_autofree char *directory =
        options->save ? claim_directory(options->save, error) : directory_make_temporary(error);
    int signal = 0;

    if (!directory)
        return options->save ? STATUS_USAGE : STATUS_CANNOT_RUN;
    signals_set_temporary(options->save ? NULL : directory);
    launch->rules = analysis->criteria->rules;
    if (accept_needs_origins(analysis->criteria->baselines))
        launch->origins = true;
    launch->trace_children =
        options->trace_children ? options->trace_children == CHOICE_YES : launch_is_script(launch);

    struct run *run = run_new(directory);
    int status = run_and_report(analysis, launch, run, &signal, error);
    run_free(run);
    if (!options->save)
        directory_remove(directory);
    signals_set_temporary(NULL);
    /* A shell ends its loop only if the command died by the signal, whatever its status. */
    if (signal == SIGINT && status == 128 + SIGINT)
        signals_die_by(SIGINT);
    return status;
}

static int run(const struct options *options, GError **error)
{
    g_autofree const char **valgrind_options =
        options_values(options->valgrind_options, LAYER_COMMAND_LINE);
    struct launch launch = {
        .argv = options->operands,
        .backend = options->native ? BACKEND_NATIVE : BACKEND_VALGRIND,
        .valgrind = options->valgrind,
        .valgrind_options = valgrind_options,
        .track = !options->no_track,
        .guard = options->guard,
        .in_flight = options->in_flight != CHOICE_NO,
        .origins = options->origins,
        .wait_seconds = options->wait_seconds,
        .watched = options->save != NULL,
    };

    if (options->no_track && (options->native || options->guard)) {
        fail(error, options->native ? "--native with --no-track would check nothing"
                                    : "--guard needs the tracker, so not --no-track");
        return STATUS_USAGE;
    }
    int status = launch_check(&launch, error);
    if (status)
        return status;
    struct analysis *analysis = publish_check(options, error) ? analysis_new(options, error) : NULL;
    status = analysis ? run_in_directory(analysis, &launch, error) : STATUS_USAGE;
    analysis_free(analysis);
    return status;
}

const struct command command_run = {
    .name = "run",
    .id = COMMAND_RUN,
    .operands = "[--] PROGRAM [ARGUMENT...]",
    .summary = "run a program under Memcheck and the object tracker, then report",
    .description =
        "Runs PROGRAM under Memcheck, tracks its OpenCL objects, and reports your faults\n"
        "on standard error. If PROGRAM fails, vgcl exits with its status. In the names of\n"
        "files to write, %p is the process id and %q{VAR} an environment variable.",
    .fewest_operands = 1,
    .most_operands = -1,
    .run = run,
};
