/* SPDX-License-Identifier: MIT */
/* Reads Memcheck's text, whatever else a terminal or a CI job has mixed into it. */
#ifndef VGCL_INPUT_MEMCHECK_TEXT_LOG_H
#define VGCL_INPUT_MEMCHECK_TEXT_LOG_H

#include "input/memcheck/collector.h"

/*
 * Returns whether it found any of Valgrind's output. Stops before a line that starts an XML log,
 * leaving it unconsumed. Failure is left in source->error.
 */
bool text_log_read(const struct reading *reading);

#endif
