/* SPDX-License-Identifier: MIT */
#include "compare/accept.h"

#include "compare/identity.h"
#include "util/array.h"

/* Of what a baseline lists, only the user's findings are something to accept. */
static bool is_acceptable(const struct finding *finding)
{
    return finding_selected(finding, VERDICTS_OF_THE_USER) || finding->accepted;
}

bool accept_needs_origins(const GPtrArray *baselines)
{
    FOR_EACH(const struct report, baseline, baselines)
        FOR_EACH(const struct finding, entry, baseline->findings)
            if (baseline->origins && is_acceptable(entry) && identity_is_of_uninitialised(entry))
                return true;
    return false;
}

static void accept_baseline(struct report *report, struct report *baseline, uint64_t settings_key)
{
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();

    FOR_EACH(struct finding, entry, baseline->findings)
        if (is_acceptable(entry))
            g_ptr_array_add(accepted, entry);
    identity_pair(accepted, report->findings);
    identity_pair_by_plain_site(accepted, report->findings);
    FOR_EACH(struct finding, finding, report->findings) {
        if (g_steal_pointer(&finding->diff.partner) && finding->verdict <= VERDICT_SUSPECT &&
            (!settings_key || finding_settings_key(finding) == settings_key)) {
            finding->accepted = true;
            finding->verdict = VERDICT_SUPPRESSED;
            finding->reason = "The baseline accepts it.";
        }
    }
    FOR_EACH(struct finding, entry, accepted) {
        guint index = 0;
        if (!entry->diff.partner && g_ptr_array_find(baseline->findings, entry, &index))
            g_ptr_array_add(report->gone, g_ptr_array_steal_index(baseline->findings, index));
    }
}

void accept_baselines(struct report *report, const GPtrArray *baselines, uint64_t settings_key)
{
    FOR_EACH(struct report, baseline, baselines)
        accept_baseline(report, baseline, settings_key);
}
