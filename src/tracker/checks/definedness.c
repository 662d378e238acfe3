/* SPDX-License-Identifier: MIT */
/*
 * Under Valgrind, tells Memcheck whether data from a device is initialised. A GPU writes host
 * memory by DMA, which Memcheck does not see, so the memory would keep its old definedness. Data
 * from such a "hidden" device counts as initialised unless nothing can have written it. If Memcheck
 * sees the device's work, its own shadow is more precise, and it is only told which bytes nothing
 * wrote.
 */
#include "tracker/base/mode.h"
#include "tracker/checks/observer.h"
#include "tracker/log/log.h"
#include "tracker/shadow/contents.h"
#include "tracker/shadow/marks.h"
#include "tracker/state/store.h"

/* Bytes on their way to the host. */
struct arrival {
    struct follower follower; /* the first member */
    struct access source;     /* has no view if the bytes come from the host or a pattern */
    struct extent host;
    struct snapshot written; /* from the unwritten check; overrides the allocation's ranges */
    log_id stack;
    bool bypasses_memcheck;
    bool is_map;
};

/* Sets the definedness of part of the extent. `part` counts bytes from its start, skipping gaps. */
static void set_defined(const struct extent *extent, struct range part, bool is_defined)
{
    while (!range_is_empty(part) && part.start / extent->width < extent_row_count(extent)) {
        struct range row = extent_row(extent, part.start / extent->width);
        row = range_intersection(
            row, range_at(row.start + part.start % extent->width, range_size(part)));
        marks_set_defined(row, is_defined);
        part.start += range_size(row);
        store_keep_alive();
    }
}

static void define_all(const struct extent *extent)
{
    set_defined(extent, range_at(0, extent->width * extent_row_count(extent)), true);
}

/* Whether to trust Memcheck's own shadow, which sees the host write to a shared block in place. */
static bool has_true_bits(const struct arrival *arrival)
{
    return allocation_is_block(arrival->source.view->allocation) &&
           (arrival->is_map || !arrival->bypasses_memcheck);
}

static struct range first_unwritten(const struct arrival *arrival, struct range range)
{
    return arrival->written.bytes
               ? snapshot_first_run(&arrival->written, range, false)
               : allocation_first_unwritten(arrival->source.view->allocation, range);
}

/*
 * Whether to mark written bytes as defined. Once a kernel's read of unwritten bytes has been
 * reported, the values derived from them should not be reported again on the host.
 */
static bool overrides_memcheck(const struct arrival *arrival)
{
    return arrival->bypasses_memcheck || mode.has_read_unwritten;
}

/* Copies one row's definedness to the host. Returns whether it has bytes that nothing wrote. */
static bool carry_row(const struct arrival *arrival, uint64_t index)
{
    const struct extent *device = &arrival->source.device;
    struct range row = extent_row(device, index);
    uint64_t shift = index * device->width - row.start;
    bool has_unwritten = false;

    while (!range_is_empty(row)) {
        struct range gap = first_unwritten(arrival, row);
        if (range_is_empty(gap))
            gap = (struct range){row.end, row.end};
        if (overrides_memcheck(arrival))
            set_defined(&arrival->host, (struct range){row.start + shift, gap.start + shift}, true);
        if (!has_true_bits(arrival))
            set_defined(&arrival->host, (struct range){gap.start + shift, gap.end + shift}, false);
        has_unwritten |= !range_is_empty(gap);
        row.start = gap.end;
    }
    return has_unwritten;
}

static void count_unwritten(log_id stack, log_id created)
{
    log_count(log_counter((struct track_subject){
                  .measure = TRACK_UNWRITTEN, .stack = stack, .created = created}),
              1, 0);
}

static void arrive(const struct arrival *arrival)
{
    const struct access *source = &arrival->source;
    struct allocation *allocation = source->view ? source->view->allocation : NULL;
    bool has_unwritten = false;

    if (!allocation || (allocation->is_written && !arrival->written.bytes) ||
        allocation->host_access == HOST_SHARED_FINE) {
        if (allocation ? overrides_memcheck(arrival) : arrival->bypasses_memcheck)
            define_all(&arrival->host);
        return;
    }
    for (uint64_t row = 0; row < extent_row_count(&source->device); row++)
        has_unwritten |= carry_row(arrival, row);
    /* A map that is only for writing is the usual way to fill a new buffer. */
    if (has_unwritten && source->reads)
        count_unwritten(arrival->stack, allocation->created);
    if (arrival->is_map && source->writes)
        allocation_add_written(allocation, &source->device);
}

