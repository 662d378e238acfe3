/* SPDX-License-Identifier: MIT */
/* What a correct program left in the same driver: from --reference, or from a calibration. */
#ifndef VGCL_OWNERS_REFERENCE_H
#define VGCL_OWNERS_REFERENCE_H

#include "owners/classifier.h"

/* A record is kept as it was, since which of its frames are the driver's depends on the rules. */
struct example {
    const char *sort; /* interned: "kept", "lost", or the kind of error */
    const struct stack *stack;
};

/* Hashes of the driver's frames in some records. */
struct signatures {
    GHashTable *hashes; /* a set of uint64_t */
    GPtrArray *vendors; /* interned names of those whose records they are */
};

struct reference {
    GArray *examples;               /* of struct example, each once */
    struct signatures of_version_1; /* files of that version have nothing else */

    /* It comes from a program like the user's, so what it lacks is worth suspecting. */
    bool thorough;

    struct reference_index *index; /* private */
};

enum reference_answer {
    REFERENCE_SILENT, /* it knows nothing of that driver */
    REFERENCE_LACKS,
    REFERENCE_HAS,
};

struct reference *reference_new(void);
void reference_free(struct reference *reference);

/* Adds the records of a correct program's log. */
void reference_learn(struct reference *reference, struct classifier *classifier,
                     const struct log *log);
void reference_add_example(struct reference *reference, struct example example);
void signatures_add(struct signatures *signatures, uint64_t hash);

/*
 * Looks for a record of the same sort, reached the same way inside the driver. Always pass the same
 * classifier.
 */
enum reference_answer reference_look_up(struct reference *reference, struct classifier *classifier,
                                        const struct record *record, const struct view *view);

#endif
