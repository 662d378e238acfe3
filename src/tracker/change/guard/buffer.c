/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/buffer.h"

#include "tracker/base/memory.h"
#include "tracker/change/guard/slab.h"
#include "tracker/log/log.h"
#include "tracker/state/store.h"

#include <sys/mman.h>
#include <valgrind/memcheck.h>

/* Up to this many live buffers each get wide margins and a mapping, at 12 KiB or more apiece. */
#define MOST_ROOMY 4096
#define LARGEST_WITH_NARROW_MARGINS (4 * WIDE_MARGIN)

static size_t live_count;
static uint64_t last_serial;

const struct view *buffer_view(uintptr_t handle)
{
    if (!store_lock())
        return NULL;
    const struct view *view = memory_find(handle);
    view = buffer_of(view) ? view : NULL;
    store_unlock();
    return view;
}

struct buffer *buffer_new(const struct buffer *model, size_t alignment)
{
    if (!store_lock())
        return NULL;
    struct buffer *buffer = store_new(sizeof *buffer);
    if (buffer) {
        bool is_crowded = ++live_count > MOST_ROOMY;
        *buffer = *model;
        buffer->serial = ++last_serial;
        buffer->holders = 1;
        buffer->margin = WIDE_MARGIN;
        if (is_crowded && buffer->size <= LARGEST_WITH_NARROW_MARGINS)
            buffer->margin = alignment > NARROW_MARGIN ? alignment : NARROW_MARGIN;
        buffer->is_in_slab = is_crowded && buffer->size <= LARGEST_SLOT - 2 * buffer->margin;
    }
    store_unlock();
    return buffer;
}

void buffer_hold(struct buffer *buffer)
{
    if (store_lock()) {
        buffer->holders++;
        store_unlock();
    }
}

static void free_memory(const struct buffer *buffer)
{
    VALGRIND_FREELIKE_BLOCK(buffer->memory, 0);
    if (buffer->is_in_slab)
        slab_give_back(buffer->memory - buffer->margin, buffer->size + 2 * buffer->margin);
    else
        munmap(buffer->memory - ROOM, buffer->size + 2 * ROOM);
}

void buffer_drop(struct buffer *buffer)
{
    if (!store_lock())
        return;
    if (--buffer->holders == 0) {
        if (buffer->memory)
            free_memory(buffer);
        store_free(buffer->patterns, SIDES * buffer->margin);
        buffer->memory = NULL;
        store_free(buffer, sizeof *buffer);
        live_count--;
    }
    store_unlock();
}

static unsigned char *margin_of(const struct buffer *buffer, enum side side)
{
    return side == BEFORE ? buffer->memory - buffer->margin : buffer->memory + buffer->size;
}

static unsigned char *take_memory(const struct buffer *buffer)
{
    unsigned char *start = NULL;

    if (buffer->is_in_slab && store_lock()) {
        start = slab_take(buffer->size + 2 * buffer->margin);
        store_unlock();
        return start ? start + buffer->margin : NULL;
    }
    if (!buffer->is_in_slab && buffer->size < SIZE_MAX - 2 * ROOM)
        start = memory_map(buffer->size + 2 * ROOM);
    if (start)
        VALGRIND_MAKE_MEM_NOACCESS(start, buffer->size + 2 * ROOM);
    return start ? start + ROOM : NULL;
}

bool buffer_map(struct buffer *buffer)
{
    if (!(buffer->memory = take_memory(buffer)))
        return false;
    for (enum side side = 0; side < SIDES; side++) {
        VALGRIND_MAKE_MEM_DEFINED(margin_of(buffer, side), buffer->margin);
        margin_poison(buffer_margin(buffer, side), margin_of(buffer, side));
        VALGRIND_MAKE_MEM_NOACCESS(margin_of(buffer, side), buffer->margin);
    }
    /* Register a heap block, as the driver's would have been: only Memcheck sees over-reads. */
    VALGRIND_MALLOCLIKE_BLOCK(buffer->memory, buffer->size, 0, false);
    buffer->poisoned = true;
    return true;
}

size_t buffer_mend(const struct buffer *buffer, enum side side)
{
    unsigned char *bytes = margin_of(buffer, side);

    VALGRIND_MAKE_MEM_DEFINED(bytes, buffer->margin);
    size_t reach = margin_reach(buffer_margin(buffer, side), bytes);
    if (reach)
        margin_poison(buffer_margin(buffer, side), bytes);
    VALGRIND_MAKE_MEM_NOACCESS(bytes, buffer->margin);
    return reach;
}

bool buffer_make_patterns(struct buffer *buffer)
{
    if (buffer->patterns)
        return true;
    buffer->patterns = store_new(SIDES * buffer->margin);
    for (enum side side = 0; buffer->patterns && side < SIDES; side++)
        margin_poison(buffer_margin(buffer, side), buffer->patterns + side * buffer->margin);
    return buffer->patterns != NULL;
}

log_id buffer_unguarded(log_id created, const char *reason)
{
    return log_counter((struct track_subject){
        .measure = TRACK_UNGUARDED, .stack = created, .detail = log_text(reason)});
}

void buffer_exclude(struct buffer *buffer, const char *reason)
{
    if (!store_lock())
        return;
    if (!buffer->excluded)
        log_count(buffer_unguarded(buffer->created, reason), 1, 0);
    buffer->excluded = true;
    store_unlock();
}

void buffers_reset(void)
{
    live_count = 0;
    slabs_reset();
}
