/* SPDX-License-Identifier: MIT */
#include "launch/supervise.h"

#include "launch/children.h"
#include "launch/sampler.h"
#include "launch/signals.h"
#include "store/saved_run.h"
#include "util/diag.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_REMINDER 10.0
#define SAVE_INTERVAL 0.5
#define LONGEST_POLL 60.0
#define OWN_SOURCES 3
#define KILL_POLL 0.05
#define KILL_PATIENCE 10.0

/* Times are seconds since the start, and 0 means never. */
struct watch {
    struct supervision *supervision;
    struct sampler *sampler;
    int signals;
    pid_t program; /* 0 once it has ended */
    gint64 start;
    double next_sample;
    double next_reminder;
    double next_save;
};

/* Avoids g_spawn, which resets ignored signals and hands a file it cannot execute to a shell. */
static int spawn(char **argv, char **environment, pid_t *pid)
{
    g_autofree char *path = g_find_program_in_path(argv[0]);
    int report[2];
    int failure = 0;

    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    *pid = fork();
    if (*pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signals_restore();
        execve(path ? path : argv[0], argv, environment);
        failure = errno;
        _exit(write(report[1], &failure, sizeof failure) < 0);
    }
    if (*pid < 0)
        failure = errno;
    close(report[1]);
    if (*pid > 0 && read(report[0], &failure, sizeof failure) > 0)
        waitpid(*pid, NULL, 0);
    close(report[0]);
    return failure;
}

static double elapsed(const struct watch *watch)
{
    gint64 milliseconds = (g_get_monotonic_time() - watch->start) / 1000;

    return (double)milliseconds / 1000;
}

/* Takes any sample, save or reminder that is due. Returns the seconds until the next. */
static double keep_time(struct watch *watch)
{
    double now = elapsed(watch);

    if (watch->next_sample > 0 && now >= watch->next_sample) {
        sampler_take(watch->sampler, watch->program, now);
        watch->next_sample = now + watch->sampler->interval;
    }
    if (watch->supervision->launch->watched && now >= watch->next_save) {
        saved_run_write(watch->supervision->run, NULL);
        watch->next_save = watch->next_sample > 0 ? now + SAVE_INTERVAL : G_MAXDOUBLE;
    }
    /* Whole lines at growing intervals, as a spinner would garble the program's own output. */
    if (watch->next_reminder > 0 && now >= watch->next_reminder) {
        diag("still running after %.0f s%s", now,
             watch->next_reminder > FIRST_REMINDER ? ""
                                                   : "; a first kernel build takes about a minute");
        watch->next_reminder = now + MIN(now, 3600);
    }
    double next = watch->next_sample > 0 ? watch->next_sample : watch->next_reminder;
    return next > 0 ? next - now : LONGEST_POLL;
}

static void reap(struct watch *watch)
{
    int status = 0;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid == watch->program && WIFSTOPPED(status)) {
            signals_stop_with(pid, WSTOPSIG(status));
        } else if (pid == watch->program) {
            watch->supervision->wait_status = status;
            watch->program = 0;
        } else if (watch->supervision->debugger && !WIFSTOPPED(status)) {
            debugger_note_exit(watch->supervision->debugger, pid);
        }
    }
}

/* Waits for an event and handles it. Returns a signal that asked vgcl to stop, or 0. */
static int attend(struct watch *watch, double seconds)
{
    struct supervision *supervision = watch->supervision;
    struct debugger *debugger = supervision->debugger;
    struct pollfd sources[OWN_SOURCES + DEBUGGER_SOURCES] = {
        {.fd = supervision->backend_fd, .events = POLLIN},
        {.fd = supervision->alarm.fd, .events = POLLIN},
        {.fd = watch->signals, .events = POLLIN}};

    if (debugger)
        debugger_list_sources(debugger, sources + OWN_SOURCES);
    poll(sources, debugger ? G_N_ELEMENTS(sources) : OWN_SOURCES,
         (int)(CLAMP(seconds, 0, LONGEST_POLL) * 1000) + 1);
    if (sources[0].revents & POLLIN)
        supervision->backend->on_event(supervision->run->directory, sources[0].fd);
    int stop = signals_pass_on(watch->signals, watch->program);
    if (debugger) {
        debugger_attend(debugger, sources + OWN_SOURCES);
        /* Ctrl-C is for gdb, which stops the program. */
        if (stop == SIGINT && debugger_is_running(debugger))
            stop = 0;
        if ((stop == SIGTERM || stop == SIGHUP) && debugger_is_running(debugger)) {
            supervision->interruption = stop;
            debugger_interrupt(debugger);
        }
    }
    reap(watch);
    alarm_receive(&supervision->alarm, supervision->launch->rules, supervision->run);
    return stop;
}

