/* SPDX-License-Identifier: MIT */
#include "util/array.h"

#include <string.h>

static int by_text(gconstpointer a, gconstpointer b)
{
    return strcmp(SORTED(a), SORTED(b));
}

void array_sort_texts(GPtrArray *texts)
{
    g_ptr_array_sort(texts, by_text);
}

void array_sort_distinct(GPtrArray *texts)
{
    guint kept = 0;

    array_sort_texts(texts);
    for (guint i = 0; i < texts->len; i++)
        if (!kept || texts->pdata[kept - 1] != texts->pdata[i])
            texts->pdata[kept++] = texts->pdata[i];
    g_ptr_array_set_size(texts, (gint)kept);
}

void array_add_once(GPtrArray *array, const void *element)
{
    if (!g_ptr_array_find(array, element, NULL))
        g_ptr_array_add(array, (void *)element);
}
