/* SPDX-License-Identifier: MIT */
/* From a log to a report: a verdict for every record, and findings from those. */
#ifndef VGCL_TRIAGE_TRIAGE_H
#define VGCL_TRIAGE_TRIAGE_H

#include "owners/reference.h"

/* What the user's settings bring to a verdict. */
struct policy {
    struct classifier *classifier;
    struct reference *reference;
    unsigned leak_kinds;    /* of the user's own leaks, those that are findings */
    uint64_t device_budget; /* in bytes; 0 for none */
};

/*
 * `policies` maps the settings key of every process's run to a struct policy. Completes the
 * processes' coverage. The report has neither ids nor totals yet. It points into the log, so free
 * it first.
 */
struct report *triage_log(struct log *log, GHashTable *policies);

#endif
