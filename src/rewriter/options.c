/* SPDX-License-Identifier: MIT */
/* Splits a build's options into those for the preprocessor and those for the rewritten source. */
#include "rewriter/unit.h"

#include <string.h>

/* Each word keeps its quotes, since drivers differ in how they treat quotes. */
static GPtrArray *split(const char *text)
{
    g_autoptr(GRegex) word =
        g_regex_new("(?:[^\\s\"\\\\]|\\\\.?|\"(?:[^\"\\\\]|\\\\.)*+\"?)++", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *words = g_ptr_array_new();

    for (g_regex_match(word, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(words, g_match_info_fetch(match, 0));
    return words;
}

static char *unquote(const char *word)
{
    char *plain = strchr(word, '"') ? g_shell_unquote(word, NULL) : NULL;

    return plain ? plain : g_strdup(word);
}

static void add_definition(struct options *options, const char *definition, GString *probe)
{
    size_t length = strcspn(definition, "=(");

    if (definition[length] == '=' && *definition != '"' && strpbrk(definition, "\"\\'")) {
        g_string_append_printf(probe, " -D%s", definition);
        g_hash_table_add(options->quoted, g_strndup(definition, length));
        return;
    }
    char *plain = unquote(definition);
    g_hash_table_add(options->defined, g_strndup(plain, strcspn(plain, "=(")));
    g_ptr_array_add(options->of_preprocessor, g_strconcat("-D", plain, NULL));
    g_free(plain);
}

static void add_to_preprocessor(struct options *options, char letter, const char *value,
                                GString *probe)
{
    if (letter == 'D')
        add_definition(options, value, probe);
    else if (letter == 'I')
        g_ptr_array_add(options->directories, unquote(value));
    else
        g_ptr_array_add(options->of_preprocessor, g_strconcat("-U", value, NULL));
}

struct options options_parse(const char *text)
{
    g_autoptr(GPtrArray) words = split(text);
    GString *probe = g_string_new(NULL);
    GString *build = g_string_new("-w");
    struct options options = {.of_preprocessor = g_ptr_array_new(),
                              .directories = g_ptr_array_new(),
                              .defined = g_hash_table_new(g_str_hash, g_str_equal),
                              .quoted = g_hash_table_new(g_str_hash, g_str_equal)};

    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        if (strstr(word, "++") && !g_str_has_prefix(word, "-D") && !g_str_has_prefix(word, "-I"))
            refuse("it is C++ for OpenCL");
        if (word[0] == '-' && word[1] && strchr("DIU", word[1]) && (word[2] || i + 1 < words->len))
            add_to_preprocessor(&options, word[1], word[2] ? word + 2 : words->pdata[++i], probe);
        else if (strcmp(word, "-Werror") != 0 && strcmp(word, "-w") != 0)
            g_string_append_printf(build, " %s", word);
    }
    options.of_build = g_string_free(build, FALSE);
    options.of_probe = g_string_free(g_string_prepend(probe, options.of_build), FALSE);
    return options;
}
