/* SPDX-License-Identifier: MIT */
/* Everything that was read, from any number of files, runs and processes. */
#ifndef VGCL_MODEL_LOG_H
#define VGCL_MODEL_LOG_H

#include "model/record.h"

/* Strings are interned. */
struct log {
    GPtrArray *records;   /* of struct record, in an order that depends only on their content */
    GPtrArray *processes; /* of struct process, also ordered by content */
    GPtrArray *runs;      /* of struct run */
    GPtrArray *lists;     /* of struct process_list: owns the lists in the records */
    GPtrArray *execs;     /* of struct process, with only `run`, `pid` and `executed` set */
    GArray *drivers;      /* of struct driver, as identified by the tracker */
    GPtrArray *skipped;   /* directory entries that were not read, yet may hold logs */
    GPtrArray *used_suppressions; /* names of the suppressions that Valgrind says it applied */
    GPtrArray *damage;            /* messages about damaged files, with file names and lines */
};

struct log *log_new(void);
void log_free(struct log *log);

/* Takes ownership of the run. */
void log_add_run(struct log *log, struct run *run);

void log_note_damage(struct log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether any process has a log from Memcheck, as opposed to a sanitizer. */
bool log_has_memcheck(const struct log *log);

#endif
