/* SPDX-License-Identifier: MIT */
#include "compare/accept.h"

#include "compare/identity.h"
#include "compare/route_match.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

/* Of what a baseline lists, only the user's findings are something to accept. */
static bool is_acceptable(const struct finding *finding)
{
    return finding_selected(finding, VERDICTS_OF_THE_USER) || finding->excuse.accepted;
}

bool accept_needs_origins(const GPtrArray *baselines)
{
    FOR_EACH(const struct report, baseline, baselines)
        FOR_EACH(const struct finding, entry, baseline->findings)
            if (baseline->origins && is_acceptable(entry) && identity_is_of_uninitialised(entry))
                return true;
    return false;
}

/* One baseline against one report. */
struct acceptance {
    struct report *report;
    uint64_t settings_key;
    GPtrArray *entries;
    GHashTable *found; /* the entries that still occur */
};

static bool applies_to(const struct acceptance *acceptance, const struct finding *finding)
{
    return is_acceptable(finding) &&
           (!acceptance->settings_key || finding_settings_key(finding) == acceptance->settings_key);
}

static void accept(struct finding *finding, struct tally before)
{
    finding->excuse.accepted = true;
    finding->excuse.before.count = MAX(finding->excuse.before.count, before.count);
    finding->excuse.before.bytes = MAX(finding->excuse.before.bytes, before.bytes);
    FOR_EACH(struct route, route, finding->identity.routes)
        route->accepted = true;
}

static void note_doubt(struct report *report)
{
    report_note(report, "a baseline from an earlier vgcl does not list all callers of its "
                        "findings, and so may accept a new one; make it again");
}

/* A route that an early baseline lists may account for all that its entry counted. */
static uint64_t untold_routes(const struct finding *entry)
{
    FOR_EACH(const struct route, route, entry->identity.routes)
        if (route->partner && route->partner->count == entry->tally.count)
            return 0;
    return entry->identity.untold_routes;
}

static GPtrArray *routes_of(const GPtrArray *findings)
{
    GPtrArray *routes = g_ptr_array_new();

    FOR_EACH(const struct finding, finding, findings)
        g_ptr_array_extend(routes, finding->identity.routes, NULL, NULL);
    return routes;
}

/* Accepts the routes of the findings that the entries have too. */
static void accept_routes(const struct acceptance *acceptance, const GPtrArray *entries,
                          const GPtrArray *findings)
{
    g_autoptr(GPtrArray) older = routes_of(entries);
    g_autoptr(GPtrArray) newer = routes_of(findings);
    guint next = 0;

    routes_pair(older, newer);
    FOR_EACH(struct route, route, newer)
        route->accepted |= route->partner != NULL;
    FOR_EACH(struct finding, entry, entries) {
        entry->identity.untold_routes = untold_routes(entry);
        for (; entry->identity.untold_routes && next < newer->len; next++) {
            struct route *route = newer->pdata[next];
            if (route->accepted)
                continue;
            route->accepted = true;
            entry->identity.untold_routes--;
            g_hash_table_add(acceptance->found, entry);
            note_doubt(acceptance->report);
        }
        FOR_EACH(const struct route, route, entry->identity.routes)
            if (route->partner)
                g_hash_table_add(acceptance->found, entry);
    }
}

/* Returns whether there are any, and all have been accepted. */
static bool accept_if_routes_are(struct finding *finding)
{
    struct tally before = {0};

    FOR_EACH(const struct route, route, finding->identity.routes) {
        if (!route->accepted)
            return false;
        before.count += route->partner ? route->partner->count : route->count;
    }
    if (finding->identity.routes->len)
        accept(finding, before);
    return finding->identity.routes->len > 0;
}

static bool callers_matter(const struct finding *entry, const struct finding *finding)
{
    return finding->identity.routes->len &&
           (entry->identity.routes->len || entry->identity.untold_routes);
}

static void accept_pair(const struct acceptance *acceptance, struct finding *entry,
                        struct finding *finding)
{
    struct tally before = entry->tally;

    /* The tracker counts objects and their sizes, and Memcheck the driver's blocks. */
    if (!entry->object_type != !finding->object_type)
        before = (struct tally){0};
    if (identity_has_new_aspect(entry, finding)) {
        g_hash_table_add(acceptance->found, entry);
    } else if (callers_matter(entry, finding)) {
        FOR_EACH(struct route, route, finding->identity.routes)
            route->accepted |= route->self_contained;
        accept_routes(acceptance, &(GPtrArray){(void *[]){entry}, 1},
                      &(GPtrArray){(void *[]){finding}, 1});
        if (accept_if_routes_are(finding)) {
            finding->excuse.before = before;
            g_hash_table_add(acceptance->found, entry);
        }
    } else {
        g_hash_table_add(acceptance->found, entry);
        accept(finding, before);
    }
}

