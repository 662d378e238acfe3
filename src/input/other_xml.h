/* SPDX-License-Identifier: MIT */
/* Passes over another tool's XML. The logs that it quotes, as CTest's does, are escaped copies. */
#ifndef VGCL_INPUT_OTHER_XML_H
#define VGCL_INPUT_OTHER_XML_H

#include "input/memcheck/collector.h"

bool other_xml_starts(const struct source *source);

/* Consumes the document, but stops short of Memcheck's own XML in it. */
void other_xml_skip(const struct reading *reading);

#endif
