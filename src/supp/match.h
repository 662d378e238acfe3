/* SPDX-License-Identifier: MIT */
/* Matches rules against records as Valgrind does, in time proportional to lines times frames. */
#ifndef VGCL_SUPP_MATCH_H
#define VGCL_SUPP_MATCH_H

#include "supp/set.h"

/* What to assume where the log lacks a frame's mangled name or its object. */
enum doubt { DOUBT_IS_MISS, DOUBT_IS_MATCH };

/* Valgrind's wildcards: '*' for any run of bytes and '?' for any one. */
bool supp_glob(const char *pattern, const char *text);

/*
 * The texts that fun:, obj: and src: lines are matched against. The first two functions return NULL
 * if the log lacks the frame's mangled name or its object.
 */
const char *supp_symbol_of(const struct frame *frame);
const char *supp_object_of(const struct frame *frame);
const char *supp_file_of(const struct frame *frame);

/* Whether the line matches every frame whose mangled name (fun:) or object (obj:) the log lacks. */
bool supp_line_takes_unknown(const struct supp_line *line, enum doubt doubt);

/* The interned name that a fun: line without wildcards has in a demangled log, or "". */
const char *supp_line_demangled(struct supp_line *line);

/* Returns the file pattern of a src: line, for g_free(). Sets *number to its line, or 0 for any. */
char *supp_line_source(const struct supp_line *line, guint64 *number);

/*
 * Whether the rule matches the record, with `stack` in place of the record's own stack. Both the
 * stack and the rule are cut to `callers`.
 */
bool supp_matches(const struct supp_rule *rule, const struct record *record,
                  const struct stack *stack, unsigned callers, enum doubt doubt);

#endif
