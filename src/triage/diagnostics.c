/* SPDX-License-Identifier: MIT */
/* Judgements and failed calls from the tracker's diagnostics. */
#include "triage/judgement.h"

#include "model/status.h"
#include "triage/bindings.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

/* `positions` maps a call's key to its index in `calls`, plus 1. */
static void add_failed_call(GArray *calls, GHashTable *positions,
                            const struct diagnostic *diagnostic, const struct frame *site)
{
    uint64_t key = hash_number(key_of_command(site, diagnostic->api), (uint64_t)diagnostic->number);
    guint position = GPOINTER_TO_UINT(keyed_get(positions, key));

    if (!position) {
        struct failed_call call = {diagnostic->api, status_name(diagnostic->number), site, 0,
                                   diagnostic->explanation};
        position = g_array_append_val(calls, call)->len;
    }
    g_array_index(calls, struct failed_call, position - 1).count += diagnostic->count;
    keyed_put(positions, key, GUINT_TO_POINTER(position));
}

static int by_place(gconstpointer left, gconstpointer right)
{
    const struct failed_call *a = left;
    const struct failed_call *b = right;

    ORDER_BY(frame_compare(a->site, b->site));
    ORDER_BY(g_strcmp0(a->api, b->api));
    return g_strcmp0(a->status, b->status);
}

void describe_diagnosis(struct finding *finding, const struct diagnostic *diagnostic)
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

uint64_t count_diagnosed(const GPtrArray *members)
{
    uint64_t count = 0;

    FOR_EACH(const struct judgement, member, members)
        count += member->diagnostic ? member->diagnostic->count : 0;
    return count;
}

void describe_diagnostics(const struct triage *triage, const struct judgement *lead)
{
    const struct diagnostic *diagnostic = lead->diagnostic;
    struct finding *finding = lead->finding;

    describe_diagnosis(finding, diagnostic);
    finding->site = lead->site;
    finding->identity.plain_site = lead->site != lead->view.site ? lead->view.site : NULL;
    finding->tally.count = count_diagnosed(members_of(triage, finding));
    show_stack(lead, diagnostic->stack);
    show_buffer(lead, diagnostic);
    if (diagnosis_row(diagnostic->diagnosis)->identity == IDENTITY_KERNEL)
        describe_overruns(triage, lead);
}

bool says_memory_is_gone(const struct diagnostic *diagnostic)
{
    return diagnostic->diagnosis == DIAGNOSIS_HOST_MEMORY_GONE ||
           diagnostic->diagnosis == DIAGNOSIS_BACKING_GONE;
}

uint64_t key_of_diagnostic(const struct judgement *judgement)
{
    const struct diagnostic *diagnostic = judgement->diagnostic;
    const struct diagnosis_row *row = diagnosis_row(diagnostic->diagnosis);
    const struct frame *line = row->identity == IDENTITY_BUFFER
                                   ? view_of_call(judgement, diagnostic->created).site
                                   : judgement->site;

    /* Memcheck's records of memory in flight join the hub that has no variant. */
    return key_of_command(line, row->identity == IDENTITY_KERNEL ? diagnostic->text
                                : row->check == CHECK_IN_FLIGHT  ? NULL
                                                                 : row->kind);
}

static void judge(const struct triage *triage, const struct tracking *tracking,
                  const struct diagnostic *diagnostic)
{
    struct judgement *judgement =
        judgement_add(triage, (struct judgement){.diagnostic = diagnostic, .tracking = tracking},
                      diagnostic->stack);

    g_hash_table_insert(triage->diagnosed, (void *)diagnostic, judgement);
    /* order_faults.c and kernel_lines.c group these diagnostics themselves. */
    if (diagnosis_row(diagnostic->diagnosis)->identity == IDENTITY_PAIR || diagnostic->access.site)
        return;
    propose_edge(
        judgement,
        (struct edge){EDGE_SAME_LINE, hub_at(triage, key_of_diagnostic(judgement), VERDICT_USER),
                      says_memory_is_gone(diagnostic) ? WORDING_MEMORY_GONE : WORDING_DIAGNOSTIC});
    if (diagnostic->diagnosis == DIAGNOSIS_CALL_FAILED)
        FOR_EACH(struct judgement, misuse, triage->misuses)
            if (misuse->tracking == tracking && misuse->objects->stack == diagnostic->stack)
                propose(judgement, EDGE_STALE_HANDLE, misuse);
}

void judge_diagnostics(const struct triage *triage)
{
    g_autoptr(GHashTable) positions = keyed_new(NULL);
    GArray *failed_calls = triage->report->failed_calls;

    /* The processes are in an order that does not depend on that of the inputs. */
    FOR_EACH(const struct process, process, triage->log->processes) {
        const struct tracking *tracking = process->tracking;
        const struct judgement caller = {.policy = policy_for(triage, process->run),
                                         .bindings = triage->bindings};
        for (guint i = 0; tracking && i < tracking->diagnostics->len; i++) {
            const struct diagnostic *diagnostic =
                &g_array_index(tracking->diagnostics, struct diagnostic, i);
            if (diagnosis_row(diagnostic->diagnosis)->nature == DIAGNOSIS_IS_FAULT)
                judge(triage, tracking, diagnostic);
            else if (diagnostic->diagnosis == DIAGNOSIS_FAILED_CALL)
                add_failed_call(failed_calls, positions, diagnostic,
                                view_of_call(&caller, diagnostic->stack).site);
        }
    }
    g_array_sort(failed_calls, by_place);
}
