/* SPDX-License-Identifier: MIT */
/* Finds which of many address ranges holds an address. libdw searches its own from the start. */
#ifndef VGCL_INPUT_TRACKER_RANGES_H
#define VGCL_INPUT_TRACKER_RANGES_H

#include <elfutils/libdw.h>
#include <glib.h>

struct address_range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    int rank; /* of ranges with one start, the highest wins, and then the first */
    const char *name;
    Dwarf_Die die;

    Dwarf_Addr reach; /* private: the greatest end up to this one */
};

/* An array of struct address_range. Once it is filled, sort it. */
GArray *ranges_new(void);
void ranges_add_die(GArray *ranges, Dwarf_Die *die, Dwarf_Addr bias);
void ranges_sort(GArray *ranges);

/* Of those that hold the address, the one that starts last; or NULL. */
struct address_range *ranges_find(const GArray *ranges, Dwarf_Addr address);

#endif
