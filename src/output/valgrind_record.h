/* SPDX-License-Identifier: MIT */
/* Converts a finding to a Memcheck record, of a kind that tools which read Memcheck's logs know. */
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
    const char *sentence; /* NULL for a leak, whose sentence depends on its place in the log */
    enum leak_kind leak;
    struct tally size;
    uint64_t indirect_blocks;
    bool has_indirect;         /* some of its blocks, or all, are indirectly lost */
    const struct stack *stack; /* never empty */
    GArray *details;           /* of struct valgrind_detail */

    /* The suppression that matches the record. `rule_kind` is NULL if none can. */
    const char *rule_kind; /* such as "Memcheck:Leak" */
    const char *rule_extra;
    const GArray *rule_stack; /* of struct owned_frame; borrowed */

    bool is_escape; /* the record stands for what was not checked */
};

struct valgrind_record *valgrind_record_new(const struct report *report,
                                            const struct finding *finding);

/*
 * Returns a record for what escaped the checks, so that tools which read only the log do not take
 * an incomplete run for a pass.
 */
struct valgrind_record *valgrind_record_of_escapes(const struct report *report);

void valgrind_record_free(struct valgrind_record *record);

/* The kind of leak that a finding becomes, or LEAK_NONE. */
enum leak_kind valgrind_leak_kind(const struct finding *finding);

/* "definitely lost" and so on. */
const char *valgrind_leak_words(enum leak_kind kind);

/* Returns a new array of the interned frame lines of the record's suppression. */
GPtrArray *valgrind_record_rule_lines(const struct valgrind_record *record);

#endif
