/* SPDX-License-Identifier: MIT */
/*
 * Finds host writes to a region that is mapped only for reading. Neither Memcheck nor
 * AddressSanitizer can make memory read-only, so the region is checksummed when the program learns
 * that the map is complete, and again at the unmap.
 */
#include "tracker/checks/read_maps.h"

#include "tracker/base/mode.h"
#include "tracker/checks/observer.h"
#include "tracker/checks/pairs.h"
#include "tracker/log/log.h"
#include "tracker/shadow/contents.h"
#include "tracker/shadow/marks.h"
#include "tracker/state/store.h"

/*
 * A map may cost the driver nothing, but a checksum takes time. So unless the user asked for the
 * check, a plain native run checksums only BYTES_FOR_STACK for each call stack. Each row counts as
 * at least LEAST_ROW bytes.
 */
#define BYTES_FOR_STACK (UINT64_C(32) << 20)
#define LEAST_ROW 4096

struct expense {
    uint64_t key;
    uint64_t bytes;
};

static struct table expenses;

/* Returns false if the memory has been freed or cannot be read. */
static bool sum_of(const struct extent *host, uint64_t *sum)
{
    *sum = 0;
    for (uint64_t i = 0; i < extent_row_count(host); i++) {
        struct range row = extent_row(host, i);
        uint64_t of_row;
        bool is_defined;
        if ((mode.shadowed && (!marks_is_live(row.start) || !marks_is_live(row.end - 1))) ||
            !contents_sum(row, &of_row, &is_defined))
            return false;
        *sum = key_add(*sum, of_row);
    }
    return true;
}

static bool can_afford(const struct map *map)
{
    if (!mode.is_lean || (mode.chosen & CHECK_BIT(CHECK_ORDER)))
        return true;
    struct expense *expense = table_insert(&expenses, key_of(map->touch.stack));

    if (!expense || expense->bytes >= BYTES_FOR_STACK)
        return false;
    expense->bytes +=
        extent_row_count(&map->host) * (map->host.width < LEAST_ROW ? LEAST_ROW : map->host.width);
    return true;
}

void read_maps_note_arrival(struct map *map)
{
    if (map->summed != SUM_AWAITED)
        return;
    map->summed = SUM_NONE;
    if (!can_afford(map))
        pair_miss(map->touch.stack, "to save time, only its first maps were watched for the host's "
                                    "writes; --check=order watches them all");
    else if (sum_of(&map->host, &map->sum))
        map->summed = SUM_TAKEN;
    else if (!mode.shadowed)
        pair_miss(map->touch.stack, "the mapped memory could not be read");
}

static void give_up_on_host(struct range range)
{
    for (struct map *map = NULL; (map = memory_next_map(map, range));)
        map->summed = SUM_NONE;
}

/* A region that transfers use as their host memory is a staging area, whatever its flags. */
void read_maps_note_touch(const struct view *view, const struct touch *touch, bool is_hosts)
{
    if (!memory_has_maps() || (!is_hosts && !touch_may_write(touch)))
        return;
    struct range span = extent_span(&touch->extent);
    if (!view) {
        give_up_on_host(span);
        return;
    }
    const struct allocation *allocation = view->allocation;
    for (struct map *map = NULL; (map = allocation_next_map(allocation, map, span));)
        map->summed = SUM_NONE;
    if (extent_row_count(&allocation->host) == 1)
        give_up_on_host(
            range_at(extent_span(&allocation->host).start + span.start, range_size(span)));
}

/*
 * Whether any map of this memory may allow writes. A region that is mapped several times is assumed
 * to.
 */
static bool may_be_written(const struct map *map)
{
    struct range span = extent_span(&map->host);

    for (const struct map *each = NULL; (each = memory_next_map(each, span));)
        if (each->count > 1 || !each->touch.extent.rows || touch_may_write(&each->touch))
            return true;
    return false;
}

static void before(struct operation *operation)
{
    struct map *map = operation->map;
    uint64_t sum;

    for (struct map *each = NULL;
         operation->may_touch_any_host && (each = memory_next_map(each, ALL_MEMORY));)
        each->summed = SUM_NONE;
    if (operation->kind != OPERATION_UNMAP || !map || map->summed != SUM_TAKEN)
        return;
    map->summed = SUM_NONE;
    if (sum_of(&map->host, &sum) && sum != map->sum)
        pair_count(&(struct pair){
            .measure = TRACK_READ_MAP_WRITTEN,
            .own.touch = &(struct touch){.kind = TOUCH_WRITE,
                                         .call = log_calls(operation->stack),
                                         .stack = operation->stack},
            .other = {&map->touch, NULL, true},
            .allocation = map->view->allocation,
            .bytes = extent_span(&map->touch.extent),
        });
}

static void after(struct operation *operation)
{
    struct map *map = operation->map;

    if (operation->kind != OPERATION_MAP || !map || !operation->command ||
        operation->command->is_cancelled || operation->has_conflicts || may_be_written(map))
        return;
    map->summed = SUM_AWAITED;
    if (!map->arrival.command)
        read_maps_note_arrival(map);
}

static void reset(void)
{
    expenses = (struct table){.slot_size = sizeof(struct expense)};
}

const struct observer read_maps_observer = {.before = before, .after = after, .reset = reset};
