/* SPDX-License-Identifier: MIT */
/* Everything that was read, from any number of files, runs and processes. */
#ifndef VGCL_MODEL_LOG_H
#define VGCL_MODEL_LOG_H

#include "model/record.h"

/* Strings are interned. */
struct log {
    GPtrArray *records;   /* of struct record, in an order that depends only on their content */
    GPtrArray *processes; /* of struct process, likewise */
    GPtrArray *runs;      /* of struct run */
    GPtrArray *lists;     /* of struct process_list: those that the records point to */
    GPtrArray *execs;     /* of struct process: only a run, a pid and what that executed */
    GArray *drivers;      /* of struct driver: those that the tracker identified */
    GPtrArray *skipped;   /* what a directory has that was not read, yet may hold logs */
    GPtrArray *used_suppressions; /* the names of those that Valgrind says it applied */
    GPtrArray *damage;            /* what is wrong with the files, with their names and lines */
};

struct log *log_new(void);
void log_free(struct log *log);

/* Takes the run over. */
void log_add_run(struct log *log, struct run *run);

void log_note_damage(struct log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether any of it is Memcheck's. */
bool log_has_memcheck(const struct log *log);

#endif
