/* SPDX-License-Identifier: MIT */
#include "triage/triage.h"

#include "triage/judgement.h"
#include "util/array.h"
#include "util/keyed.h"

/* A script's sort or gzip frees little before it exits. A wrong access is reported all the same. */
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

static void judge_records(struct triage *triage)
{
    FOR_EACH(const struct record, record, triage->log->records) {
        const struct policy *policy = policy_for(triage, record_process(record)->run);
        struct view view = classifier_view(policy->classifier, record->stack);
        if (is_caused_by_marking(record, &view)) {
            if (view.role == ROLE_USER && view.site)
                g_ptr_array_add(triage->source_reads, (void *)view.site);
            triage->kernel_met_marks |= view.role == ROLE_KERNEL;
            continue;
        }
        struct judgement *judgement = g_new(struct judgement, 1);
        *judgement =
            (struct judgement){.record = record, .policy = policy, .view = view, .site = view.site};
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
    }
}

/*
 * Finds the memory that is alive only because of something else, so that one bug stays one finding.
 * The passes go from the surest evidence to the weakest, and each takes only what is still left.
 */
static void relate_leaks(const struct triage *triage)
{
    /* First, as it moves and merges the findings that later passes attach memory to. */
    join_wrappers(triage);
    /* The tracker knows which objects leaked. The next two can only guess that from the log. */
    if (triage->leaks->len)
        hold_by_objects(triage);
    hold_by_context(triage);
    /* A reference may name the line within what the context was just found to hold. */
    suspect_beyond_reference(triage);
    /* Last, as an indirect loss follows its root's verdict, which any pass above may change. */
    hold_by_roots(triage);
}

struct report *triage_log(struct log *log, GHashTable *policies)
{
    struct triage triage = {
        .log = log,
        .policies = policies,
        .report = report_new(),
        .hazards = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .diagnosed = g_hash_table_new(NULL, NULL),
        .lost_objects = keyed_lists_new(),
        .source_reads = g_ptr_array_new(),
        .judgements = g_ptr_array_new_with_free_func(g_free),
    };

    describe_processes(&triage);
    judge_records(&triage);
    find_lost_objects(&triage);
    objects_make_findings(&triage);
    diagnostics_make_findings(&triage);
    find_native_crashes(&triage);
    join_host_hazards(&triage);
    relate_errors(&triage);
    relate_leaks(&triage);
    group_judgements(&triage);
    name_unwritten_buffers(&triage);
    find_lost_structures(&triage);
    find_companies(&triage);
    trace_routes(&triage);
    settle_coverage(&triage);
    summarise_input(&triage);
    summarise_checks(&triage);
    note_what_logs_lack(&triage);

    g_ptr_array_unref(triage.judgements);
    g_ptr_array_unref(triage.source_reads);
    g_ptr_array_unref(triage.leaks);
    g_ptr_array_unref(triage.misuses);
    g_ptr_array_unref(triage.others);
    g_hash_table_unref(triage.hazards);
    g_hash_table_unref(triage.diagnosed);
    g_hash_table_unref(triage.lost_objects);
    return triage.report;
}
