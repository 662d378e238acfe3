/* SPDX-License-Identifier: MIT */
/* Iteration and ordering for GPtrArray. */
#ifndef VGCL_UTIL_ARRAY_H
#define VGCL_UTIL_ARRAY_H

#include <glib.h>

/* Runs the next statement with `TYPE *item` set to each element. No element may be NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name to declare */
#define FOR_EACH(TYPE, item, array)                                              \
    for (TYPE * item, **item##_slot = (TYPE **)(array)->pdata;                   \
         (array)->len && item##_slot < (TYPE **)(array)->pdata + (array)->len && \
         (item = *item##_slot);                                                  \
         item##_slot++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Converts an argument of a g_ptr_array_sort() comparator to the element that it points to. */
#define SORTED(argument) (*(void *const *)(argument))

/* -1, 0 or 1, for any two numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* In a comparator: returns the result if it settles the order, and otherwise goes on. */
#define ORDER_BY(result)       \
    do {                       \
        int order_ = (result); \
        if (order_)            \
            return order_;     \
    } while (0)

void array_sort_texts(GPtrArray *texts);

/* Sorts interned strings, and drops duplicates. */
void array_sort_distinct(GPtrArray *texts);

/* Appends the element unless the array has it. The search is linear, so this suits short arrays. */
void array_add_once(GPtrArray *array, const void *element);

#endif
