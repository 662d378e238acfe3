/* SPDX-License-Identifier: MIT */
#include "tracker/shadow/shadow.h"

#include "tracker/base/mode.h"
#include "tracker/shadow/sanitizer.h"
#include "tracker/stack/library.h"

#include <gnu/libc-version.h>
#include <valgrind/memcheck.h>

/* What VALGRIND_GET_VBITS() returns for memory that is not all addressable. */
#define NOT_ADDRESSABLE 3

#define REMEMBERED_BLOCKS 8

typedef size_t usable_size(void *block);

static usable_size *memchecks_usable_size;

/* The starts of the heap blocks of recent transfers, in which later transfers often lie too. */
static uint64_t flipped_starts[REMEMBERED_BLOCKS];
static unsigned next_start;

bool shadow_is_addressable(uint64_t address)
{
    unsigned char bits;

    if (mode.under_asan)
        return !sanitizer_find_fault(range_at(address, 1));
    return VALGRIND_GET_VBITS(address, &bits, 1) != NOT_ADDRESSABLE;
}

uint64_t shadow_find_fault(struct range range)
{
    if (mode.under_asan)
        return sanitizer_find_fault(range);
    return VALGRIND_CHECK_MEM_IS_ADDRESSABLE(range.start, range_size(range));
}

/*
 * Memcheck always replaces the C library's own malloc_usable_size(), and the replacement accepts
 * any pointer.
 */
__attribute__((constructor)) static void find_usable_size(void)
{
    struct library libc;

    if (RUNNING_ON_VALGRIND && library_at((uintptr_t)gnu_get_libc_version(), &libc))
        memchecks_usable_size =
            (usable_size *)as_pointer(library_symbol(&libc, "malloc_usable_size", NULL));
}

size_t shadow_block_size(uint64_t address)
{
    /* Only Memcheck is safe to ask, and other Valgrind tools show no redzone before a block. */
    if (!memchecks_usable_size || shadow_is_addressable(address - 1))
        return 0;
    return memchecks_usable_size(as_pointer(address));
}

bool shadow_is_within_block(struct range range)
{
    uint64_t nearest = 0;

    for (size_t i = 0; i < REMEMBERED_BLOCKS; i++)
        if (~flipped_starts[i] <= range.start && ~flipped_starts[i] > nearest)
            nearest = ~flipped_starts[i];
    if (nearest && range.end <= nearest + shadow_block_size(nearest))
        return true;
    size_t size = shadow_block_size(range.start);
    if (size && nearest != range.start)
        flipped_starts[next_start++ % REMEMBERED_BLOCKS] = ~range.start;
    return range_size(range) <= size;
}
