/* SPDX-License-Identifier: MIT */
/* The ways by which the program came to a fault. They tell a helper's callers apart. */
#ifndef VGCL_MODEL_ROUTE_H
#define VGCL_MODEL_ROUTE_H

#include "model/frame.h"

/* How many callers of the site a route has at most. */
#define ROUTE_CALLERS 12

struct route {
    /* The user's own frames, from the line that made the fault outwards. A baseline's have names
     * only. */
    const struct stack *stack;
    unsigned site;        /* its index there, which is not 0 if a helper's caller has the blame */
    uint64_t count;       /* blocks, objects or occurrences */
    uint64_t size;        /* of each, on average; 0 if that is not known */
    uint64_t source_hash; /* of the line of the first caller, or 0 */
    bool self_contained;  /* the site's function is shown to be at fault, and not this caller */
    bool accepted;        /* by some baseline */

    /* While two reports are matched. */
    struct finding *finding;
    struct route *partner;
    bool is_known;
};

struct caller_count {
    const struct frame *frame;
    uint64_t count;
};

/* By their lines, innermost first. For g_ptr_array_sort(). */
int route_order(gconstpointer a, gconstpointer b);

/* How many of their innermost frames are on the same lines. */
unsigned route_shared_frames(const struct route *a, const struct route *b);

/* A new array of struct caller_count: the distinct callers of the site, in the routes' order. */
GArray *routes_callers(const GPtrArray *routes);

#endif
