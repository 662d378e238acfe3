/* SPDX-License-Identifier: MIT */
/*
 * Tells helpers from owners. A function whose objects are released outside it only makes them for
 * its callers, so a leak is the fault of the line that called it.
 */
#ifndef VGCL_TRIAGE_HELPERS_H
#define VGCL_TRIAGE_HELPERS_H

#include "owners/classifier.h"

struct helpers;

struct blame {
    int index;                   /* of the line to fix, in the record's stack; -1 if it has none */
    bool helper;                 /* that line calls one */
    bool self_contained;         /* that line's function released others for this very caller */
    uint64_t released;           /* how many objects that came through that line were released */
    const struct stack *release; /* where one of those was, or NULL */
};

struct helpers *helpers_new(void);
void helpers_free(struct helpers *helpers);

/* Takes in where the record's objects were released. */
void helpers_learn(struct helpers *helpers, struct classifier *classifier,
                   const struct object_record *record);

/* For a record of objects that are alive, once all have been learnt. */
struct blame helpers_blame(const struct helpers *helpers, struct classifier *classifier,
                           const struct object_record *record);

#endif
