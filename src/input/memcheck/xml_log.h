/* SPDX-License-Identifier: MIT */
/* Reads Memcheck's XML, protocols 2 to 6, however many documents a file holds. */
#ifndef VGCL_INPUT_MEMCHECK_XML_LOG_H
#define VGCL_INPUT_MEMCHECK_XML_LOG_H

#include "input/memcheck/collector.h"

/* Returns whether it found any of Valgrind's output. Failure is left in source->error. */
bool xml_log_read(const struct reading *reading);

/* Whether a source begins like such a log. */
bool xml_log_starts(const struct source *source);

/* The same for one that is too short to show more, unless it has another format's element. */
bool xml_log_is_barely_begun(const struct source *source);

/* Whether the source's next line, given here, shows that such a log is under way. */
bool xml_log_shows_in(const char *line, const struct source *source);

#endif
