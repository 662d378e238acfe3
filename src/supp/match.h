/* SPDX-License-Identifier: MIT */
/* Matches rules against records as Valgrind does, in time proportional to lines times frames. */
#ifndef VGCL_SUPP_MATCH_H
#define VGCL_SUPP_MATCH_H

#include "supp/set.h"

/* What to assume where the log lacks a frame's mangled name or its object. */
enum doubt { DOUBT_IS_MISS, DOUBT_IS_MATCH };

/* Valgrind's wildcards: '*' for any run of bytes and '?' for any one. */
bool supp_glob(const char *pattern, const char *text);

/* `stack` stands in for the record's first. Both it and the rule are cut to `callers`. */
bool supp_matches(const struct supp_rule *rule, const struct record *record,
                  const struct stack *stack, unsigned callers, enum doubt doubt);

#endif
