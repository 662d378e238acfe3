/* SPDX-License-Identifier: MIT */
#include "tracker/core/debug.h"

#include "tracker/base/lock.h"
#include "tracker/base/mode.h"
#include "tracker/core/process.h"
#include "tracker/debug_format.h"
#include "tracker/stack/library.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <valgrind/valgrind.h>

#define POLL_MILLISECONDS 10

/* Valgrind looks for vgdb after every 5,000 blocks of code. */
#define BLOCKS_BETWEEN_POLLS 20000

static pthread_once_t configured = PTHREAD_ONCE_INIT;
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static size_t name_length; /* 0 without --debug */
static bool has_offered_opencl;

/* gdb stays with the parent, so an error in the child would wait for it for ever. */
static void after_fork_in_child(void)
{
    if (mode.is_debugged && mode.under_valgrind)
        (void)VALGRIND_MONITOR_COMMAND(DEBUG_NEVER_WAIT);
    mode.is_debugged = has_offered_opencl = false;
}

static void configure(void)
{
    const char *words = secure_getenv(TRACK_CHECKS_VARIABLE);
    const char *word = words ? strstr(words, DEBUG_WORD) : NULL;

    if (!word || !process_is_tracked())
        return;
    const char *name = word + strlen(DEBUG_WORD);
    name_length = lesser(strcspn(name, ","), sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, name_length);
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* Where Yama restricts ptrace, this admits vgcl's descendants, of which gdb is one. */
static void admit_debugger(int fd)
{
    struct ucred peer;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0)
        prctl(PR_SET_PTRACER, (unsigned long)peer.pid);
}

static bool await_debugger(int fd)
{
    struct pollfd source = {.fd = fd, .events = POLLIN};
    char reply = 0;

    /* Spin so that Valgrind polls for vgdb, which needs ptrace to reach a sleeping process. */
    while (poll(&source, 1, POLL_MILLISECONDS) <= 0)
        for (volatile unsigned i = 0; mode.under_valgrind && i < BLOCKS_BETWEEN_POLLS;)
            i++;
    return recv(fd, &reply, sizeof reply, 0) > 0;
}

/*
 * Without SA_RESTART, Valgrind would fail the system call that Ctrl-C interrupts, even though gdb
 * discards the signal.
 */
static void restart_after_interrupts(void)
{
    struct sigaction action;

    if (sigaction(SIGINT, NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
        action.sa_flags |= SA_RESTART;
        sigaction(SIGINT, &action, NULL);
    }
}

static void offer(bool uses_opencl)
{
    /* Static, as a fibre's stack may be small. */
    static struct debug_offer message;
    int program_errno = errno;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    size_t length = offsetof(struct sockaddr_un, sun_path) + 1 + name_length;

    message.uses_opencl = uses_opencl;
    message.under_valgrind = mode.under_valgrind;
    message.under_asan = mode.under_asan;
    if (readlink("/proc/self/exe", message.executable, sizeof message.executable - 1) < 0)
        *message.executable = '\0';
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, (socklen_t)length) == 0) {
        admit_debugger(fd);
        mode.is_debugged =
            send(fd, &message, sizeof message, MSG_NOSIGNAL) > 0 && await_debugger(fd);
        if (!mode.is_debugged)
            prctl(PR_SET_PTRACER, 0UL);
        else if (mode.under_valgrind)
            restart_after_interrupts();
    }
    if (fd >= 0)
        close(fd);
    errno = program_errno;
}

void debug_before_first_call(void)
{
    pthread_once(&configured, configure);
    if (name_length && !mode.is_debugged &&
        !__atomic_exchange_n(&has_offered_opencl, true, __ATOMIC_RELAXED))
        offer(true);
}

static bool is_loader(const struct library *library, const void *unused)
{
    (void)unused;
    return !library_is_tracker(library) && library_symbol(library, "clGetPlatformIDs", NULL);
}

/* An offer before main() lets gdb stop at faults that precede the first OpenCL call. */
__attribute__((constructor)) static void offer_on_load(void)
{
    pthread_once(&configured, configure);
    if (!name_length || mode.is_debugged)
        return;
    main_lock();
    bool has_loader = library_search(is_loader, NULL, NULL);
    main_unlock();
    if (has_loader)
        debug_before_first_call();
    else
        offer(false);
}
