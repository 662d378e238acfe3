/* SPDX-License-Identifier: MIT */
#include "tracker/checks/work.h"

#include "tracker/log/log.h"
#include "tracker/state/store.h"

static struct history *host_history;

/* Whether a command has run that may have written allocations which it does not name. */
static bool has_unseen_writers;

static enum touch_kind kind_of(const struct operation *operation, const struct access *access)
{
    static const enum touch_kind by_direction[] = {[DIRECTION_UNKNOWN] = TOUCH_KERNEL_MAY_WRITE,
                                                   [DIRECTION_IN] = TOUCH_KERNEL_READ,
                                                   [DIRECTION_OUT] = TOUCH_KERNEL_WRITE};

    if (operation->kind == OPERATION_FREE)
        return TOUCH_FREE;
    if (operation->kind == OPERATION_LAUNCH)
        return by_direction[access->direction];
    return access->writes ? TOUCH_WRITE : TOUCH_READ;
}

/* The block of shared memory that a CL_MEM_USE_HOST_PTR buffer lies in, or NULL. */
static struct allocation *block_behind(const struct allocation *allocation)
{
    const struct view *block = allocation->host_access == HOST_LENT
                                   ? memory_find_block(extent_span(&allocation->host).start)
                                   : NULL;

    return block ? block->allocation : NULL;
}

/* Fine-grained memory needs no map, and mapping it does nothing. */
static bool is_fine_grained(const struct allocation *allocation)
{
    const struct allocation *block = block_behind(allocation);

    return (block ? block : allocation)->host_access == HOST_SHARED_FINE;
}

/*
 * Whether the order check judges this access. For commands other than frees, launches and maps, it
 * must be known exactly which bytes they touch.
 */
static bool is_followed(const struct operation *operation, const struct access *access)
{
    switch (operation->kind) {
    case OPERATION_FREE:
        return !operation->may_tell_host;
    case OPERATION_LAUNCH:
        return !access->view->allocation->has_atomics;
    case OPERATION_MAP:
        return access->view && !is_fine_grained(access->view->allocation);
    default:
        return access->kind == ACCESS_EXACT;
    }
}

static void add_access(struct work *work, const struct operation *operation,
                       const struct access *access)
{
    struct view *view = access->view;
    struct item *item = &work->items[work->count++];

    item->touch = (struct touch){
        .kind = kind_of(operation, access),
        .is_of_image = view && view->image.pixel,
        .is_doubtful = view && view->image.is_inexact,
        .extent = view ? access->device : access->host,
        .has_one_writer = view && view->allocation->writers == 1 && !has_unseen_writers,
        .shape = operation->shape,
        .values = operation->scalars,
        .call = log_calls(operation->stack),
        .stack = operation->stack,
        .kernel = operation->kernel,
        .signature = operation->signature,
        .argument = access->argument,
    };
    item->view = view_hold(view);
    item->is_hosts = access->host.rows;
    /* Programs divide a block with pointers into it, as they divide a buffer with sub-buffers. */
    if (view && access->pointed_at && access->pointed_at < view->size)
        item->touch.extent = extent_of_range((struct range){access->pointed_at, view->size});
    if (view && operation->kind == OPERATION_FREE)
        item->touch.extent = extent_of_range(view_range(view));
}

/*
 * An unmap repeats its map's touch, as it sends the host's writes to the device or ends the host's
 * reading. It also frees the mapped address, if the map owns that.
 */
static void add_unmap(struct work *work, const struct operation *operation)
{
    const struct map *map = operation->map;

    if (!map || !map->touch.extent.rows)
        return;
    struct item *item = &work->items[work->count++];
    *item = (struct item){.touch = map->touch, .view = view_hold(map->view), .cause = map->misuse};
    item->touch.stack = operation->stack;
    item->touch.call = log_calls(operation->stack);
    if (map_owns_address(map))
        work->items[work->count++] = (struct item){.touch = {.kind = TOUCH_FREE,
                                                             .extent = map->host,
                                                             .call = item->touch.call,
                                                             .stack = operation->stack}};
}

static size_t work_size(size_t room)
{
    return sizeof(struct work) + room * sizeof(struct item);
}

struct work *work_of(const struct operation *operation)
{
    size_t room = operation->kind == OPERATION_UNMAP ? 2 : operation->access_count;
    struct work *work = room ? store_new(work_size(room)) : NULL;

    if (!work)
        return NULL;
    work->room = room;
    work->changes_maps = operation->kind == OPERATION_MAP || operation->kind == OPERATION_UNMAP;
    if (operation->kind == OPERATION_UNMAP) {
        add_unmap(work, operation);
        return work;
    }
    FOR_EACH_ACCESS(access, operation)
        if (is_followed(operation, access))
            add_access(work, operation, access);
    return work;
}

void work_free(struct work *work)
{
    for (size_t i = 0; i < work->count; i++)
        view_drop(work->items[i].view);
    store_free(work, work_size(work->room));
}

void work_count_writers(const struct operation *operation)
{
    has_unseen_writers |= operation->reach != REACH_ACCESSES;
    FOR_EACH_ACCESS(access, operation) {
        if (!access->view || !access->writes || access->direction == DIRECTION_IN)
            continue;
        struct allocation *allocation = access->view->allocation;
        struct allocation *block = block_behind(allocation);
        allocation->writers += allocation->writers < MANY_WRITERS;
        if (block)
            block->writers = MANY_WRITERS;
    }
}

/* An image keeps its own history, since its layout in host memory may differ from the model's. */
struct history **item_history(const struct item *item, uint64_t *shift)
{
    struct allocation *allocation = item->view ? item->view->allocation : NULL;

    *shift = 0;
    if (!allocation)
        return &host_history;
    if (allocation->host_access != HOST_LENT || view_root(item->view)->image.pixel)
        return &allocation->history;
    struct allocation *block = block_behind(allocation);
    *shift = extent_span(&allocation->host).start - (block ? extent_span(&block->host).start : 0);
    return block ? &block->history : &host_history;
}

const struct touch *item_shifted(const struct item *item, uint64_t shift, struct touch *moved)
{
    if (!shift)
        return &item->touch;
    *moved = item->touch;
    moved->extent = extent_moved(moved->extent, shift);
    return moved;
}

void work_note_unseen_writers(void)
{
    has_unseen_writers = true;
}

struct history *work_host_history(void)
{
    return host_history;
}

void work_reset(void)
{
    host_history = NULL;
    has_unseen_writers = false;
}
