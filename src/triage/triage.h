/* SPDX-License-Identifier: MIT */
/* From a log to a report: a verdict for every record, and findings from those. */
#ifndef VGCL_TRIAGE_TRIAGE_H
#define VGCL_TRIAGE_TRIAGE_H

#include "owners/reference.h"

struct triage_options {
    unsigned leak_kinds;               /* of the user's own leaks, those that are findings */
    const struct reference *reference; /* or NULL */
};

/* The report has neither ids nor totals yet. It points into the log, so free it first. */
struct report *triage_log(const struct log *log, struct classifier *classifier,
                          const struct triage_options *options);

#endif
