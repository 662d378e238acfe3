/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/shadows.h"

#include "tracker/base/mode.h"
#include "tracker/change/guard/waits.h"
#include "tracker/change/twins/arena.h"
#include "tracker/change/twins/written.h"
#include "tracker/state/order.h"
#include "tracker/state/store.h"

#define LOCAL_ALIGNMENT 16
#define NUMBER_ALIGNMENT (1U << LOCAL_ID_BITS)

/* No device runs more work-groups at once on one compute unit. */
#define GROUPS_PER_UNIT 32

/* The slots may take 1/SLOTS_SHARE of the largest arena, and the table of groups 1/TABLE_SHARE. */
#define SLOTS_SHARE 4
#define TABLE_SHARE 16

#define FOR_EACH_ARGUMENT(argument, report)                         \
    for (struct report_argument * (argument) = (report)->arguments; \
         (argument) < (report)->arguments + (report)->argument_count; (argument)++)

static uint64_t round_up(uint64_t number, uint64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

/* ---- Written bytes */

static void plan_written(struct report_argument *argument, const struct request *request)
{
    struct view *view = argument->view;
    const struct allocation *allocation = view->allocation;
    bool is_image = view_root(view)->image.pixel || view->image.pixel;

    if (!argument->uses || allocation->host_access == HOST_SHARED_FINE || !store_lock())
        return;
    bool is_whole = !allocation->written_bytes &&
                    range_is_empty(allocation_first_unwritten(allocation, view_range(view)));
    bool is_blank = !allocation->written_bytes && !allocation->written.root;
    store_unlock();
    if (is_whole)
        return;
    if (is_image && argument->uses & (REWRITE_WRITES | REWRITE_MAY_WRITE))
        written_give_up(view);
    else if (is_image && is_blank)
        written_count_miss(request->call, "it may read an image that nothing has written");
    else if (!is_image)
        argument->written =
            written_get(request, view, order_may_stall() ? NULL : &argument->before);
    argument->shadow.offset = (uint32_t)view->offset;
}

/*
 * Reads the shadow back now and then, to see whether the buffer is wholly written. The interval
 * doubles each time, since a buffer may stay partly unwritten for good.
 */
static void look(struct report_argument *argument, struct waits *waits)
{
    struct written *written = argument->written;
    uint64_t launches = __atomic_add_fetch(&written->launches, 1, __ATOMIC_RELAXED);

    argument->erasures = __atomic_load_n(&written->erasures, __ATOMIC_RELAXED);
    if (argument->before.bytes || !(argument->uses & REWRITE_READS) || order_may_stall() ||
        launches < __atomic_load_n(&written->next_look, __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&written->next_look, 2 * launches, __ATOMIC_RELAXED);
    argument->before = waits_read(waits, ~written->flipped_buffer, range_at(0, written->size));
    argument->is_being_read = true;
}

/* ---- Slots and cells */

static uint64_t count_groups(const struct report *report)
{
    uint64_t groups = 1;

    for (size_t i = 0; i < 3; i++) {
        uint64_t side = greater(report->group_size[i], 1);
        groups =
            lesser(groups * lesser(round_up(report->size[i], side) / side, UINT32_MAX), UINT32_MAX);
    }
    return groups;
}

/*
 * How many work-item numbers to reserve. A work-group's share is rounded up to a power of two, and
 * may be twice that with sub-groups.
 */
static uint32_t count_numbers(const struct report *report)
{
    uint64_t per_group = 4;

    for (size_t i = 0; i < 3; i++)
        per_group *= report->group_size[i] ? lesser(report->group_size[i], NUMBER_ALIGNMENT) : 2;
    return (uint32_t)lesser(
        round_up(count_groups(report) * lesser(per_group, NUMBER_ALIGNMENT) + 1, NUMBER_ALIGNMENT),
        (1U << NUMBER_BITS) - NUMBER_ALIGNMENT);
}

/* Returns how many words the locks, the table and the slots take. */
static uint64_t plan_slots(struct report *report, const struct rewrite_kernel *kernel,
                           uint64_t limit)
{
    struct rewrite_plan *plan = &report->plan;
    uint64_t size = kernel->local_size;

    FOR_EACH_ARGUMENT(argument, report)
    if (argument->kind == REWRITE_LOCAL) {
        argument->shadow = (struct rewrite_shadow){(uint32_t)size, .shift = SHADOW_IS_LOCAL};
        size += round_up(lesser(range_size(argument->range), UINT32_MAX), LOCAL_ALIGNMENT);
    }
    plan->local_shift = rewrite_cell_shift(kernel->local_uses);
    uint64_t words = kernel->header_words +
                     (mode_has(CHECK_UNWRITTEN) ? size / sizeof(uint64_t) : 0) +
                     (mode_has(CHECK_RACES) ? (size >> plan->local_shift) * kernel->cell_words : 0);
    if (kernel->header_words) {
        uint64_t units =
            driver_limits(report->rewriting->loader, ~report->rewriting->flipped_device).units;
        plan->group_count =
            (uint32_t)round_up(lesser(count_groups(report), 2 * limit / TABLE_SHARE), 2);
        plan->slot_count = (uint32_t)lesser(lesser(plan->group_count, units * GROUPS_PER_UNIT),
                                            lesser(MOST_SLOTS, limit / SLOTS_SHARE / words));
        plan->slot_words = (uint32_t)words;
        plan->local_size = (uint32_t)size;
    }
    return (MOST_SLOTS + plan->group_count) / 2 + (uint64_t)plan->slot_count * plan->slot_words;
}

/* All the arguments that lie in one allocation. */
struct aliases {
    const struct report_argument *first;
    struct range range;
    uint32_t uses;
};

static struct aliases aliases_of(const struct report *report, const struct report_argument *own)
{
    struct aliases aliases = {.range = own->range};

    for (const struct report_argument *each = report->arguments;
         each < report->arguments + report->argument_count; each++)
        if (each->kind == REWRITE_BUFFER && each->view &&
            each->view->allocation == own->view->allocation) {
            aliases.first = aliases.first ? aliases.first : each;
            aliases.range = range_hull(aliases.range, each->range);
            aliases.uses |= each->uses;
        }
    return aliases;
}

/*
 * Assigns cells, from word `start` on, to at most `most` bytes of each allocation. Returns the
 * number of words used.
 */
static uint64_t plan_cells(struct report *report, uint64_t cell_words, uint64_t start,
                           uint64_t most)
{
    uint64_t used = 0;

    FOR_EACH_ARGUMENT(argument, report)
    {
        if (argument->kind != REWRITE_BUFFER || !argument->view || !mode_has(CHECK_RACES))
            continue;
        struct aliases aliases = aliases_of(report, argument);
        struct range followed =
            range_at(aliases.range.start, lesser(range_size(aliases.range), most));
        uint32_t shift = rewrite_cell_shift(aliases.uses);
        uint64_t skipped = lesser(argument->range.start, followed.end) - followed.start;
        if (!(aliases.uses & (REWRITE_WRITES | REWRITE_MAY_WRITE)))
            continue;
        argument->first_cell = aliases.first == argument ? start + used : aliases.first->first_cell;
        if (aliases.first == argument)
            used += (round_up(range_size(followed), 1U << shift) >> shift) * cell_words;
        argument->shadow.cells = (uint32_t)(argument->first_cell + (skipped >> shift) * cell_words);
        argument->shadow.followed = (uint32_t)(range_size(followed) - skipped);
        argument->shadow.shift = shift;
    }
    return used;
}

bool shadows_plan(struct report *report, const struct request *request,
                  const struct rewrite_kernel *kernel)
{
    uint64_t limit = arena_limit(report->rewriting);
    struct arena_size size = {plan_slots(report, kernel, limit), 0};
    uint64_t most = UINT64_C(1) << 31;

    if (mode_has(CHECK_UNWRITTEN) && request->call->operation.reach && kernel->looks_up)
        written_give_up_all(request->call, true,
                            "it may reach shared blocks that it does not name");
    FOR_EACH_ARGUMENT(argument, report)
    if (mode_has(CHECK_UNWRITTEN) && argument->view)
        plan_written(argument, request);
    if (!mode_has(CHECK_RACES) && !kernel->header_words)
        return true;
    while ((size.cell_words = plan_cells(report, kernel->cell_words, 0, most)) + size.slot_words >
               limit &&
           most)
        most = most * 3 / 4 / LOCAL_ALIGNMENT * LOCAL_ALIGNMENT;
    report->plan.number_count = mode_has(CHECK_RACES) ? count_numbers(report) : 0;
    report->arena =
        arena_take(report->rewriting, (uintptr_t)request->arguments[0], size, &report->plan);
    report->has_taken_arena = report->arena != NULL;
    if (report->arena)
        plan_cells(report, kernel->cell_words, report->arena->size.slot_words, most);
    return report->arena != NULL;
}

bool shadows_prepare(struct report *report, struct waits *waits)
{
    if (report->arena && !arena_prepare(report->arena, waits))
        return false;
    FOR_EACH_ARGUMENT(argument, report)
    if (argument->written)
        look(argument, waits);
    return true;
}

void shadows_launched(struct report *report, uintptr_t queue, uintptr_t end)
{
    if (report->has_taken_arena)
        arena_give_back(report->arena, queue, end);
    report->has_taken_arena = false;
}

void shadows_settle(struct report *report)
{
    FOR_EACH_ARGUMENT(argument, report)
    {
        struct snapshot *before = &argument->before;
        if (!argument->is_being_read || !before->bytes)
            continue;
        argument->is_being_read = false;
        snapshot_arrive(before);
        if (argument->erasures == argument->written->erasures &&
            range_is_empty(snapshot_first_run(before, before->range, false)))
            written_retire(argument->written);
    }
}

void shadows_free(struct report *report)
{
    shadows_launched(report, 0, 0);
    arena_drop(report->arena);
    FOR_EACH_ARGUMENT(argument, report)
    {
        /* Leak a snapshot that is still being read, as the driver may yet write to it. */
        if (!argument->is_being_read)
            snapshot_clear(&argument->before);
        written_drop(argument->written);
    }
}
