/* SPDX-License-Identifier: MIT */
#include "tracker/state/memory.h"

#include "tracker/state/objects.h"
#include "tracker/state/store.h"

/* The least alignment of memory that a driver allocates. */
#define LEAST_ALIGNMENT 64

/* A view that has no parent, with its allocation. */
struct root {
    struct view view;
    struct allocation allocation;
};

/* The latest command of one queue that uses a view. */
struct use {
    struct link link;
    uint64_t key;
    struct command *command;
    uint64_t unordered; /* position of the latest earlier use that may outlast `command`, or 0 */
};

static struct registry views;
static struct registry uses;
static struct registry maps_by_key;
static struct range_tree blocks;
static struct range_tree maps;
/* Allocations with unwritten parts: [1] has blocks, [0] the rest. */
static struct list unwritten[2];

/* ---- Views */

struct view *view_hold(struct view *view)
{
    if (view)
        view->holders++;
    return view;
}

static void remove_use(struct use *use)
{
    list_remove(&use->link);
    registry_put(&uses, use->key, NULL);
    command_drop(use->command);
    store_free(use, sizeof *use);
}

static void unplace(struct map *map)
{
    if (map->touch.extent.rows)
        range_tree_remove(&map->view->allocation->mapped, &map->in_mapped);
    map->touch = (struct touch){0};
}

static void take_off_host(struct map *map)
{
    if (map->host.rows)
        range_tree_remove(&maps, &map->in_maps);
    list_remove(&map->in_allocation);
    if (map->arrival.command)
        command_unfollow(&map->arrival);
    unplace(map);
    map->summed = SUM_NONE;
}

void view_drop(struct view *view)
{
    if (!view || --view->holders)
        return;
    while (view->uses.first)
        remove_use(CONTAINER_OF(view->uses.first, struct use, link));
    if (view->parent) {
        view_drop(view->parent);
        store_free(view, sizeof *view);
        return;
    }
    /* A region that was never unmapped keeps its record, but its memory has gone. */
    while (view->allocation->maps.first) {
        struct map *map = CONTAINER_OF(view->allocation->maps.first, struct map, in_allocation);
        take_off_host(map);
        map->host = (struct extent){0};
        map->view = NULL;
    }
    list_remove(&view->allocation->in_unwritten);
    range_set_clear(&view->allocation->written);
    history_free(view->allocation->history);
    store_free(view, sizeof(struct root));
}

static bool is_block(const struct view *view)
{
    return allocation_is_block(view->allocation);
}

static void add_allocation(struct root *root, const struct allocation *model, uintptr_t context)
{
    struct allocation *allocation = root->view.allocation = &root->allocation;

    *allocation = *model;
    allocation->context_key = key_of(context);
    if (allocation->is_written || allocation->host_access == HOST_SHARED_FINE)
        allocation->writers = MANY_WRITERS;
    if (!allocation->is_written)
        list_append(&unwritten[allocation_is_block(allocation)], &allocation->in_unwritten);
    if (allocation_is_block(allocation))
        range_tree_add(&blocks, &allocation->in_blocks, extent_span(&allocation->host));
}

struct view *memory_add(uintptr_t handle, const struct view *model,
                        const struct allocation *allocation, uintptr_t context)
{
    struct view *parent = model->parent;
    size_t size = parent ? sizeof(struct view) : sizeof(struct root);
    struct view *view = store_new(size);

    if (!view)
        return NULL;
    *view = *model;
    view->flipped_handle = ~handle;
    view->references = view->holders = 1;
    if (parent) {
        view->allocation = view_hold(parent)->allocation;
        parent->references++;
        parent->sub_buffers += !view->image.pixel;
    } else {
        add_allocation((struct root *)view, allocation, context);
    }
    if (is_block(view))
        return view;
    /* If the driver has reused a known handle, the tracker must have missed a release. */
    struct view *stale = registry_get(&views, key_of(handle));
    if (stale) {
        stale->references = 1;
        memory_release(stale);
    }
    if (registry_put(&views, key_of(handle), view))
        return view;
    memory_release(view);
    return NULL;
}

__attribute__((noinline)) static struct view *add_deferred(uintptr_t handle)
{
    struct deferred_buffer buffer;

    if (!objects_take_deferred(handle, &buffer))
        return NULL;
    struct view *view =
        memory_add(handle,
                   &(struct view){.size = buffer.bytes,
                                  .created = buffer.created,
                                  .is_read_only = buffer.traits & DEFERRED_READ_ONLY,
                                  .is_write_only = buffer.traits & DEFERRED_WRITE_ONLY},
                   &(struct allocation){.size = buffer.bytes,
                                        .created = buffer.created,
                                        .is_written = buffer.traits & DEFERRED_WRITTEN},
                   0);
    if (view)
        view->references = buffer.references;
    return view;
}

