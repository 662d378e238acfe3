/* SPDX-License-Identifier: MIT */
/* Small string helpers. Results of type char * are for g_free(), unless made in place. */
#ifndef VGCL_UTIL_TEXT_H
#define VGCL_UTIL_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Appends bytes as UTF-8, reading those that are not valid UTF-8 as Latin-1. */
void text_append_utf8(GString *out, const char *bytes, size_t length);
char *text_to_utf8(const char *bytes);

/* Appends text that is safe on a terminal and in XML: control characters become \xNN or \uNNNN. */
void text_append_visible(GString *out, const char *text);

/* printf() through text_append_visible(). The format therefore cannot hold a line break. */
void text_printf(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Like text_printf(), followed by a line break. */
void text_line(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Removes terminal colour and cursor sequences in place. */
void text_strip_escapes(char *text);

/* Removes white space at both ends in place, and returns the new start. */
char *text_trim(char *text);

/* Reads a number that may have thousands separators, and advances *cursor past it. */
uint64_t text_read_number(const char **cursor);

uint64_t text_count_line_breaks(const char *text, size_t length);

/* Returns what follows the last slash of a path, or NULL for NULL. */
const char *text_base_name(const char *path);

/* Returned by value, so that text_count(n).text can be a printf() argument. */
struct short_text {
    char text[40];
};

struct short_text text_count(uint64_t count); /* "1,369" */
struct short_text text_size(uint64_t bytes);  /* "77 bytes", "12 KiB" */
const char *text_plural(uint64_t count);      /* "" or "s" */

#endif
