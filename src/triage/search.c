/* SPDX-License-Identifier: MIT */
#include "triage/search.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

static const struct frame *outer_frame(const struct stack *stack, unsigned shared)
{
    return stack && shared < stack->depth ? stack->frames[stack->depth - 1 - shared] : NULL;
}

static void add_under(GHashTable *index, uint64_t key, const struct stack *stack,
                      const struct judgement *candidate)
{
    keyed_append(index, key, candidate);
    for (unsigned shared = 0; outer_frame(stack, shared); shared++)
        keyed_append(index, key = frame_hash_under(key, outer_frame(stack, shared)), candidate);
}

/*
 * A log record may belong to many processes. The tracker's evidence belongs to one, so it is filed
 * under that process's tracking, and under its run for forks.
 */
void index_add(GHashTable *index, uint64_t key, const struct stack *stack,
               const struct judgement *candidate)
{
    if (candidate->record) {
        add_under(index, hash_number(key, 0), stack, candidate);
        return;
    }
    add_under(index, hash_number(key, (uintptr_t)candidate->tracking), stack, candidate);
    add_under(index, hash_number(key, (uintptr_t)candidate->tracking->run), stack, candidate);
}

GHashTable *index_by(const GPtrArray *judgements, uint64_t (*key_of)(const struct judgement *))
{
    GHashTable *index = keyed_lists_new();

    FOR_EACH(const struct judgement, judgement, judgements) {
        uint64_t key = key_of(judgement);
        if (key)
            index_add(index, key, NULL, judgement);
    }
    return index;
}

/*
 * The tracking whose objects may have memory in the process, or the whole run for a fork, which
 * also has its ancestors' objects.
 */
static const void *scope_of(const struct process *process)
{
    return process_shares_runs_objects(process) ? (const void *)process->run : process->tracking;
}

bool in_one_process(const struct judgement *record, const struct judgement *other)
{
    if (other->record)
        return process_lists_meet(record->record->processes, other->record->processes);
    for (const struct process_list *at = record->record->processes; at; at = at->rest)
        if (scope_of(at->process) == other->tracking ||
            scope_of(at->process) == other->tracking->run)
            return true;
    return false;
}

/* Returns whether the list decides the search. *found is then NULL if it is ambiguous. */
static bool search_list(const GPtrArray *list, const struct search *search, unsigned shared,
                        struct judgement **found)
{
    const struct judgement *from = search->from;
    unsigned tries = 0;

    FOR_EACH(struct judgement, candidate, list) {
        if (candidate->record && !in_one_process(candidate, from))
            continue;
        bool fits = !search->fits || search->fits(from, candidate, shared);
        if (++tries > MOST_CANDIDATES ||
            (fits && *found && search->identify(*found) != search->identify(candidate))) {
            *found = NULL;
            return search->identify != NULL;
        }
        *found = fits && !*found ? candidate : *found;
        if (*found && !search->identify)
            break;
    }
    return *found != NULL;
}

static struct judgement *find_under(GHashTable *index, const void *scope,
                                    const struct search *search)
{
    uint64_t key = hash_number(search->key, (uintptr_t)scope);
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    struct judgement *found = NULL;

    for (GPtrArray *list = keyed_get(index, key); list;) {
        const struct frame *frame = outer_frame(search->stack, lists->len);
        g_ptr_array_add(lists, list);
        list = frame ? keyed_get(index, key = frame_hash_under(key, frame)) : NULL;
    }
    /* Each list is a subset of the one before, so a list of equal length has nothing new. */
    for (guint shared = lists->len, tried = 0; shared-- > 0;) {
        const GPtrArray *list = lists->pdata[shared];
        if (list->len != tried && search_list(list, search, shared, &found))
            break;
        tried = list->len;
    }
    return found;
}

struct judgement *index_find(GHashTable *index, struct search search)
{
    if (!g_hash_table_size(index))
        return NULL;
    struct judgement *found = find_under(index, NULL, &search);
    const struct record *record = search.from->record;

    for (const struct process_list *at = record ? record->processes : NULL; at && !found;
         at = at->rest)
        if (scope_of(at->process))
            found = find_under(index, scope_of(at->process), &search);
    return found;
}

struct judgement *index_first(GHashTable *index, const struct judgement *from, uint64_t key)
{
    return index_find(index, (struct search){.from = from, .key = key});
}
