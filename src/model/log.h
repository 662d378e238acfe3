/* SPDX-License-Identifier: MIT */
/* Everything that was read about one run, from any number of files and processes. */
#ifndef VGCL_MODEL_LOG_H
#define VGCL_MODEL_LOG_H

#include "model/record.h"
#include "model/tracking.h"

struct log {
    GPtrArray *records;   /* of struct record, in an order that depends only on their content */
    GPtrArray *trackings; /* of struct tracking */
    GPtrArray *objects;   /* theirs, of struct object_record */
    GArray *drivers;      /* of struct driver */
    GArray *samples;      /* of struct sample: resident bytes */
    GPtrArray *warnings;  /* interned: damage, and why the log is incomplete */
    GPtrArray
        *unwatched; /* interned: objects loaded by processes that the tracker saw no call of */
    GPtrArray *saved_rules;        /* interned paths of files that saved runs carry */
    GPtrArray *saved_suppressions; /* likewise */

    const char *valgrind_version;
    const char *command;
    unsigned callers; /* Valgrind's --num-callers; 0 if the log does not say */
    bool complete;
    bool stopped;  /* a signal ended the program, or it still runs */
    bool memcheck; /* some of the input is Memcheck's */
    bool tracker;  /* the run asked for the tracker */
    bool attached; /* the tracker saw OpenCL calls */
};

struct log *log_new(void);
void log_free(struct log *log);

/* Takes over an array of struct tracking. */
void log_add_trackings(struct log *log, GPtrArray *trackings);

/* Adds a warning and makes the log incomplete. */
void log_incomplete(struct log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
