/* SPDX-License-Identifier: MIT */
/* The two pieces of syntax in a text log: the ==PID== marker and the frame line. */
#ifndef VGCL_INPUT_MEMCHECK_TEXT_SYNTAX_H
#define VGCL_INPUT_MEMCHECK_TEXT_SYNTAX_H

#include "model/frame.h"

struct text_marker {
    char *start;
    char *end;
    char sign; /* '=' for reports, '-' for verbose output, '*' for the program's messages */
    uint64_t pid;
};

/* Finds the first marker, with or without a time stamp, anywhere in the text. */
bool text_find_marker(char *text, struct text_marker *marker);

/* Whether trimmed text is "at 0xADDRESS: ..." or "by 0xADDRESS: ...". */
bool text_is_frame(const char *text);

/* Parses such text, changing it on the way. */
const struct frame *text_parse_frame(char *text);

#endif
