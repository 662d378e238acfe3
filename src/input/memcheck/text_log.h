/* SPDX-License-Identifier: MIT */
/* Reads Memcheck's text, a line at a time. */
#ifndef VGCL_INPUT_MEMCHECK_TEXT_LOG_H
#define VGCL_INPUT_MEMCHECK_TEXT_LOG_H

#include "input/memcheck/collector.h"

struct text_log;

struct text_log *text_log_new(const struct reading *reading);

/* May change the line. Only a file's last one may be unterminated. */
void text_log_take(struct text_log *reader, char *line, bool terminated);

/* Whether any line so far had Valgrind's marker. */
bool text_log_has_begun(const struct text_log *reader);

/* Whether some line has said what only Memcheck says. */
bool text_log_has_found(const struct text_log *reader);

/* Hands its processes to the collector and frees the reader. */
void text_log_finish(struct text_log *reader);

#endif
