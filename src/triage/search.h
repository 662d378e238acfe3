/* SPDX-License-Identifier: MIT */
/* The one search by which passes find the target of an edge. */
#ifndef VGCL_TRIAGE_SEARCH_H
#define VGCL_TRIAGE_SEARCH_H

#include "triage/judgement.h"

/* A search tries so many candidates with one key and equally many shared callers. */
#define MOST_CANDIDATES 256

/*
 * An index is a table from keyed_lists_new(). A candidate is filed under a key, such as a line, and
 * by the callers in `stack`, which may be NULL.
 */
void index_add(GHashTable *index, uint64_t key, const struct stack *stack,
               const struct judgement *candidate);

/* Files each of the judgements whose key is not 0, without callers. */
GHashTable *index_by(const GPtrArray *judgements, uint64_t (*key_of)(const struct judgement *));

struct search {
    const struct judgement *from;
    uint64_t key;
    const struct stack *stack; /* or NULL */

    /* May be NULL. `shared` is how many outer frames the two stacks have in common. */
    bool (*fits)(const struct judgement *from, const struct judgement *candidate, unsigned shared);

    /* May be NULL. The search fails if it tells apart two candidates that are equally near. */
    uint64_t (*identify)(const struct judgement *candidate);
};

/* A `fits`: whether the root's indirect losses are as large as the member. */
bool has_room_for(const struct judgement *member, const struct judgement *root, unsigned shared);

/* The first candidate that fits, is in one process with `from` and shares most callers; or NULL. */
struct judgement *index_find(GHashTable *index, struct search search);

/* The same by key alone. */
struct judgement *index_first(GHashTable *index, const struct judgement *from, uint64_t key);

#endif
