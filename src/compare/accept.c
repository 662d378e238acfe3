/* SPDX-License-Identifier: MIT */
#include "compare/accept.h"

#include "compare/identity.h"
#include "compare/recognise.h"
#include "util/array.h"
#include "util/keyed.h"
#include "util/text.h"

bool accept_needs_origins(const GPtrArray *baselines)
{
    FOR_EACH(const struct report, baseline, baselines)
        FOR_EACH(const struct finding, entry, baseline->findings)
            if (baseline->origins && is_users(entry) && identity_is_of_uninitialised(entry))
                return true;
    return false;
}

/* Baselines are cumulative: each may accept some of a finding's routes. */
static void accept(struct report *report, struct finding *finding)
{
    const struct match *match = &finding->match;
    struct waiver *waiver = &finding->waiver;
    bool has_all_routes = finding->identity.routes->len > 0;

    FOR_EACH(struct route, route, finding->identity.routes)
        has_all_routes &= route->accepted |= route->is_known || match->is_known;
    if (match->is_doubtful)
        report_note(report, "a baseline from an earlier vgcl does not list all callers of its "
                            "findings, and so may accept a new one; make it again");
    if (!match->is_known && !has_all_routes)
        return;
    if (finding->identity.is_cut && match->known.count &&
        finding->tally.count > match->known.count) {
        g_autofree char *location = frame_location(finding->site);
        report_note(
            report,
            "%s: the stack hides its callers, so a baseline accepts only the %s that it knew",
            location, text_count(match->known.count).text);
        return;
    }
    /* A baseline that accepted a peak of any size would make the budget useless. */
    if (finding->kind == KIND_DEVICE_MEMORY_BUDGET && finding->tally.bytes > match->known.bytes) {
        report_note(report,
                    "a baseline accepts a peak of device memory only up to the one that it knew");
        return;
    }
    waiver->accepted = true;
    if (match->is_known) {
        waiver->before.count = MAX(waiver->before.count, match->known.count);
        waiver->before.bytes = MAX(waiver->before.bytes, match->known.bytes);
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

/*
 * Whether this run would have shown the entry's fault. With another command, or other checks, its
 * absence does not mean that it was fixed.
 */
static bool would_have_shown(const struct report *report, const struct report *baseline,
                             const struct finding *entry)
{
    return g_strcmp0(without_directory(report->command), without_directory(baseline->command)) ==
               0 &&
           report_looked_for(report, baseline, entry);
}

static void move_gone(struct report *report, struct report *baseline)
{
    g_autoptr(GHashTable) listed = keyed_new(NULL);
    gsize count = 0;
    g_autofree struct finding **entries = (void *)g_ptr_array_steal(baseline->findings, &count);

    FOR_EACH(const struct finding, entry, report->gone)
        keyed_put(listed, entry->identity.id, entry);
    for (gsize i = 0; i < count; i++) {
        struct finding *entry = entries[i];
        bool gone = is_users(entry) && !entry->match.is_known &&
                    would_have_shown(report, baseline, entry) &&
                    !keyed_get(listed, entry->identity.id);
        g_ptr_array_add(gone ? report->gone : baseline->findings, entry);
    }
}

/* Shows a route that no baseline accepts, as the finding's own stack may be an accepted route's. */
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
        FOR_EACH(struct finding, entry, baseline->findings)
            if (is_users(entry))
                g_ptr_array_add(entries, entry);
        recognise(entries, report->findings, baseline->tracked);
        FOR_EACH(struct finding, finding, report->findings)
            if (is_users(finding) &&
                (!settings_key || finding_settings_key(finding) == settings_key))
                accept(report, finding);
        move_gone(report, baseline);
    }
}

void accept_conclude(struct report *report)
{
    FOR_EACH(struct finding, finding, report->findings) {
        if (finding->waiver.accepted) {
            finding->verdict = VERDICT_SUPPRESSED;
            finding->reason = "The baseline accepts it.";
        } else {
            show_new_route(finding);
        }
    }
}
