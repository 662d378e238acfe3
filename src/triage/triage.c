/* SPDX-License-Identifier: MIT */
#include "triage/triage.h"

#include "triage/judgement.h"
#include "util/array.h"

static void judge_records(const struct triage *triage)
{
    FOR_EACH(const struct record, record, triage->log->records) {
        struct judgement *judgement = g_new0(struct judgement, 1);
        judgement->record = record;
        judgement->view = classifier_view(triage->classifier, record->stack);
        judgement->site = judgement->view.site;
        if (record->suppressed_by)
            set_verdict(judgement, VERDICT_SUPPRESSED,
                        intern_printf("The suppression '%s' matches it.", record->suppressed_by),
                        NULL);
        else if (record->leak)
            judge_leak(triage, judgement);
        else
            judge_error(triage, judgement);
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
    if (!triage->log->stopped)
        hold_by_context(triage);
    /* A reference may name the line within what the context was just found to hold. */
    if (triage->reference && !triage->log->stopped)
        suspect_beyond_reference(triage);
    /* Last, as an indirect loss follows its root's verdict, which any pass above may change. */
    hold_by_roots(triage);
}

struct report *triage_log(const struct log *log, struct classifier *classifier,
                          const struct triage_options *options)
{
    struct triage triage = {
        .log = log,
        .classifier = classifier,
        .reference = options->reference,
        .leak_kinds = options->leak_kinds,
        .report = report_new(),
        .judgements = g_ptr_array_new_with_free_func(g_free),
    };

    describe_run(&triage);
    objects_make_findings(&triage);
    judge_records(&triage);
    relate_errors(&triage);
    relate_leaks(&triage);
    group_judgements(&triage);
    note_what_logs_lack(&triage);

    g_ptr_array_unref(triage.judgements);
    g_ptr_array_unref(triage.leaks);
    g_ptr_array_unref(triage.misuses);
    g_ptr_array_unref(triage.others);
    return triage.report;
}
