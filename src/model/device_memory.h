/* SPDX-License-Identifier: MIT */
/*
 * How much of a device's memory a process held. The tracker accounts for it by call stack, and a
 * report by source line. Strings are interned.
 */
#ifndef VGCL_MODEL_DEVICE_MEMORY_H
#define VGCL_MODEL_DEVICE_MEMORY_H

#include "model/frame.h"
#include "tracker/ledger_format.h"

enum figure {
    FIGURE_PEAK,     /* allocations alive at the peak */
    FIGURE_SHORTAGE, /* alive when the device ran short of memory */
    FIGURE_UNUSED,   /* allocated at any time, and used by no command */
    FIGURE_IDLE,     /* alive at the peak, and used by no command after it */
    FIGURE_BEFORE,   /* in a diff: alive at the older run's peak */
    FIGURE_COUNT,
};

/* The allocations of one call stack, or of one line. */
struct holding {
    const struct stack *stack; /* empty if this sums the stacks too small to list */
    const struct frame *site;  /* only in a report; NULL for such a sum, or with no line */
    uint64_t source_hash;      /* hash of the site's text from a JSON report, or 0 */
    const char *api;
    GPtrArray *releases; /* of struct stack: some calls that freed these allocations */
    struct track_amount figures[FIGURE_COUNT];
    uint64_t timeline[TRACK_PERIODS]; /* the mean bytes in each period */
};

/* A call that asked for more than the device could give. */
struct shortage {
    const char *api; /* NULL if there was no shortage */
    const struct stack *stack;
    const struct frame *site; /* only in a report */
    uint64_t requested;       /* bytes; for a command, of the buffers that it used first */
    uint64_t alive;
    int status;
    bool is_refused; /* false if the call succeeded, or did not return */
    bool is_pending; /* within the limits, but the process was last seen in the call */
};

/* The memory of one device, or of the devices of one context. A limit is 0 if it is not known. */
struct pool {
    const char *name;
    unsigned twin;       /* number of the process's earlier pools with this name */
    const char *command; /* only in a report */
    uint64_t capacity;
    uint64_t largest; /* size limit of a single allocation */
    uint64_t peak;
    uint64_t peak_before; /* in a diff: the older run's peak */
    struct shortage shortage;
    unsigned periods; /* number of periods in each holding's timeline */
    uint64_t period_milliseconds;
    GPtrArray *holdings;
};

/* Returns a new array that owns its pools. */
GPtrArray *pools_new(void);

/* Adds a copy of `model`, without its holdings. The array owns the result. */
struct pool *pools_add(GPtrArray *pools, const struct pool *model);

/* Returns the pool for the same device as `like`, or NULL. */
struct pool *pools_find(const GPtrArray *pools, const struct pool *like);

/*
 * Returns the first pool in which the driver refused a call for lack of memory; failing that, the
 * first with any shortage; or NULL.
 */
const struct pool *pools_find_short(const GPtrArray *pools);

/* Adds an empty holding, which the pool owns. */
struct holding *pool_add_holding(struct pool *pool);

/*
 * Returns the holdings with bytes in this figure, largest first, in a new array that does not own
 * them.
 */
GPtrArray *pool_rank(const struct pool *pool, enum figure figure);

/* Adds the figures and the timeline of `part` to `sum`. */
void holding_add(struct holding *sum, const struct holding *part);

/* Returns a hash of the source line at the holding's site, or 0 if the line cannot be read. */
uint64_t holding_source(const struct holding *holding);

/* Returns the figure's JSON key in saved runs and reports. */
const char *figure_name(enum figure figure);

#endif
