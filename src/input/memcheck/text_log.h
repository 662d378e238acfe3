/* SPDX-License-Identifier: MIT */
/* Reads Memcheck's text, a line at a time. */
#ifndef VGCL_INPUT_MEMCHECK_TEXT_LOG_H
#define VGCL_INPUT_MEMCHECK_TEXT_LOG_H

#include "input/lines.h"

extern const struct line_reader text_log_reader;

#endif
