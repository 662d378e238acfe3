/* SPDX-License-Identifier: MIT */
/* Routes: the chains of callers that led to a fault. They tell a helper's callers apart. */
#ifndef VGCL_MODEL_ROUTE_H
#define VGCL_MODEL_ROUTE_H

#include "model/frame.h"

/* How many callers of the site a route has at most. */
#define ROUTE_CALLERS 12

struct route {
    /* The user's own frames, from the line that made the fault outwards. Frames read from a
     * baseline have only function names. */
    const struct stack *stack;
    unsigned site;        /* index in `stack`; above 0 if a helper's caller has the blame */
    uint64_t count;       /* blocks, objects or occurrences */
    uint64_t size;        /* mean size of those blocks or objects; 0 if unknown */
    uint64_t source_hash; /* hash of the first caller's source line, or 0 */
    bool self_contained;  /* the fault is shown to lie in the site's function, not this caller */
    bool accepted;        /* some baseline accepts the route */

    /* Used only while two reports are being matched. */
    struct finding *finding;
    struct route *partner;
    bool is_known;
};

struct caller_count {
    const struct frame *frame;
    uint64_t count;
};

/* Orders routes by their lines, innermost first. For g_ptr_array_sort(). */
int route_order(gconstpointer a, gconstpointer b);

/* How many innermost frames of the two routes are on the same lines. */
unsigned route_shared_frames(const struct route *a, const struct route *b);

/* A new array of struct caller_count: the distinct callers of the site, in the routes' order. */
GArray *routes_callers(const GPtrArray *routes);

#endif
