/* SPDX-License-Identifier: MIT */
#include "supp/merge.h"

#include "util/array.h"

#include <string.h>

static void separate(GString *out)
{
    if (out->len && !g_str_has_suffix(out->str + out->len - MIN(out->len, 2), "\n\n"))
        g_string_append_c(out, '\n');
}

/*
 * Writes each paragraph of comments, up to a blank line. Unless `repeats`, skips those in
 * `written`.
 */
static void write_comments(GString *out, GHashTable *written, const char *comments, bool repeats)
{
    while (comments && *(comments += strspn(comments, "\n"))) {
        const char *blank = strstr(comments, "\n\n");
        size_t length = blank ? (size_t)(blank - comments) + 1 : strlen(comments);
        if (g_hash_table_add(written, g_strndup(comments, length)) || repeats) {
            g_string_append_len(out, comments, (gssize)length);
            /* The gap keeps a dropped rule's comment from seeming to be about the next rule. */
            if (blank || !repeats)
                separate(out);
        }
        comments += length;
    }
}

static void write_inner_comments(GString *out, GHashTable *written, const struct supp_rule *rule)
{
    for (unsigned i = 0; i < rule->row_count; i++) {
        if (*rule->rows[i]->text != '#')
            continue;
        g_autofree char *comment = g_strconcat(rule->rows[i]->pattern, "\n", NULL);
        if (rule->dropped)
            write_comments(out, written, comment, false);
        else
            g_hash_table_add(written, g_steal_pointer(&comment));
    }
}

void supp_write_merged(const struct supp_set *set, GString *out)
{
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    FOR_EACH(const struct supp_rule, rule, set->rules) {
        bool stays = rule->kind_line && !rule->dropped;
        write_comments(out, written, rule->comments, stays);
        write_inner_comments(out, written, rule);
        if (stays) {
            supp_rule_write(rule, out);
            separate(out);
        }
    }
    if (out->len)
        g_string_truncate(out, out->len - 1);
}
