/* SPDX-License-Identifier: MIT */
/* Counts the mapped regions. Each map needs an unmap of its own, and an unmap ends the latest. */
#include "tracker/checks/observer.h"
#include "tracker/log/log.h"
#include "tracker/state/store.h"

/* One map call that has not been unmapped. `key` combines the region's key and map count. */
struct mapping {
    uint64_t key;
    uint64_t bytes;
    uint64_t call; /* the call's ordinal among the calls with its stack */
    log_id live;   /* its counter */
};

static struct table mappings;

static uint64_t key_of_latest(const struct map *map)
{
    return key_add(map->key, map->count);
}

static void count_map(const struct operation *operation)
{
    struct mapping *mapping = table_insert(&mappings, key_of_latest(operation->map));

    if (!mapping) {
        log_flag(TRACK_OVERFLOWED);
        return;
    }
    mapping->bytes = operation->mapped_bytes;
    mapping->call = log_calls(operation->stack);
    mapping->live = log_live_counter(TYPE_MAPPING, operation->stack, mapping->bytes);
    log_count(mapping->live, 1, mapping->bytes);
}

static void count_unmap(const struct map *map, log_id stack)
{
    struct mapping *mapping = table_find(&mappings, key_of_latest(map));

    if (!mapping)
        return;
    log_end(mapping->live, 1, mapping->bytes, stack);
    table_remove(&mappings, mapping);
}

static struct map *first_map_in(const struct allocation *block)
{
    struct map *map = NULL;

    do
        map = memory_next_map(map, extent_span(&block->host));
    while (map && !map->is_shared);
    return map;
}

/* Freeing a block ends its maps, since Khronos's own C++ bindings free blocks that are mapped. */
static void before(struct operation *operation)
{
    if (operation->kind != OPERATION_FREE)
        return;
    FOR_EACH_ACCESS(access, operation)
        for (struct map *map; (map = first_map_in(access->view->allocation)); memory_unmap(map))
            count_unmap(map, operation->stack);
}

static void after(struct operation *operation)
{
    if (!operation->has_succeeded || !operation->map)
        return;
    if (operation->kind == OPERATION_MAP)
        count_map(operation);
    else
        count_unmap(operation->map, operation->stack);
}

static void date_leaks(void)
{
    for (const struct mapping *mapping = NULL; (mapping = table_next(&mappings, mapping));)
        log_note_first_call(mapping->live, mapping->call);
}

static void reset(void)
{
    mappings = (struct table){.slot_size = sizeof(struct mapping)};
}

const struct observer mappings_observer = {
    .before = before, .after = after, .at_exit = date_leaks, .reset = reset};
