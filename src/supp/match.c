/* SPDX-License-Identifier: MIT */
#include "supp/match.h"

#include "model/symbol.h"
#include "util/text.h"

#include <string.h>

#define UNKNOWN "???"

bool supp_glob(const char *pattern, const char *text)
{
    /* Only the latest star ever needs to take more, so nothing here is exponential. */
    const char *after_star = NULL;
    const char *star_end = NULL;

    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
            if (!*pattern)
                return true;
        } else if (*pattern == '?' || *pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool name_matches(struct supp_line *line, const char *name)
{
    if (!line->wild)
        return strcmp(line->pattern, name) == 0;
    if (line->last_subject != name) {
        line->last_subject = name;
        line->last_result = supp_glob(line->pattern, name);
    }
    return line->last_result;
}

static bool matches_anything(const struct supp_line *line)
{
    return *line->pattern && !line->pattern[strspn(line->pattern, "*")];
}

const char *supp_symbol_of(const struct frame *frame)
{
    return frame->symbol || frame->name ? frame->symbol : UNKNOWN;
}

const char *supp_object_of(const struct frame *frame)
{
    return frame->object || frame->file ? frame->object : UNKNOWN;
}

const char *supp_file_of(const struct frame *frame)
{
    return frame->file ? frame->file : UNKNOWN;
}

bool supp_line_takes_unknown(const struct supp_line *line, enum doubt doubt)
{
    if (line->type == SUPP_OBJ)
        return matches_anything(line) || doubt == DOUBT_IS_MATCH;
    return line->type == SUPP_FUN && line->wild &&
           (matches_anything(line) || (doubt == DOUBT_IS_MATCH && strchr("_*?", *line->pattern)));
}

const char *supp_line_demangled(struct supp_line *line)
{
    if (!line->last_subject) {
        g_autofree char *demangled = symbol_demangle(line->pattern);
        line->last_subject = intern(demangled ? demangled : "");
    }
    return line->last_subject;
}

char *supp_line_source(const struct supp_line *line, guint64 *number)
{
    const char *colon = strchr(line->pattern, ':');

    *number = colon ? g_ascii_strtoull(colon + 1, NULL, 10) : 0;
    return g_strndup(line->pattern, strcspn(line->pattern, ":"));
}

/* Valgrind takes `at` as an index among addresses, although `at` also counts inlined calls. */
static bool source_matches(const struct supp_line *line, const struct stack *stack, unsigned at)
{
    at = stack_depth_within(stack->frames, stack->depth, at);
    if (at >= stack->depth)
        return false;
    const struct frame *frame = stack->frames[at];
    guint64 number = 0;
    g_autofree char *file = supp_line_source(line, &number);

    return supp_glob(file, supp_file_of(frame)) && (!number || number == frame->line);
}

static bool line_matches(struct supp_line *line, const struct stack *stack, unsigned at,
                         enum doubt doubt)
{
    const struct frame *frame = stack->frames[at];

    if (line->type == SUPP_SRC)
        return source_matches(line, stack, at);
    const char *name = line->type == SUPP_FUN ? supp_symbol_of(frame) : supp_object_of(frame);
    if (name)
        return name_matches(line, name);
    if (line->type == SUPP_FUN && !line->wild)
        return supp_line_demangled(line) == frame->function;
    return supp_line_takes_unknown(line, doubt);
}

bool supp_matches(const struct supp_rule *rule, const struct record *record,
                  const struct stack *stack, unsigned callers, enum doubt doubt)
{
    if (!rule->kind || rule->kind != record->rule_kind || rule->extra != record->rule_extra ||
        (record->leak && !(record->leak & rule->leak_kinds)))
        return false;

    unsigned lines = MIN(rule->depth, callers);
    unsigned depth = stack->depth <= callers
                         ? stack->depth
                         : stack_depth_within(stack->frames, stack->depth, callers);
    unsigned after_dots = 0; /* as in supp_glob(); 0 until the first "..." */
    unsigned dots_end = 0;

    for (unsigned line = 0, at = 0; line < lines;) {
        if (rule->frames[line]->type == SUPP_DOTS) {
            after_dots = ++line;
            dots_end = at;
        } else if (at < depth && line_matches(rule->frames[line], stack, at, doubt)) {
            line++;
            at++;
        } else if (after_dots && at < depth) {
            line = after_dots;
            at = ++dots_end;
        } else {
            return false;
        }
    }
    return true;
}
