/* SPDX-License-Identifier: MIT */
/* Says which options of Valgrind or of the compiler would have allowed better verdicts. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/text.h"

void note_what_logs_lack(const struct triage *triage)
{
    uint64_t short_stacks = 0;
    uint64_t no_origin = 0;
    bool no_lines = false;
    bool no_objects = false;

    FOR_EACH(const struct judgement, judgement, triage->judgements) {
        const struct record *record = judgement->record;
        bool reported = judgement->verdict <= VERDICT_SUSPECT && judgement->finding->listed;
        /* With the tracker, arguments were checked where they were passed. */
        bool wanted = reported || (judgement->unjudged && !record_process(record)->tracking);
        if (record->fault == FAULT_UNINIT)
            no_origin += wanted && !record_detail(record, DETAIL_HEAP_ORIGIN) &&
                         !record_detail(record, DETAIL_STACK_ORIGIN);
        else if (judgement->view.cut && judgement->view.entry < 0 && record->stack->depth < 40)
            short_stacks += record->leak != LEAK_REACHABLE || judgement->unjudged;
        for (unsigned i = 1; (reported || judgement->unjudged) && i < record->stack->depth; i++)
            no_objects |= !record->stack->frames[i]->object && !record->stack->frames[i]->name &&
                          record->leak;
    }
    FOR_EACH(const struct finding, finding, triage->report->findings)
        no_lines |= finding_selected(finding, VERDICTS_OF_THE_USER) && finding->site &&
                    !finding->site->line;

    if (short_stacks)
        report_note(triage->report,
                    "stacks are too short to show who called in %s record%s; rerun Valgrind with "
                    "--num-callers=50",
                    text_count(short_stacks).text, text_plural(short_stacks));
    if (no_origin)
        report_note(triage->report,
                    "the origin of an uninitialised value is missing in %s record%s; %s",
                    text_count(no_origin).text, text_plural(no_origin),
                    triage->log->runs->len ? "run it again with --origins"
                                           : "rerun Valgrind with --track-origins=yes");
    if (triage->source_read_at) {
        g_autofree char *location = frame_location(triage->source_read_at);
        report_note(triage->report,
                    "%s reads the source of a transfer in flight, which is harmless, but Memcheck "
                    "then shows no other wrong access by that instruction; --in-flight=no does",
                    location);
    }
    if (no_objects)
        report_note(triage->report, "some frames have no symbols, as happens when a library is "
                                    "unloaded; rerun Valgrind with --keep-debuginfo=yes");
    if (no_lines)
        report_note(triage->report, "debug symbols are missing, so some findings have no line; "
                                    "build with -g, and do not strip");
}
