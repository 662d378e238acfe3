/* SPDX-License-Identifier: MIT */
/* What the tracker's checks can say, as tracker/checks.def lists it. Strings are interned. */
#ifndef VGCL_MODEL_DIAGNOSIS_H
#define VGCL_MODEL_DIAGNOSIS_H

#include "model/check.h"

enum diagnosis {
#define DIAGNOSIS(id, name) DIAGNOSIS_##id,
#include "tracker/checks.def"
    DIAGNOSIS_COUNT,
};

/* The columns of the table. A fact has only the first two, and a miss has no kind or advice. */
struct diagnosis_row {
    const char *name;
    enum { DIAGNOSIS_IS_FACT, DIAGNOSIS_IS_MISS, DIAGNOSIS_IS_FAULT } nature;
    enum check check;
    enum { IDENTITY_CALL, IDENTITY_BUFFER, IDENTITY_KERNEL } identity;
    const char *kind;
    const char *memcheck_kind;
    const char *sentence;
    const char *reason;
    const char *advice;
};

const struct diagnosis_row *diagnosis_row(enum diagnosis diagnosis);

/* DIAGNOSIS_COUNT for an unknown name or NULL. */
enum diagnosis diagnosis_named(const char *name);

/* The first fault that has this kind of finding, or NULL. */
const struct diagnosis_row *diagnosis_of_kind(const char *kind);

/* One diagnosis of the calls from one stack. Stacks may be empty, but not NULL. */
struct diagnostic {
    enum diagnosis diagnosis;
    uint64_t id; /* by which an error in Memcheck's log may refer to it */
    const char *api;
    const struct stack *stack;
    const struct stack *created;   /* the buffer concerned */
    const struct stack *first_use; /* of that buffer, when a driver may allocate its memory */
    const char *text;
    int number;
    uint64_t count;
    uint64_t amount;
    uint64_t limit; /* the greatest amount that the check could have measured */

    /* Of one occurrence: the furthest write, or the latest launch. 0 and NULL if not known. */
    uint64_t buffer_size;
    const char *argument_name;
};

/* The sentence of a fault or a miss, with the diagnostic's values in it. */
const char *diagnostic_sentence(const struct diagnostic *diagnostic);

#endif
