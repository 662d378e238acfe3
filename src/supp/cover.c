/* SPDX-License-Identifier: MIT */
/*
 * Sorted by their lines, the rules form a trie in which a node is a range. Each rule walks down the
 * branches that could cover it, so few of all the pairs are ever compared.
 */
#include "supp/cover.h"

#include "supp/line_index.h"
#include "util/array.h"

#include <string.h>

/* A range this small is quicker to compare rule by rule. */
#define SMALL_RANGE 2

static bool lines_cover(struct supp_line *const *wide, unsigned wide_count,
                        struct supp_line *const *narrow, unsigned narrow_count)
{
    unsigned after_dots = 0;
    unsigned dots_end = 0;

    for (unsigned w = 0, n = 0; w < wide_count;) {
        if (wide[w]->type == SUPP_DOTS) {
            after_dots = ++w;
            dots_end = n;
        } else if (n < narrow_count && narrow[n]->type != SUPP_DOTS &&
                   line_covers(wide[w], narrow[n])) {
            w++;
            n++;
        } else if (after_dots && n < narrow_count) {
            w = after_dots;
            n = ++dots_end;
        } else {
            return false;
        }
    }
    return true;
}

static bool is_for_several_tools(const struct supp_rule *rule)
{
    return strchr(rule->kind_line->text, ',') != NULL;
}

bool supp_covers(const struct supp_rule *wide, const struct supp_rule *narrow)
{
    if (!wide->kind || wide->kind != narrow->kind || wide->extra != narrow->extra ||
        (narrow->leak_kinds & ~wide->leak_kinds) ||
        (is_for_several_tools(narrow) && wide->kind_line != narrow->kind_line))
        return false;
    unsigned longest = MIN(MAX(wide->depth, narrow->depth), MOST_CALLERS);
    for (unsigned cut = MAX(longest, DEFAULT_CALLERS); cut >= DEFAULT_CALLERS; cut--)
        if (!lines_cover(wide->frames, MIN(wide->depth, cut), narrow->frames,
                         MIN(narrow->depth, cut)))
            return false;
    return true;
}

static bool is_comment(const struct supp_line *row)
{
    return *row->text == '#';
}

static guint hash_body(gconstpointer key)
{
    const struct supp_rule *rule = key;
    guint hash = 0;

    for (unsigned i = 0; i < rule->row_count; i++)
        if (!is_comment(rule->rows[i]))
            hash = hash * 1000003 + rule->rows[i]->index;
    return hash;
}

static gboolean same_body(gconstpointer left, gconstpointer right)
{
    const struct supp_rule *a = left;
    const struct supp_rule *b = right;

    for (unsigned i = 0, j = 0;; i++, j++) {
        while (i < a->row_count && is_comment(a->rows[i]))
            i++;
        while (j < b->row_count && is_comment(b->rows[j]))
            j++;
        if (i == a->row_count || j == b->row_count)
            return i == a->row_count && j == b->row_count;
        if (a->rows[i] != b->rows[j])
            return FALSE;
    }
}

/* A rule that has ended sorts before those that go on. */
static gint64 key_at(const struct supp_rule *rule, unsigned level)
{
    return level < rule->depth ? (gint64)rule->frames[level]->index : -1;
}

static int by_lines(gconstpointer left, gconstpointer right)
{
    const struct supp_rule *a = SORTED(left);
    const struct supp_rule *b = SORTED(right);

    for (unsigned level = 0; level < MAX(a->depth, b->depth); level++)
        ORDER_BY(COMPARE(key_at(a, level), key_at(b, level)));
    return 0;
}

/*
 * A node of the trie. The sorted rules from `low` up to `high` share their first `level` lines,
 * which cover the first `at` lines of the narrow rule.
 */
struct node {
    guint low;
    guint high;
    unsigned level;
    unsigned at;
    bool after_dots;
};

struct search {
    struct supp_rule **sorted;
    struct line_index *lines;
    const struct supp_line *dots;
    GArray *pending;     /* of struct node */
    GHashTable *visited; /* only "..." can lead to one node twice */
};

