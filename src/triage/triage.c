/* SPDX-License-Identifier: MIT */
#include "triage/triage.h"

#include "compare/identity.h"
#include "triage/judgement.h"
#include "triage/trend.h"
#include "util/array.h"
#include "util/text.h"

#include <string.h>

static void judge_records(const struct trial *trial)
{
    FOR_EACH(const struct record, record, trial->log->records) {
        struct judgement *judgement = g_new0(struct judgement, 1);
        judgement->record = record;
        judgement->view = classifier_view(trial->classifier, record->stack);
        judgement->site = judgement->view.site;
        if (record->suppressed_by)
            rule(judgement, VERDICT_SUPPRESSED,
                 intern_printf("The suppression '%s' matches it.", record->suppressed_by), NULL);
        else if (record->leak)
            judge_leak(trial, judgement);
        else
            judge_error(trial, judgement);
        g_ptr_array_add(trial->judgements, judgement);
    }
}

/* Of what a baseline lists, only the user's findings are something to accept. */
static bool is_acceptable(const struct finding *finding)
{
    return finding_selected(finding, VERDICTS_OF_THE_USER) || finding->accepted;
}

static void apply_baseline(struct report *report, struct report *baseline)
{
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();

    FOR_EACH(struct finding, entry, baseline->findings)
        if (is_acceptable(entry))
            g_ptr_array_add(accepted, entry);
    identity_pair(accepted, report->findings);

    FOR_EACH(struct finding, finding, report->findings) {
        if (g_steal_pointer(&finding->diff.partner) && finding->verdict <= VERDICT_SUSPECT) {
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

static int by_owner(gconstpointer left, gconstpointer right)
{
    const struct owner_total *a = left;
    const struct owner_total *b = right;

    ORDER_BY(COMPARE(a->verdict, b->verdict));
    ORDER_BY(COMPARE(b->tally.bytes, a->tally.bytes));
    return g_strcmp0(a->name, b->name);
}

static struct tally *owner_tally(struct report *report, enum verdict verdict, const char *name)
{
    struct owner_total wanted = {verdict, name, {0}};

    for (guint i = 0; i < report->owners->len; i++) {
        struct owner_total *owner = &g_array_index(report->owners, struct owner_total, i);
        if (owner->verdict == verdict && owner->name == name)
            return &owner->tally;
    }
    g_array_append_val(report->owners, wanted);
    return &g_array_index(report->owners, struct owner_total, report->owners->len - 1).tally;
}

static void add_up(struct report *report)
{
    FOR_EACH(struct finding, finding, report->findings) {
        if (finding->holder && finding->holder->verdict == VERDICT_SUPPRESSED) {
            finding->verdict = VERDICT_SUPPRESSED;
            finding->reason = "It is held by a finding that is suppressed.";
        }
        struct tally tally = {.records = finding->tally.records,
                              .bytes = finding->evidence.record_bytes};
        const char *name = finding->vendor;
        if (finding->verdict == VERDICT_USER)
            name = finding->listed ? NULL : intern("not freed");
        else if (finding->verdict == VERDICT_SUPPRESSED)
            name = NULL;
        report->records += tally.records;
        tally_add(&report->totals[finding->verdict], &tally);
        if (tally.records)
            tally_add(owner_tally(report, finding->verdict, name), &tally);
    }
    g_array_sort(report->owners, by_owner);
}

static void note_what_is_missing(const struct trial *trial)
{
    uint64_t short_stacks = 0;
    uint64_t no_origin = 0;
    bool no_lines = false;
    bool no_objects = false;

    FOR_EACH(const struct judgement, judgement, trial->judgements) {
        const struct record *record = judgement->record;
        bool reported = judgement->verdict <= VERDICT_SUSPECT && judgement->finding->listed;
        if (record->fault == FAULT_UNINIT)
            no_origin += (reported || judgement->unjudged) &&
                         !record_detail(record, DETAIL_HEAP_ORIGIN) &&
                         !record_detail(record, DETAIL_STACK_ORIGIN);
        else if (judgement->view.cut && judgement->view.entry < 0 && record->stack->depth < 40)
            short_stacks += record->leak != LEAK_REACHABLE || judgement->unjudged;
        for (unsigned i = 1; (reported || judgement->unjudged) && i < record->stack->depth; i++)
            no_objects |= !record->stack->frames[i]->object && !record->stack->frames[i]->name &&
                          record->leak;
    }
    FOR_EACH(const struct finding, finding, trial->report->findings)
        no_lines |= finding_selected(finding, VERDICTS_OF_THE_USER) && finding->site &&
                    !finding->site->line;

    if (short_stacks)
        report_note(trial->report,
                    "stacks are too short to show who called in %s record%s; rerun Valgrind with "
                    "--num-callers=50",
                    text_count(short_stacks).text, text_plural(short_stacks));
    if (no_origin)
        report_note(trial->report,
                    "the origin of an uninitialised value is missing in %s record%s; rerun "
                    "Valgrind with --track-origins=yes",
                    text_count(no_origin).text, text_plural(no_origin));
    if (no_objects)
        report_note(trial->report, "some frames have no symbols, as happens when a library is "
                                   "unloaded; rerun Valgrind with --keep-debuginfo=yes");
    if (no_lines)
        report_note(trial->report, "debug symbols are missing, so some findings have no line; "
                                   "build with -g, and do not strip");
}

/* Whether a driver ran in some process that the tracker saw no call of. */
static bool tracker_missed(const struct trial *trial)
{
    const struct log *log = trial->log;

    FOR_EACH(const char, object, log->unwatched) {
        struct ownership own =
            classifier_frame(trial->classifier, frame_intern(&(struct frame){.object = object}));
        if (own.role == ROLE_VENDOR && !own.loader)
            return true;
    }
    return !log->attached && classifier_drivers(trial->classifier)->len;
}

static void describe_run(const struct trial *trial)
{
    const struct log *log = trial->log;
    struct report *report = trial->report;
    bool missed = log->tracker && tracker_missed(trial);

    report->command = log->command;
    report->valgrind_version = log->valgrind_version;
    report->complete = log->complete;
    report->memcheck = log->memcheck;
    report->tracked = log->tracker && !missed;
    g_ptr_array_extend(report->warnings, log->warnings, NULL, NULL);
    g_array_append_vals(report->resident, log->samples->data, log->samples->len);
    report->resident_bytes_per_minute = trend_of_memory(log->samples).per_minute;

    g_array_append_vals(report->drivers, log->drivers->data, log->drivers->len);
    if (!log->drivers->len)
        FOR_EACH(const char, object, classifier_drivers(trial->classifier))
            g_array_append_vals(report->drivers, &(struct driver){.object = object}, 1);

    const char *unattached =
        "the tracker could not attach, so OpenCL objects were not tracked: the "
        "program loads, with dlopen, an OpenCL library that has no layers";
    if (missed && log->memcheck) {
        report_note(report, "%s", unattached);
    } else if (missed) {
        g_ptr_array_add(report->warnings, (void *)unattached);
        report->complete = false;
    }
    if (!log->tracker && report->drivers->len)
        report_note(report, "objects were not tracked, and one that stays reachable looks like the "
                            "driver's own memory; 'vgcl run' tracks them");
    if (log->tracker && !log->memcheck)
        report_note(report, "host memory was not checked, as the program ran without Valgrind");
    if (log->tracker && !log->memcheck && !log->attached && !missed)
        report_note(report, "the tracker saw no OpenCL call");
}

struct report *triage(const struct log *log, struct classifier *classifier,
                      const struct triage_options *options)
{
    struct trial trial = {
        .log = log,
        .classifier = classifier,
        .reference = options->reference,
        .leak_kinds = options->leak_kinds,
        .report = report_new(),
        .judgements = g_ptr_array_new_with_free_func(g_free),
    };

    describe_run(&trial);
    objects_make_findings(&trial);
    judge_records(&trial);
    relate_errors(&trial);
    relate_leaks(&trial);
    group_judgements(&trial);
    identity_assign(trial.report->findings);
    identity_assign(trial.report->live);
    note_what_is_missing(&trial);
    if (options->baseline)
        apply_baseline(trial.report, options->baseline);
    add_up(trial.report);
    g_ptr_array_sort(trial.report->findings, finding_order);
    g_ptr_array_sort(trial.report->live, finding_order);

    g_ptr_array_unref(trial.judgements);
    g_ptr_array_unref(trial.leaks);
    g_ptr_array_unref(trial.misuses);
    g_ptr_array_unref(trial.others);
    return trial.report;
}
