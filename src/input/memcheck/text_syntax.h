/* SPDX-License-Identifier: MIT */
/* The syntax of a text log: the ==PID== marker, frame lines, and the prose around a pasted log. */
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

/* Skips what is left of a marker whose start is missing, as in "04== ". */
const char *text_skip_cut_marker(const char *text);

/* Whether a trimmed line reads like a person's sentence, or ends a quotation as ``` does. */
bool text_is_prose(const char *text);

/* Whether a trimmed line ends like a complete frame or a complete description of a block. */
bool text_is_whole(const char *text);

/*
 * Returns the '(' that matches a final ')', if it starts a word; or NULL. Paths and C++ names may
 * nest parentheses.
 */
char *text_last_group(char *text, size_t length);

/* Whether trimmed text is "at 0xADDRESS: ..." or "by 0xADDRESS: ...". */
bool text_is_frame(const char *text);

/* Parses text that text_is_frame() accepts. Modifies the text. */
const struct frame *text_parse_frame(char *text);

#endif
