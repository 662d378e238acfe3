/* SPDX-License-Identifier: MIT */
/*
 * What a process held of a device's memory. The tracker's account is by call stack, and a report's
 * by line. Strings are interned.
 */
#ifndef VGCL_MODEL_DEVICE_MEMORY_H
#define VGCL_MODEL_DEVICE_MEMORY_H

#include "model/frame.h"
#include "tracker/ledger_format.h"

enum figure {
    FIGURE_PEAK,     /* alive at the peak */
    FIGURE_SHORTAGE, /* alive at the shortage */
    FIGURE_UNUSED,   /* made at any time, and used by no command */
    FIGURE_IDLE,     /* alive at the peak, and used by no command after it */
    FIGURE_BEFORE,   /* in a diff: alive at the older run's peak */
    FIGURE_COUNT,
};

/* The allocations of one call stack, or of one line. */
struct holding {
    const struct stack *stack; /* empty for the sum of those that are too small to list */
    const struct frame *site;  /* only in a report; NULL for that sum, or if there is no line */
    uint64_t source_hash;      /* of the site's text, if a JSON report gave that; or 0 */
    const char *api;
    GPtrArray *releases; /* of struct stack: some calls that have ended its objects */
    struct track_amount figures[FIGURE_COUNT];
    uint64_t timeline[TRACK_PERIODS]; /* the mean bytes in each period */
};

/* A call that asked for more than the device could give. */
struct shortage {
    const char *api; /* NULL if there was none */
    const struct stack *stack;
    const struct frame *site; /* only in a report */
    uint64_t requested;       /* by a command: the buffers that it was the first to use */
    uint64_t alive;
    int status;
    bool is_refused; /* or else the call succeeded, or did not return */
    bool is_pending; /* the call was within the limits, but the process was last seen in it */
};

/* The memory of one device, or of the devices of one context. A limit is 0 if it is not known. */
struct pool {
    const char *name;
    unsigned twin;       /* how many earlier pools of the process have that name */
    const char *command; /* only in a report */
    uint64_t capacity;
    uint64_t largest; /* allocation */
    uint64_t peak;
    uint64_t peak_before; /* in a diff */
    struct shortage shortage;
    unsigned periods; /* of the timelines */
    uint64_t period_milliseconds;
    GPtrArray *holdings;
};

/* An array that owns its pools. */
GPtrArray *pools_new(void);

/* Adds a copy of the model, without holdings. The array owns the result. */
struct pool *pools_add(GPtrArray *pools, const struct pool *model);

/* The pool of the same device, or NULL. */
struct pool *pools_find(const GPtrArray *pools, const struct pool *like);

/* The first pool that had a shortage which the driver refused or, failing that, any; or NULL. */
const struct pool *pools_find_short(const GPtrArray *pools);

/* The pool owns the result. */
struct holding *pool_add_holding(struct pool *pool);

/* Those with bytes in this figure, largest first, in a new array that does not own them. */
GPtrArray *pool_rank(const struct pool *pool, enum figure figure);

/* Adds the figures and the timeline. */
void holding_add(struct holding *sum, const struct holding *part);

/* A hash of the text of its site; 0 if that cannot be read. */
uint64_t holding_source(const struct holding *holding);

/* The key under which files and reports have a figure. */
const char *figure_name(enum figure figure);

#endif
