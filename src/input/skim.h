/* SPDX-License-Identifier: MIT */
/* Passes quickly over text in which no reader could find the start of a log. */
#ifndef VGCL_INPUT_SKIM_H
#define VGCL_INPUT_SKIM_H

#include "util/source.h"

/*
 * Consumes whole lines, up to a few kilobytes before the next sign of a log or the end. Returns
 * how many bytes from there it has looked at already.
 */
size_t skim_to_log(struct source *source);

/* Skims likewise, and tells whether that sign is of a text log rather than of XML or the end. */
bool skim_finds_text_next(struct source *source);

#endif
