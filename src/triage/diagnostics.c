/* SPDX-License-Identifier: MIT */
/* Findings, failed calls and notes from the tracker's diagnostics. */
#include "triage/judgement.h"

#include "model/status.h"
#include "tracker/log_format.h"
#include "util/array.h"
#include "util/text.h"

#define MOST_UNGUARDED_NOTES 10

struct gathering {
    const struct triage *triage;
    GHashTable *failed;    /* a key -> its position in the report's failed calls, plus 1 */
    GHashTable *unguarded; /* interned notes */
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

static void describe_overrun(struct finding *finding, const struct diagnostic *diagnostic)
{
    finding_set_kind(finding, KIND_KERNEL_OVERRUN);
    finding->kernel = diagnostic->text;
    finding->summary = intern_printf(
        "kernel %s wrote %s %s %s argument %d",
        diagnostic->text ? diagnostic->text : "of unknown name",
        diagnostic->amount < TRACK_GUARD_MARGIN ? "up to" : "at least",
        text_size(diagnostic->amount).text,
        diagnostic->diagnosis == DIAGNOSIS_WRITE_AFTER ? "past the end of" : "before the start of",
        diagnostic->number);
    finding->reason = "This launch changed the margin that --guard puts around the buffer.";
    finding->advice = KERNEL_ADVICE;
}

void describe_host_memory(struct finding *finding, const struct diagnostic *diagnostic)
{
    finding->api = diagnostic->api;
    finding_set_kind(finding, KIND_HOST_MEMORY_IN_USE);
    if (diagnostic->diagnosis == DIAGNOSIS_BACKING_GONE) {
        finding->summary =
            "the host memory behind a CL_MEM_USE_HOST_PTR buffer was freed, or went out of scope";
        finding->reason = "The buffer was still in use.";
        finding->advice =
            "keep the memory until the buffer is released and its commands are complete";
        return;
    }
    finding->summary = intern_printf(
        "host memory given to %s %s while the transfer was in flight", diagnostic->api,
        diagnostic->diagnosis == DIAGNOSIS_SOURCE_CHANGED ? "changed"
                                                          : "was freed, or went out of scope,");
    finding->reason = IN_FLIGHT_REASON;
    finding->advice = IN_FLIGHT_ADVICE;
}

static void add_finding(const struct triage *triage, const struct tracking *tracking,
                        const struct diagnostic *diagnostic, const struct frame *site)
{
    struct classifier *classifier = policy_for(triage, tracking->run)->classifier;
    bool overrun = diagnostic->diagnosis >= DIAGNOSIS_WRITE_BEFORE;
    /* One array that is freed too soon is one fault, however many commands use its buffer. */
    const struct frame *cause = diagnostic->diagnosis == DIAGNOSIS_BACKING_GONE
                                    ? classifier_view_call(classifier, diagnostic->created).site
                                    : site;
    struct hazard *hazard = hazard_at(triage, cause, overrun ? diagnostic->text : NULL);
    struct finding *finding = hazard->finding;

    if (!finding->summary) {
        (overrun ? describe_overrun : describe_host_memory)(finding, diagnostic);
        finding->api = diagnostic->api;
        finding->site = site;
        finding_set_stack(finding, classifier_own(classifier, diagnostic->stack));
        if (diagnostic->created->depth)
            finding_add_context(finding, "the buffer was created",
                                classifier_own(classifier, diagnostic->created));
    }
    finding->tally.count += diagnostic->count;
    array_add_once(finding->evidence.trackings, tracking);
    hazard->memory_gone |= !overrun && diagnostic->diagnosis != DIAGNOSIS_SOURCE_CHANGED;
    g_hash_table_insert(triage->diagnosed, (void *)diagnostic, hazard);
}

static void gather(struct gathering *gathering, const struct tracking *tracking,
                   const struct diagnostic *diagnostic)
{
    if (diagnostic->diagnosis == DIAGNOSIS_LAUNCH)
        return;
    const struct frame *site =
        classifier_view_call(policy_for(gathering->triage, tracking->run)->classifier,
                             diagnostic->stack)
            .site;
    g_autofree char *location = frame_location(site);

    if (diagnostic->diagnosis == DIAGNOSIS_FAILED_CALL)
        add_failed_call(gathering, diagnostic, site);
    else if (diagnostic->diagnosis == DIAGNOSIS_UNGUARDED)
        g_hash_table_add(
            gathering->unguarded,
            (void *)intern_printf("%s: --guard did not cover what %s made here: %s", location,
                                  diagnostic->api,
                                  diagnostic->text ? diagnostic->text : "no reason is known"));
    else
        add_finding(gathering->triage, tracking, diagnostic, site);
}

static void note_unguarded(struct report *report, GHashTable *unguarded)
{
    g_autoptr(GList) all = g_hash_table_get_keys(unguarded);
    g_autoptr(GPtrArray) notes = g_ptr_array_new();

    for (const GList *at = all; at; at = at->next)
        g_ptr_array_add(notes, at->data);
    array_sort_texts(notes);
    for (guint i = 0; i < MIN(notes->len, MOST_UNGUARDED_NOTES); i++)
        g_ptr_array_add(report->notes, notes->pdata[i]);
    if (notes->len > MOST_UNGUARDED_NOTES)
        report_note(report, "nor did it cover the buffers of %u more lines",
                    notes->len - MOST_UNGUARDED_NOTES);
}

void diagnostics_make_findings(const struct triage *triage)
{
    g_autoptr(GHashTable) failed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) unguarded = g_hash_table_new(NULL, NULL);
    struct gathering gathering = {triage, failed, unguarded};

    /* The processes are in an order that does not depend on that of the inputs. */
    FOR_EACH(const struct process, process, triage->log->processes)
        for (guint i = 0; process->tracking && i < process->tracking->diagnostics->len; i++)
            gather(&gathering, process->tracking,
                   &g_array_index(process->tracking->diagnostics, struct diagnostic, i));
    g_array_sort(triage->report->failed_calls, by_place);
    note_unguarded(triage->report, unguarded);
}
