/* SPDX-License-Identifier: MIT */
/* Which programs a finding occurred in, when a report covers several, as for a test suite. */
#ifndef VGCL_OUTPUT_COMMANDS_H
#define VGCL_OUTPUT_COMMANDS_H

#include "model/report.h"

/* Returns a new array of the processes in which the finding occurred, sorted by process_order(). */
GPtrArray *commands_processes(const struct report *report, const struct finding *finding);

/*
 * Returns a new array of the distinct command lines of those processes, sorted. It is empty if the
 * report covers only one command.
 */
GPtrArray *commands_of(const struct report *report, const struct finding *finding);

/*
 * Returns "occurred in: A; B", shortened if there are many, for g_free(). Returns NULL if
 * commands_of() is empty.
 */
char *commands_describe(const struct report *report, const struct finding *finding);

#endif
