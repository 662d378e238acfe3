/* SPDX-License-Identifier: MIT */
/* A *unit* is the input of one compilation. These steps turn it into text for libclang to parse. */
#ifndef VGCL_REWRITER_UNIT_H
#define VGCL_REWRITER_UNIT_H

#include "rewriter/support.h"

/* The file name given to the program's source string, unless a file is found that holds it. */
#define SOURCE_NAME "<source>"

struct device {
    const char *identity;
    bool is_32_bit;
};

struct options {
    GPtrArray *of_preprocessor; /* -D and -U options for Clang */
    GPtrArray *directories;     /* from -I options */
    GHashTable *defined;        /* the set of macros that those -D options define */
    GHashTable *quoted;         /* the set of -D macros whose values only the driver can unquote */
    const char *of_probe;
    const char *of_build; /* the build options for the rewritten source */
};

/* Where a line of preprocessed text came from. */
struct line {
    unsigned offset;  /* in that text */
    const char *file; /* interned */
    unsigned number;
    const char *pragma; /* an unroll pragma that was taken out of the text, or NULL */
};

struct unit {
    const char *directory;
    const char *source;
    GPtrArray *headers; /* names and contents, alternating */
    struct options options;
    const char *preprocessed; /* Clang's output; the request may already have it */

    GHashTable *macros; /* a name that the unit tests -> the driver's definition, or NULL */
    GHashTable *files;  /* an interned name -> its content, or NULL */
    char *text;         /* preprocessed, and without line markers */
    GArray *lines;      /* of struct line */
};

/* options.c */
struct options options_parse(const char *text);

/*
 * macros.c. Asks the driver for the definitions of the macros that `files` test and that are not
 * yet known. Returns whether there were any such macros.
 */
bool macros_learn(struct unit *unit, const struct device *device);

/* Returns directives that define or undefine those macros as the driver does. */
const char *macros_prelude(const struct unit *unit);

/* The unit's version of OpenCL C, such as 120. */
unsigned macros_version(const struct unit *unit);
bool macros_have_generic_pointers(const struct unit *unit);

/* preprocess.c. Sets the unit's fields from `preprocessed` on, or calls refuse(). */
void unit_preprocess(struct unit *unit, const struct device *device);

/* Returns a new array of the options that tell Clang the language and the target. */
GPtrArray *unit_dialect(const struct unit *unit, const struct device *device);

/*
 * lines.c. Searches near the process for files that the source string was read from, and attributes
 * its lines to those files.
 */
void unit_find_files(struct unit *unit, pid_t process);

const struct line *unit_line_at(const struct unit *unit, unsigned offset);

/* Replaces `old` by `new`, which is longer, at each of these ascending offsets in the text. */
void unit_replace_all(struct unit *unit, const GArray *offsets, const char *old, const char *new);

/* The line as its author wrote it, if that is known, or else as it was preprocessed. */
const char *unit_quote(const struct unit *unit, const struct line *line);

/* Returns "FILE:LINE", or "line LINE" for a line of the source string. */
const char *line_describe(const struct line *line);

#endif
