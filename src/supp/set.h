/* SPDX-License-Identifier: MIT */
/* Suppression rules in memory, and writing them back as text. */
#ifndef VGCL_SUPP_SET_H
#define VGCL_SUPP_SET_H

#include "model/record.h"

/* Valgrind keeps only this many of a rule's frame lines, unless --num-callers says otherwise. */
#define DEFAULT_CALLERS 12
#define MOST_CALLERS 500

enum supp_line_type { SUPP_OTHER, SUPP_DOTS, SUPP_FUN, SUPP_OBJ, SUPP_SRC };

/* One trimmed line. A set holds each distinct line once. */
struct supp_line {
    const char *text;    /* the bytes as read */
    const char *pattern; /* after "fun:" and so on, as UTF-8 */
    enum supp_line_type type;
    unsigned index; /* dense within the set */
    bool wild;

    /*
     * The matcher's last answer, cached because neighbouring frames mostly share their object. A
     * fun: line without wildcards keeps its demangled name in `last_subject` instead.
     */
    const char *last_subject;
    bool last_result;
};

struct supp_rule {
    const char *name;
    const char *file;
    unsigned line_number;
    const char *comments; /* the comment and blank lines before it, or NULL */

    const struct supp_line *kind_line;
    const char *kind;    /* interned; NULL for another tool's entry, whose body is not understood */
    const char *extra;   /* interned, or NULL */
    unsigned leak_kinds; /* for a Leak rule */

    struct supp_line **frames;
    unsigned depth;
    struct supp_line **rows; /* everything between the name and the brace, comments too */
    unsigned row_count;

    bool dropped;
};

enum supp_severity {
    SUPP_WARNING,
    SUPP_REPAIRED, /* Valgrind would refuse the file, but its meaning is plain */
    SUPP_FATAL,
};

struct supp_problem {
    const char *file;
    unsigned line_number;
    enum supp_severity severity;
    const char *message;
};

struct supp_set {
    /* Each is a struct supp_rule. A rule without `kind_line` holds a file's closing comments. */
    GPtrArray *rules;
    GArray *problems; /* of struct supp_problem */
    GPtrArray *lines; /* of struct supp_line, by index */
    GHashTable *line_table;
    GStringChunk *strings;
};

struct supp_set *supp_set_new(void);
void supp_set_free(struct supp_set *set);

/* Finds or adds the line with this trimmed text. The set owns the line. */
struct supp_line *supp_set_line(struct supp_set *set, const char *text);

void supp_set_problem(struct supp_set *set, const char *file, unsigned line_number,
                      enum supp_severity severity, const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Fails with the first fatal problem, if there is one. */
bool supp_set_check(const struct supp_set *set, GError **error);

/* Appends the entry from brace to brace. */
void supp_rule_write(const struct supp_rule *rule, GString *out);

#endif
