/* SPDX-License-Identifier: MIT */
#include "tracker/state/memory.h"

#include "tracker/state/store.h"

/* Of what a driver allocates. */
#define LEAST_ALIGNMENT 64

/* A view that has no parent, with its allocation. */
struct root {
    struct view view;
    struct allocation allocation;
};

/* The latest command of one queue that uses a view. */
struct use {
    struct link link;
    struct command *command;
    uint64_t unordered; /* the position of the latest earlier one that may outlast it, or 0 */
};

static struct registry views;
static struct registry maps_by_key;
static struct range_tree blocks;
static struct range_tree maps;
static struct list unwritten[2]; /* allocations with parts that are: others, and blocks */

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
    command_drop(use->command);
    store_free(use, sizeof *use);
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
    /* A map that is never ended stays as a record, but its memory has gone. */
    while (view->allocation->maps.first) {
        struct map *map = CONTAINER_OF(view->allocation->maps.first, struct map, in_allocation);
        list_remove(&map->in_allocation);
        range_tree_remove(&maps, &map->in_maps);
        map->host = (struct extent){0};
        map->view = NULL;
    }
    list_remove(&view->allocation->in_unwritten);
    range_set_clear(&view->allocation->written);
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
    /* The driver has given the handle out again, so the tracker must have missed a release. */
    struct view *stale = memory_find(handle);
    if (stale) {
        stale->references = 1;
        memory_release(stale);
    }
    if (registry_put(&views, key_of(handle), view))
        return view;
    memory_release(view);
    return NULL;
}

struct view *memory_find(uintptr_t handle)
{
    return registry_get(&views, key_of(handle));
}

static struct view *view_of_block(const struct range_node *node)
{
    return (struct view *)CONTAINER_OF(node, struct root, allocation.in_blocks);
}

struct view *memory_find_block(uint64_t address)
{
    const struct range_node *node = range_tree_first(&blocks, range_at(address, 1));

    /* A block's end counts as in it, unless other memory of the driver's could start there. */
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
    else if (memory_find(~view->flipped_handle) == view)
        registry_put(&views, key_of(~view->flipped_handle), NULL);
    if (parent)
        parent->sub_buffers -= !view->image.pixel;
    unsigned ended = 1 + (parent ? memory_release(parent) : 0);
    view_drop(view);
    return ended;
}

/* ---- Uses */

void view_add_use(struct view *view, struct command *command)
{
    struct use *own = NULL;

    for (struct link *link = view->uses.first, *next; link; link = next) {
        struct use *use = CONTAINER_OF(link, struct use, link);
        next = link->next;
        if (use->command->queue == command->queue)
            own = use;
        else if (use->command->position <= use->command->queue->reached[LEVEL_OVER])
            remove_use(use);
    }
    if (!own && (own = store_new(sizeof *own)))
        list_append(&view->uses, &own->link);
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

static void set_written(struct allocation *allocation)
{
    allocation->is_written = true;
    list_remove(&allocation->in_unwritten);
    range_set_clear(&allocation->written);
}

void allocation_add_written(struct allocation *allocation, const struct extent *extent)
{
    uint64_t rows = extent_row_count(extent);
    bool has_room = true;

    if (allocation->is_written)
        return;
    if (rows > MOST_ROWS)
        has_room = range_set_add(&allocation->written, extent_span(extent));
    for (uint64_t i = 0; rows <= MOST_ROWS && has_room && i < rows; i++)
        has_room = range_set_add(&allocation->written, extent_row(extent, i));
    if (!has_room ||
        range_is_empty(allocation_first_unwritten(allocation, range_at(0, allocation->size))))
        set_written(allocation);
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

static void take_off_host(struct map *map)
{
    if (map->host.rows)
        range_tree_remove(&maps, &map->in_maps);
    list_remove(&map->in_allocation);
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

void memory_unmap(struct map *map)
{
    if (--map->count)
        return;
    take_off_host(map);
    registry_put(&maps_by_key, map->key, NULL);
    store_free(map, sizeof *map);
}

struct map *memory_next_map(const struct map *previous, struct range range)
{
    return CONTAINER_OF(range_tree_next(&maps, previous ? &previous->in_maps : NULL, range),
                        struct map, in_maps);
}

void memory_reset(void)
{
    views = maps_by_key = (struct registry){0};
    blocks = maps = (struct range_tree){0};
    unwritten[0] = unwritten[1] = (struct list){0};
}