static void on_progress(struct follower *follower)
{
    struct arrival *arrival = (struct arrival *)follower;

    if (follower->command->progress < COMMAND_FINISHED)
        return;
    if (!follower->command->is_cancelled) {
        snapshot_arrive(&arrival->written);
        arrive(arrival);
        snapshot_clear(&arrival->written);
    }
    view_drop(arrival->source.view);
    command_unfollow(follower);
    store_free(arrival, sizeof *arrival);
}

/* A command that is enqueued later may run first, so the source is judged only on arrival. */
static void expect(struct operation *operation, const struct access *target)
{
    const struct access *source = target > operation->accesses ? &target[-1] : NULL;
    struct arrival *arrival = store_new(sizeof *arrival);

    if (!arrival)
        return;
    *arrival = (struct arrival){.host = target->host,
                                .written = operation->written_bytes,
                                .stack = operation->stack,
                                .bypasses_memcheck = operation->bypasses_memcheck,
                                .is_map = operation->kind == OPERATION_MAP};
    operation->written_bytes = (struct snapshot){0};
    if (source)
        arrival->source = *source;
    view_hold(arrival->source.view);
    command_follow(operation->command, &arrival->follower, on_progress);
    on_progress(&arrival->follower);
}

/* A device that Memcheck cannot see may also write any host memory that mirrors the allocation. */
static void note_write(const struct operation *operation, struct allocation *allocation,
                       const struct extent *written)
{
    allocation_add_written(allocation, written);
    if (!operation->bypasses_memcheck)
        return;
    struct range span = extent_span(written);
    if (allocation->host_access == HOST_SHARED_FINE || allocation->host_access == HOST_LENT)
        set_defined(&allocation->host, span, true);
    for (const struct link *link = allocation->maps.first; link; link = link->next)
        define_all(&CONTAINER_OF(link, struct map, in_allocation)->host);
}

/* A buffer may lie in a block, and the commands that write it do not name the block. */
static void note_loan(struct range lent)
{
    struct view *block = memory_find_block(lent.start);

    if (!block)
        return;
    struct extent part = extent_of_range(
        range_at(lent.start - extent_span(&block->allocation->host).start, range_size(lent)));
    allocation_add_written(block->allocation, &part);
}

/*
 * For the unwritten check: when a buffer is created as a copy of host memory, only the bytes that
 * were initialised there count as written.
 */
static void note_content(struct allocation *allocation, const struct extent *content)
{
    struct snapshot snapshot = contents_initialised(content);

    if (!snapshot.bytes)
        return;
    allocation_set_written(allocation, false);
    for (struct range run = {0}; !range_is_empty(
             run = snapshot_first_run(&snapshot, (struct range){run.end, RANGE_LIMIT}, true));) {
        struct extent extent = extent_of_range(run);
        allocation_add_written(allocation, &extent);
        store_keep_alive();
    }
    snapshot_clear(&snapshot);
}

/*
 * Marks a new shared block as undefined, since the driver's fresh pages would pass for initialised.
 * A fine-grained block is logged as unwritten at once, as the host may read it at any time.
 */
static void note_allocation(const struct operation *operation)
{
    struct allocation *allocation = operation->view->allocation;
    enum host_access sort = allocation->host_access;

    if (sort == HOST_SHARED_COARSE || sort == HOST_SHARED_FINE)
        marks_set_defined(extent_span(&allocation->host), false);
    if (sort == HOST_SHARED_FINE)
        count_unwritten(operation->stack, allocation->created);
    if (sort == HOST_LENT)
        note_loan(extent_span(&allocation->host));
    FOR_EACH_ACCESS(access, operation)
        if (access->kind == ACCESS_COPIED && mode_has(CHECK_UNWRITTEN) &&
            !operation->view->image.pixel)
            note_content(allocation, &access->host);
}

static void after(struct operation *operation)
{
    if (!mode.under_valgrind || !operation->has_succeeded)
        return;
    if (operation->kind == OPERATION_ALLOCATE && operation->view && !operation->view->parent)
        note_allocation(operation);
    if (!operation->command)
        return;
    FOR_EACH_ACCESS(access, operation) {
        if (access->writes && access->view && operation->kind != OPERATION_MAP)
            note_write(operation, access->view->allocation, &access->device);
        if (access->writes && access->host.rows && !operation->complaints.overrun.size)
            expect(operation, access);
    }
    for (struct allocation *each;
         operation->reach && (each = memory_any_unwritten(operation->reach == REACH_BLOCKS));) {
        struct extent whole = extent_of_range(range_at(0, each->size));
        note_write(operation, each, &whole);
    }
}

const struct observer definedness_observer = {.after = after};
