/* SPDX-License-Identifier: MIT */
/* What a correct program left in the same driver: from --reference, or from a calibration. */
#ifndef VGCL_OWNERS_REFERENCE_H
#define VGCL_OWNERS_REFERENCE_H

#include "owners/classifier.h"

struct reference {
    GHashTable *signatures; /* a set of uint64_t */
    GPtrArray *vendors;     /* interned names of those that it knows */

    /* It comes from a program like the user's, so what it lacks is worth suspecting. */
    bool thorough;
};

struct reference *reference_new(void);
void reference_free(struct reference *reference);

/* Adds the driver's records from a correct program's log. */
void reference_learn(struct reference *reference, struct classifier *classifier,
                     const struct log *log);
void reference_add_signature(struct reference *reference, uint64_t signature);

bool reference_covers_vendor(const struct reference *reference, const char *vendor);

/* Whether it has a record of the same sort, reached the same way inside the driver. */
bool reference_has(const struct reference *reference, struct classifier *classifier,
                   const struct record *record, const struct view *view);

#endif
