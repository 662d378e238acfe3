/* SPDX-License-Identifier: MIT */
/*
 * vgcl's own signals. While a program runs they are the program's. At other times they end vgcl
 * as usual, but only after its temporary directory has gone.
 */
#ifndef VGCL_LAUNCH_SIGNALS_H
#define VGCL_LAUNCH_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

/* The directory to remove before a signal ends vgcl, or NULL. It is copied. */
void signals_set_temporary(const char *directory);

/* Returns a descriptor that has input when a signal or a child needs attention; -1 on failure. */
int signals_begin_run(void);

/* Passes them on to the program, unless its pid is 0. Returns one that asks to stop, or 0. */
int signals_pass_on(int fd, pid_t program);

/* Closes the descriptor. */
void signals_end_run(int fd);

/* In a fork of vgcl: gives back the mask and the dispositions that vgcl started with. */
void signals_restore(void);

/* Stops vgcl with a program that has stopped, so that the shell notices, until either goes on. */
void signals_stop_with(pid_t program, int number);

/* Returns only if the signal does not end a process. */
void signals_die_by(int number);

#endif
