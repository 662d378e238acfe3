/* SPDX-License-Identifier: MIT */
/* Turns a log into a report: gives every record a verdict, and groups the records into findings. */
#ifndef VGCL_TRIAGE_TRIAGE_H
#define VGCL_TRIAGE_TRIAGE_H

#include "owners/reference.h"

/* The user's settings that affect verdicts. */
struct policy {
    struct classifier *classifier;
    struct reference *reference;
    unsigned leak_kinds;    /* the kinds of the user's own leaks that are reported */
    uint64_t device_budget; /* in bytes; 0 for none */
};

/*
 * Returns a new report, without ids or totals yet, and completes the coverage of the log's
 * processes. `policies` maps the settings key of every process's run to a struct policy. The report
 * points into the log, so free the report first.
 */
struct report *triage_log(struct log *log, GHashTable *policies);

#endif
