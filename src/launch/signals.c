/* SPDX-License-Identifier: MIT */
#include "launch/signals.h"

#include "launch/children.h"
#include "util/directory.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* timeout(1) signals both its child and its group. Such an echo is no new request to stop. */
#define ECHO_MICROSECONDS G_USEC_PER_SEC
#define STOP_POLL_MILLISECONDS 100

static struct {
    GMutex lock; /* held throughout a run */
    bool taken_over;
    sigset_t ending; /* the signals that would end vgcl */
    char *temporary;
    gint64 last_request;

    sigset_t inherited_mask;
    struct sigaction inherited_on_child;
} state;

static bool is_ignored(int number)
{
    struct sigaction action;

    sigaction(number, NULL, &action);
    return action.sa_handler == SIG_IGN || sigismember(&state.inherited_mask, number);
}

/* A thread, because removing a directory is too much for a handler. */
static void *await_end(G_GNUC_UNUSED void *unused)
{
    struct pollfd source = {.fd = signalfd(-1, &state.ending, SFD_CLOEXEC | SFD_NONBLOCK),
                            .events = POLLIN};
    struct signalfd_siginfo info;

    while (source.fd >= 0) {
        poll(&source, 1, -1);
        g_mutex_lock(&state.lock);
        if (read(source.fd, &info, sizeof info) == sizeof info &&
            !is_ignored((int)info.ssi_signo) &&
            (!state.last_request ||
             g_get_monotonic_time() - state.last_request > ECHO_MICROSECONDS)) {
            if (state.temporary)
                directory_remove(state.temporary);
            signals_die_by((int)info.ssi_signo);
        }
        g_mutex_unlock(&state.lock);
    }
    return NULL;
}

static sigset_t handled_in_run(void)
{
    sigset_t set = state.ending;

    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGCONT);
    return set;
}

static void take_over(void)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};

    if (state.taken_over)
        return;
    state.taken_over = true;
    sigemptyset(&state.ending);
    for (size_t i = 0; i < G_N_ELEMENTS(ending); i++)
        sigaddset(&state.ending, ending[i]);
    sigset_t blocked = handled_in_run();
    pthread_sigmask(SIG_BLOCK, &blocked, &state.inherited_mask);
    /* If SIGCHLD were ignored, the child's status would be lost. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &state.inherited_on_child);
    g_thread_unref(g_thread_new("signals", await_end, NULL));
}

void signals_set_temporary(const char *directory)
{
    take_over();
    g_mutex_lock(&state.lock);
    g_free(state.temporary);
    state.temporary = g_strdup(directory);
    g_mutex_unlock(&state.lock);
}

int signals_begin_run(void)
{
    take_over();
    sigset_t set = handled_in_run();
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

    if (fd >= 0)
        g_mutex_lock(&state.lock);
    return fd;
}

int signals_pass_on(int fd, pid_t program)
{
    struct signalfd_siginfo info;
    int stop = 0;

    while (read(fd, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;
        /* The terminal's keys signal the whole process group, so the program has those already. */
        bool from_keyboard = info.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
        if (number == SIGCHLD || (number == SIGCONT && !child_is_stopped(program)))
            continue;
        if (program && !from_keyboard && info.ssi_pid != (uint32_t)program)
            kill(program, number);
        if (number != SIGCONT && !is_ignored(number)) {
            state.last_request = g_get_monotonic_time();
            stop = number;
        }
    }
    return stop;
}

void signals_end_run(int fd)
{
    signals_pass_on(fd, 0);
    close(fd);
    g_mutex_unlock(&state.lock);
}

void signals_restore(void)
{
    sigaction(SIGCHLD, &state.inherited_on_child, NULL);
    sigprocmask(SIG_SETMASK, &state.inherited_mask, NULL);
}

/* Someone may continue or kill the program alone, and a stopped vgcl would never hear of it. */
static void wake_when_program_goes_on(pid_t program, pid_t vgcl)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == vgcl) {
        poll(NULL, 0, STOP_POLL_MILLISECONDS);
        if (!child_is_stopped(program))
            kill(vgcl, SIGCONT);
    }
    _exit(0);
}

void signals_stop_with(pid_t program, int number)
{
    pid_t vgcl = getpid();
    pid_t waker = fork();

    if (waker == 0)
        wake_when_program_goes_on(program, vgcl);
    if (waker < 0)
        return;
    raise(number);
    kill(waker, SIGKILL);
    waitpid(waker, NULL, 0);
}

void signals_die_by(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
}
