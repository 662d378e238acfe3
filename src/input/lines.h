/* SPDX-License-Identifier: MIT */
/* Reads a file as lines of text, whatever else a terminal or a CI job has mixed into the file. */
#ifndef VGCL_INPUT_LINES_H
#define VGCL_INPUT_LINES_H

#include "input/memcheck/collector.h"

/* The reader of one tool's text. `state` is what start() returned. */
struct line_reader {
    void *(*start)(const struct reading *reading);

    /*
     * Returns whether the reader has used the line, and may then have changed it. Only a file's
     * last line may be unterminated.
     */
    bool (*take)(void *state, char *line, bool terminated);

    /* Whether a line was surely the tool's. Until then, skim.h passes over unlikely text. */
    bool (*has_found)(const void *state);

    /* Whether the tool's log is under way, so that XML is only the program's output. Optional. */
    bool (*has_begun)(const void *state);

    /* Hands the processes that were read to the collector, and frees the state. */
    void (*finish)(void *state);
};

/*
 * Offers each line to the readers in turn, until one takes it. The table ends with NULL. Stops
 * before a line that starts an XML log, and leaves that line unconsumed. A failure is left in
 * source->error.
 */
void lines_read(const struct reading *reading, const struct line_reader *const *table);

#endif
