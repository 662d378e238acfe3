/* SPDX-License-Identifier: MIT */
/* Reads Valgrind's text log, which with XML on holds little but why Valgrind gave up. */
#ifndef VGCL_LAUNCH_VALGRIND_MESSAGES_H
#define VGCL_LAUNCH_VALGRIND_MESSAGES_H

#include "model/run.h"

/* The messages of all processes so far, for g_string_free(). */
GString *valgrind_messages_read(const char *directory);

/*
 * Gathers the messages of all processes into one file. If Valgrind gave up on any, prints why,
 * notes that in the run, and returns true.
 */
bool valgrind_messages_relay(struct run *run, bool program_failed);

#endif
