/* SPDX-License-Identifier: MIT */
#include "launch/launch.h"

#include "input/saved_run.h"
#include "input/tracker/track_log.h"
#include "launch/command.h"
#include "launch/supervise.h"
#include "tracker/log_format.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/text.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_MESSAGE_LINES 12

int launch_check(const struct launch *launch, GError **error)
{
    const char *program = launch->argv[0];
    g_autofree char *found = g_find_program_in_path(program);
    g_autofree char *valgrind = launch->valgrind ? g_find_program_in_path(launch->valgrind) : NULL;

    if (!found && strchr(program, '/') && access(program, F_OK) == 0) {
        fail(error, "%s: not an executable file", program);
        return STATUS_NOT_EXECUTABLE;
    }
    if (!found) {
        fail(error, "%s: no such program%s", program,
             access(program, X_OK) == 0 ? " in PATH; put ./ before it" : "");
        return STATUS_NOT_FOUND;
    }
    if (launch->valgrind && !valgrind) {
        fail(error,
             "%s: not found; install the valgrind package, or use --valgrind=PATH or --native",
             launch->valgrind);
        return STATUS_CANNOT_RUN;
    }
    return 0;
}

/* With XML on, Valgrind's text log has little but the reasons why it gave up. */
static bool relay_failure(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, SAVED_MESSAGES, NULL);
    g_autofree char *text = NULL;
    unsigned shown = 0;

    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && shown < MOST_MESSAGE_LINES; line++) {
        bool fatal = strstr(*line, "valgrind: ") || strstr(*line, "FATAL: ") ||
                     strstr(*line, "Valgrind's memory management: out of memory");
        if (shown && g_str_has_prefix(*line, "host stacktrace:"))
            break;
        if ((shown || fatal) && **line) {
            diag("%s", *line);
            shown++;
        }
    }
    return shown > 0;
}

/* A child that Valgrind still runs may yet go wrong, after the report has been made. */
static void note_running_children(const GPtrArray *logs, struct log *log)
{
    FOR_EACH(const char, path, logs) {
        const char *digits = text_base_name(path) + strlen(SAVED_LOG_PREFIX);
        uint64_t pid = text_read_number(&digits);
        g_autofree char *link = g_strdup_printf("/proc/%" G_GUINT64_FORMAT "/exe", pid);
        for (unsigned patience = 50;; patience--) {
            g_autofree char *exe = g_file_read_link(link, NULL);
            if (!exe || !g_str_has_prefix(text_base_name(exe), "memcheck-"))
                break;
            if (!patience) {
                log_incomplete(log, "a child process was still running when the program ended");
                return;
            }
            g_usleep(G_USEC_PER_SEC / 10);
        }
    }
}

/* Symbolises the tracker's logs while the binaries are at hand, and saves them as the manifest. */
static bool finish(const struct launch *launch, const struct supervision *run, bool cut_short,
                   struct log *log, GError **error)
{
    GPtrArray *trackings = track_log_read(launch->directory, run->sampler->series);
    g_autoptr(GPtrArray) tracker_logs = directory_list(launch->directory, "", TRACK_SUFFIX, NULL);

    /* _exit() runs no destructor, but the supervisor saw how the main process ended. */
    FOR_EACH(struct tracking, tracking, trackings)
        if (tracking->pid == (uint64_t)run->pid)
            tracking->exited = !cut_short;
    log_add_trackings(log, trackings);
    log->stopped = cut_short;
    if (cut_short && !launch->valgrind)
        log_incomplete(log, "the program was ended by signal %d (%s)", WTERMSIG(run->wait_status),
                       g_strsignal(WTERMSIG(run->wait_status)));
    if (!saved_run_write(launch->directory, log, NULL, error))
        return false;
    FOR_EACH(const char, path, tracker_logs)
        unlink(path);
    return true;
}

static bool judge_valgrind(const struct launch *launch, const struct supervision *run,
                           struct launch_result *result, struct log *log, GError **error)
{
    g_autoptr(GPtrArray) logs = directory_list(launch->directory, SAVED_LOG_PREFIX, "", NULL);

    result->valgrind_failed = result->status != 0 && relay_failure(launch->directory);
    if (result->valgrind_failed)
        result->status = STATUS_CANNOT_RUN;
    note_running_children(logs, log);
    if (logs->len || WIFSIGNALED(run->wait_status))
        return true;
    if (result->status != STATUS_NOT_EXECUTABLE && result->status != STATUS_NOT_FOUND)
        result->status = STATUS_CANNOT_RUN;
    return fail(error, "Valgrind could not start %s", launch->argv[0]);
}

static bool run_logged(const struct launch *launch, struct supervision *run,
                       struct launch_result *result, struct log *log, GError **error)
{
    g_auto(GStrv) argv = command_arguments(launch);
    g_auto(GStrv) environment = command_environment(launch, error);

    if (!environment || !saved_run_write(launch->directory, log, run->sampler->series, error))
        return false;
    int exec_errno = supervise(launch, argv, environment, run);
    if (exec_errno) {
        if (!launch->valgrind)
            result->status = exec_errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
        return fail(error, "%s: %s", argv[0], g_strerror(exec_errno));
    }
    result->status = WIFSIGNALED(run->wait_status) ? 128 + WTERMSIG(run->wait_status)
                                                   : WEXITSTATUS(run->wait_status);
    if (launch->valgrind && !judge_valgrind(launch, run, result, log, error))
        return false;
    if (finish(launch, run, WIFSIGNALED(run->wait_status) || result->valgrind_failed, log, error))
        return true;
    result->status = STATUS_CANNOT_RUN;
    return false;
}

bool launch_run(const struct launch *launch, struct launch_result *result, GError **error)
{
    g_autofree char *command = g_strjoinv(" ", launch->argv);
    struct log *log = log_new();
    struct supervision run = {.sampler = sampler_new(launch->directory, log)};

    *result = (struct launch_result){.status = STATUS_CANNOT_RUN};
    log->command = intern(command);
    log->memcheck = launch->valgrind != NULL;
    log->tracker = launch->track;
    bool succeeded = run_logged(launch, &run, result, log, error);
    command_clean_up(launch);
    sampler_free(run.sampler);
    log_free(log);
    return succeeded;
}
