/* SPDX-License-Identifier: MIT */
#include "compare/accept.h"

#include "compare/acceptance.h"
#include "compare/identity.h"
#include "util/array.h"
#include "util/keyed.h"

bool accept_needs_origins(const GPtrArray *baselines)
{
    FOR_EACH(const struct report, baseline, baselines)
        FOR_EACH(const struct finding, entry, baseline->findings)
            if (baseline->origins && is_acceptable(entry) && identity_is_of_uninitialised(entry))
                return true;
    return false;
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
        accept_finding(finding, before);
    }
}

static void accept_entries(const struct acceptance *acceptance, bool tracked)
{
    const GPtrArray *findings = acceptance->report->findings;

    identity_pair(acceptance->entries, findings, tracked);
    FOR_EACH(struct finding, finding, findings) {
        if (finding->diff.partner && acceptance_applies(acceptance, finding))
            accept_pair(acceptance, finding->diff.partner, finding);
        else if (finding->diff.partner)
            g_hash_table_add(acceptance->found, finding->diff.partner);
    }
    accept_moved(acceptance);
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
           report_looked_for(report, baseline, entry);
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
    finding_add_context(finding, RELATION_CALLER, "not in the baseline is what comes this way",
                        stack);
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
        accept_entries(&acceptance, baseline->tracked);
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
