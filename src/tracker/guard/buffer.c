/* SPDX-License-Identifier: MIT */
#include "tracker/guard/buffer.h"

#include "tracker/base/memory.h"
#include "tracker/base/table.h"
#include "tracker/guard/store.h"
#include "tracker/log/log.h"

#include <string.h>
#include <sys/mman.h>
#include <valgrind/memcheck.h>

/* On each side of mapped memory. Beyond the margin it costs nothing, and absorbs a long overrun. */
#define ROOM (16 * MARGIN)

struct slot {
    uint64_t key;
    unsigned references;
    struct view view;
};

static struct pool buffers;
static struct table views;
static uint32_t last_serial;

struct buffer *buffer_new(const struct buffer *model)
{
    if (!store_lock())
        return NULL;
    struct buffer *buffer = pool_take(&buffers);
    if (buffer) {
        margin_prepare();
        *buffer = *model;
        buffer->serial = ++last_serial;
        buffer->holders = 1;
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

void buffer_drop(struct buffer *buffer)
{
    if (!store_lock())
        return;
    bool is_last = --buffer->holders == 0;
    struct buffer was = *buffer;
    if (is_last)
        pool_give_back(&buffers, buffer);
    store_unlock();

    if (is_last && was.memory) {
        VALGRIND_FREELIKE_BLOCK(was.memory, 0);
        munmap(was.memory - ROOM, was.size + 2 * ROOM);
    }
}

static unsigned char *margin_of(const struct buffer *buffer, enum side side)
{
    return side == BEFORE ? buffer->memory - MARGIN : buffer->memory + buffer->size;
}

bool buffer_map(struct buffer *buffer)
{
    unsigned char *pages =
        buffer->size < SIZE_MAX - 2 * ROOM ? memory_map(buffer->size + 2 * ROOM) : NULL;

    if (!pages)
        return false;
    buffer->memory = pages + ROOM;
    for (enum side side = 0; side < SIDES; side++)
        memcpy(margin_of(buffer, side), margin_pattern(buffer->serial, side), MARGIN);
    /* Memcheck would have known the driver's block, and it alone can see a read past the end. */
    VALGRIND_MAKE_MEM_NOACCESS(pages, buffer->size + 2 * ROOM);
    VALGRIND_MALLOCLIKE_BLOCK(buffer->memory, buffer->size, 0, false);
    buffer->painted = true;
    return true;
}

size_t buffer_mend(const struct buffer *buffer, enum side side)
{
    const unsigned char *pattern = margin_pattern(buffer->serial, side);
    unsigned char *margin = margin_of(buffer, side);

    VALGRIND_MAKE_MEM_DEFINED(margin, MARGIN);
    size_t reach = margin_reach(margin, pattern, side);
    if (reach)
        memcpy(margin, pattern, MARGIN);
    VALGRIND_MAKE_MEM_NOACCESS(margin, MARGIN);
    return reach;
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

static struct slot *slot_of_parent(const struct view *view)
{
    return view->kind == VIEW_BUFFER ? NULL : table_find(&views, key_of(~view->flipped_parent));
}

bool view_add(uintptr_t handle, const struct view *view)
{
    if (!store_lock())
        return false;
    struct slot *slot = table_insert(&views, key_of(handle));
    struct slot *parent = slot ? slot_of_parent(view) : NULL;
    if (slot) {
        *slot = (struct slot){slot->key, 1, *view};
        slot->view.sub_buffers = 0;
        view->buffer->holders++;
    } else {
        log_flag(TRACK_OVERFLOWED);
    }
    if (parent) {
        parent->references++;
        parent->view.sub_buffers += view->kind == VIEW_SUB_BUFFER;
    }
    store_unlock();
    return slot != NULL;
}

bool view_find(uintptr_t handle, struct view *view)
{
    if (!store_lock())
        return false;
    const struct slot *slot = table_find(&views, key_of(handle));
    if (slot) {
        *view = slot->view;
        view->buffer->holders++;
    }
    store_unlock();
    return slot != NULL;
}

void view_retain(uintptr_t handle)
{
    if (!store_lock())
        return;
    struct slot *slot = table_find(&views, key_of(handle));
    if (slot)
        slot->references++;
    store_unlock();
}

bool view_release(uintptr_t handle, struct view *view)
{
    if (!store_lock())
        return false;
    struct slot *slot = table_find(&views, key_of(handle));
    bool was_last = slot && --slot->references == 0;
    if (was_last) {
        *view = slot->view;
        table_remove(&views, slot);
        struct slot *parent = slot_of_parent(view);
        if (parent)
            parent->view.sub_buffers -= view->kind == VIEW_SUB_BUFFER;
    }
    store_unlock();
    return was_last;
}

void buffers_reset(void)
{
    buffers = (struct pool){.size = sizeof(struct buffer)};
    views = (struct table){.slot_size = sizeof(struct slot)};
}
