/* SPDX-License-Identifier: MIT */
/*
 * A reference: the records that a correct program left in the same driver, from --reference or from
 * a calibration.
 */
#ifndef VGCL_OWNERS_REFERENCE_H
#define VGCL_OWNERS_REFERENCE_H

#include "owners/classifier.h"

/*
 * One record of the correct program. Its whole stack is kept, since the rules in force decide which
 * frames are the driver's.
 */
struct example {
    const char *sort; /* interned: "kept", "lost", or the kind of error */
    const struct stack *stack;
};

/* Hashes of the driver's frames in some records. */
struct signatures {
    GHashTable *hashes; /* a set of uint64_t */
    GPtrArray *vendors; /* interned names of the vendors that the hashes cover */
};

struct reference {
    GArray *examples;               /* of struct example, without duplicates */
    struct signatures of_version_1; /* from version 1 files, which store hashes and no examples */

    /* The reference is of a program like the user's, so a record that it lacks is suspect. */
    bool thorough;

    struct reference_index *index; /* private */
};

enum reference_answer {
    REFERENCE_SILENT, /* the reference has no records of that driver */
    REFERENCE_LACKS,
    REFERENCE_HAS,
};

struct reference *reference_new(void);
void reference_free(struct reference *reference);

/* Adds the records of a correct program's log. */
void reference_learn(struct reference *reference, const struct log *log);
void reference_add_example(struct reference *reference, struct example example);
void signatures_add(struct signatures *signatures, uint64_t hash);

/*
 * Looks for an example of the record's sort that has the same frames inside the driver. The
 * reference caches its hashes, so always pass the same classifier.
 */
enum reference_answer reference_look_up(struct reference *reference, struct classifier *classifier,
                                        const struct record *record, const struct view *view);

#endif
