/* SPDX-License-Identifier: MIT */
/*
 * Where a finding occurred, when one report covers several
 * programs, as that of a test suite does.
 */
#ifndef VGCL_OUTPUT_COMMANDS_H
#define VGCL_OUTPUT_COMMANDS_H

#include "model/report.h"

/* The report's processes that it occurred in, by process_order(), in a new array. */
GPtrArray *commands_processes(const struct report *report, const struct finding *finding);

/* Their distinct commands, sorted, in a new array. It is empty if the report covers only one. */
GPtrArray *commands_of(const struct report *report, const struct finding *finding);

/*
 * "occurred in: A; B", shortened if there are many, for
 * g_free(); NULL if commands_of() has none.
 */
char *commands_describe(const struct report *report, const struct finding *finding);

#endif
