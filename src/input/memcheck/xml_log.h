/* SPDX-License-Identifier: MIT */
/* Reads Memcheck's XML, protocols 2 to 6, however many documents a file holds. */
#ifndef VGCL_INPUT_MEMCHECK_XML_LOG_H
#define VGCL_INPUT_MEMCHECK_XML_LOG_H

#include "input/memcheck/collector.h"

/* Returns whether it found any of Valgrind's output. Failure is left in source->error. */
bool xml_log_read(struct source *source, struct collector *collector);

#endif
