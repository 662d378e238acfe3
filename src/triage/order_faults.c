/* SPDX-License-Identifier: MIT */
/*
 * Groups the unordered pairs of calls that one wait or unmap would mend, with their other symptoms.
 */
#include "triage/judgement.h"

#include "triage/bindings.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

struct faults {
    const struct triage *triage;
    GPtrArray *pairs;    /* of struct judgement */
    GHashTable *sets;    /* two pairs are one fault if they share a key */
    GHashTable *by_id;   /* key_of_id() -> its pair */
    GHashTable *by_clue; /* key_of_clue() -> the first pair that has it */
};

/* How other evidence from the same process may point to a pair. */
enum clue { FREE_LINE, ANY_FREE, OPEN_MAP, FIRST_WRITE };

static uint64_t key_of_clue(const struct tracking *tracking, enum clue clue,
                            const struct frame *line)
{
    return hash_number(hash_number((uintptr_t)tracking, clue), frame_place(line));
}

static uint64_t key_of_id(const struct tracking *tracking, uint64_t id)
{
    return hash_number((uintptr_t)tracking, id);
}

static bool is_of_open_map(const struct diagnostic *diagnostic)
{
    return diagnostic->diagnosis == DIAGNOSIS_USED_WHILE_MAPPED ||
           diagnostic->diagnosis == DIAGNOSIS_MAPPED_IF_WRITTEN;
}

/* In a loop, each of the two lines may be the later one in turn. */
static uint64_t key_of_lines(const struct judgement *pair)
{
    const struct diagnostic *diagnostic = pair->diagnostic;
    uint64_t own = key_of_command(pair->site, diagnostic->own.kernel);
    uint64_t other =
        key_of_command(view_of_call(pair, diagnostic->other_stack).site, diagnostic->other.kernel);

    return hash_text(hash_number(MIN(own, other), MAX(own, other)),
                     diagnosis_row(diagnostic->diagnosis)->kind);
}

/* A key for the whole stack of the call that lacks a wait, or of the map that lacks an unmap. */
static uint64_t key_of_lacking_call(const struct diagnostic *diagnostic)
{
    const struct stack *stack =
        is_of_open_map(diagnostic) ? diagnostic->other_stack : diagnostic->stack;

    return hash_text((uintptr_t)stack, diagnosis_row(diagnostic->diagnosis)->kind);
}

static void add_clue(const struct faults *faults, const struct judgement *pair, enum clue clue,
                     const struct stack *call)
{
    const struct frame *line =
        call ? classifier_view_call(pair->policy->classifier, call).site : NULL;
    uint64_t key = key_of_clue(pair->tracking, clue, line);

    if ((line || !call) && !keyed_get(faults->by_clue, key))
        keyed_put(faults->by_clue, key, pair);
}

static void add_pair(const struct faults *faults, struct judgement *pair)
{
    const struct diagnostic *diagnostic = pair->diagnostic;

    g_ptr_array_add(faults->pairs, pair);
    keyed_put(faults->by_id, key_of_id(pair->tracking, diagnostic->id), pair);
    keyed_unite(faults->sets, key_of_lines(pair), key_of_lacking_call(diagnostic));
    if (diagnostic->diagnosis == DIAGNOSIS_FREED_IN_USE) {
        add_clue(faults, pair, FREE_LINE, diagnostic->stack);
        add_clue(faults, pair, ANY_FREE, NULL);
    } else if (is_of_open_map(diagnostic)) {
        keyed_put(faults->by_clue,
                  hash_number(key_of_clue(pair->tracking, OPEN_MAP, NULL),
                              (uintptr_t)diagnostic->other_stack),
                  pair);
    } else if (diagnostic->diagnosis != DIAGNOSIS_READ_MAP_WRITTEN && diagnostic->number) {
        add_clue(faults, pair, FIRST_WRITE, NULL);
    }
}

static struct judgement *hub_of(const struct faults *faults, const struct judgement *pair,
                                enum verdict verdict)
{
    return hub_at(faults->triage, keyed_root(faults->sets, key_of_lines(pair)), verdict);
}

/* Adds evidence to the pair's fault, unless `pair` is NULL. Sure evidence confirms a suspect. */
static void join(const struct faults *faults, struct judgement *evidence,
                 const struct judgement *pair)
{
    if (pair)
        propose(evidence, EDGE_MISSING_WAIT, hub_of(faults, pair, evidence->verdict));
}

static void join_transfer(const struct faults *faults, const struct judgement *pair,
                          const struct stack *transfer)
{
    const struct frame *line = view_of_call(pair, transfer).site;
    struct judgement *hub =
        line ? keyed_get(faults->triage->hubs, key_of_command(line, NULL)) : NULL;

    if (hub)
        join(faults, hub, pair);
}

