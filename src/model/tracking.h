/* SPDX-License-Identifier: MIT */
/* What the tracker saw in one process. Strings are interned. */
#ifndef VGCL_MODEL_TRACKING_H
#define VGCL_MODEL_TRACKING_H

#include "model/coverage.h"
#include "model/device_memory.h"
#include "model/diagnosis.h"

enum object_state {
    OBJECT_ALIVE, /* a leak if the process exited */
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
    uint64_t calls; /* 0 if the calls were not counted */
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
    struct occurrence occurrence; /* which call first misused, or made the oldest live object */
    GArray *samples;              /* of struct sample: number of objects alive */
    uint64_t most_bytes;          /* peak of the bytes alive; 0 unless there are samples */

    /* Of struct reference_count, summed over the objects that are still alive. */
    GArray *retains;
    GArray *releases;

    /* Number of objects from this stack that were released, and the stacks of their final releases.
     * Set only if the stack's innermost line also created an object that is still alive. */
    uint64_t ended;
    GPtrArray *last_releases; /* of struct stack */

    /* For misuse only. */
    const struct stack *created;
    const struct stack *released;
    bool uncertain;     /* an extension that is not tracked may have reused the handle's value */
    const char *kernel; /* kernel launched with the released object as an argument, or NULL */
    int argument;       /* index of that argument */
};

/* An OpenCL call that a thread had entered and not left when its process was last seen. */
struct open_call {
    const char *api;
    const struct stack *stack;
};

/* What a sanitizer did in a process. A sanitizer that finds nothing writes no log to show this. */
struct sanitizing {
    bool accesses;
    bool leaks;
    bool reached_exit; /* the process reached exit, where the leak check runs */
    bool died;         /* the sanitizer ended the process */
};

struct tracking {
    const struct run *run;
    const char *name; /* name of the tracker's log, which Memcheck's log of the process quotes */
    uint64_t pid;
    uint64_t parent_pid;
    uint64_t started; /* in nanoseconds; orders the programs that one pid runs */
    const char *command;
    bool under_valgrind;
    struct sanitizing sanitizer;
    bool saw_calls;
    bool counts_memory;       /* has `pools`; false in saved runs before version 5 */
    bool exited;              /* the process reached its end, so live objects have leaked */
    struct coverage coverage; /* what the tracker knows that it missed */

    GPtrArray *objects;   /* of struct object_record */
    GArray *diagnostics;  /* of struct diagnostic */
    GArray *open_calls;   /* of struct open_call */
    GPtrArray *pools;     /* of struct pool */
    GArray *drivers;      /* of struct driver */
    GPtrArray *libraries; /* with no calls seen: the loaded libraries, which show if a driver ran */
};

struct tracking *tracking_new(void);
void tracking_free(struct tracking *tracking);

/* Adds an empty object record, which the tracking owns. */
struct object_record *tracking_add_objects(struct tracking *tracking);

/* Whether an object is still alive, or a gap in the tracker's coverage may hide one. */
bool tracking_left_objects(const struct tracking *tracking);

/* Inserts into an array of struct driver sorted by object, unless the object is there already. */
void drivers_add(GArray *drivers, const char *object, const char *platform, const char *version);

#endif