static guint first_from(const struct search *search, const struct node *node, gint64 key)
{
    guint low = node->low;
    guint high = node->high;

    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (key_at(search->sorted[middle], node->level) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void branch(struct search *search, const struct node *node, const struct supp_line *line,
                   unsigned from, unsigned to)
{
    struct node child = {first_from(search, node, line->index), 0, node->level + 1, from,
                         node->after_dots || line->type == SUPP_DOTS};

    if (child.low == node->high || key_at(search->sorted[child.low], node->level) != line->index)
        return;
    child.high = first_from(search, node, (gint64)line->index + 1);
    if (child.high - child.low <= SMALL_RANGE)
        to = from;
    for (; child.at <= to; child.at++) {
        guint64 key = (guint64)child.low << 32 | (guint64)child.level << 16 | child.at;
        if (!child.after_dots || g_hash_table_add(search->visited, g_memdup2(&key, sizeof key)))
            g_array_append_val(search->pending, child);
    }
}

static void expand(struct search *search, const struct node *node, const struct supp_rule *narrow)
{
    unsigned depth = MIN(narrow->depth, MOST_CALLERS);

    if (node->level >= MOST_CALLERS)
        return;
    branch(search, node, search->dots, node->at, depth);
    if (node->at >= depth || narrow->frames[node->at] == search->dots)
        return;
    const struct supp_line *line = narrow->frames[node->at];
    const GPtrArray *coverers = line_index_coverers(search->lines, line);
    branch(search, node, line, node->at + 1, node->at + 1);
    for (guint i = 0; coverers && i < coverers->len; i++)
        branch(search, node, coverers->pdata[i], node->at + 1, node->at + 1);
}

static struct supp_rule *find_cover(struct search *search, guint count,
                                    const struct supp_rule *narrow)
{
    struct node node = {.high = count};

    g_hash_table_remove_all(search->visited);
    g_array_set_size(search->pending, 0);
    g_array_append_val(search->pending, node);
    while (search->pending->len) {
        node = g_array_index(search->pending, struct node, search->pending->len - 1);
        g_array_set_size(search->pending, search->pending->len - 1);
        bool small = node.high - node.low <= SMALL_RANGE;
        for (guint i = node.low; i < node.high && (small || search->sorted[i]->depth <= node.level);
             i++) {
            struct supp_rule *wide = search->sorted[i];
            if (wide != narrow && !wide->dropped && supp_covers(wide, narrow))
                return wide;
        }
        if (!small)
            expand(search, &node, narrow);
    }
    return NULL;
}

static void drop_covered(struct supp_set *set, const GPtrArray *rules, GHashTable *stand_ins)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)rules, NULL, NULL);
    struct search search = {
        .dots = supp_set_line(set, "..."),
        .pending = g_array_new(FALSE, FALSE, sizeof(struct node)),
        .visited = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };

    search.lines = line_index_new(set);
    g_ptr_array_sort(sorted, by_lines);
    search.sorted = (struct supp_rule **)sorted->pdata;
    /* Backwards, so that of two rules that cover each other the earlier one stays. */
    for (guint i = rules->len; i-- > 0;) {
        struct supp_rule *rule = rules->pdata[i];
        struct supp_rule *cover = find_cover(&search, sorted->len, rule);
        rule->dropped = cover != NULL;
        if (cover)
            g_hash_table_insert(stand_ins, rule, cover);
    }
    line_index_free(search.lines);
    g_array_unref(search.pending);
    g_hash_table_unref(search.visited);
}

GHashTable *supp_drop_redundant(struct supp_set *set)
{
    GHashTable *stand_ins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) bodies = g_hash_table_new(hash_body, same_body);
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();

    FOR_EACH(struct supp_rule, rule, set->rules) {
        if (!rule->kind_line || rule->dropped)
            continue;
        struct supp_rule *twin = g_hash_table_lookup(bodies, rule);
        rule->dropped = twin != NULL;
        if (twin)
            g_hash_table_insert(stand_ins, rule, twin);
        else
            g_hash_table_add(bodies, rule);
        if (!twin && rule->kind)
            g_ptr_array_add(distinct, rule);
    }
    drop_covered(set, distinct, stand_ins);
    return stand_ins;
}