/* Of the line that made its objects, whether or not that has the blame; 0 if that cannot be told.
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
        if (is_leak(finding) && applies_to(acceptance, finding) && !finding->excuse.accepted)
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
        if (finding->excuse.accepted || !applies_to(acceptance, finding))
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
        if (!finding->diff.partner && applies_to(acceptance, finding))
            g_ptr_array_add(left, finding);
    identity_pair_by_plain_site(acceptance->entries, left);
    FOR_EACH(struct finding, finding, left) {
        if (finding->diff.partner) {
            g_hash_table_add(acceptance->found, finding->diff.partner);
            accept(finding, (struct tally){0});
            if (finding->object_type)
                note_doubt(acceptance->report);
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
        bool known =
            finding->of_neighbour && !finding->excuse.accepted && applies_to(acceptance, finding);
        FOR_EACH(const struct record, record, finding->evidence.records)
            known = known && entry_within(entries, finding, record);
        FOR_EACH(const struct record, record, finding->evidence.records) {
            if (known) {
                g_hash_table_add(acceptance->found, (void *)entry_within(entries, finding, record));
                accept(finding, (struct tally){0});
            }
        }
    }
}

static void accept_entries(const struct acceptance *acceptance)
{
    const GPtrArray *findings = acceptance->report->findings;

    identity_pair(acceptance->entries, findings);
    FOR_EACH(struct finding, finding, findings) {
        if (finding->diff.partner && applies_to(acceptance, finding))
            accept_pair(acceptance, finding->diff.partner, finding);
        else if (finding->diff.partner)
            g_hash_table_add(acceptance->found, finding->diff.partner);
    }
    accept_by_origin(acceptance, true);
    accept_by_origin(acceptance, false);
    accept_past_tail_calls(acceptance, 0);
    accept_past_tail_calls(acceptance, 1);
    accept_by_plain_site(acceptance);
    accept_within_libraries(acceptance);
    FOR_EACH(struct finding, finding, findings) {
        finding->diff.partner = NULL;
        FOR_EACH(struct route, route, finding->identity.routes)
            route->partner = NULL;
    }
}

/* The program may have been built in another directory. */
static const char *without_directory(const char *command)
{
    const char *start = command;

    for (const char *p = command; p && *p && *p != ' '; p++)
        if (*p == '/')
            start = p + 1;
    return start;
}

/* Another command, or another set of checks, says nothing about whether a fault was fixed. */
static bool would_have_shown(const struct report *report, const struct report *baseline,
                             const struct finding *entry)
{
    return g_strcmp0(without_directory(report->command), without_directory(baseline->command)) ==
               0 &&
           (entry->tally.records && !entry->object_type
                ? report->memcheck || (report->sanitizer && baseline->sanitizer)
                : report->tracked);
}

static void move_gone(const struct acceptance *acceptance, struct report *baseline)
{
    struct report *report = acceptance->report;
    g_autoptr(GHashTable) listed = keyed_new(NULL);
    gsize count = 0;
    g_autofree struct finding **entries = (void *)g_ptr_array_steal(baseline->findings, &count);

    FOR_EACH(const struct finding, entry, report->gone)
        keyed_put(listed, entry->identity.id, entry);
    for (gsize i = 0; i < count; i++) {
        struct finding *entry = entries[i];
        bool gone = is_acceptable(entry) && !g_hash_table_contains(acceptance->found, entry) &&
                    would_have_shown(report, baseline, entry) &&
                    !keyed_get(listed, entry->identity.id);
        g_ptr_array_add(gone ? report->gone : baseline->findings, entry);
    }
}

/* The finding's own stack may be that of a caller which the baseline knows. */
static void show_new_route(struct finding *finding)
{
    const struct route *new = NULL;
    bool some_accepted = false;

    FOR_EACH(const struct route, route, finding->identity.routes) {
        some_accepted |= route->accepted;
        new = new || route->accepted ? new : route;
    }
    if (!new || !some_accepted)
        return;
    GArray *stack = g_array_new(FALSE, FALSE, sizeof(struct owned_frame));
    for (unsigned i = 0; i < new->stack->depth; i++)
        g_array_append_vals(stack, &(struct owned_frame){.frame = new->stack->frames[i]}, 1);
    finding_add_context(finding, "not in the baseline is what comes this way", stack);
}

void accept_baselines(struct report *report, const GPtrArray *baselines, uint64_t settings_key)
{
    FOR_EACH(struct report, baseline, baselines) {
        g_autoptr(GPtrArray) entries = g_ptr_array_new();
        g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
        struct acceptance acceptance = {report, settings_key, entries, found};

        FOR_EACH(struct finding, entry, baseline->findings)
            if (is_acceptable(entry))
                g_ptr_array_add(entries, entry);
        accept_entries(&acceptance);
        move_gone(&acceptance, baseline);
    }
}

void accept_conclude(struct report *report)
{
    FOR_EACH(struct finding, finding, report->findings) {
        if (finding->excuse.accepted) {
            finding->verdict = VERDICT_SUPPRESSED;
            finding->reason = "The baseline accepts it.";
        } else {
            show_new_route(finding);
        }
    }
}
