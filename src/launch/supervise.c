/* SPDX-License-Identifier: MIT */
#include "launch/supervise.h"

#include "input/saved_run.h"
#include "util/diag.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_REMINDER 10.0

struct watch {
    const struct launch *launch;
    struct supervision *run;
    gint64 start;
    double next_sample; /* seconds since the start, or 0 for never */
    double next_reminder;
    double next_save;
    unsigned logs_seen;
};

/* What the program should start with. Only the first run of several finds it untouched. */
static struct {
    bool saved;
    sigset_t mask;
    struct sigaction on_child;
} inherited;

static int take_over_signals(void)
{
    static const int handled[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP,
                                  SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaddset(&set, handled[i]);
    if (!inherited.saved) {
        sigprocmask(SIG_BLOCK, &set, &inherited.mask);
        /* If SIGCHLD were ignored, the child's status would be lost. */
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
        inherited.saved = true;
    }
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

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
        sigaction(SIGCHLD, &inherited.on_child, NULL);
        sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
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

static void pass_signals_on(int signals, pid_t child)
{
    struct signalfd_siginfo info;

    while (read(signals, &info, sizeof info) == sizeof info) {
        /* The terminal's keys signal the whole process group, so the child has those already. */
        bool from_keyboard =
            info.ssi_code == SI_KERNEL && (info.ssi_signo == SIGINT || info.ssi_signo == SIGQUIT);
        if (info.ssi_signo != SIGCHLD && !from_keyboard && info.ssi_pid != (uint32_t)child)
            kill(child, (int)info.ssi_signo);
    }
}

/* After exec, Valgrind truncates the log of that pid. Renamed while open, the old one survives. */
static void set_logs_aside(struct watch *watch, int events)
{
    _Alignas(struct inotify_event) char buffer[4096];
    ssize_t length = read(events, buffer, sizeof buffer);

    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(buffer + at);
        at += (ssize_t)(sizeof *event + event->len);
        if (!event->len || !g_str_has_prefix(event->name, SAVED_LOG_PREFIX))
            continue;
        g_autofree char *old = g_build_filename(watch->launch->directory, event->name, NULL);
        g_autofree char *new = g_strdup_printf("%.*s.%u.xml", (int)(strlen(old) - strlen(".xml")),
                                               old, ++watch->logs_seen);
        rename(old, new);
    }
}

/* Does what is due, and returns the milliseconds until more is, or -1. */
static int keep_time(struct watch *watch)
{
    struct sampler *sampler = watch->run->sampler;
    gint64 milliseconds = (g_get_monotonic_time() - watch->start) / 1000;
    double now = (double)milliseconds / 1000;

    if (watch->next_sample && now >= watch->next_sample) {
        sampler_take(sampler, watch->run->pid, now);
        watch->next_sample = now + sampler->interval;
        if (watch->launch->watched && now >= watch->next_save) {
            saved_run_write(watch->launch->directory, sampler->log, sampler->series, NULL);
            watch->next_save = now + 0.5;
        }
    }
    /* Whole lines, ever more seldom: a spinner would garble the program's own output. */
    if (watch->next_reminder && now >= watch->next_reminder) {
        diag("still running after %.0f s%s", now,
             watch->next_reminder > FIRST_REMINDER ? ""
                                                   : "; a first kernel build takes about a minute");
        watch->next_reminder = now + MIN(now, 3600);
    }
    double next = watch->next_sample ? watch->next_sample : watch->next_reminder;
    return next ? (int)MIN((next - now) * 1000 + 1, 60000) : -1;
}

static void wait_for_end(struct watch *watch, int signals, int events)
{
    struct pollfd sources[] = {{.fd = signals, .events = POLLIN}, {.fd = events, .events = POLLIN}};
    struct supervision *run = watch->run;

    while (waitpid(run->pid, &run->wait_status, WNOHANG) == 0) {
        poll(sources, G_N_ELEMENTS(sources), keep_time(watch));
        pass_signals_on(signals, run->pid);
        if (sources[1].revents & POLLIN)
            set_logs_aside(watch, events);
    }
}

int supervise(const struct launch *launch, char **argv, char **environment, struct supervision *run)
{
    bool remind = launch->valgrind && isatty(STDERR_FILENO);
    struct watch watch = {
        .launch = launch,
        .run = run,
        .start = g_get_monotonic_time(),
        .next_sample = launch->valgrind ? 0 : run->sampler->interval,
        .next_reminder = remind ? FIRST_REMINDER : 0,
    };
    int signals = take_over_signals();
    int events = launch->valgrind && launch->trace_children ? inotify_init1(IN_CLOEXEC) : -1;

    if (events >= 0)
        inotify_add_watch(events, launch->directory, IN_CREATE);
    int failure = signals < 0 ? errno : 0;
    if (remind)
        diag("running %s under Valgrind", launch->argv[0]);
    if (!failure && !(failure = spawn(argv, environment, &run->pid)))
        wait_for_end(&watch, signals, events);
    if (events >= 0)
        close(events);
    if (signals >= 0)
        close(signals);
    return failure;
}
