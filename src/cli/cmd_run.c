/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/publish.h"
#include "input/saved_run.h"
#include "launch/launch.h"
#include "supp/merge.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Of two runs given one directory, only the first creates the manifest. */
static char *claim_directory(const char *path, GError **error)
{
    g_autofree char *manifest = g_build_filename(path, SAVED_MANIFEST, NULL);

    if (g_mkdir_with_parents(path, 0777) != 0) {
        fail_errno(error, path);
        return NULL;
    }
    g_autoptr(GPtrArray) present = directory_list(path, "", "", NULL);
    int fd = present->len ? -1 : open(manifest, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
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

static bool save_text(const char *directory, const char *name, const GString *text, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return !text->len || outfile_write(path, text, error);
}

/* With these beside the logs, `vgcl report DIR` gives the same findings as the run. */
static bool save_settings(const struct analysis *analysis, const char *directory, GError **error)
{
    g_autoptr(GString) rules = g_string_new(NULL);
    g_autoptr(GString) suppressions = g_string_new(NULL);

    rules_write_users(analysis->rules, rules);
    supp_write_merged(analysis->suppressions, suppressions);
    return save_text(directory, SAVED_RULES, rules, error) &&
           save_text(directory, SAVED_SUPPRESSIONS, suppressions, error);
}

static int run_and_report(struct analysis *analysis, const struct launch *launch, GError **error)
{
    struct launch_result result;

    if (launch->watched && !save_settings(analysis, launch->directory, error))
        return STATUS_CANNOT_RUN;
    if (!launch_run(launch, &result, error))
        return result.status;
    if (!analysis_triage(analysis, (const char *[]){launch->directory, NULL}, error))
        return STATUS_CANNOT_RUN;
    if (launch->valgrind && !analysis->report->complete && !launch->trace_children &&
        result.status < STATUS_CANNOT_RUN)
        report_note(analysis->report, "if the program calls exec, as a wrapper script does, "
                                      "--trace-children follows it");
    if (!publish_analysis(analysis, stderr, error))
        return STATUS_CANNOT_RUN;
    return result.status ? result.status : publish_status(analysis->report, analysis->options);
}

static int run_in_directory(struct analysis *analysis, struct launch *launch, GError **error)
{
    const char *save = analysis->options->save;
    g_autofree char *directory =
        save ? claim_directory(save, error) : directory_make_temporary(error);

    if (!directory)
        return save ? STATUS_USAGE : STATUS_CANNOT_RUN;
    launch->directory = directory;
    launch->rules = analysis->rules;
    int status = run_and_report(analysis, launch, error);
    if (!save)
        directory_remove(directory);
    return status;
}

static int run(const struct options *options, GError **error)
{
    const char *valgrind = options->valgrind ? options->valgrind : "valgrind";
    struct launch launch = {
        .argv = options->operands,
        .valgrind = options->native ? NULL : valgrind,
        .valgrind_options = options->valgrind_options,
        .track = !options->no_track,
        .trace_children = options->trace_children,
        .watched = options->save != NULL,
    };

    if (options->native && options->no_track) {
        fail(error, "--native with --no-track would check nothing");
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