/* Joins the in-flight check's faults on the transfers that the missing wait was for. */
static void join_transfers(const struct faults *faults)
{
    FOR_EACH(const struct judgement, pair, faults->pairs) {
        const struct diagnostic *diagnostic = pair->diagnostic;
        if (is_of_open_map(diagnostic) || diagnostic->diagnosis == DIAGNOSIS_READ_MAP_WRITTEN)
            continue;
        join_transfer(faults, pair, diagnostic->other_stack);
        if (!diagnostic->created->depth)
            join_transfer(faults, pair, diagnostic->stack);
    }
    FOR_EACH(const struct process, process, faults->triage->log->processes) {
        const struct tracking *tracking = process->tracking;
        for (guint i = 0; tracking && i < tracking->diagnostics->len; i++) {
            const struct diagnostic *fact =
                &g_array_index(tracking->diagnostics, struct diagnostic, i);
            const struct judgement *pair =
                keyed_get(faults->by_id, key_of_id(tracking, fact->cause));
            if (pair && fact->diagnosis == DIAGNOSIS_NOT_AWAITED)
                join_transfer(faults, pair, fact->stack);
        }
    }
}

static const struct judgement *pair_near(const struct faults *faults, const struct judgement *error,
                                         enum clue clue, const struct frame *line)
{
    const struct judgement *pair = NULL;

    for (const struct process_list *at = error->record->processes; at && !pair; at = at->rest)
        pair = keyed_get(faults->by_clue, key_of_clue(at->process->tracking, clue, line));
    return pair;
}

/* A command that loses the race uses memory that has been freed, or that is not yet written. */
static const struct judgement *pair_of_error(const struct faults *faults,
                                             const struct judgement *error)
{
    const struct record *record = error->record;

    if (may_be_from_device(error))
        return pair_near(faults, error, FIRST_WRITE, NULL);
    if ((record->fault != FAULT_ACCESS && record->fault != FAULT_CRASH) ||
        error->view.role == ROLE_USER || is_argument_check(error) || record->diagnostic)
        return NULL;
    if (freed_at(error))
        return pair_near(faults, error, FREE_LINE, freed_at(error));
    return error->verdict == VERDICT_SUSPECT && error->view.entry < 0
               ? pair_near(faults, error, ANY_FREE, NULL)
               : NULL;
}

static void join_others(const struct faults *faults)
{
    FOR_EACH(struct judgement, each, faults->triage->all) {
        if (each->verdict > VERDICT_SUSPECT)
            continue;
        if (each->record)
            join(faults, each, pair_of_error(faults, each));
        else if (each->objects && each->objects->state == OBJECT_ALIVE && each->tracking->exited)
            join(faults, each,
                 keyed_get(faults->by_clue, hash_number(key_of_clue(each->tracking, OPEN_MAP, NULL),
                                                        (uintptr_t)each->objects->stack)));
        else if (each->crashed) {
            const struct judgement *pair =
                keyed_get(faults->by_clue, key_of_clue(each->tracking, ANY_FREE, NULL));
            propose(each, EDGE_STALE_HANDLE, pair ? hub_of(faults, pair, VERDICT_SUSPECT) : NULL);
        }
    }
}

void relate_order_faults(const struct triage *triage)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    g_autoptr(GHashTable) sets = keyed_sets_new();
    g_autoptr(GHashTable) by_id = keyed_new(NULL);
    g_autoptr(GHashTable) by_clue = keyed_new(NULL);
    const struct faults faults = {triage, pairs, sets, by_id, by_clue};

    FOR_EACH(struct judgement, each, triage->all)
        if (each->diagnostic && each->diagnostic->other_stack)
            add_pair(&faults, each);
    if (!pairs->len)
        return;
    FOR_EACH(const struct judgement, pair, pairs) {
        uint64_t id = pair->diagnostic->cause;
        const struct judgement *cause = id ? keyed_get(by_id, key_of_id(pair->tracking, id)) : NULL;
        if (cause)
            keyed_unite(sets, key_of_lines(pair), key_of_lines(cause));
    }
    FOR_EACH(struct judgement, pair, pairs) {
        bool is_guess = diagnosis_row(pair->diagnostic->diagnosis)->is_guess;
        propose_edge(pair,
                     (struct edge){EDGE_MISSING_WAIT,
                                   hub_of(&faults, pair, is_guess ? VERDICT_SUSPECT : VERDICT_USER),
                                   WORDING_ORDER});
    }
    join_transfers(&faults);
    join_others(&faults);
}
