/* SPDX-License-Identifier: MIT */
/* Everything that was read about one run, from any number of files and processes. */
#ifndef VGCL_MODEL_LOG_H
#define VGCL_MODEL_LOG_H

#include "model/record.h"

enum object_state {
    OBJECT_UNRELEASED,
    OBJECT_LIVE, /* its process was killed, or still runs */
    OBJECT_RELEASED,
    OBJECT_OVER_RELEASED,
    OBJECT_USED_AFTER_RELEASE,
    OBJECT_STATE_COUNT,
};

/* The OpenCL objects that one call stack created, or misused. Strings are interned. */
struct object_site {
    enum object_state state;
    const char *type;
    const char *api;
    const struct stack *stack;
    uint64_t count;
    uint64_t bytes;
    GPtrArray *retains; /* of struct stack */
    GArray *samples;    /* of struct sample: how many were alive */

    /* For misuse only. */
    const struct stack *created;
    const struct stack *released;
    bool uncertain; /* an extension that is not tracked may have reused the handle's value */
};

struct driver {
    const char *object;
    const char *platform;
    const char *version;
};

struct sample {
    double seconds;
    uint64_t value;
};

struct log {
    GPtrArray *records;  /* of struct record, in an order that depends only on their content */
    GPtrArray *objects;  /* of struct object_site */
    GArray *drivers;     /* of struct driver */
    GArray *samples;     /* of struct sample: resident bytes */
    GPtrArray *warnings; /* interned: damage, and why the log is incomplete */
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

/* The log owns the result. */
struct object_site *log_add_objects(struct log *log);

/* Keeps an array of struct driver sorted, with each object once. */
void drivers_add(GArray *drivers, const char *object, const char *platform, const char *version);

/* Adds a warning and makes the log incomplete. */
void log_incomplete(struct log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
