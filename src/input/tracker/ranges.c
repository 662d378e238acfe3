/* SPDX-License-Identifier: MIT */
#include "input/tracker/ranges.h"

#include "util/array.h"

GArray *ranges_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct address_range));
}

void ranges_add_die(GArray *ranges, Dwarf_Die *die, Dwarf_Addr bias)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;

    /* The linker puts the code that it discards at 0. */
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start)
            g_array_append_vals(
                ranges,
                &(struct address_range){.start = start + bias, .end = end + bias, .die = *die}, 1);
}

static int winner_last(gconstpointer left, gconstpointer right)
{
    const struct address_range *a = left;
    const struct address_range *b = right;

    ORDER_BY(COMPARE(a->start, b->start));
    ORDER_BY(COMPARE(a->rank, b->rank));
    return COMPARE(b->reach, a->reach);
}

void ranges_sort(GArray *ranges)
{
    struct address_range *all = (void *)ranges->data;

    for (guint i = 0; i < ranges->len; i++)
        all[i].reach = i;
    g_array_sort(ranges, winner_last);
    for (guint i = 0; i < ranges->len; i++)
        all[i].reach = MAX(all[i].end, i ? all[i - 1].reach : 0);
}

struct address_range *ranges_find(const GArray *ranges, Dwarf_Addr address)
{
    struct address_range *all = (void *)ranges->data;
    guint after = 0;

    for (guint end = ranges->len; after < end;) {
        guint middle = after + (end - after) / 2;
        if (all[middle].start <= address)
            after = middle + 1;
        else
            end = middle;
    }
    for (; after && all[after - 1].reach > address; after--)
        if (all[after - 1].end > address)
            return &all[after - 1];
    return NULL;
}
