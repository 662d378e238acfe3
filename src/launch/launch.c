/* SPDX-License-Identifier: MIT */
#include "launch/launch.h"

#include "input/tracker/track_log.h"
#include "launch/environment.h"
#include "launch/gdb.h"
#include "launch/sanitizer.h"
#include "launch/supervise.h"
#include "store/saved_run.h"
#include "tracker/log_format.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct backend backend_native = {0};

static const struct backend *const backends[] = {
    [BACKEND_VALGRIND] = &backend_valgrind,
    [BACKEND_NATIVE] = &backend_native,
    [BACKEND_SANITIZER] = &backend_sanitizer,
};

int launch_check(struct launch *launch, GError **error)
{
    const struct backend *backend = backends[launch->backend];
    const char *program = launch->argv[0];
    g_autofree char *found = g_find_program_in_path(program);

    if (!found && strchr(program, '/') && access(program, F_OK) == 0) {
        fail(error, "%s: not an executable file", program);
        return STATUS_NOT_EXECUTABLE;
    }
    if (!found) {
        fail(error, "%s: no such program%s", program,
             access(program, X_OK) == 0 ? " in PATH; put ./ before it" : "");
        return STATUS_NOT_FOUND;
    }
    if (backend->check && !backend->check(launch, error))
        return STATUS_CANNOT_RUN;
    return !launch->list_faults || gdb_find(launch, error) ? 0 : STATUS_CANNOT_RUN;
}

bool launch_is_script(const struct launch *launch)
{
    g_autofree char *path = g_find_program_in_path(launch->argv[0]);
    FILE *file = path ? fopen(path, "re") : NULL;
    char magic[SELFMAG] = "";

    if (!file)
        return false;
    /* Valgrind gives any other file to /bin/sh, with or without "#!". */
    bool binary = fread(magic, 1, SELFMAG, file) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    fclose(file);
    return !binary || (rules_match_object(launch->rules, path).traits & TRAIT_SHELL);
}

static bool gains_privileges(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);

    return path && track_gains_privileges(path);
}

static void note_ending(int wait_status, struct process *program, struct launch_result *result)
{
    if (WIFSIGNALED(wait_status)) {
        const char *name = sigabbrev_np(WTERMSIG(wait_status));
        result->signal = WTERMSIG(wait_status);
        result->status = 128 + result->signal;
        program->ending = ENDING_SIGNAL;
        program->signal =
            name ? intern_printf("SIG%s", name) : intern_printf("signal %d", result->signal);
    } else {
        program->ending = ENDING_EXIT;
        program->status = result->status = WEXITSTATUS(wait_status);
    }
}

/* Symbolises the tracker's logs while the binaries are at hand. */
static void read_trackings(struct run *run)
{
    const struct process *program = run->witnessed->pdata[0];
    GPtrArray *trackings = track_log_read(run->directory, run->series);

    /*
     * _exit() skips the tracker's destructor, but the supervisor saw how the program ended. An
     * _exit() in the middle of an OpenCL call, or under a sanitizer, is not taken for a normal
     * exit, as that is how crash handlers and sanitizers end a process.
     */
    FOR_EACH(struct tracking, tracking, trackings)
        if (tracking->pid == run->pid)
            tracking->exited = program->ending == ENDING_EXIT &&
                               (tracking->exited || !tracking->sanitizer.accesses) &&
                               program->host_memory.gap != GAP_VALGRIND_FAILED &&
                               (tracking->exited || !tracking->open_calls->len);
    run_add_trackings(run, trackings);
}

/* Saves the run, and deletes the tracker's logs, whose content is now in the run's trackings. */
static bool finish(struct run *run, GError **error)
{
    g_autoptr(GPtrArray) tracker_logs = directory_list(run->directory, "", TRACK_SUFFIX, NULL);

    run->finished = true;
    if (!saved_run_write(run, error))
        return false;
    FOR_EACH(const char, path, tracker_logs)
        unlink(path);
    return true;
}

