/* SPDX-License-Identifier: MIT */
/* Says which options of Valgrind or of the compiler would have allowed better verdicts. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/text.h"

#define MOST_LISTED 8

static const char *list_some(const GPtrArray *texts)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (guint i = 0; i < MIN(texts->len, MOST_LISTED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)texts->pdata[i]);
    if (texts->len > MOST_LISTED)
        g_string_append_printf(list, " and %u more", texts->len - MOST_LISTED);
    return intern(list->str);
}

void note_what_logs_lack(const struct triage *triage)
{
    uint64_t short_stacks = 0;
    uint64_t no_origin = 0;
    bool memcheck = triage->report->memcheck;
    bool no_lines = false;
    bool no_objects = false;

    FOR_EACH(const struct judgement, judgement, triage->judgements) {
        const struct record *record = judgement->record;
        bool reported = judgement->verdict <= VERDICT_SUSPECT && judgement->finding->listed;
        /* With the tracker, OpenCL's arguments were checked where they were passed. */
        bool wanted =
            reported || (judgement->unjudged && (!record_process(record)->tracking ||
                                                 (judgement->view.family && !record->rule_extra)));
        if (record->fault == FAULT_UNINIT)
            no_origin +=
                wanted && !record_process(record)->memcheck.origins && !record_has_origin(record);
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
        report_note(triage->report, "stacks are too short to show who called in %s record%s; %s",
                    text_count(short_stacks).text, text_plural(short_stacks),
                    memcheck ? "rerun Valgrind with --num-callers=50" : SANITIZER_STACK_ADVICE);
    if (no_origin)
        report_note(triage->report,
                    "the origin of an uninitialised value is missing in %s record%s; %s",
                    text_count(no_origin).text, text_plural(no_origin),
                    triage->log->runs->len ? "run it again with --origins"
                                           : "rerun Valgrind with --track-origins=yes");
    if (triage->log->skipped->len)
        report_note(triage->report,
                    "these were not read, so name or unpack any that hold Memcheck's logs: %s",
                    list_some(triage->log->skipped));
    if (no_objects && memcheck)
        report_note(triage->report, "some frames have no symbols, as happens when a library is "
                                    "unloaded; rerun Valgrind with --keep-debuginfo=yes");
    if (no_lines)
        report_note(triage->report, "debug symbols are missing, so some findings have no line; "
                                    "build with -g, and do not strip");
}
