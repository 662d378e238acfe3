/* SPDX-License-Identifier: MIT */
/* A file as a stream of bytes, with gzip, a byte-order mark and UTF-16 undone. */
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
    bool cut;      /* the packed stream ends early, or is corrupt from some point on */

    bool foreign; /* some of it is another tool's */
    bool lenient; /* it need not be a log, so what is none is passed over */

    /* What was undone, for callers that care whether Valgrind could read the file. */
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

/* Reads until `length` bytes are there. Returns false if the stream ends first. */
bool source_need(struct source *source, size_t length);

/* Reads all that is left, up to LIMIT_WHOLE_FILE. Returns false with source->error set. */
bool source_read_all(struct source *source);

void source_consume(struct source *source, size_t length);

/* The line that `data` is on, from 1. */
uint64_t source_line_number(struct source *source);

/* Ends the stream with the error "NAME:LINE: MESSAGE". Always returns false. */
bool source_fail(struct source *source, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Replaces `line` with the next one, without its line break or NULs, and does not consume it.
 * Returns the number of bytes to consume for it, which is 0 at the end.
 */
size_t source_peek_line(struct source *source, GString *line);

/*
 * The size of a file that lacks the text; 0 if it has it, or is
 * no regular file that can be read.
 */
uint64_t source_size_without(const char *path, const char *text);

/* Bytes read from all files so far, for a progress display. */
uint64_t source_bytes_read(void);

#endif