static char **make_arguments(const struct supervision *supervision)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    const char *vgdb_prefix =
        supervision->debugger ? debugger_vgdb_prefix(supervision->debugger) : NULL;

    if (supervision->backend->add_arguments)
        supervision->backend->add_arguments(supervision->launch, supervision->run->directory,
                                            vgdb_prefix, argv);
    for (char **argument = supervision->launch->argv; *argument; argument++)
        g_strv_builder_add(argv, *argument);
    return g_strv_builder_end(argv);
}

static bool run_program(struct supervision *supervision, struct launch_result *result,
                        GError **error)
{
    const struct launch *launch = supervision->launch;
    const struct backend *backend = supervision->backend;
    struct run *run = supervision->run;
    g_auto(GStrv) argv = make_arguments(supervision);
    g_auto(GStrv) environment =
        environment_make(launch, run->directory, supervision->alarm.name, error);

    if (!environment || !saved_run_write(run, error) ||
        (backend->watch &&
         !backend->watch(launch, run->directory, &supervision->backend_fd, error)))
        return false;
    /* Whatever the program is, it may start one that was built with a sanitizer. */
    environment = sanitizer_adjust_environment(environment, run);
    if (supervision->rewriter.pid)
        environment = environment_add_rewriter(environment, launch, supervision->rewriter.name);
    if (supervision->debugger)
        environment = environment_add_debugger(environment, debugger_socket(supervision->debugger));
    if (backend->adjust_environment)
        environment = backend->adjust_environment(launch, environment);

    supervision->deletions = deletions_watch(run->directory);
    int exec_errno = supervise(supervision, argv, environment);
    deletions_note(&supervision->deletions, run);
    if (exec_errno) {
        if (!backend->add_arguments)
            result->status = exec_errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
        return fail(error, "%s: %s", argv[0], g_strerror(exec_errno));
    }
    if (supervision->debugger && !debugger_conclude(supervision->debugger, error))
        return false;
    note_ending(supervision->wait_status, run->witnessed->pdata[0], result);
    if (backend->conclude && !backend->conclude(run, result, error))
        return false;
    read_trackings(run);
    sanitizer_conclude(run, result);
    /* Quitting gdb is no failure of the program's, so the report decides the status. */
    if (supervision->was_quit)
        *result = (struct launch_result){0};
    if (supervision->interruption && !result->status) {
        result->signal = supervision->interruption;
        result->status = 128 + result->signal;
    }
    if (finish(run, error))
        return true;
    result->status = STATUS_CANNOT_RUN;
    return false;
}

bool launch_run(const struct launch *launch, struct run *run, struct launch_result *result,
                GError **error)
{
    g_autofree char *command = g_strjoinv(" ", launch->argv);
    struct process *program = process_new(run, 0);
    struct supervision supervision = {.launch = launch,
                                      .backend = backends[launch->backend],
                                      .run = run,
                                      .alarm.fd = -1,
                                      .deletions.fd = -1,
                                      .backend_fd = -1};

    *result = (struct launch_result){.status = STATUS_CANNOT_RUN};
    program->command = run->command = intern(command);
    program->ending = ENDING_RUNNING;
    g_ptr_array_add(run->witnessed, program);
    run->memcheck = supervision.backend->memcheck;
    run->sanitizer = supervision.backend->sanitizer;
    run->tracker = launch->track;
    run->trace_children = launch->trace_children;
    run->checks = launch->checks;
    run->named_checks = launch->named_checks;
    if (launch->track && gains_privileges(launch->argv[0]))
        coverage_note(&program->objects, GAP_PRIVILEGED, NULL);

    bool rewrites =
        launch->track && (track_checks_in_force(launch->checks, false) & CHECK_BIT(CHECK_BOUNDS));
    bool succeeded =
        (!launch->track || alarm_open(&supervision.alarm, error)) &&
        (!rewrites || rewriter_start(&supervision.rewriter, error)) &&
        (!launch->list_faults || (supervision.debugger = debugger_new(launch, run, error))) &&
        run_program(&supervision, result, error);
    debugger_free(supervision.debugger);
    rewriter_stop(&supervision.rewriter);
    environment_clean_up(run->directory);
    if (supervision.alarm.fd >= 0)
        close(supervision.alarm.fd);
    if (supervision.deletions.fd >= 0)
        close(supervision.deletions.fd);
    if (supervision.backend_fd >= 0)
        close(supervision.backend_fd);
    return succeeded;
}
