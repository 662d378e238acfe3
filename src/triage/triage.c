/* SPDX-License-Identifier: MIT */
#include "triage/triage.h"

#include "triage/bindings.h"
#include "util/array.h"
#include "util/keyed.h"

/*
 * Whether the record is a leak or an uninitialised value in a tool, such as a script's sort or
 * gzip. Tools free little before they exit. Their invalid accesses are still reported.
 */
static bool is_tools_own(const struct judgement *judgement)
{
    const struct record *record = judgement->record;
    const struct frame *site = judgement->site;

    if (judgement->verdict > VERDICT_SUSPECT || (!record->leak && record->fault != FAULT_UNINIT) ||
        (site && (site->file || !(classifier_frame(judgement->policy->classifier, site).traits &
                                  TRAIT_INSTALLED))))
        return false;
    for (const struct process_list *at = record->processes; at; at = at->rest)
        if (!at->process->is_tool)
            return false;
    return true;
}

/*
 * Memcheck reports only one error for an instruction and its callers, so a harmless access to
 * marked memory may hide a wrong one.
 */
static void note_masking(const struct triage *triage, const struct view *view)
{
    struct miss miss = {view->site, NULL, 1};

    if (view->role == ROLE_USER)
        miss.cause = "reading a source in flight is allowed, but can hide a wrong access on this "
                     "line, which --no-check=in-flight would show";
    else if (view->role == ROLE_KERNEL)
        miss.cause = "a kernel may use a buffer while a map of it is waiting, but that can hide a "
                     "wrong access by the kernel, which --no-check=in-flight would show";
    if (miss.cause)
        g_array_append_val(triage->masked, miss);
}

static void judge_records(struct triage *triage)
{
    FOR_EACH(const struct record, record, triage->log->records) {
        const struct policy *policy = policy_for(triage, record_process(record)->run);
        struct view view = classifier_view(policy->classifier, record->stack);
        if (is_caused_by_marking(record, &view)) {
            note_masking(triage, &view);
            continue;
        }
        struct judgement *judgement = g_new(struct judgement, 1);
        *judgement = (struct judgement){.record = record,
                                        .policy = policy,
                                        .bindings = triage->bindings,
                                        .view = view,
                                        .site = view.site};
        if (record->suppressed_by)
            set_verdict(judgement, VERDICT_SUPPRESSED,
                        intern_printf("The suppression '%s' matches it.", record->suppressed_by),
                        NULL);
        else if (record->leak)
            judge_leak(judgement);
        else
            judge_error(judgement);
        if (is_tools_own(judgement))
            set_verdict(judgement, VERDICT_SYSTEM,
                        "An installed program without OpenCL did this, which yours only started.",
                        NULL);
        g_ptr_array_add(triage->judgements, judgement);
        g_ptr_array_add(triage->all, judgement);
    }
}

struct report *triage_log(struct log *log, GHashTable *policies)
{
    struct triage triage = {
        .log = log,
        .policies = policies,
        .report = report_new(),
        .all = g_ptr_array_new_with_free_func(judgement_free),
        .judgements = g_ptr_array_new(),
        .leaks = g_ptr_array_new(),
        .misuses = g_ptr_array_new(),
        .bindings = keyed_new(NULL),
        .hubs = keyed_new(judgement_free),
        .diagnosed = g_hash_table_new(NULL, NULL),
        .members = keyed_lists_new(),
        .masked = g_array_new(FALSE, FALSE, sizeof(struct miss)),
    };

    classify_processes(&triage);
    find_bindings(&triage);
    judge_objects(&triage);
    judge_diagnostics(&triage);
    judge_native_crashes(&triage);
    judge_records(&triage);

    /* Only a judgement's strongest edge counts, so no pass overrides another by running later. */
    relate_errors(&triage);
    relate_holders(&triage);
    relate_host_memory(&triage);
    relate_kept_memory(&triage);
    /* This pass groups overruns by their strongest edge so far, so its place matters. */
    relate_kernel_faults(&triage);
    relate_kernel_lines(&triage);
    relate_lost_roots(&triage);
    relate_retains(&triage);
    relate_unwritten(&triage);
    /* This pass comes last, because it also joins hubs that the others have made. */
    relate_order_faults(&triage);

    resolve_findings(&triage);
    find_common_causes(&triage);
    find_causes_of_overruns(&triage);
    trace_routes(&triage);
    settle_coverage(&triage);
    summarise_input(&triage);
    summarise_device_memory(&triage);
    check_budget_coverage(&triage);
    summarise_checks(&triage);
    note_what_logs_lack(&triage);

    g_ptr_array_unref(triage.all);
    g_ptr_array_unref(triage.judgements);
    g_ptr_array_unref(triage.leaks);
    g_ptr_array_unref(triage.misuses);
    g_array_unref(triage.masked);
    g_hash_table_unref(triage.bindings);
    g_hash_table_unref(triage.hubs);
    g_hash_table_unref(triage.diagnosed);
    g_hash_table_unref(triage.members);
    return triage.report;
}
