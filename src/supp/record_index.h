/* SPDX-License-Identifier: MIT */
/* Finds the records that a suppression rule matches, without trying them all. */
#ifndef VGCL_SUPP_RECORD_INDEX_H
#define VGCL_SUPP_RECORD_INDEX_H

#include "supp/match.h"

/* A record with the other arguments that supp_matches() takes for it. */
struct supp_target {
    const struct record *record;
    const struct stack *stack;
    unsigned callers;
};

GArray *supp_targets_new(void);
void supp_targets_add(GArray *targets, const struct record *record, const struct stack *stack,
                      unsigned callers);

struct record_index;

/* `targets` must not change afterwards, and the rules that are looked up must outlive the index. */
struct record_index *record_index_new(GArray *targets);
void record_index_free(struct record_index *index);

bool record_index_any(struct record_index *index, const struct supp_rule *rule, enum doubt doubt);

/* The guint positions of the targets that match, in ascending order, in a new array. */
GArray *record_index_all(struct record_index *index, const struct supp_rule *rule,
                         enum doubt doubt);

/* For each target, the first of the rules that matches it, or NULL. The array is for g_free(). */
const struct supp_rule **supp_first_matches(const GPtrArray *rules, const GArray *targets,
                                            enum doubt doubt);

#endif