struct view *memory_find(uintptr_t handle)
{
    struct view *view = handle ? registry_get(&views, key_of(handle)) : NULL;

    return view || !handle ? view : add_deferred(handle);
}

static struct view *view_of_block(const struct range_node *node)
{
    return (struct view *)CONTAINER_OF(node, struct root, allocation.in_blocks);
}

struct view *memory_find_block(uint64_t address)
{
    if (!blocks.root)
        return NULL;
    const struct range_node *node = range_tree_first(&blocks, range_at(address, 1));

    /* The address just past a block counts, unless other driver memory could start there. */
    if (!node && address % LEAST_ALIGNMENT)
        node = range_tree_first(&blocks, range_at(address - 1, 1));
    return view_of_block(node);
}

struct view *memory_block_of(uintptr_t context, const struct view *previous)
{
    const struct range_node *node = previous ? &previous->allocation->in_blocks : NULL;

    do
        node = range_tree_next(&blocks, node, ALL_MEMORY);
    while (node && view_of_block(node)->allocation->context_key != key_of(context));
    return view_of_block(node);
}

bool memory_has_blocks(void)
{
    return blocks.root != NULL;
}

void memory_retain(struct view *view)
{
    view->references++;
}

unsigned memory_release(struct view *view)
{
    struct view *parent = view->parent;

    if (!view->references || --view->references)
        return 0;
    if (is_block(view))
        range_tree_remove(&blocks, &view->allocation->in_blocks);
    else if (registry_get(&views, key_of(~view->flipped_handle)) == view)
        registry_put(&views, key_of(~view->flipped_handle), NULL);
    if (parent)
        parent->sub_buffers -= !view->image.pixel;
    unsigned ended = 1 + (parent ? memory_release(parent) : 0);
    view_drop(view);
    return ended;
}

/* ---- Uses */

/* With each new use, two old uses are checked, and removed if they are over. */
static void sweep_uses(struct view *view)
{
    for (int i = 0; i < 2 && view->uses.first; i++) {
        struct use *use = CONTAINER_OF(view->uses.first, struct use, link);
        list_remove(&use->link);
        list_append(&view->uses, &use->link);
        if (use->command->position <= use->command->queue->reached[LEVEL_OVER])
            remove_use(use);
    }
}

static struct use *find_or_add_use(struct view *view, const struct lane *queue)
{
    uint64_t key = key_add(key_of((uintptr_t)view), queue->id);
    struct use *use = registry_get(&uses, key);

    if (use)
        return use;
    sweep_uses(view);
    if (!(use = store_new(sizeof *use)) || !registry_put(&uses, key, use)) {
        store_free(use, sizeof *use);
        return NULL;
    }
    use->key = key;
    list_append(&view->uses, &use->link);
    return use;
}

void view_add_use(struct view *view, struct command *command)
{
    struct use *own = find_or_add_use(view, command->queue);

    if (own && own->command && own->command->progress < COMMAND_FINISHED &&
        !command_is_before(own->command, command))
        own->unordered = own->command->position;
    if (own) {
        command_hold(command);
        command_drop(own->command);
        own->command = command;
    }
    if (view->parent)
        view_add_use(view->parent, command);
}

bool view_may_be_overtaken(const struct view *view, const struct command *command)
{
    for (const struct link *link = view->uses.first; link; link = link->next)
        if (!command_queue_is_past(CONTAINER_OF(link, struct use, link)->command, command))
            return true;
    return false;
}

bool view_is_idle(const struct view *view)
{
    for (const struct link *link = view->uses.first; link; link = link->next) {
        const struct use *use = CONTAINER_OF(link, struct use, link);
        if (use->command->progress < COMMAND_FINISHED ||
            use->unordered > use->command->queue->reached[LEVEL_FINISHED])
            return false;
    }
    return true;
}

void view_learn_idle(struct view *view)
{
    for (const struct link *link = view->uses.first; link; link = link->next)
        order_learn_queue_up_to(CONTAINER_OF(link, struct use, link)->command);
}

/* ---- What may have been written */

