/* SPDX-License-Identifier: MIT */
#include "supp/set.h"

#include "util/diag.h"
#include "util/text.h"

#include <string.h>
#include <xxhash.h>

static void rule_free(void *data)
{
    struct supp_rule *rule = data;
    g_free(rule->frames);
    g_free(rule->rows);
    g_free(rule);
}

static guint hash_line(gconstpointer text)
{
    return (guint)XXH3_64bits(text, strlen(text));
}

struct supp_set *supp_set_new(void)
{
    struct supp_set *set = g_new(struct supp_set, 1);
    set->rules = g_ptr_array_new_with_free_func(rule_free);
    set->problems = g_array_new(FALSE, FALSE, sizeof(struct supp_problem));
    set->lines = g_ptr_array_new_with_free_func(g_free);
    set->line_table = g_hash_table_new(hash_line, g_str_equal);
    set->strings = g_string_chunk_new(1 << 16);
    return set;
}

void supp_set_free(struct supp_set *set)
{
    if (!set)
        return;
    g_ptr_array_unref(set->rules);
    g_array_unref(set->problems);
    g_ptr_array_unref(set->lines);
    g_hash_table_unref(set->line_table);
    g_string_chunk_free(set->strings);
    g_free(set);
}

static enum supp_line_type type_of(const char *text)
{
    if (strncmp(text, "fun:", 4) == 0)
        return SUPP_FUN;
    if (strncmp(text, "obj:", 4) == 0)
        return SUPP_OBJ;
    if (strncmp(text, "src:", 4) == 0)
        return SUPP_SRC;
    return strcmp(text, "...") == 0 ? SUPP_DOTS : SUPP_OTHER;
}

struct supp_line *supp_set_line(struct supp_set *set, const char *text)
{
    struct supp_line *line = g_hash_table_lookup(set->line_table, text);

    if (line)
        return line;
    line = g_new0(struct supp_line, 1);
    line->text = g_string_chunk_insert(set->strings, text);
    line->type = type_of(text);
    line->pattern = line->text + (line->type >= SUPP_FUN ? 4 : 0);
    if (!g_utf8_validate(text, -1, NULL)) {
        g_autofree char *converted = text_to_utf8(line->pattern);
        line->pattern = g_string_chunk_insert(set->strings, converted);
    }
    line->wild = strpbrk(line->pattern, "*?") != NULL;
    line->index = set->lines->len;
    g_ptr_array_add(set->lines, line);
    g_hash_table_insert(set->line_table, (void *)line->text, line);
    return line;
}

void supp_set_problem(struct supp_set *set, const char *file, unsigned line_number,
                      enum supp_severity severity, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);

    struct supp_problem problem = {file, line_number, severity, intern(message)};
    g_array_append_val(set->problems, problem);
}

bool supp_set_check(const struct supp_set *set, GError **error)
{
    for (guint i = 0; i < set->problems->len; i++) {
        const struct supp_problem *problem = &g_array_index(set->problems, struct supp_problem, i);
        if (problem->severity == SUPP_FATAL)
            return fail(error, "%s:%u: %s", problem->file, problem->line_number, problem->message);
    }
    return true;
}

static void write_row(GString *out, const char *text)
{
    g_string_append_len(out, "   ", 3);
    g_string_append(out, text);
    g_string_append_c(out, '\n');
}

void supp_rule_write(const struct supp_rule *rule, GString *out)
{
    g_string_append(out, "{\n");
    write_row(out, rule->name);
    for (unsigned i = 0; i < rule->row_count; i++)
        write_row(out, *rule->rows[i]->text == '#' ? rule->rows[i]->pattern : rule->rows[i]->text);
    g_string_append(out, "}\n");
}
