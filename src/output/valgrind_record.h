/* SPDX-License-Identifier: MIT */
/* A finding as one of Memcheck's records, of a kind that the readers of its logs know. */
#ifndef VGCL_OUTPUT_VALGRIND_RECORD_H
#define VGCL_OUTPUT_VALGRIND_RECORD_H

#include "model/report.h"

struct valgrind_detail {
    const char *text;
    const struct stack *stack; /* or NULL */
};

/* Strings and stacks are interned. */
struct valgrind_record {
    const char *kind;     /* as the XML names it */
    const char *sentence; /* NULL for a leak, whose sentence has its number in the log */
    enum leak_kind leak;
    struct tally size;
    uint64_t indirect_blocks;
    bool has_indirect;         /* some of its blocks, or all, are indirectly lost */
    const struct stack *stack; /* never empty */
    GArray *details;           /* of struct valgrind_detail */

    /* Of the suppression that matches it; NULL if none can. */
    const char *rule_kind; /* with its tool */
    const char *rule_extra;
    const GArray *rule_stack; /* of struct owned_frame; borrowed */

    bool is_escape; /* it stands for what was not checked */
};

struct valgrind_record *valgrind_record_new(const struct report *report,
                                            const struct finding *finding);

/* Tools that read only the log must not take an incomplete run for a pass. */
struct valgrind_record *valgrind_record_of_escapes(const struct report *report);

void valgrind_record_free(struct valgrind_record *record);

/* The kind of leak that a finding becomes, or LEAK_NONE. */
enum leak_kind valgrind_leak_kind(const struct finding *finding);

/* "definitely lost" and so on. */
const char *valgrind_leak_words(enum leak_kind kind);

/* The lines of its suppression that stand for frames, interned, in a new array. */
GPtrArray *valgrind_record_rule_lines(const struct valgrind_record *record);

#endif
