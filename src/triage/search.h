/* SPDX-License-Identifier: MIT */
/* An index of judgements, in which passes search for the target of an edge. */
#ifndef VGCL_TRIAGE_SEARCH_H
#define VGCL_TRIAGE_SEARCH_H

#include "triage/judgement.h"

/* The most candidates that a search tries with one key and one number of shared callers. */
#define MOST_CANDIDATES 256

/*
 * Adds a candidate to `index`, a table from keyed_lists_new(). The candidate is filed under `key`,
 * such as a line's hash, and by the callers in `stack`, which may be NULL.
 */
void index_add(GHashTable *index, uint64_t key, const struct stack *stack,
               const struct judgement *candidate);

/* Returns a new index of the judgements by key alone. Judgements whose key is 0 are left out. */
GHashTable *index_by(const GPtrArray *judgements, uint64_t (*key_of)(const struct judgement *));

struct search {
    const struct judgement *from;
    uint64_t key;
    const struct stack *stack; /* or NULL */

    /* A filter, or NULL. `shared` is how many outer frames the two stacks have in common. */
    bool (*fits)(const struct judgement *from, const struct judgement *candidate, unsigned shared);

    /*
     * May be NULL. If two equally near candidates get different values, the search finds nothing.
     */
    uint64_t (*identify)(const struct judgement *candidate);
};

/* A filter for `fits`: whether the root's indirect losses are at least as large as `member`. */
bool has_room_for(const struct judgement *member, const struct judgement *root, unsigned shared);

/*
 * Of the candidates that fit and share a process with `search.from`, returns the first that shares
 * most callers with `search.stack`; or NULL.
 */
struct judgement *index_find(GHashTable *index, struct search search);

/* Like index_find(), by key alone. */
struct judgement *index_first(GHashTable *index, const struct judgement *from, uint64_t key);

#endif
