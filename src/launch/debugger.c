/* SPDX-License-Identifier: MIT */
#include "launch/debugger.h"

#include "launch/children.h"
#include "launch/gdb.h"
#include "launch/socket.h"
#include "store/saved_run.h"
#include "tracker/debug_format.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/json.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define MOST_REFUSALS_SHOWN 5

/* What debugger.py sends. */
enum request {
    REQUEST_ATTACHED = 'a',
    REQUEST_FAULTS = 'f',
    REQUEST_TARGET = 't',
    REQUEST_RELEASE = 'r',
    REQUEST_KILL = 'k',
};

/* A process that waits for the reply to its offer. */
struct candidate {
    int fd; /* or -1 */
    pid_t pid;
    struct debug_offer offer;
};

struct debugger {
    const struct launch *launch;
    struct run *run;
    char *directory; /* private, for the script and vgdb's pipes */
    char *vgdb_prefix;
    int listener;
    char name[SOCKET_NAME_SIZE];

    GPid gdb;                 /* or 0 */
    int script;               /* the socket to debugger.py, or -1 */
    struct candidate current; /* the process that gdb is debugging */
    struct candidate next;    /* waits for the current gdb, whose process has ended, to exit */
    bool is_attached;
    bool is_released; /* the current process has ended by itself, or gdb has detached */

    struct termios terminal; /* as it was before gdb, if `has_terminal` */
    bool has_terminal;
    bool is_interrupted;
    bool ends_run;
    unsigned sessions;
    unsigned refusals;
    GError *failure;
};

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

struct debugger *debugger_new(const struct launch *launch, struct run *run, GError **error)
{
    struct debugger *debugger = g_new0(struct debugger, 1);

    debugger->launch = launch;
    debugger->run = run;
    debugger->script = debugger->current.fd = debugger->next.fd = -1;
    debugger->listener = socket_open_unique(SOCK_SEQPACKET | SOCK_NONBLOCK, debugger->name);
    if (debugger->listener < 0 || listen(debugger->listener, SOMAXCONN) != 0)
        fail_errno(error, "the debugger's socket");
    else
        debugger->directory = directory_make_temporary(error);
    if (!debugger->directory) {
        debugger_free(debugger);
        return NULL;
    }
    debugger->vgdb_prefix = g_build_filename(debugger->directory, "vgdb", NULL);
    return debugger;
}

void debugger_free(struct debugger *debugger)
{
    if (!debugger)
        return;
    close_once(&debugger->listener);
    close_once(&debugger->script);
    close_once(&debugger->current.fd);
    close_once(&debugger->next.fd);
    if (debugger->directory)
        directory_remove(debugger->directory);
    g_clear_error(&debugger->failure);
    g_free(debugger->vgdb_prefix);
    g_free(debugger->directory);
    g_free(debugger);
}

const char *debugger_socket(const struct debugger *debugger)
{
    return debugger->name;
}

const char *debugger_vgdb_prefix(const struct debugger *debugger)
{
    return debugger->vgdb_prefix;
}

/* ---- Talking to the script. */

static void send_text(int fd, const char *text)
{
    for (ssize_t sent = 0; *text && sent >= 0; text += MAX(sent, 0))
        sent = send(fd, text, strlen(text), MSG_NOSIGNAL);
}

static void send_json(int fd, const json_t *value)
{
    g_autoptr(GString) line = g_string_new(NULL);

    json_append(line, value, JSON_COMPACT);
    send_text(fd, line->str);
}

static void send_target(const struct debugger *debugger)
{
    const struct debug_offer *offer = &debugger->current.offer;
    const char *vgdb = offer->under_valgrind ? debugger->launch->vgdb : NULL;
    g_autoptr(json_t) target =
        json_pack("{sisosososssb}", "pid", (int)debugger->current.pid, "executable",
                  json_text(offer->executable), "vgdb", json_text(vgdb), "vgdb_prefix",
                  json_text(debugger->vgdb_prefix), "never_wait", DEBUG_NEVER_WAIT, "reports_seen",
                  (int)offer->under_asan);

    send_json(debugger->script, target);
}

/*
 * Triages in a fork, as triage changes the baselines and the intern pool, which the final report
 * needs.
 */
static void send_faults(const struct debugger *debugger)
{
    const struct launch *launch = debugger->launch;
    int status = -1;

    saved_run_write(debugger->run, NULL);
    pid_t worker = fork();
    if (worker == 0) {
        g_autoptr(GError) error = NULL;
        json_t *faults = launch->list_faults(launch->list_faults_data, debugger->run->directory,
                                             (uint64_t)debugger->current.pid, &error);
        if (faults)
            send_json(debugger->script, faults);
        else
            diag("%s", error->message);
        _exit(!faults);
    }
    if (worker < 0 || waitpid(worker, &status, 0) < 0 || status != 0)
        send_text(debugger->script, "null\n");
}

static void let_go_on(struct candidate *candidate)
{
    send_text(candidate->fd, "y");
    close_once(&candidate->fd);
}

static void answer_script(struct debugger *debugger)
{
    char request = 0;

    if (read(debugger->script, &request, sizeof request) <= 0) {
        close_once(&debugger->script);
        return;
    }
    if (request == REQUEST_FAULTS) {
        send_faults(debugger);
        return;
    }
    if (request == REQUEST_TARGET) {
        send_target(debugger);
        return;
    }
    /* A parent script would go on to its next command once the process is gone. */
    if (request == REQUEST_KILL)
        children_kill_ancestors(debugger->current.pid);
    if (request == REQUEST_ATTACHED) {
        debugger->is_attached = true;
        let_go_on(&debugger->current);
    }
    debugger->is_released |= request == REQUEST_RELEASE;
    debugger->ends_run |= request == REQUEST_KILL;
    send_text(debugger->script, "null\n");
}

