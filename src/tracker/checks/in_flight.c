/* SPDX-License-Identifier: MIT */
/*
 * Checks that the program leaves a command's host memory alone from a non-blocking enqueue until it
 * has learnt that the command is complete. Whether the command has in fact finished never matters.
 */
#include "tracker/base/mode.h"
#include "tracker/checks/observer.h"
#include "tracker/checks/watch.h"
#include "tracker/log/log.h"
#include "tracker/shadow/report.h"

static void add(struct operation *operation, const struct extent *extent, struct watched watched)
{
    /* A blocking call needs no watch, except to lift other commands' marks for the driver. */
    if (!operation->has_waited || watches_overlap(extent_span(extent)))
        watch_add(operation, extent, watched);
}

/*
 * Reports, and returns false, if the host memory behind a buffer has been freed. Runs before the
 * command is enqueued, since the driver may well crash on it.
 */
static bool has_backing(const struct operation *operation, const struct allocation *allocation)
{
    uint64_t start = extent_span(&allocation->host).start;

    if (!mode.shadowed || marks_is_live(start))
        return true;
    report_gone((struct track_subject){.measure = TRACK_BACKING_GONE,
                                       .stack = operation->stack,
                                       .created = allocation->created},
                log_calls(operation->stack), start);
    return false;
}

/* Watches the host memory that backs or maps a view, which the driver may access in its place. */
static void add_aliases(struct operation *operation, const struct access *access)
{
    const struct allocation *allocation = access->view->allocation;
    bool is_for_kernel = operation->kind == OPERATION_LAUNCH;
    struct watched watched = {
        .kind = WATCH_ALIAS,
        .is_written = operation->kind == OPERATION_MAP ||
                      (access->writes && !(is_for_kernel && access->view->is_read_only)),
        .created = allocation->created,
    };

    if (allocation->host_access == HOST_LENT) {
        watched.kind = WATCH_BACKING;
        if (has_backing(operation, allocation))
            add(operation, &allocation->host, watched);
    } else if (allocation->host_access == HOST_SHARED_FINE) {
        struct extent part = access->device;
        part.flipped_start -= extent_span(&allocation->host).start;
        add(operation, &part, watched);
    } else if (operation->kind != OPERATION_MAP) {
        for (const struct link *link = allocation->maps.first; link; link = link->next)
            add(operation, &CONTAINER_OF(link, struct map, in_allocation)->host, watched);
    }
}

static void begin_command(struct operation *operation)
{
    struct extent everything = extent_of_range(ALL_MEMORY);

    if (operation->may_tell_host)
        watches_give_up_before(operation->command);
    if (operation->may_touch_any_host)
        add(operation, &everything, (struct watched){.kind = WATCH_ALIAS, .is_written = true});
    FOR_EACH_ACCESS(access, operation)
        if (access->kind == ACCESS_EXACT && access->host.rows)
            add(operation, &access->host,
                (struct watched){.kind = access->writes ? WATCH_DESTINATION : WATCH_SOURCE,
                                 .is_written = access->writes});
        else if (access->view && operation->kind != OPERATION_FREE)
            add_aliases(operation, access);
}

static bool is_mapped_otherwise(const struct map *map)
{
    struct range span = extent_span(&map->host);

    return map->count > 1 || memory_next_map(NULL, span) != map || memory_next_map(map, span);
}

/*
 * Whether the mapped memory goes back to the driver at the unmap. The host memory behind a buffer,
 * and a fine-grained block, stay the program's to use.
 */
static bool is_drivers_memory(const struct map *map)
{
    return map->view && map->view->allocation->host_access != HOST_LENT &&
           map->view->allocation->host_access != HOST_SHARED_FINE;
}

static void begin_unmap(const struct map *map)
{
    if (map->host.rows && map->count == 1)
        watches_end_within(extent_span(&map->host),
                           !is_drivers_memory(map) || is_mapped_otherwise(map));
}

static void end_maps_of(const struct allocation *allocation)
{
    for (const struct link *link = allocation->maps.first; link; link = link->next)
        watches_end_within(extent_span(&CONTAINER_OF(link, struct map, in_allocation)->host),
                           allocation->host_access == HOST_LENT);
}

static void before(struct operation *operation)
{
    enum operation_kind kind = operation->kind;

    /* The driver may now use an unmapped region again, or hand it out. */
    if (kind != OPERATION_OTHER && kind != OPERATION_UNMAP)
        watches_end_unmapped();
    if (kind == OPERATION_UNMAP && operation->map)
        begin_unmap(operation->map);
    else if (kind == OPERATION_RELEASE && operation->ended &&
             !view_root(operation->view)->references)
        end_maps_of(operation->view->allocation);
    FOR_EACH_ACCESS(access, operation)
        if (kind == OPERATION_FREE)
            watches_end_within(extent_span(&access->view->allocation->host), false);
    /*
     * Check now: the program may never wait for the rest of the queue, and its arrays may be local
     * variables.
     */
    if (kind == OPERATION_END_QUEUE && operation->command)
        watches_check_before(operation->command);
    else if (kind != OPERATION_OTHER && operation->command)
        begin_command(operation);
}

static void after(struct operation *operation)
{
    const struct map *map = operation->map;

    if (!operation->command || !operation->has_succeeded)
        return;
    /* Another thread may have unmapped the same region while this map was waiting. */
    if (operation->kind == OPERATION_MAP)
        watches_end_unmapped();
    bool is_alone = !map || !is_mapped_otherwise(map);
    if (operation->kind == OPERATION_MAP && !is_alone)
        watches_give_up_maps(operation, extent_span(&map->host));
    if (operation->command->progress == COMMAND_OVER)
        return;
    if (map && map->view && is_alone) {
        if (operation->kind == OPERATION_MAP)
            watch_add(operation, &map->host,
                      (struct watched){.kind = WATCH_DESTINATION,
                                       .is_written = true,
                                       .is_map = true,
                                       .is_contested = !view_is_idle(map->view)});
        else if (mode.under_valgrind && map->view->allocation->host_access == HOST_BY_MAP)
            watch_add(operation, &map->host, (struct watched){.kind = WATCH_UNMAPPED});
    }
    watch_arm(operation, !operation->complaints.overrun.size);
}

const struct observer in_flight_observer = {
    .before = before,
    .after = after,
    .settle = watches_settle,
    .at_exit = watches_end_at_exit,
    .after_fork = watches_lift_silently,
    .reset = watches_reset,
};
