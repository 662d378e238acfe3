/* SPDX-License-Identifier: MIT */
/* Reads Memcheck's XML, protocols 2 to 6, however many documents a file holds. */
#ifndef VGCL_INPUT_MEMCHECK_XML_LOG_H
#define VGCL_INPUT_MEMCHECK_XML_LOG_H

#include "input/memcheck/collector.h"

/* Reads to the end, or to a text log after a document. Failure is left in source->error. */
void xml_log_read(const struct reading *reading);

/* Whether a source begins like Memcheck's XML. */
bool xml_log_starts(const struct source *source);

/*
 * Whether a source that is too short to identify begins as XML, with no element of another format.
 */
bool xml_log_is_barely_begun(const struct source *source);

/* Whether `line`, the source's next line, shows that Memcheck's XML starts or continues here. */
bool xml_log_shows_in(const char *line, const struct source *source);

#endif
