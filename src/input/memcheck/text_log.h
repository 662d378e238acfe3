/* SPDX-License-Identifier: MIT */
/* Reads Memcheck's text, a line at a time. */
#ifndef VGCL_INPUT_MEMCHECK_TEXT_LOG_H
#define VGCL_INPUT_MEMCHECK_TEXT_LOG_H

#include "input/memcheck/collector.h"

struct text_log;

struct text_log *text_log_new(const struct reading *reading);

/* Reads one line, and may modify it. Only a file's last line may be unterminated. */
void text_log_take(struct text_log *reader, char *line, bool terminated);

/* Whether any line so far had Valgrind's ==PID== marker. */
bool text_log_has_begun(const struct text_log *reader);

/* Whether any line so far showed that this is a Memcheck log. */
bool text_log_has_found(const struct text_log *reader);

/* Hands the processes that were read to the collector, and frees the reader. */
void text_log_finish(struct text_log *reader);

#endif
