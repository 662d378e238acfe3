/* SPDX-License-Identifier: MIT */
/*
 * The diagnoses that the tracker's checks can make, from tracker/checks.def. Strings are interned.
 */
#ifndef VGCL_MODEL_DIAGNOSIS_H
#define VGCL_MODEL_DIAGNOSIS_H

#include "model/check.h"
#include "model/kernel_access.h"

enum diagnosis {
#define DIAGNOSIS(id, name) DIAGNOSIS_##id,
#include "tracker/checks.def"
    DIAGNOSIS_COUNT,
};

/*
 * One diagnosis, as checks.def defines it. A fact has only a name and a nature, and a miss has no
 * kind or advice.
 */
struct diagnosis_row {
    const char *name;
    enum { DIAGNOSIS_IS_FACT, DIAGNOSIS_IS_MISS, DIAGNOSIS_IS_FAULT } nature;
    enum check check;
    enum { IDENTITY_CALL, IDENTITY_BUFFER, IDENTITY_KERNEL, IDENTITY_PAIR, IDENTITY_LINE } identity;
    bool is_guess; /* the finding is only a suspect */
    const char *kind;
    const char *memcheck_kind;
    const char *sentence;
    const char *reason;
    const char *advice;
};

const struct diagnosis_row *diagnosis_row(enum diagnosis diagnosis);

/* Returns DIAGNOSIS_COUNT for an unknown name or NULL. */
enum diagnosis diagnosis_named(const char *name);

/* Returns the first fault that gives this kind of finding, or NULL. */
const struct diagnosis_row *diagnosis_of_kind(const char *kind);

/* One of the two calls in a fault with IDENTITY_PAIR, such as two unordered commands. */
struct participant {
    const char *api;
    const char *use;    /* a verb, such as "reads" */
    const char *kernel; /* or NULL */
    int argument;
    const char *argument_name; /* or NULL */
    const struct stack *queue; /* where the call's queue was created */
    unsigned queue_number;     /* in the order of creation; 0 if there is no queue */
};

/* Returns "kernel NAME" for a launch, or else the OpenCL function's name. */
const char *participant_name(const struct participant *participant);

/* Which of the calls from one stack was the first at fault: call `first` of `calls`. */
struct occurrence {
    uint64_t first; /* counted from 1; 0 if unknown */
    uint64_t calls;
    bool shares_line; /* other stacks reach the same line; `calls` omits theirs */
};

/* One diagnosis, summed over the calls from one stack. Stacks may be empty, but not NULL. */
struct diagnostic {
    enum diagnosis diagnosis;
    uint64_t id; /* an error in Memcheck's log may quote this */
    const char *api;
    const struct stack *stack;
    const struct stack *created;   /* where the buffer concerned was created */
    const struct stack *first_use; /* the buffer's first use, when a driver may allocate it */
    const char *text;
    int number;
    uint64_t count;
    struct occurrence occurrence;
    uint64_t amount;
    uint64_t limit; /* the greatest amount that the check could have measured */

    /* Details of one occurrence: the furthest write, or the latest launch. 0 or NULL if unknown. */
    uint64_t buffer_size;
    const char *argument_name;
    const char *explanation; /* why the call failed, or NULL */
    uint64_t cause;          /* id of a fault whose missing wait would mend this too, or 0 */

    /* Only for IDENTITY_PAIR. These too describe one occurrence. */
    const struct stack *other_stack;
    struct participant own;
    struct participant other;
    uint64_t offset; /* start, in the buffer, of the bytes that both calls touch */
    uint64_t size;

    struct kernel_access access;
};

/* Returns the interned message of a fault or a miss, with the diagnostic's values filled in. */
const char *diagnostic_sentence(const struct diagnostic *diagnostic);

#endif
