/* SPDX-License-Identifier: MIT */
/* PCRE2 patterns. */
#ifndef VGCL_UTIL_PATTERN_H
#define VGCL_UTIL_PATTERN_H

#include <glib.h>
#include <stdbool.h>

struct pattern;

/* `origin` starts the error message. Returns NULL with *error set. */
struct pattern *pattern_compile(const char *text, const char *origin, GError **error);

/*
 * For a pattern in vgcl's own code or rules. The pattern is compiled on first use, and JIT-compiled
 * once it has searched enough text to repay the cost.
 */
struct pattern *pattern_new_built_in(const char *text);
void pattern_free(struct pattern *pattern);

/* JIT-compiles the pattern, unless that is done. Worthwhile for more than a few dozen subjects. */
void pattern_speed_up(struct pattern *pattern);

enum pattern_result { PATTERN_MISS, PATTERN_MATCH, PATTERN_TOO_SLOW };

/* Looks for a match anywhere in the subject. Only one thread at a time may use a pattern. */
enum pattern_result pattern_search(struct pattern *pattern, const char *subject);

/* What the named group matched, interned; NULL if there is no such group or no match. */
const char *pattern_capture(struct pattern *pattern, const char *group, const char *subject);

/* Compiles a built-in pattern, searches once and frees it. For patterns that are seldom used. */
bool pattern_found(const char *text, const char *subject);

#endif
