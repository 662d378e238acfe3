/* SPDX-License-Identifier: MIT */
/*
 * One fault may be blamed on different lines, by what a run, a
 * compiler or a release of vgcl knew.
 */
#include "compare/acceptance.h"

#include "compare/identity.h"
#include "compare/route_match.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

/*
 * Of the line that made its objects, whether or not that has the
 * blame; 0 if that cannot be told.
 */
static uint64_t key_of_origin(const struct finding *finding, bool by_source)
{
    struct origin origin = finding->identity.origin;

    if (!origin.group)
        origin = (struct origin){finding->identity.group, finding->identity.source_hash,
                                 finding->site ? finding->site->line : 0};
    if (by_source && !origin.source_hash)
        return 0;
    return hash_number(origin.group, by_source ? origin.source_hash : origin.line);
}

static bool is_leak(const struct finding *finding)
{
    return finding->kind == KIND_UNRELEASED_OBJECT || finding->kind == KIND_UNMAPPED_REGION ||
           finding->kind == KIND_LEAK;
}

/* Those of the entries for which pairing by site had no chance, as the blame lies elsewhere now. */
static GPtrArray *blamed_differently(const GPtrArray *entries, const GPtrArray *findings)
{
    g_autoptr(GHashTable) groups = keyed_new(NULL);
    GPtrArray *chosen = g_ptr_array_new();
    const struct finding *example = findings->pdata[0];
    bool moved = false;

    FOR_EACH(const struct finding, finding, findings) {
        moved |= finding->identity.origin.group != 0;
        keyed_put(groups, finding->identity.group, finding);
    }
    FOR_EACH(struct finding, entry, entries)
        if ((entry->identity.origin.group ? !keyed_get(groups, entry->identity.group) : moved) &&
            (!entry->object_type || !example->object_type ||
             entry->object_type == example->object_type) &&
            !identity_has_new_aspect(entry, example))
            g_ptr_array_add(chosen, entry);
    return chosen;
}

/*
 * Whether a helper or its caller has the blame depends on what else a run released. So what is left
 * is matched by the line that made the objects, and by its routes alone.
 */
static void accept_by_origin(const struct acceptance *acceptance, bool by_source)
{
    g_autoptr(GHashTable) entries = keyed_lists_new();
    g_autoptr(GHashTable) findings = keyed_lists_new();
    GHashTableIter iterator;
    void *key;
    void *list;

    FOR_EACH(const struct finding, entry, acceptance->entries)
        if (is_leak(entry) && key_of_origin(entry, by_source))
            keyed_append(entries, key_of_origin(entry, by_source), entry);
    FOR_EACH(const struct finding, finding, acceptance->report->findings)
        if (is_leak(finding) && acceptance_applies(acceptance, finding) &&
            !finding->excuse.accepted)
            keyed_append(findings, key_of_origin(finding, by_source), finding);
    g_hash_table_iter_init(&iterator, findings);
    while (g_hash_table_iter_next(&iterator, &key, &list)) {
        const GPtrArray *candidates = g_hash_table_lookup(entries, key);
        if (!candidates)
            continue;
        g_autoptr(GPtrArray) chosen = blamed_differently(candidates, list);
        accept_routes(acceptance, chosen, list);
        FOR_EACH(struct finding, finding, (GPtrArray *)list)
            accept_if_routes_are(finding);
    }
}

/* A route from its first line or, with `skipped`, from that line's caller. */
static uint64_t key_past_tail_call(const struct finding *finding, const struct route *route,
                                   unsigned skipped)
{
    const struct identity *identity = &finding->identity;
    uint64_t own_line =
        identity->origin.group ? identity->origin.source_hash : identity->source_hash;
    uint64_t key = route_key_from(route, skipped, skipped ? route->source_hash : own_line);

    return key && is_leak(finding) && !route->partner ? hash_text(key, finding->object_type) : 0;
}

