/* SPDX-License-Identifier: MIT */
/* The steps by which one baseline accepts findings. Private to compare/. */
#ifndef VGCL_COMPARE_ACCEPTANCE_H
#define VGCL_COMPARE_ACCEPTANCE_H

#include "model/report.h"

/* One baseline against one report. */
struct acceptance {
    struct report *report;
    uint64_t settings_key;
    GPtrArray *entries;
    GHashTable *found; /* the entries that still occur */
};

/* Of what a baseline lists, only the user's findings are something to accept. */
bool is_acceptable(const struct finding *finding);

bool acceptance_applies(const struct acceptance *acceptance, const struct finding *finding);

void accept_finding(struct finding *finding, struct tally before);

void note_early_baseline(struct report *report);

/* Accepts the routes of the findings that the entries have too. */
void accept_routes(const struct acceptance *acceptance, const GPtrArray *entries,
                   const GPtrArray *findings);

/* Returns whether there are any, and all have been accepted. */
bool accept_if_routes_are(struct finding *finding);

/* For what pairing by site has left: finds the entries of faults that are now blamed on another
 * line. */
void accept_moved(const struct acceptance *acceptance);

#endif