static gboolean is_in(void *pid, G_GNUC_UNUSED void *value, void *set)
{
    return g_hash_table_contains(set, pid);
}

static void note_survivor(void *key, G_GNUC_UNUSED void *value, void *data)
{
    struct run *run = data;
    struct process *process = process_new(run, (uint64_t)GPOINTER_TO_INT(key));

    process->command = child_command(GPOINTER_TO_INT(key));
    process->ending = ENDING_RUNNING;
    g_ptr_array_add(run->witnessed, process);
}

static void kill_child(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *unused)
{
    if (pid)
        kill(GPOINTER_TO_INT(pid), SIGKILL);
}

/* Each process that dies leaves its children to vgcl, which kills them in turn. */
static void kill_all(struct watch *watch, GHashTable *strangers)
{
    for (double deadline = elapsed(watch) + KILL_PATIENCE; elapsed(watch) < deadline;) {
        g_autoptr(GHashTable) children = children_list();
        g_hash_table_foreach_remove(children, is_in, strangers);
        if (!g_hash_table_size(children))
            return;
        g_hash_table_foreach(children, kill_child, NULL);
        attend(watch, KILL_POLL);
    }
}

static void stay_with_debugger(struct watch *watch, GHashTable *strangers)
{
    struct supervision *supervision = watch->supervision;
    const struct debugger *debugger = supervision->debugger;

    while (debugger_is_running(debugger) || (watch->program && !debugger_ends_run(debugger)))
        attend(watch, keep_time(watch));
    if (!debugger_ends_run(debugger))
        return;
    kill_all(watch, strangers);
    /* Valgrind exits normally when gdb kills it. */
    supervision->wait_status = W_EXITCODE(0, SIGKILL);
    supervision->was_quit = true;
}

/* `strangers` were vgcl's children before the run, such as a shell's process substitutions. */
static void wait_for_orphans(struct watch *watch, GHashTable *strangers)
{
    double deadline = elapsed(watch) + (double)watch->supervision->launch->wait_seconds;

    for (;;) {
        g_autoptr(GHashTable) orphans = children_list();
        g_hash_table_foreach_remove(orphans, is_in, strangers);
        if (!g_hash_table_size(orphans))
            return;
        /* An orphan may be the first process to use OpenCL. */
        if (watch->supervision->debugger && debugger_is_running(watch->supervision->debugger)) {
            stay_with_debugger(watch, strangers);
            continue;
        }
        if (elapsed(watch) >= deadline) {
            g_hash_table_foreach(orphans, note_survivor, watch->supervision->run);
            return;
        }
        int stop = attend(watch, deadline - elapsed(watch));
        if (stop) {
            watch->supervision->interruption = stop;
            deadline = 0;
        }
    }
}

int supervise(struct supervision *supervision, char **argv, char **environment)
{
    bool slow = supervision->backend->slow;
    struct watch watch = {
        .supervision = supervision,
        .signals = signals_begin_run(),
        .start = g_get_monotonic_time(),
        .next_reminder =
            slow && !supervision->launch->quiet && isatty(STDERR_FILENO) ? FIRST_REMINDER : 0,
    };

    if (watch.signals < 0)
        return errno;
    g_autoptr(GHashTable) strangers = children_list();
    watch.sampler = sampler_new(supervision->run);
    watch.next_sample = slow ? 0 : watch.sampler->interval;
    if (watch.next_reminder > 0)
        diag("running %s under Valgrind", supervision->launch->argv[0]);
    children_adopt_orphans();

    int failure = spawn(argv, environment, &watch.program);
    if (!failure) {
        struct process *program = supervision->run->witnessed->pdata[0];
        program->pid = supervision->run->pid = (uint64_t)watch.program;
        if (supervision->debugger)
            stay_with_debugger(&watch, strangers);
        while (watch.program)
            attend(&watch, keep_time(&watch));
        wait_for_orphans(&watch, strangers);
        alarm_receive(&supervision->alarm, supervision->launch->rules, supervision->run);
    }
    sampler_free(watch.sampler);
    signals_end_run(watch.signals);
    return failure;
}
