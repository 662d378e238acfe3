/* SPDX-License-Identifier: MIT */
/* Says what was checked. */
#include "triage/judgement.h"

#include "triage/trend.h"
#include "util/array.h"

/* Whether a driver ran in some process that the tracker saw no call of. */
static bool tracker_missed(const struct triage *triage)
{
    const struct log *log = triage->log;

    FOR_EACH(const char, object, log->unwatched) {
        struct ownership own =
            classifier_frame(triage->classifier, frame_intern(&(struct frame){.object = object}));
        if (own.role == ROLE_VENDOR && !own.loader)
            return true;
    }
    return !log->attached && classifier_drivers(triage->classifier)->len;
}

void describe_run(const struct triage *triage)
{
    const struct log *log = triage->log;
    struct report *report = triage->report;
    bool missed = log->tracker && tracker_missed(triage);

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
        FOR_EACH(const char, object, classifier_drivers(triage->classifier))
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
