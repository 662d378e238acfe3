/* SPDX-License-Identifier: MIT */
/* Reads a file as lines of text, whatever else a terminal or a CI job has mixed into it. */
#ifndef VGCL_INPUT_LINES_H
#define VGCL_INPUT_LINES_H

#include "input/memcheck/collector.h"

/*
 * Stops before a line that starts an XML log, leaving it unconsumed. Failure is left in
 * source->error.
 */
void lines_read(const struct reading *reading);

#endif
