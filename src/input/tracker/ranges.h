/* SPDX-License-Identifier: MIT */
/* Finds which of many address ranges holds an address. libdw's own search is linear. */
#ifndef VGCL_INPUT_TRACKER_RANGES_H
#define VGCL_INPUT_TRACKER_RANGES_H

#include <elfutils/libdw.h>
#include <glib.h>

struct address_range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    int rank; /* among ranges with one start, the highest rank wins, then the first added */
    const char *name;
    Dwarf_Die die;

    Dwarf_Addr reach; /* private: the greatest `end` of this and all earlier ranges */
};

/* Returns an array of struct address_range. Call ranges_sort() once it is filled. */
GArray *ranges_new(void);
void ranges_add_die(GArray *ranges, Dwarf_Die *die, Dwarf_Addr bias);
void ranges_sort(GArray *ranges);

/* Returns the range that holds the address and starts last, or NULL. */
struct address_range *ranges_find(const GArray *ranges, Dwarf_Addr address);

#endif
