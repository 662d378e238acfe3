/* SPDX-License-Identifier: MIT */
/* Passes quickly over text in which no reader could find the start of a log. */
#ifndef VGCL_INPUT_SKIM_H
#define VGCL_INPUT_SKIM_H

#include "util/source.h"

struct skim {
    size_t scanned; /* bytes that were looked at and not consumed */
    bool at_text;   /* the sign is of a text log, rather than of XML or the end */
};

/* Consumes whole lines, up to a few kilobytes before the next sign of a log or the end. */
struct skim skim_to_log(struct source *source);

#endif
