/* SPDX-License-Identifier: MIT */
/* Recognises a baseline's routes in a report. */
#ifndef VGCL_COMPARE_ROUTE_MATCH_H
#define VGCL_COMPARE_ROUTE_MATCH_H

#include "model/route.h"

/* Sets `partner` both ways among routes that have none. Each route pairs with one other at most. */
void routes_pair(const GPtrArray *older, const GPtrArray *newer);

/*
 * Equal for a route and for that which is left of it when its first function ends in a tail call.
 * `source_hash` is that of the line at this index, which is 0 or 1. The result is 0 if that is.
 */
uint64_t route_key_from(const struct route *route, unsigned index, uint64_t source_hash);

#endif