/* ---- Choosing a process. */

static void start_session(struct debugger *debugger, const struct candidate *candidate)
{
    debugger->current = *candidate;
    debugger->is_attached = debugger->is_released = false;
    debugger->sessions++;
    debugger->has_terminal = tcgetattr(STDIN_FILENO, &debugger->terminal) == 0;
    debugger->script =
        gdb_start(debugger->launch, debugger->directory, &debugger->gdb, &debugger->failure);
    debugger->ends_run |= debugger->script < 0;
}

static void refuse(struct debugger *debugger, struct candidate *candidate)
{
    const char *command = child_command(candidate->pid);
    bool may_be_wrapper = !debugger->current.offer.uses_opencl && !debugger->launch->trace_children;

    if (debugger->refusals++ < MOST_REFUSALS_SHOWN)
        diag("gdb does not follow process %ld (%s), so its faults are only reported; %s",
             (long)candidate->pid,
             command && !candidate->offer.under_valgrind ? command : candidate->offer.executable,
             may_be_wrapper ? "if the program is only a wrapper, add --trace-children"
                            : "gdb takes one process at a time");
    close_once(&candidate->fd);
}

static void consider(struct debugger *debugger, struct candidate *candidate)
{
    /* Valgrind's own launcher has the program's pid too. */
    bool is_program =
        (uint64_t)candidate->pid == debugger->run->pid &&
        (candidate->offer.under_valgrind || debugger->launch->backend != BACKEND_VALGRIND);
    bool is_wanted =
        candidate->offer.uses_opencl || (is_program && !debugger->launch->trace_children);
    bool has_executed = debugger->gdb && candidate->pid == debugger->current.pid;

    /* gdb follows an exec by itself, but loses its connection to Valgrind. */
    if (has_executed && !debugger->current.offer.under_valgrind && !debugger->is_released) {
        debugger->current.offer = candidate->offer;
        let_go_on(candidate);
    } else if (!is_wanted) {
        close_once(&candidate->fd);
    } else if (!debugger->gdb) {
        start_session(debugger, candidate);
    } else if (has_executed || debugger->is_released || !child_is_alive(debugger->current.pid)) {
        debugger->next = *candidate;
    } else {
        refuse(debugger, candidate);
    }
}

static void take_offer(struct debugger *debugger)
{
    struct candidate candidate = {.fd = accept4(debugger->listener, NULL, NULL, SOCK_CLOEXEC)};
    struct ucred peer = {0};

    /* Anyone can connect to an abstract socket. */
    if (candidate.fd < 0 ||
        getsockopt(candidate.fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        peer.uid != geteuid() ||
        recv(candidate.fd, &candidate.offer, sizeof candidate.offer, 0) != sizeof candidate.offer) {
        close_once(&candidate.fd);
        return;
    }
    candidate.pid = peer.pid;
    candidate.offer.executable[sizeof candidate.offer.executable - 1] = '\0';
    consider(debugger, &candidate);
}

/* ---- The supervisor's calls. */

void debugger_list_sources(const struct debugger *debugger, struct pollfd sources[DEBUGGER_SOURCES])
{
    bool takes_offers = debugger->next.fd < 0 && !debugger->ends_run;

    sources[0] = (struct pollfd){.fd = debugger->script, .events = POLLIN};
    sources[1] = (struct pollfd){.fd = takes_offers ? debugger->listener : -1, .events = POLLIN};
}

void debugger_attend(struct debugger *debugger, const struct pollfd sources[DEBUGGER_SOURCES])
{
    if (sources[0].revents)
        answer_script(debugger);
    else if (sources[1].revents)
        take_offer(debugger);
}

void debugger_note_exit(struct debugger *debugger, pid_t pid)
{
    if (pid != debugger->gdb)
        return;
    debugger->gdb = 0;
    if (debugger->is_interrupted && debugger->has_terminal)
        tcsetattr(STDIN_FILENO, TCSANOW, &debugger->terminal);
    close_once(&debugger->script);
    if (!debugger->is_attached && !debugger->ends_run)
        fail(&debugger->failure, "gdb could not attach to the program%s",
             debugger->current.offer.under_valgrind
                 ? " through vgdb; try --native"
                 : "; where ptrace is forbidden, allow it (kernel.yama.ptrace_scope below 2, or a "
                   "container's SYS_PTRACE), or debug under Valgrind");
    debugger->ends_run |= !debugger->is_released;
    if (debugger->next.fd >= 0 && !debugger->ends_run) {
        start_session(debugger, &debugger->next);
        debugger->next.fd = -1;
    }
}

void debugger_interrupt(struct debugger *debugger)
{
    if (!debugger->gdb)
        return;
    debugger->ends_run = debugger->is_interrupted = true;
    if (children_kill_ancestors(debugger->current.pid))
        kill(debugger->current.pid, SIGKILL);
    /* On SIGTERM gdb would interrupt the script, and print Python's traceback. */
    kill(debugger->gdb, SIGKILL);
}

bool debugger_is_running(const struct debugger *debugger)
{
    return debugger->gdb != 0;
}

bool debugger_ends_run(const struct debugger *debugger)
{
    return debugger->ends_run;
}

bool debugger_conclude(const struct debugger *debugger, GError **error)
{
    if (debugger->failure)
        return fail(error, "%s", debugger->failure->message);
    if (!debugger->sessions)
        diag("warning: gdb was not started, as %s", debugger->launch->trace_children
                                                        ? "no process used OpenCL"
                                                        : "the tracker did not enter the program");
    return true;
}
