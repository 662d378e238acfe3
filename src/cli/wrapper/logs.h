/* SPDX-License-Identifier: MIT */
/* Writes the logs that Valgrind would have written. */
#ifndef VGCL_CLI_WRAPPER_LOGS_H
#define VGCL_CLI_WRAPPER_LOGS_H

#include "cli/wrapper/request.h"

/*
 * Opens the logs before the run. A log file first gets a record that says the run is unfinished, so
 * that a killed run cannot pass.
 */
bool wrapper_logs_open(struct request *request, GError **error);

/* Writes the logs, and sets *fails to whether they have an error. */
bool wrapper_logs_write(const struct request *request, const struct report *report,
                        const struct output_options *options, bool *fails, GError **error);

#endif