/* An optimiser turns "return clCreateBuffer()" into a jump, and the helper's frame is gone. */
static void accept_past_tail_calls(const struct acceptance *acceptance, unsigned skipped_in_entry)
{
    g_autoptr(GHashTable) routes = keyed_new(NULL);
    g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);

    FOR_EACH(struct finding, entry, acceptance->entries) {
        FOR_EACH(struct route, route, entry->identity.routes) {
            keyed_put(routes, key_past_tail_call(entry, route, skipped_in_entry), route);
            g_hash_table_insert(entries, route, entry);
        }
    }
    FOR_EACH(struct finding, finding, acceptance->report->findings) {
        if (finding->excuse.accepted || !acceptance_applies(acceptance, finding))
            continue;
        FOR_EACH(struct route, new, finding->identity.routes) {
            uint64_t key = key_past_tail_call(finding, new, !skipped_in_entry);
            struct route *old = key ? keyed_get(routes, key) : NULL;
            if (old && !old->partner) {
                old->partner = new;
                new->partner = old;
                new->accepted = true;
                g_hash_table_add(acceptance->found, g_hash_table_lookup(entries, old));
            }
        }
        accept_if_routes_are(finding);
    }
}

static void accept_by_plain_site(const struct acceptance *acceptance)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();

    FOR_EACH(struct finding, finding, acceptance->report->findings)
        if (!finding->diff.partner && acceptance_applies(acceptance, finding))
            g_ptr_array_add(left, finding);
    identity_pair_by_plain_site(acceptance->entries, left);
    FOR_EACH(struct finding, finding, left) {
        if (finding->diff.partner) {
            g_hash_table_add(acceptance->found, finding->diff.partner);
            accept_finding(finding, (struct tally){0});
            if (finding->object_type)
                note_early_baseline(acceptance->report);
        }
    }
}

static uint64_t key_of_library_line(const struct frame *frame, bool leak)
{
    uint64_t key = hash_text(hash_text(leak, frame->plain_name),
                             text_base_name(frame->file ? frame->file : frame->object));

    return hash_number(key, frame->line);
}

/* The entry on a line that the record passes before it reaches its finding's site, or NULL. */
static const struct finding *entry_within(GHashTable *entries, const struct finding *finding,
                                          const struct record *record)
{
    const struct finding *entry = NULL;

    for (unsigned i = 0; !entry && i < record->stack->depth &&
                         record->stack->frames[i]->place != frame_place(finding->site);
         i++)
        entry = keyed_get(entries, key_of_library_line(record->stack->frames[i], record->leak));
    return entry;
}

/* A library that no rule knew was the user's, so its findings lay inside it rather than on the
 * call. */
static void accept_within_libraries(const struct acceptance *acceptance)
{
    g_autoptr(GHashTable) entries = keyed_new(NULL);

    FOR_EACH(const struct finding, entry, acceptance->entries)
        if (entry->site && !entry->vendor && !entry->object_type && !entry->diff.partner)
            keyed_put(entries, key_of_library_line(entry->site, entry->kind == KIND_LEAK), entry);
    FOR_EACH(struct finding, finding, acceptance->report->findings) {
        bool known = finding->of_neighbour && !finding->excuse.accepted &&
                     acceptance_applies(acceptance, finding);
        FOR_EACH(const struct record, record, finding->evidence.records)
            known = known && entry_within(entries, finding, record);
        FOR_EACH(const struct record, record, finding->evidence.records) {
            if (known) {
                g_hash_table_add(acceptance->found, (void *)entry_within(entries, finding, record));
                accept_finding(finding, (struct tally){0});
            }
        }
    }
}

void accept_moved(const struct acceptance *acceptance)
{
    accept_by_origin(acceptance, true);
    accept_by_origin(acceptance, false);
    accept_past_tail_calls(acceptance, 0);
    accept_past_tail_calls(acceptance, 1);
    accept_by_plain_site(acceptance);
    accept_within_libraries(acceptance);
}
