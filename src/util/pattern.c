/* SPDX-License-Identifier: MIT */
#include "util/pattern.h"

#include "util/diag.h"

#include <pcre2.h>
#include <string.h>

#define MOST_STEPS 2000000

/* JIT compilation takes about as long as searching this many bytes without it. */
#define BYTES_TO_REPAY 2048

struct pattern {
    char *text; /* NULL once the pattern is compiled */
    pcre2_code *code;
    bool sped_up;
    size_t patience; /* bytes left to search before JIT compilation; 0 for never */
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

static pcre2_code *compile(const char *text, const char *origin, GError **error)
{
    int problem = 0;
    PCRE2_SIZE offset = 0;
    PCRE2_UCHAR message[200];
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL);

    if (code)
        return code;
    pcre2_get_error_message(problem, message, sizeof message);
    fail(error, "%s: bad pattern, at offset %zu: %s", origin, offset, (char *)message);
    return NULL;
}

struct pattern *pattern_compile(const char *text, const char *origin, GError **error)
{
    struct pattern pattern = {.code = compile(text, origin, error)};

    return pattern.code ? g_memdup2(&pattern, sizeof pattern) : NULL;
}

struct pattern *pattern_new_built_in(const char *text)
{
    struct pattern pattern = {.text = g_strdup(text), .patience = BYTES_TO_REPAY};

    return g_memdup2(&pattern, sizeof pattern);
}

static pcre2_code *code_of(struct pattern *pattern)
{
    g_autofree char *text = g_steal_pointer(&pattern->text);
    GError *error = NULL;

    if (text && !(pattern->code = compile(text, text, &error)))
        g_error("%s", error->message);
    return pattern->code;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_code_free(pattern->code);
    g_free(pattern->text);
    g_free(pattern);
}

void pattern_speed_up(struct pattern *pattern)
{
    if (!pattern->sped_up)
        pcre2_jit_compile(code_of(pattern), PCRE2_JIT_COMPLETE);
    pattern->sped_up = true;
    pattern->patience = 0;
}

static void spend_patience(struct pattern *pattern, size_t bytes)
{
    if (bytes < pattern->patience)
        pattern->patience -= bytes;
    else
        pattern_speed_up(pattern);
}

enum pattern_result pattern_search(struct pattern *pattern, const char *subject)
{
    static const char zeros[64];
    struct scratch *scratch = own_scratch();
    size_t length = strlen(subject);

    if (pattern->patience)
        spend_patience(pattern, length);
    /* JIT code reads whole vectors, which Memcheck would report at a string's end. So it searches a
     * padded copy. */
    if (pattern->sped_up) {
        g_string_set_size(scratch->subject, length + sizeof zeros);
        memcpy(scratch->subject->str + length, zeros, sizeof zeros);
        subject = memcpy(scratch->subject->str, subject, length);
    }
    int result = pcre2_match(code_of(pattern), (PCRE2_SPTR)subject, length, 0, 0, scratch->data,
                             scratch->limits);
    if (result >= 0)
        return PATTERN_MATCH;
    return result == PCRE2_ERROR_NOMATCH ? PATTERN_MISS : PATTERN_TOO_SLOW;
}

const char *pattern_capture(struct pattern *pattern, const char *group, const char *subject)
{
    pcre2_match_data *data = pcre2_match_data_create_from_pattern(code_of(pattern), NULL);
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
    struct pattern *pattern = pattern_new_built_in(text);
    bool found = pattern_search(pattern, subject) == PATTERN_MATCH;

    pattern_free(pattern);
    return found;
}
