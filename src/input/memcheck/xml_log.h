/* SPDX-License-Identifier: MIT */
/* Reads Memcheck's XML, protocols 2 to 6, however many documents a file holds. */
#ifndef VGCL_INPUT_MEMCHECK_XML_LOG_H
#define VGCL_INPUT_MEMCHECK_XML_LOG_H

#include "input/memcheck/collector.h"

/* Reads to the end, or to a text log after a document. Failure is left in source->error. */
void xml_log_read(const struct reading *reading);

/* Whether a source begins like such a log. */
bool xml_log_starts(const struct source *source);

/* Whether one that is too short to tell begins as XML, and has no element of another format. */
bool xml_log_is_barely_begun(const struct source *source);

/* Whether the source's next line, given here, shows that such a log is under way. */
bool xml_log_shows_in(const char *line, const struct source *source);

#endif
