/* SPDX-License-Identifier: MIT */
/*
 * A pattern can only cover a line that contains each of its literal runs. So every pattern is filed
 * under its rarest gram (a few literal bytes), and a line tries only the patterns filed under grams
 * that it contains.
 */
#include "supp/line_index.h"

#include "supp/name_index.h"
#include "util/array.h"

#include <string.h>

#define GRAM 6

/* With this few patterns, trying them all is quicker. */
#define FEW_PATTERNS 24

struct answer {
    GPtrArray *coverers;
    bool known;
};

struct line_index {
    GHashTable *filed;  /* gram -> GPtrArray of struct supp_line */
    GPtrArray *unfiled; /* tried for every line */
    unsigned lengths;   /* a bit for each length that a filed gram has */
    struct answer *answers;
    unsigned line_count;
};

/* Like supp_glob(), but a wildcard in `narrow` is matched only by a wildcard at least as wide. */
static bool pattern_covers(const char *wide, const char *narrow)
{
    const char *after_star = NULL;
    const char *star_end = NULL;

    while (*narrow) {
        if (*wide == '*') {
            after_star = ++wide;
            star_end = narrow;
        } else if (*wide == *narrow || (*wide == '?' && *narrow != '*')) {
            wide++;
            narrow++;
        } else if (after_star) {
            wide = after_star;
            narrow = ++star_end;
        } else {
            return false;
        }
    }
    return !wide[strspn(wide, "*")];
}

static bool is_name_pattern(const struct supp_line *line)
{
    return line->wild && (line->type == SUPP_FUN || line->type == SUPP_OBJ);
}

bool line_covers(const struct supp_line *wide, const struct supp_line *narrow)
{
    if (wide == narrow)
        return true;
    if (!is_name_pattern(wide))
        return false;
    return strcmp(wide->pattern, "*") == 0 ||
           (wide->type == narrow->type && pattern_covers(wide->text + 4, narrow->text + 4));
}

/* The length of the gram at `at`. A literal run shorter than GRAM is one whole gram. */
static size_t length_at(const char *pattern, const char *at)
{
    bool starts_run = at == pattern || at[-1] == '*' || at[-1] == '?';

    return starts_run ? MIN(strcspn(at, "*?"), GRAM) : GRAM;
}

static void file_pattern(struct line_index *index, GHashTable *frequencies, struct supp_line *line)
{
    void *rarest = NULL;
    guint lowest = G_MAXUINT;
    size_t chosen = 0;

    for (const char *p = line->text + 4; *p; p++) {
        size_t length = length_at(line->text + 4, p);
        void *gram = gram_at(p, length);
        /* More lines have a short gram than its frequency among patterns shows. */
        guint frequency = GPOINTER_TO_UINT(g_hash_table_lookup(frequencies, gram)) +
                          (length < GRAM ? FEW_PATTERNS : 0);
        if (gram && frequency < lowest) {
            rarest = gram;
            lowest = frequency;
            chosen = length;
        }
    }
    index->lengths |= 1U << chosen;
    GPtrArray *drawer = rarest ? g_hash_table_lookup(index->filed, rarest) : index->unfiled;
    if (!drawer)
        g_hash_table_insert(index->filed, rarest, drawer = g_ptr_array_new());
    g_ptr_array_add(drawer, line);
}

static void file_patterns(struct line_index *index)
{
    g_autoptr(GPtrArray) patterns = index->unfiled;
    g_autoptr(GHashTable) frequencies = g_hash_table_new(NULL, NULL);

    index->unfiled = g_ptr_array_new();
    FOR_EACH(const struct supp_line, line, patterns) {
        for (const char *p = line->text + 4; *p; p++) {
            void *gram = gram_at(p, length_at(line->text + 4, p));
            guint frequency = GPOINTER_TO_UINT(g_hash_table_lookup(frequencies, gram));
            g_hash_table_insert(frequencies, gram, GUINT_TO_POINTER(frequency + 1));
        }
    }
    FOR_EACH(struct supp_line, line, patterns)
        file_pattern(index, frequencies, line);
}

struct line_index *line_index_new(const struct supp_set *set)
{
    struct line_index *index = g_new0(struct line_index, 1);

    index->filed = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    index->unfiled = g_ptr_array_new();
    index->line_count = set->lines->len;
    index->answers = g_new0(struct answer, index->line_count);
    FOR_EACH(struct supp_line, line, set->lines)
        if (is_name_pattern(line))
            g_ptr_array_add(index->unfiled, line);
    if (index->unfiled->len > FEW_PATTERNS)
        file_patterns(index);
    return index;
}

void line_index_free(struct line_index *index)
{
    if (!index)
        return;
    for (unsigned i = 0; i < index->line_count; i++)
        g_clear_pointer(&index->answers[i].coverers, g_ptr_array_unref);
    g_free(index->answers);
    g_hash_table_unref(index->filed);
    g_ptr_array_unref(index->unfiled);
    g_free(index);
}

static void try_patterns(const GPtrArray *patterns, const struct supp_line *line,
                         struct answer *answer)
{
    for (guint i = 0; patterns && i < patterns->len; i++) {
        if (patterns->pdata[i] == line || !line_covers(patterns->pdata[i], line))
            continue;
        if (!answer->coverers)
            answer->coverers = g_ptr_array_new();
        array_add_once(answer->coverers, patterns->pdata[i]);
    }
}

const GPtrArray *line_index_coverers(struct line_index *index, const struct supp_line *line)
{
    struct answer *answer = &index->answers[line->index];

    if (!answer->known) {
        answer->known = true;
        try_patterns(index->unfiled, line, answer);
        for (size_t length = 1; length <= GRAM; length++)
            for (const char *p = line->text + 4; *p && (index->lengths & 1U << length); p++)
                try_patterns(g_hash_table_lookup(index->filed, gram_at(p, length)), line, answer);
    }
    return answer->coverers;
}
