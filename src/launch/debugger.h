/* SPDX-License-Identifier: MIT */
/*
 * vgcl's side of --debug. The tracker in each process sends vgcl an *offer* to be debugged (see
 * tracker/debug_format.h). gdb attaches to one process at a time: to the program or, if the program
 * is a wrapper, to each process that uses OpenCL. debugger.py runs in gdb, and describes the
 * requests that it makes of vgcl.
 */
#ifndef VGCL_LAUNCH_DEBUGGER_H
#define VGCL_LAUNCH_DEBUGGER_H

#include "launch/launch.h"

#include <poll.h>

#define DEBUGGER_SOURCES 2

struct debugger;

/* Borrows the launch and the run. Returns NULL with *error set. */
struct debugger *debugger_new(const struct launch *launch, struct run *run, GError **error);

/* Removes the temporary files. Accepts NULL. */
void debugger_free(struct debugger *debugger);

/* The name of the socket for offers, and Valgrind's --vgdb-prefix. The debugger owns both. */
const char *debugger_socket(const struct debugger *debugger);
const char *debugger_vgdb_prefix(const struct debugger *debugger);

/* The first fills in the descriptors to poll(), and the second handles their events. */
void debugger_list_sources(const struct debugger *debugger,
                           struct pollfd sources[DEBUGGER_SOURCES]);
void debugger_attend(struct debugger *debugger, const struct pollfd sources[DEBUGGER_SOURCES]);

/* Call this for each child that has been reaped. */
void debugger_note_exit(struct debugger *debugger, pid_t pid);

/* Kills gdb, if it runs, and so ends the run. A stopped process cannot act on a signal itself. */
void debugger_interrupt(struct debugger *debugger);

bool debugger_is_running(const struct debugger *debugger);

/* Whether the user has quit, or gdb has failed. All the run's processes are then to be killed. */
bool debugger_ends_run(const struct debugger *debugger);

/* Call this after the run. Fails if gdb could not attach, and warns if gdb was never started. */
bool debugger_conclude(const struct debugger *debugger, GError **error);

#endif
