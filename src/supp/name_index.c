/* SPDX-License-Identifier: MIT */
/*
 * A name can only match if it contains each of the pattern's literal runs. So names are filed under
 * all their grams, which are short runs of bytes, and a pattern tries those under its rarest.
 */
#include "supp/name_index.h"

#include "supp/match.h"
#include "util/array.h"

#include <string.h>

/* Building the index of grams costs about as much as this many searches without it. */
#define FEW_SEARCHES 64

/* A long gram is rarer, but not every pattern has one. */
static const unsigned gram_lengths[] = {3, 7};

struct name {
    const char *text;
    GArray *numbers;
};

struct name_index {
    GPtrArray *names; /* of struct name */
    GHashTable *by_text;
    GHashTable *by_gram; /* gram -> GPtrArray of struct name; NULL for the first searches */
    unsigned searches;
};

static void name_free(void *data)
{
    struct name *name = data;

    g_array_unref(name->numbers);
    g_free(name);
}

struct name_index *name_index_new(void)
{
    struct name_index *index = g_new0(struct name_index, 1);

    index->names = g_ptr_array_new_with_free_func(name_free);
    index->by_text = g_hash_table_new(g_str_hash, g_str_equal);
    return index;
}

void name_index_free(struct name_index *index)
{
    if (!index)
        return;
    g_clear_pointer(&index->by_gram, g_hash_table_unref);
    g_hash_table_unref(index->by_text);
    g_ptr_array_unref(index->names);
    g_free(index);
}

void name_index_add(struct name_index *index, const char *name, guint number)
{
    struct name *entry = g_hash_table_lookup(index->by_text, name);

    if (!entry) {
        entry = g_new(struct name, 1);
        *entry = (struct name){name, g_array_new(FALSE, FALSE, sizeof(guint))};
        g_ptr_array_add(index->names, entry);
        g_hash_table_insert(index->by_text, (void *)name, entry);
    }
    g_array_append_val(entry->numbers, number);
}

void name_index_get(const struct name_index *index, const char *name, GArray *numbers)
{
    const struct name *entry = g_hash_table_lookup(index->by_text, name);

    if (entry)
        g_array_append_vals(numbers, entry->numbers->data, entry->numbers->len);
}

void *gram_at(const char *text, size_t length)
{
    /* Grams may share a key, which bounds the table whatever the names are. */
    const guint keys = 1U << 18;
    guint hash = 1;

    for (size_t i = 0; i < length; i++) {
        if (!text[i] || text[i] == '*' || text[i] == '?')
            return NULL;
        hash = hash * 1021 + (guchar)text[i];
    }
    return length ? GUINT_TO_POINTER(hash % (keys - 5) + keys) : NULL;
}

static void file_under(GHashTable *by_gram, void *gram, struct name *name)
{
    GPtrArray *names = g_hash_table_lookup(by_gram, gram);

    if (!names)
        g_hash_table_insert(by_gram, gram, names = g_ptr_array_new());
    if (!names->len || names->pdata[names->len - 1] != name)
        g_ptr_array_add(names, name);
}

static void file_names(struct name_index *index)
{
    index->by_gram = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH(struct name, name, index->names)
        for (const char *p = name->text; *p; p++)
            for (size_t i = 0; i < G_N_ELEMENTS(gram_lengths); i++) {
                void *gram = gram_at(p, gram_lengths[i]);
                if (gram)
                    file_under(index->by_gram, gram, name);
            }
}

/* NULL if no name can match. */
static const GPtrArray *names_to_try(const struct name_index *index, const char *pattern)
{
    const GPtrArray *fewest = index->names;

    for (const char *p = pattern; index->by_gram && *p; p++) {
        for (size_t i = 0; i < G_N_ELEMENTS(gram_lengths); i++) {
            void *gram = gram_at(p, gram_lengths[i]);
            const GPtrArray *names = gram ? g_hash_table_lookup(index->by_gram, gram) : fewest;
            if (!names)
                return NULL;
            if (names->len < fewest->len)
                fewest = names;
        }
    }
    return fewest;
}

void name_index_search(struct name_index *index, const char *pattern, GArray *numbers)
{
    if (!strpbrk(pattern, "*?")) {
        name_index_get(index, pattern, numbers);
        return;
    }
    if (index->searches++ == FEW_SEARCHES)
        file_names(index);
    const GPtrArray *names = names_to_try(index, pattern);
    if (!names)
        return;
    FOR_EACH(const struct name, name, names)
        if (supp_glob(pattern, name->text))
            g_array_append_vals(numbers, name->numbers->data, name->numbers->len);
}

static int ascending(gconstpointer left, gconstpointer right)
{
    return COMPARE(*(const guint *)left, *(const guint *)right);
}

void numbers_sort(GArray *numbers)
{
    g_array_sort(numbers, ascending);
}
