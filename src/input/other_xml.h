/* SPDX-License-Identifier: MIT */
/* Skips another tool's XML. Any logs quoted there, as in CTest's XML, are only escaped copies. */
#ifndef VGCL_INPUT_OTHER_XML_H
#define VGCL_INPUT_OTHER_XML_H

#include "input/memcheck/collector.h"

bool other_xml_starts(const struct source *source);

/* Consumes the document, but stops before any of Memcheck's own XML inside it. */
void other_xml_skip(const struct reading *reading);

#endif
