/* SPDX-License-Identifier: MIT */
/* What the tracker's checks can say, as tracker/checks.def lists it. Strings are interned. */
#ifndef VGCL_MODEL_DIAGNOSIS_H
#define VGCL_MODEL_DIAGNOSIS_H

#include "model/check.h"
#include "model/kernel_access.h"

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
    enum { IDENTITY_CALL, IDENTITY_BUFFER, IDENTITY_KERNEL, IDENTITY_PAIR, IDENTITY_LINE } identity;
    bool is_guess; /* its finding is a suspect */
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

/* One of the two calls of a fault whose identity is a pair. */
struct participant {
    const char *api;
    const char *use;    /* a verb, such as "reads" */
    const char *kernel; /* or NULL */
    int argument;
    const char *argument_name; /* or NULL */
    const struct stack *queue; /* where that was created */
    unsigned queue_number;     /* in the order of creation; 0 if there is no queue */
};

/* "kernel NAME", or the function that was called. */
const char *participant_name(const struct participant *participant);

/* Which of the calls from one stack was the first at fault. */
struct occurrence {
    uint64_t first; /* from 1; or 0 if that is not known */
    uint64_t calls;
    bool shares_line; /* other callers reach the same line, and their calls are not counted */
};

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
    struct occurrence occurrence;
    uint64_t amount;
    uint64_t limit; /* the greatest amount that the check could have measured */

    /* Of one occurrence: the furthest write, or the latest launch. 0 and NULL if not known. */
    uint64_t buffer_size;
    const char *argument_name;
    const char *explanation; /* of a failed call, or NULL */
    uint64_t cause;          /* the id of a fault whose missing wait would mend this too, or 0 */

    /* Only of a pair, and of one occurrence. */
    const struct stack *other_stack;
    struct participant own;
    struct participant other;
    uint64_t offset; /* of the bytes that both touch, in the buffer */
    uint64_t size;

    struct kernel_access access;
};

/* The sentence of a fault or a miss, with the diagnostic's values in it. */
const char *diagnostic_sentence(const struct diagnostic *diagnostic);

#endif
