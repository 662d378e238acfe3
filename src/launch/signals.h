/* SPDX-License-Identifier: MIT */
/*
 * Handles the signals that vgcl receives. While a program runs, they are forwarded to it. At other
 * times they end vgcl as usual, but only after its temporary directory has been removed.
 */
#ifndef VGCL_LAUNCH_SIGNALS_H
#define VGCL_LAUNCH_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

/* The directory to remove before a signal ends vgcl, or NULL. It is copied. */
void signals_set_temporary(const char *directory);

/* Returns a descriptor that has input when a signal or a child needs attention; -1 on failure. */
int signals_begin_run(void);

/*
 * Forwards pending signals to the program, unless its pid is 0. Returns the last signal that asked
 * vgcl to stop, or 0.
 */
int signals_pass_on(int fd, pid_t program);

/* Closes the descriptor. */
void signals_end_run(int fd);

/* In a fork of vgcl: restores the signal mask and dispositions that vgcl started with. */
void signals_restore(void);

/*
 * Stops vgcl after the program has stopped, so that the shell's job control notices. Returns once
 * either process is continued.
 */
void signals_stop_with(pid_t program, int number);

/* Raises the signal with its default action. Returns only if that does not end a process. */
void signals_die_by(int number);

#endif
