/* SPDX-License-Identifier: MIT */
/* Programs that work alone, and so must work with the tracker inside. */
#define _GNU_SOURCE /* NOLINT */
#include "session.h"

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

/* Except on x86-64 the tracker uses libgcc's unwinder, which needs more stack. */
#ifdef __x86_64__
#define FIBRE_SIZE 6144
#else
#define FIBRE_SIZE 8192
#endif

static volatile sig_atomic_t signals;
static sigjmp_buf outside;

static void mask_alarm(int how)
{
    sigset_t alarm;

    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(how, &alarm, NULL);
}

/* POCL takes no lock for these, so a handler that never returns leaves it in order. */
static void call_until_signalled(void (*handler)(int))
{
    const struct itimerval often = {{0, 2000}, {0, 2000}};
    cl_uint units;

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    mask_alarm(SIG_UNBLOCK);
    setitimer(ITIMER_REAL, &often, NULL);
    while (signals < rounds)
        clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static void release_session(void)
{
    CHECK(clReleaseCommandQueue(queue) | clReleaseContext(context));
}

static void on_signal_exit(int signal)
{
    exit(signal != SIGALRM);
}

static void exit_in_handler(void)
{
    atexit(release_session);
    call_until_signalled(on_signal_exit);
}

/* The child goes back into the call that was interrupted, and then ends. */
static void on_signal_fork(int signal)
{
    int status = signal;

    if (signals >= rounds)
        return;
    if (fork() == 0)
        signals = SIG_ATOMIC_MAX;
    else
        REQUIRE(wait(&status) > 0 && status == 0 && ++signals);
}

static void fork_in_handler(void)
{
    call_until_signalled(on_signal_fork);
    if (signals == SIG_ATOMIC_MAX)
        _exit(0);
}

static void on_signal_jump(int signal)
{
    siglongjmp(outside, signal);
}

static void jump_from_handler(void)
{
    if (sigsetjmp(outside, 1))
        signals++;
    call_until_signalled(on_signal_jump);
}

static void on_signal_leak(int signal)
{
    REQUIRE(signal && clCreateUserEvent(context, NULL)); /* handler */
}

static void leak_in_handler(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal_leak}, NULL);
    raise(SIGUSR1);
}

static void in_fibre(void)
{
    REQUIRE(clCreateUserEvent(context, NULL) != NULL); /* fibre */
}

static void fibre(void)
{
    size_t page = (size_t)getpagesize();
    char *guard =
        mmap(NULL, page + FIBRE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ucontext_t outer;
    ucontext_t inner;

    REQUIRE(mprotect(guard, page, PROT_NONE) == 0 && getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){.ss_sp = guard + page, .ss_size = FIBRE_SIZE};
    inner.uc_link = &outer;
    makecontext(&inner, in_fibre, 0);
    REQUIRE(swapcontext(&outer, &inner) == 0);
}

static void *call_once(void *unused)
{
    CHECK(clFlush(queue));
    return unused;
}

static void short_threads(void)
{
    pthread_t thread;

    for (long i = 0; i < rounds; i++)
        REQUIRE(!pthread_create(&thread, NULL, call_once, NULL) && !pthread_join(thread, NULL));
}

static void leak(void)
{
    REQUIRE(clCreateUserEvent(context, NULL) != NULL); /* leak */
}

static void crash(void)
{
    clFinish((cl_command_queue)16); /* crash */
}

#ifdef LIKE_PYTHON
/* With these names exported, it passes for a Python whose version the tracker does not know. */
void *PyGILState_GetThisThreadState(void)
{
    return NULL;
}

void _PyEval_EvalFrameDefault(void)
{
    REQUIRE(clCreateUserEvent(context, NULL) != NULL);
}
#endif

/* NOLINTBEGIN(cert-env33-c) */
static int start_again(const char *way, char *self, char **settings)
{
    char *argv[] = {self, "leak", NULL};
    char command[4096];
    pid_t child;

    snprintf(command, sizeof command, "%s leak", self);
    if (strcmp(way, "execve") == 0)
        return execve(self, argv, settings);
    if (strcmp(way, "execle") == 0)
        return execle(self, self, "leak", NULL, settings);
    if (strcmp(way, "fexecve") == 0)
        return fexecve(open(self, O_RDONLY), argv, settings);
    if (strcmp(way, "posix_spawn") == 0)
        return posix_spawn(&child, self, NULL, NULL, argv, settings) || wait(NULL) != child;
    for (clearenv(); *settings; settings++)
        putenv(*settings);
    if (strcmp(way, "execlp") == 0)
        return execlp(self, self, "leak", NULL);
    return strcmp(way, "system") == 0 ? system(command) : pclose(popen(command, "r"));
}
/* NOLINTEND(cert-env33-c) */

/* Besides the cases: "start WAY SETTING..." runs the case "leak" with only that environment. */
int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"exit-in-handler", exit_in_handler},
        {"fork-in-handler", fork_in_handler},
        {"jump-from-handler", jump_from_handler},
        {"leak-in-handler", leak_in_handler},
        {"fibre", fibre},
        {"short-threads", short_threads},
        {"leak", leak},
        {"crash", crash},
#ifdef LIKE_PYTHON
        {"in-interpreter", _PyEval_EvalFrameDefault},
#endif
        {NULL, NULL},
    };

    if (argc > 2 && strcmp(argv[1], "start") == 0)
        return start_again(argv[2], argv[0], argv + 3);
    mask_alarm(SIG_BLOCK); /* for the driver's threads, which inherit it */
    return run_case(cases, argc, argv);
}
