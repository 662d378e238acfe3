/* SPDX-License-Identifier: MIT */
/* Reads a file as a stream of bytes. Unpacks gzip, drops a byte-order mark and converts UTF-16. */
#ifndef VGCL_UTIL_SOURCE_H
#define VGCL_UTIL_SOURCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct source {
    char *name;
    char *data; /* the bytes read and not yet consumed, followed by a NUL */
    size_t length;
    GError *error; /* once set, the stream has ended */
    bool cut;      /* the gzip data ends early, or is corrupt from some point on */

    bool foreign; /* holds a log of a Valgrind tool other than Memcheck */
    bool lenient; /* the file need not be a log, so other content is no error */

    /* The file's original encoding, for callers that care whether Valgrind could read it. */
    bool packed;
    bool had_bom;
    bool utf16;

    struct source_state *state;
};

/* "-" is stdin. Returns NULL with *error set. */
struct source *source_open(const char *path, GError **error);

/* Frees the source. Returns false, moving its error to *error, if it had one. */
bool source_close(struct source *source, GError **error);

/* Reads more, which may move `data`. Returns false at the end. */
bool source_fill(struct source *source);

/* Reads until `data` holds `length` bytes. Returns false if the stream ends first. */
bool source_need(struct source *source, size_t length);

/* Reads all that is left, up to LIMIT_WHOLE_FILE. Returns false with source->error set. */
bool source_read_all(struct source *source);

void source_consume(struct source *source, size_t length);

/* Returns the number of the line that `data` starts on, counted from 1. */
uint64_t source_line_number(struct source *source);

/* Ends the stream with the error "NAME:LINE: MESSAGE". Always returns false. */
bool source_fail(struct source *source, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Copies the next line into `line`, without its line break or NULs, and does not consume it.
 * Returns the number of bytes to consume for that line, or 0 at the end.
 */
size_t source_peek_line(struct source *source, GString *line);

/*
 * Searches a file for `text`. Returns the file's decoded size if the text is absent. Returns 0 if
 * the text is present, or if the path is not a readable regular file.
 */
uint64_t source_size_without(const char *path, const char *text);

/* Bytes read from all files so far, for a progress display. */
uint64_t source_bytes_read(void);

#endif
