/* SPDX-License-Identifier: MIT */
/*
 * Groups and describes kernel overruns by argument and side, whether the guard or Memcheck saw
 * them.
 */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

#define MOST_OTHER_LAUNCHES 3

/* Returns the diagnostic that names the overrun's kernel and argument, or NULL if there is none. */
static const struct diagnostic *overrun_of(const struct judgement *judgement, bool *is_before)
{
    const struct diagnostic *diagnostic = judgement->diagnostic;

    if (judgement->edge.reason == EDGE_IN_KERNEL)
        return launch_overrun_by(judgement, is_before);
    if (!diagnostic || diagnosis_row(diagnostic->diagnosis)->identity != IDENTITY_KERNEL)
        return NULL;
    *is_before = diagnostic->diagnosis == DIAGNOSIS_WRITE_BEFORE;
    return diagnostic;
}

void relate_overruns(const struct triage *triage)
{
    g_autoptr(GHashTable) hubs = keyed_new(NULL);
    bool is_before = false;

    FOR_EACH(const struct judgement, judgement, triage->all) {
        const struct diagnostic *overrun = overrun_of(judgement, &is_before);
        if (!overrun || !overrun->created->depth || !overrun->text)
            continue;
        uint64_t key = hash_number(hash_text((uintptr_t)overrun->created, overrun->text),
                                   2 * (uint64_t)overrun->number + is_before);
        if (!keyed_get(hubs, key))
            keyed_put(hubs, key, judgement->edge.to);
        propose(judgement->edge.to, EDGE_SAME_BUFFER, keyed_get(hubs, key));
    }
}

void show_buffer(const struct judgement *judgement, const struct diagnostic *diagnostic)
{
    if (diagnostic->created->depth)
        show_related(judgement, RELATION_CREATION,
                     diagnostic->buffer_size
                         ? intern_printf("the buffer was created, with %s bytes",
                                         text_count(diagnostic->buffer_size).text)
                         : "the buffer was created",
                     diagnostic->created);
}

static void add_aspect(struct finding *finding, const struct diagnostic *overrun, bool is_before)
{
    g_ptr_array_add(finding->identity.aspects,
                    (void *)intern_printf(ASPECT_ARGUMENT "%d %s", overrun->number,
                                          is_before ? "before" : "after"));
}

/* Memcheck also sees a long overrun of one buffer as an access before the next. */
static void add_aspects(struct finding *finding, const GPtrArray *members, bool is_guarded)
{
    bool is_before = false;

    for (int before = 0; before <= 1 && (is_guarded || !finding->identity.aspects->len); before++)
        FOR_EACH(const struct judgement, member, members) {
            const struct diagnostic *overrun = overrun_of(member, &is_before);
            if (overrun && is_before == before && is_guarded == (member->diagnostic != NULL))
                add_aspect(finding, overrun, is_before);
        }
}

void describe_overruns(const struct triage *triage, const struct judgement *lead)
{
    struct finding *finding = lead->finding;
    const GPtrArray *members = members_of(triage, finding);
    g_autoptr(GHashTable) shown = keyed_new(NULL);
    bool is_before = false;
    const struct diagnostic *first = overrun_of(lead, &is_before);

    add_aspects(finding, members, lead->diagnostic != NULL);
    if (!first)
        return;
    finding->argument = (struct argument){true, first->number, first->argument_name};
    if (first->argument_name)
        finding->summary = intern_printf("%s (%s)", finding->summary, first->argument_name);
    FOR_EACH(const struct judgement, member, members) {
        const struct diagnostic *other = member->diagnostic;
        if (other && g_hash_table_size(shown) <= MOST_OTHER_LAUNCHES &&
            keyed_put(shown, hash_number(frame_place(member->site), (uint64_t)other->number),
                      NULL) &&
            member != lead)
            show_related(member, RELATION_COMMAND,
                         intern_printf("and %s", diagnostic_sentence(other)), other->stack);
    }
}

static void join_cause(GHashTable *firsts, uint64_t key, struct finding *finding,
                       const char *reason)
{
    struct finding *first = keyed_get(firsts, key);

    if (!first)
        keyed_put(firsts, key, finding);
    else if (first != finding && !finding->cause.key)
        finding->cause = first->cause =
            (struct cause){.key = first->cause.key ? first->cause.key : first,
                           .reason = first->cause.key ? first->cause.reason : reason};
}

/* Kernels that pass the end of one buffer by the same distance agree on how long it should be. */
static void join_by_buffer(GHashTable *firsts, const struct judgement *judgement,
                           const struct diagnostic *overrun, uint64_t distance)
{
    join_cause(firsts, hash_number((uintptr_t)overrun->created, distance), judgement->finding,
               "they overrun one buffer, which is probably too short");
}

static void join_by_items(GHashTable *firsts, const struct judgement *judgement)
{
    const struct diagnostic *overrun = judgement->diagnostic;
    const uint64_t *item = overrun->access.first_item;
    uint64_t key =
        hash_number(hash_text((uintptr_t)overrun->stack, overrun->text), overrun->access.items);

    if (item[0] || item[1] || item[2])
        join_cause(firsts, hash_number(hash_number(hash_number(key, item[0]), item[1]), item[2]),
                   judgement->finding,
                   "the same work-items make them, which probably lack one test of their index");
}

void find_causes_of_overruns(const struct triage *triage)
{
    g_autoptr(GHashTable) firsts = keyed_new(NULL);
    g_autoptr(GPtrArray) lines = list_kernel_lines(triage->all);
    bool is_before = false;

    FOR_EACH(const struct judgement, judgement, triage->all) {
        const struct diagnostic *overrun = overrun_of(judgement, &is_before);
        if (overrun && !is_before && overrun->created->depth && !judgement->finding->cause.key)
            join_by_buffer(firsts, judgement, overrun, judgement->diagnostic ? overrun->amount : 0);
    }
    FOR_EACH(const struct judgement, judgement, lines) {
        const struct diagnostic *overrun = judgement->diagnostic;
        if (overrun->diagnosis != DIAGNOSIS_ACCESS_AFTER || !overrun->created->depth ||
            overrun->access.array)
            continue;
        join_by_buffer(firsts, judgement, overrun, overrun->access.farthest);
        join_by_items(firsts, judgement);
    }
}
