/* SPDX-License-Identifier: MIT */
/*
 * A run's directory: Memcheck's logs, and a manifest with all else that is known of the run.
 * vgcl-formats(5) describes it. The manifest's writer is here too, so the two stay in step.
 */
#ifndef VGCL_INPUT_SAVED_RUN_H
#define VGCL_INPUT_SAVED_RUN_H

#include "model/log.h"

#define SAVED_MANIFEST "run.json"
#define SAVED_LOG_PREFIX "memcheck."
#define SAVED_RULES "owners.rules"
#define SAVED_SUPPRESSIONS "suppressions.supp"
#define SAVED_MESSAGES "valgrind.txt"

bool saved_run_is(const char *directory);

/* Reads all but Memcheck's logs. Of a run that is not finished it reads the state so far. */
bool saved_run_read(const char *directory, struct log *log, GError **error);

/*
 * Writes the manifest from all but the log's records. While the program runs its objects are in
 * the tracker's logs, and `series` holds their samples by counter name; at the end it is NULL.
 */
bool saved_run_write(const char *directory, const struct log *log, GHashTable *series,
                     GError **error);

#endif
