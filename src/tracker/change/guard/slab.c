/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/slab.h"

#include "tracker/base/memory.h"
#include "tracker/state/store.h"

#include <string.h>
#include <sys/mman.h>
#include <valgrind/memcheck.h>

#define PAGE ((size_t)4096)
#define SIZES 25 /* powers of two, up to LARGEST_SLOT */
#define SMALLEST_SLAB ((size_t)4 << 20)
#define FEWEST_SLOTS 16

/* The free list is kept outside the slots, where an overrun cannot corrupt it. */
struct idle_slot {
    struct idle_slot *next;
    uintptr_t flipped_start;
};

static struct slabs {
    struct idle_slot *first_idle;
    uintptr_t flipped_fresh; /* the first slot that was never used */
    size_t fresh_count;
} by_size[SIZES];

static unsigned bits_for(size_t size)
{
    return 64 - (unsigned)__builtin_clzll(size - 1);
}

static bool add_slab(struct slabs *slabs, size_t slot_size)
{
    size_t count =
        slot_size * FEWEST_SLOTS > SMALLEST_SLAB ? FEWEST_SLOTS : SMALLEST_SLAB / slot_size;
    unsigned char *pages = memory_map(count * slot_size + 2 * ROOM);

    if (!pages)
        return false;
    VALGRIND_MAKE_MEM_NOACCESS(pages, count * slot_size + 2 * ROOM);
    slabs->flipped_fresh = ~(uintptr_t)(pages + ROOM);
    slabs->fresh_count = count;
    return true;
}

unsigned char *slab_take(size_t size)
{
    struct slabs *slabs = &by_size[bits_for(size)];
    size_t slot_size = (size_t)1 << bits_for(size);
    struct idle_slot *idle = slabs->first_idle;
    uintptr_t start;

    if (idle) {
        start = ~idle->flipped_start;
        slabs->first_idle = idle->next;
        store_free(idle, sizeof *idle);
    } else if (slabs->fresh_count || add_slab(slabs, slot_size)) {
        start = ~slabs->flipped_fresh;
        slabs->flipped_fresh = ~(start + slot_size);
        slabs->fresh_count--;
    } else {
        return NULL;
    }
    return as_pointer(start);
}

void slab_give_back(unsigned char *slot, size_t size)
{
    struct slabs *slabs = &by_size[bits_for(size)];
    struct idle_slot *idle = store_new(sizeof *idle);

    if (size > PAGE)
        madvise(slot, size, MADV_DONTNEED);
    if (!idle)
        return;
    *idle = (struct idle_slot){slabs->first_idle, ~(uintptr_t)slot};
    slabs->first_idle = idle;
}

void slabs_reset(void)
{
    memset(by_size, 0, sizeof by_size);
}
