/* SPDX-License-Identifier: MIT */
/* A run's directory: Memcheck's logs, and run.json with all else. vgcl-formats(5) describes it. */
#ifndef VGCL_STORE_SAVED_RUN_H
#define VGCL_STORE_SAVED_RUN_H

#include "model/log.h"
#include "tracker/log_format.h"

#define SAVED_RUN "run.json"
#define SAVED_MANIFEST "run.manifest"
#define SAVED_LOG_PREFIX TRACK_MEMCHECK_PREFIX
#define SAVED_MESSAGES "valgrind.txt"
#define SAVED_RULES "owners.rules"
#define SAVED_SUPPRESSIONS "suppressions.supp"
#define SAVED_BASELINE_PREFIX "baseline."
#define SAVED_REFERENCE "reference.json"

bool saved_run_is(const char *directory);

/* Whether the directory has files, besides run.json, that only a saved run has. */
bool saved_run_left_traces(const char *directory);

/*
 * Reads run.json, and notes in the log which files are not as the run left them. Returns NULL with
 * *error set.
 */
struct run *saved_run_read(const char *directory, struct log *log, GError **error);

/* Writes run.json and, once the run has finished, the manifest. */
bool saved_run_write(const struct run *run, GError **error);

/*
 * Returns the path of a run's file or of its gzipped copy, for g_free(); NULL if both are missing.
 */
char *saved_run_find(const char *directory, const char *name);

/* The paths of Memcheck's and the sanitizers' logs, in a new array that owns them. */
GPtrArray *saved_run_logs(const char *directory);

/* Returns the name of the file in which a run keeps the baseline with this index, for g_free(). */
char *saved_run_baseline_name(unsigned index);

#endif
