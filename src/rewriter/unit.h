/* SPDX-License-Identifier: MIT */
/* What one compilation took, and the steps that turn it into text that libclang can parse. */
#ifndef VGCL_REWRITER_UNIT_H
#define VGCL_REWRITER_UNIT_H

#include "rewriter/support.h"

/* The name of the source itself, while no file is known to hold it. */
#define SOURCE_NAME "<source>"

struct device {
    const char *identity;
    bool is_32_bit;
};

struct options {
    GPtrArray *of_preprocessor; /* words for Clang */
    GPtrArray *directories;     /* of -I */
    GHashTable *defined;        /* the set of names that those words define */
    GHashTable *quoted;         /* that of names whose values only the driver can unquote */
    const char *of_probe;
    const char *of_build; /* for the rewritten source */
};

/* Where a line of preprocessed text came from. */
struct line {
    unsigned offset;  /* in that text */
    const char *file; /* interned */
    unsigned number;
    const char *pragma; /* a loop's, which has been taken out of the text; or NULL */
};

struct unit {
    const char *directory;
    const char *source;
    GPtrArray *headers; /* names and contents, in turn */
    struct options options;
    const char *preprocessed; /* Clang's output; the request may already have it */

    GHashTable *macros; /* a name that the unit tests -> the driver's definition, or NULL */
    GHashTable *files;  /* an interned name -> its content, or NULL */
    char *text;         /* preprocessed, and without line markers */
    GArray *lines;      /* of struct line */
};

/* options.c */
struct options options_parse(const char *text);

/* macros.c. Asks the driver about the names that `files` newly test. Returns whether any were. */
bool macros_learn(struct unit *unit, const struct device *device);

/* Directives that make those names what they are for the driver. */
const char *macros_prelude(const struct unit *unit);

/* The unit's version of OpenCL C, such as 120. */
unsigned macros_version(const struct unit *unit);
bool macros_have_generic_pointers(const struct unit *unit);

/* preprocess.c. Sets the rest of the unit. */
void unit_preprocess(struct unit *unit, const struct device *device);

/* The words that tell Clang the language and the target, in a new array. */
GPtrArray *unit_dialect(const struct unit *unit, const struct device *device);

/* lines.c. Moves the lines of the source itself to any files nearby that it was read from. */
void unit_find_files(struct unit *unit, pid_t process);

const struct line *unit_line_at(const struct unit *unit, unsigned offset);

/* Replaces the word at each of these offsets of the text, which are in order, by a longer one. */
void unit_replace_all(struct unit *unit, const GArray *offsets, const char *old, const char *new);

/* The line as its author wrote it, if that is known, or else as it was preprocessed. */
const char *unit_quote(const struct unit *unit, const struct line *line);

/* "FILE:LINE", or "line LINE" of the source itself. */
const char *line_describe(const struct line *line);

#endif
