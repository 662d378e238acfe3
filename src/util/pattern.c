/* SPDX-License-Identifier: MIT */
#include "util/pattern.h"

#include "util/diag.h"

#include <pcre2.h>

#define MOST_STEPS 2000000

struct pattern {
    pcre2_code *code;
    bool sped_up;
};

/* Matching keeps tens of kilobytes of scratch space, so the patterns of a thread share it. */
struct scratch {
    pcre2_match_data *data;
    pcre2_match_context *limits;
    GString *subject;
};

static void scratch_free(void *data)
{
    struct scratch *scratch = data;

    pcre2_match_data_free(scratch->data);
    pcre2_match_context_free(scratch->limits);
    g_string_free(scratch->subject, TRUE);
    g_free(scratch);
}

static struct scratch *own_scratch(void)
{
    static GPrivate key = G_PRIVATE_INIT(scratch_free);
    struct scratch *scratch = g_private_get(&key);

    if (!scratch) {
        scratch = g_new(struct scratch, 1);
        *scratch = (struct scratch){pcre2_match_data_create(1, NULL),
                                    pcre2_match_context_create(NULL), g_string_new(NULL)};
        pcre2_set_match_limit(scratch->limits, MOST_STEPS);
        g_private_set(&key, scratch);
    }
    return scratch;
}

struct pattern *pattern_compile(const char *text, const char *origin, GError **error)
{
    int problem = 0;
    PCRE2_SIZE offset = 0;
    PCRE2_UCHAR message[200];
    struct pattern pattern = {
        .code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL)};

    if (pattern.code)
        return g_memdup2(&pattern, sizeof pattern);
    pcre2_get_error_message(problem, message, sizeof message);
    fail(error, "%s: bad pattern, at offset %zu: %s", origin, offset, (char *)message);
    return NULL;
}

void pattern_free(struct pattern *pattern)
{
    if (pattern)
        pcre2_code_free(pattern->code);
    g_free(pattern);
}

void pattern_speed_up(struct pattern *pattern)
{
    if (!pattern->sped_up)
        pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
    pattern->sped_up = true;
}

enum pattern_result pattern_search(struct pattern *pattern, const char *subject)
{
    static const char zeros[64];
    struct scratch *scratch = own_scratch();

    /* The machine code reads whole vectors, which Memcheck would report at a string's end. */
    if (pattern->sped_up)
        subject =
            g_string_append_len(g_string_assign(scratch->subject, subject), zeros, sizeof zeros)
                ->str;
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)subject, PCRE2_ZERO_TERMINATED, 0, 0,
                             scratch->data, scratch->limits);
    if (result >= 0)
        return PATTERN_MATCH;
    return result == PCRE2_ERROR_NOMATCH ? PATTERN_MISS : PATTERN_TOO_SLOW;
}

const char *pattern_capture(struct pattern *pattern, const char *group, const char *subject)
{
    pcre2_match_data *data = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    const char *captured = NULL;
    PCRE2_UCHAR *text = NULL;
    PCRE2_SIZE length = 0;

    if (pcre2_match(pattern->code, (PCRE2_SPTR)subject, PCRE2_ZERO_TERMINATED, 0, PCRE2_NO_JIT,
                    data, own_scratch()->limits) > 0 &&
        pcre2_substring_get_byname(data, (PCRE2_SPTR)group, &text, &length) == 0)
        captured = g_intern_string((char *)text);
    pcre2_substring_free(text);
    pcre2_match_data_free(data);
    return captured;
}

bool pattern_found(const char *text, const char *subject)
{
    struct pattern *pattern = pattern_compile(text, text, NULL);

    g_assert(pattern);
    bool found = pattern_search(pattern, subject) == PATTERN_MATCH;
    pattern_free(pattern);
    return found;
}
