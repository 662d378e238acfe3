/* SPDX-License-Identifier: MIT */
/* Recognises a baseline's routes in a report. */
#ifndef VGCL_COMPARE_ROUTE_MATCH_H
#define VGCL_COMPARE_ROUTE_MATCH_H

#include "model/route.h"

/* Sets `partner` both ways among routes that have none. Each route pairs with one other at most. */
void routes_pair(const GPtrArray *older, const GPtrArray *newer);

#endif