void allocation_set_written(struct allocation *allocation, bool is_written)
{
    allocation->is_written = is_written;
    allocation->write_count++;
    list_remove(&allocation->in_unwritten);
    range_set_clear(&allocation->written);
    if (!is_written)
        list_append(&unwritten[allocation_is_block(allocation)], &allocation->in_unwritten);
}

void allocation_add_written(struct allocation *allocation, const struct extent *extent)
{
    uint64_t rows = extent_row_count(extent);
    bool has_room = true;

    if (allocation->is_written)
        return;
    allocation->write_count++;
    if (rows > MOST_ROWS)
        has_room = range_set_add(&allocation->written, extent_span(extent));
    for (uint64_t i = 0; rows <= MOST_ROWS && has_room && i < rows; i++)
        has_room = range_set_add(&allocation->written, extent_row(extent, i));
    if (!has_room ||
        range_is_empty(allocation_first_unwritten(allocation, range_at(0, allocation->size))))
        allocation_set_written(allocation, true);
}

struct allocation *memory_any_unwritten(bool only_blocks)
{
    const struct link *link = unwritten[true].first;

    return CONTAINER_OF(link || only_blocks ? link : unwritten[false].first, struct allocation,
                        in_unwritten);
}

struct range allocation_first_unwritten(const struct allocation *allocation, struct range range)
{
    if (allocation->is_written)
        return (struct range){0, 0};
    return range_tree_first_gap(&allocation->written,
                                range_intersection(range, range_at(0, allocation->size)));
}

/* ---- Maps */

static uint64_t map_key(uintptr_t handle, uint64_t address)
{
    return key_add(key_of(handle), address);
}

struct map *memory_find_map(uintptr_t handle, uint64_t address)
{
    return registry_get(&maps_by_key, map_key(handle, address));
}

struct map *memory_map_region(uintptr_t handle, struct view *view, const struct extent *host)
{
    uint64_t key = map_key(handle, extent_span(host).start);
    struct map *map = registry_get(&maps_by_key, key);

    if (!map && (map = store_new(sizeof *map)) && !registry_put(&maps_by_key, key, map)) {
        store_free(map, sizeof *map);
        return NULL;
    }
    if (!map)
        return NULL;
    map->count++;
    if (extent_span(&map->host).end >= extent_span(host).end)
        return map;
    take_off_host(map);
    view = view_root(view);
    *map = (struct map){
        .view = view, .host = *host, .count = map->count, .key = key, .is_shared = !handle};
    range_tree_add(&maps, &map->in_maps, extent_span(host));
    if (view)
        list_append(&view->allocation->maps, &map->in_allocation);
    return map;
}

void map_place(struct map *map, const struct touch *touch)
{
    struct touch placed = *touch;

    if (!map->view || !touch->extent.rows)
        return;
    /*
     * An unmap does not say which of a region's maps it ends, so keep only the smallest extent and
     * the weakest access.
     */
    if (map->count > 1) {
        if (!map->touch.extent.rows)
            return;
        if (extent_span(&map->touch.extent).end <= extent_span(&touch->extent).end)
            placed = map->touch;
        placed.kind = map->touch.kind == touch->kind ? touch->kind : TOUCH_READ;
    } else {
        map->moment = history_now();
    }
    unplace(map);
    map->touch = placed;
    range_tree_add(&map->view->allocation->mapped, &map->in_mapped, extent_span(&placed.extent));
}

bool map_owns_address(const struct map *map)
{
    struct range span = extent_span(&map->host);

    return map->view && map->view->allocation->host_access == HOST_BY_MAP && map->count == 1 &&
           memory_next_map(NULL, span) == map && !memory_next_map(map, span);
}

struct map *allocation_next_map(const struct allocation *allocation, const struct map *previous,
                                struct range range)
{
    return CONTAINER_OF(
        range_tree_next(&allocation->mapped, previous ? &previous->in_mapped : NULL, range),
        struct map, in_mapped);
}

void memory_unmap(struct map *map)
{
    if (--map->count)
        return;
    take_off_host(map);
    registry_put(&maps_by_key, map->key, NULL);
    store_free(map, sizeof *map);
}

bool memory_has_maps(void)
{
    return maps.root != NULL;
}

struct map *memory_next_map(const struct map *previous, struct range range)
{
    return CONTAINER_OF(range_tree_next(&maps, previous ? &previous->in_maps : NULL, range),
                        struct map, in_maps);
}

void memory_reset(void)
{
    history_reset();
    views = uses = maps_by_key = (struct registry){0};
    blocks = maps = (struct range_tree){0};
    unwritten[0] = unwritten[1] = (struct list){0};
}
