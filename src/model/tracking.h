/* SPDX-License-Identifier: MIT */
/* What the tracker saw in one process. Strings are interned. */
#ifndef VGCL_MODEL_TRACKING_H
#define VGCL_MODEL_TRACKING_H

#include "model/coverage.h"
#include "model/device_memory.h"
#include "model/diagnosis.h"

enum object_state {
    OBJECT_ALIVE, /* a leak if its process reached its end */
    OBJECT_RELEASED,
    OBJECT_OVER_RELEASED,
    OBJECT_USED_AFTER_RELEASE,
    OBJECT_STATE_COUNT,
};

struct sample {
    double seconds;
    uint64_t value;
};

struct driver {
    const char *object;
    const char *platform;
    const char *version;
};

/* How often one call stack retained, or released, the objects of a record. */
struct reference_count {
    const struct stack *stack;
    uint64_t calls; /* 0 if they were not counted */
};

/* The OpenCL objects that one call stack created, or misused. */
struct object_record {
    const struct tracking *tracking;
    enum object_state state;
    const char *type;
    const char *api;
    const struct stack *stack;
    uint64_t count;
    uint64_t bytes;
    struct occurrence occurrence; /* of the misuse, or of the oldest creation that is alive */
    GArray *samples;              /* of struct sample: how many were alive */
    uint64_t most_bytes;          /* that were alive at once, if it has samples; or 0 */

    /* Of struct reference_count, summed over the objects that are still alive. */
    GArray *retains;
    GArray *releases;

    /* Of the others from the same stack, if its innermost line also made one that is alive. */
    uint64_t ended;
    GPtrArray *last_releases; /* of struct stack */

    /* For misuse only. */
    const struct stack *created;
    const struct stack *released;
    bool uncertain;     /* an extension that is not tracked may have reused the handle's value */
    const char *kernel; /* that a launch ran with the object as a stale argument, or NULL */
    int argument;       /* its index */
};

/* An OpenCL call that a thread had entered and not left when its process was last seen. */
struct open_call {
    const char *api;
    const struct stack *stack;
};

/* What a sanitizer did in a process. One that finds nothing writes no log. */
struct sanitizing {
    bool accesses;
    bool leaks;
    bool reached_exit; /* where it looks for those */
    bool died;         /* it ended the process */
};

struct tracking {
    const struct run *run;
    const char *name; /* of its log, which Memcheck's log of the same process quotes */
    uint64_t pid;
    uint64_t parent_pid;
    uint64_t started; /* in nanoseconds; orders the programs that one pid runs */
    const char *command;
    bool under_valgrind;
    struct sanitizing sanitizer;
    bool saw_calls;
    bool counts_memory;       /* as saved runs do from version 5 */
    bool exited;              /* it reached its end, so what is alive has leaked */
    struct coverage coverage; /* what the tracker knows that it missed */

    GPtrArray *objects;   /* of struct object_record */
    GArray *diagnostics;  /* of struct diagnostic */
    GArray *open_calls;   /* of struct open_call */
    GPtrArray *pools;     /* of struct pool */
    GArray *drivers;      /* of struct driver */
    GPtrArray *libraries; /* if it saw no call: what was loaded, which tells if a driver ran */
};

struct tracking *tracking_new(void);
void tracking_free(struct tracking *tracking);

/* The tracking owns the result. */
struct object_record *tracking_add_objects(struct tracking *tracking);

/* Whether an object is alive, or may be for all that the tracker knows. */
bool tracking_left_objects(const struct tracking *tracking);

/* Keeps an array of struct driver sorted, with each object once. */
void drivers_add(GArray *drivers, const char *object, const char *platform, const char *version);

#endif
