/* SPDX-License-Identifier: MIT */
#include "compare/acceptance.h"

#include "compare/route_match.h"
#include "util/array.h"

bool is_acceptable(const struct finding *finding)
{
    return finding_selected(finding, VERDICTS_OF_THE_USER) || finding->excuse.accepted;
}

bool acceptance_applies(const struct acceptance *acceptance, const struct finding *finding)
{
    return is_acceptable(finding) &&
           (!acceptance->settings_key || finding_settings_key(finding) == acceptance->settings_key);
}

void accept_finding(struct finding *finding, struct tally before)
{
    finding->excuse.accepted = true;
    finding->excuse.before.count = MAX(finding->excuse.before.count, before.count);
    finding->excuse.before.bytes = MAX(finding->excuse.before.bytes, before.bytes);
    FOR_EACH(struct route, route, finding->identity.routes)
        route->accepted = true;
}

void note_early_baseline(struct report *report)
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

void accept_routes(const struct acceptance *acceptance, const GPtrArray *entries,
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
            note_early_baseline(acceptance->report);
        }
        FOR_EACH(const struct route, route, entry->identity.routes)
            if (route->partner)
                g_hash_table_add(acceptance->found, entry);
    }
}

bool accept_if_routes_are(struct finding *finding)
{
    struct tally before = {0};

    FOR_EACH(const struct route, route, finding->identity.routes) {
        if (!route->accepted)
            return false;
        before.count += route->partner ? route->partner->count : route->count;
    }
    if (finding->identity.routes->len)
        accept_finding(finding, before);
    return finding->identity.routes->len > 0;
}
