/* SPDX-License-Identifier: MIT */
/* Findings and failed calls from the tracker's diagnostics. */
#include "triage/judgement.h"

#include "model/status.h"
#include "util/array.h"

struct gathering {
    const struct triage *triage;
    GHashTable *failed; /* a key -> its position in the report's failed calls, plus 1 */
};

static void add_failed_call(struct gathering *gathering, const struct diagnostic *diagnostic,
                            const struct frame *site)
{
    GArray *calls = gathering->triage->report->failed_calls;
    char *key = g_strdup_printf("%s %d %" G_GINT64_MODIFIER "x", diagnostic->api,
                                diagnostic->number, frame_place(site));
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(gathering->failed, key));

    if (!position) {
        struct failed_call call = {diagnostic->api, status_name(diagnostic->number), site, 0};
        position = g_array_append_val(calls, call)->len;
    }
    g_array_index(calls, struct failed_call, position - 1).count += diagnostic->count;
    g_hash_table_insert(gathering->failed, key, GUINT_TO_POINTER(position));
}

static int by_place(gconstpointer left, gconstpointer right)
{
    const struct failed_call *a = left;
    const struct failed_call *b = right;

    ORDER_BY(frame_compare(a->site, b->site));
    ORDER_BY(g_strcmp0(a->api, b->api));
    return g_strcmp0(a->status, b->status);
}

void describe_diagnostic(struct finding *finding, const struct diagnostic *diagnostic)
{
    const struct diagnosis_row *row = diagnosis_row(diagnostic->diagnosis);

    finding->kind = kind_parse(row->kind);
    finding->kind_name = intern(row->kind);
    finding->api = diagnostic->api;
    finding->kernel = row->identity == IDENTITY_KERNEL ? diagnostic->text : NULL;
    finding->summary = diagnostic_sentence(diagnostic);
    finding->reason = row->reason;
    finding->advice = row->advice;
}

/* Memcheck's records of memory in flight join the hazard that has no variant. */
static const char *variant_of(const struct diagnostic *diagnostic)
{
    const struct diagnosis_row *row = diagnosis_row(diagnostic->diagnosis);

    if (row->identity == IDENTITY_KERNEL)
        return diagnostic->text;
    return row->check == CHECK_IN_FLIGHT ? NULL : row->kind;
}

static void add_finding(const struct triage *triage, const struct tracking *tracking,
                        const struct diagnostic *diagnostic, const struct frame *site)
{
    struct classifier *classifier = policy_for(triage, tracking->run)->classifier;
    const struct frame *cause = diagnosis_row(diagnostic->diagnosis)->identity == IDENTITY_BUFFER
                                    ? classifier_view_call(classifier, diagnostic->created).site
                                    : site;
    struct hazard *hazard = hazard_at(triage, cause, variant_of(diagnostic));
    struct finding *finding = hazard->finding;

    if (!finding->summary) {
        describe_diagnostic(finding, diagnostic);
        finding->site = site;
        finding_set_stack(finding, classifier_own(classifier, diagnostic->stack));
        if (diagnostic->created->depth)
            finding_add_context(finding, RELATION_CREATION, "the buffer was created",
                                classifier_own(classifier, diagnostic->created));
    }
    finding->tally.count += diagnostic->count;
    array_add_once(finding->evidence.trackings, tracking);
    hazard->memory_gone |= diagnostic->diagnosis == DIAGNOSIS_HOST_MEMORY_GONE ||
                           diagnostic->diagnosis == DIAGNOSIS_BACKING_GONE;
    g_hash_table_insert(triage->diagnosed, (void *)diagnostic, hazard);
}

static void gather(struct gathering *gathering, const struct tracking *tracking,
                   const struct diagnostic *diagnostic)
{
    bool is_fault = diagnosis_row(diagnostic->diagnosis)->nature == DIAGNOSIS_IS_FAULT;

    if (!is_fault && diagnostic->diagnosis != DIAGNOSIS_FAILED_CALL)
        return;
    const struct frame *site =
        classifier_view_call(policy_for(gathering->triage, tracking->run)->classifier,
                             diagnostic->stack)
            .site;

    if (is_fault)
        add_finding(gathering->triage, tracking, diagnostic, site);
    else
        add_failed_call(gathering, diagnostic, site);
}

void diagnostics_make_findings(const struct triage *triage)
{
    g_autoptr(GHashTable) failed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct gathering gathering = {triage, failed};

    /* The processes are in an order that does not depend on that of the inputs. */
    FOR_EACH(const struct process, process, triage->log->processes)
        for (guint i = 0; process->tracking && i < process->tracking->diagnostics->len; i++)
            gather(&gathering, process->tracking,
                   &g_array_index(process->tracking->diagnostics, struct diagnostic, i));
    g_array_sort(triage->report->failed_calls, by_place);
}
