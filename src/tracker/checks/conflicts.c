/* SPDX-License-Identifier: MIT */
/*
 * Finds conflicting commands with no happens-before order, commands on memory that is mapped, and
 * frees of memory that is in use.
 *
 * A command is judged when it is enqueued or, if a user event holds it back, when the event is set.
 * Every command that the host knows to be complete by then happens before it.
 */
#include "tracker/base/mode.h"
#include "tracker/checks/observer.h"
#include "tracker/checks/pairs.h"
#include "tracker/checks/read_maps.h"
#include "tracker/checks/work.h"
#include "tracker/log/log.h"

/* The most queues for which one command's conflicts are reported. */
#define MOST_QUEUES 8

/* note_transfers() runs only for this many occurrences of a fault. */
#define TRANSFERS_NOTED 4

/* The search for one command's conflicts, which keeps the best for each other queue. */
struct inquiry {
    struct search search; /* the first member */
    const struct item *item;
    uint64_t shift; /* from the item's allocation to the history that is searched */
    size_t count;
    struct finding {
        struct conflict conflict;
        const struct item *item;
    } findings[MOST_QUEUES];
};

/* A reference to the latest launch that may follow pointers to blocks other than its arguments. */
static struct command *far_reaching;

/* ---- Commands that nothing orders */

/*
 * Whether to report `a` rather than `b`. Prefers a command that is not exempt, then stronger
 * evidence, then the later command, since a wait for it also covers the earlier commands.
 */
static bool is_better(const struct conflict *a, const struct conflict *b)
{
    log_id exemption;
    bool is_news = !command_is_exempt(a->command, &exemption);

    if (is_news == command_is_exempt(b->command, &exemption))
        return is_news;
    return a->evidence != b->evidence ? a->evidence > b->evidence
                                      : a->command->position > b->command->position;
}

static void note_conflict(struct search *search, const struct conflict *conflict)
{
    struct inquiry *inquiry = (struct inquiry *)search;
    size_t i = 0;

    while (i < inquiry->count &&
           inquiry->findings[i].conflict.command->queue != conflict->command->queue)
        i++;
    if (i == MOST_QUEUES ||
        (i < inquiry->count && !is_better(conflict, &inquiry->findings[i].conflict)))
        return;
    command_hold(conflict->command);
    if (i < inquiry->count)
        command_drop(inquiry->findings[i].conflict.command);
    else
        inquiry->count++;
    inquiry->findings[i] = (struct finding){*conflict, inquiry->item};
    inquiry->findings[i].conflict.bytes = (struct range){conflict->bytes.start - inquiry->shift,
                                                         conflict->bytes.end - inquiry->shift};
}

static void note_transfer(struct search *search, const struct conflict *conflict)
{
    log_id exemption;

    (void)search;
    if (!command_is_exempt(conflict->command, &exemption) || !exemption)
        return;
    log_id counter = log_counter(
        (struct track_subject){.measure = TRACK_NOT_AWAITED, .stack = conflict->touch.stack});
    log_set_example(counter, &(struct track_example){.cause = exemption});
    log_count(counter, 1, 0);
}

/*
 * Logs the transfers that the missing wait leaves in flight. The program goes on as if it had
 * waited, so the in-flight check may see the same fault.
 */
static void note_transfers(log_id fault)
{
    if (fault && mode_has(CHECK_IN_FLIGHT) &&
        ((const struct track_counter *)log_content(fault))->count <= TRANSFERS_NOTED)
        history_search(work_host_history(),
                       &(struct touch){.kind = TOUCH_FREE, .extent = extent_of_range(ALL_MEMORY)},
                       &(struct search){NULL, UINT64_MAX, note_transfer});
}

/* Later conflicts that the same wait would mend are logged as following from the first. */
static void report(struct pair *pair)
{
    const struct command *earlier = pair->other.command;
    const struct command *later = pair->own.command;

    /* A command that was held back may be the first of the two. */
    if (later && later->position && later->position < earlier->position) {
        struct party first = pair->own;
        if (pair->measure != TRACK_FREED_IN_USE) {
            pair->own = pair->other;
            pair->other = first;
        }
        later = earlier;
        earlier = first.command;
    }
    bool is_exempt = pair->cause || command_is_exempt(earlier, &pair->cause);
    if ((is_exempt && !pair->cause) || pair->own.touch->is_doubtful ||
        pair->other.touch->is_doubtful) {
        pair_miss(pair->own.touch->stack, "a semaphore, another API or something else that is not "
                                          "followed may keep it apart from another command");
    } else if (is_exempt) {
        pair_count(pair);
    } else {
        pair->cause = 0;
        log_id fault = pair_count(pair);
        order_exempt_wait(earlier, later, fault);
        note_transfers(fault);
    }
}

static void report_finding(const struct finding *finding, const struct command *command)
{
    static const enum track_measure measures[] = {
        [EVIDENCE_IF_KERNELS_OVERLAP] = TRACK_UNORDERED_KERNELS,
        [EVIDENCE_IF_KERNEL_WRITES] = TRACK_UNORDERED_IF_WRITTEN,
        [EVIDENCE_SURE] = TRACK_UNORDERED,
    };
    const struct conflict *conflict = &finding->conflict;
    const struct item *item = finding->item;

    report(&(struct pair){
        .measure = item->touch.kind == TOUCH_FREE && item->view ? TRACK_FREED_IN_USE
                                                                : measures[conflict->evidence],
        .own = {&item->touch, command, false},
        .other = {&conflict->touch, conflict->command, false},
        .allocation = item->view ? item->view->allocation : NULL,
        .bytes = conflict->bytes,
        .cause = item->cause,
    });
}

/*
 * Finds conflicts with maps that are still filling their host memory. No history records those
 * writes, since the driver may soon reuse the address.
 */
static void search_arrivals(const struct touch *touch, struct search *search)
{
    for (const struct map *map = NULL; (map = memory_next_map(map, extent_span(&touch->extent)));) {
        struct conflict conflict = {
            .command = map->arrival.command,
            .touch = {.kind = TOUCH_WRITE, .extent = map->host, .stack = map->touch.stack}};
        if (conflict.command && map->moment <= search->moment && map_owns_address(map) &&
            !command_is_before(conflict.command, search->command) &&
            (conflict.evidence = touches_conflict(&conflict.touch, touch, &conflict.bytes)))
            search->visit(search, &conflict);
    }
}

/* Reports the command's conflicts, and returns whether there were any. */
static bool find_conflicts(const struct work *work, const struct command *command, uint64_t moment)
{
    struct inquiry inquiry;
    struct touch moved;

    inquiry.search = (struct search){command, moment, note_conflict};
    inquiry.count = 0;
    for (const struct item *item = work->items; item < work->items + work->count; item++) {
        struct history *history = *item_history(inquiry.item = item, &inquiry.shift);
        if (!history_search(history, item_shifted(item, inquiry.shift, &moved), &inquiry.search))
            pair_miss(item->touch.stack, "too many unfinished commands overlap its memory");
        if (!item->view && !work->changes_maps)
            search_arrivals(&item->touch, &inquiry.search);
    }
    for (size_t i = 0; i < inquiry.count; i++) {
        report_finding(&inquiry.findings[i], command);
        command_drop(inquiry.findings[i].conflict.command);
    }
    return inquiry.count;
}

/* ---- Maps and frees */

/* Whether the region is mapped when `command` runs. A held map is judged later, as a command. */
static bool is_open_for(const struct map *map, const struct command *command, uint64_t moment)
{
    const struct command *mapper = map->arrival.command;

    return map->moment <= moment &&
           (!mapper || (mapper->progress != COMMAND_HELD &&
                        !(command->position && command_is_before(command, mapper))));
}

static void check_maps(const struct item *item, const struct command *command, uint64_t moment)
{
    const struct allocation *allocation = item->view->allocation;
    struct range span = extent_span(&item->touch.extent);
    struct range bytes;

    if (touch_is_kernels(&item->touch))
        span = range_at(span.start, 1);
    for (struct map *map = NULL; (map = allocation_next_map(allocation, map, span));) {
        enum evidence evidence = touches_conflict(&map->touch, &item->touch, &bytes);
        if (!evidence || item->view->image.is_inexact || !is_open_for(map, command, moment))
            continue;
        map->misuse = pair_count(&(struct pair){
            .measure =
                evidence == EVIDENCE_SURE ? TRACK_USED_WHILE_MAPPED : TRACK_MAPPED_IF_WRITTEN,
            .own = {&item->touch, command, false},
            .other = {&map->touch, NULL, true},
            .allocation = allocation,
            .bytes = bytes,
        });
        return;
    }
}

/* The command was held back while its block was freed. */
static void report_freed(const struct item *item, const struct command *command)
{
    const struct allocation *block = item->view->allocation;

    report(&(struct pair){
        .measure = TRACK_FREED_IN_USE,
        .own.touch = &(struct touch){.kind = TOUCH_FREE, .stack = block->freed},
        .other = {&item->touch, command, false},
        .allocation = block,
        .bytes = extent_span(&item->touch.extent),
    });
}

static void check_lifetime(const struct work *work, const struct item *item,
                           const struct command *command, uint64_t moment)
{
    struct allocation *allocation = item->view->allocation;

    if (item->touch.kind == TOUCH_FREE && far_reaching && far_reaching->progress != COMMAND_OVER &&
        !(command && command_is_before(far_reaching, command)))
        pair_miss(item->touch.stack, "an unfinished kernel may reach it through other pointers");
    if (item->touch.kind == TOUCH_FREE)
        allocation->freed = item->touch.stack;
    else if (allocation->freed && command->position)
        report_freed(item, command);
    else if (allocation->mapped.root && !work->changes_maps && !item->is_hosts)
        check_maps(item, command, moment);
}

/* ---- The life of a command */

/* `command` is NULL for a free by the host itself. Returns whether the command has conflicts. */
static bool judge(struct work *work, struct command *command, uint64_t moment)
{
    bool is_doubtful = command && command_has_unseen_waits(command);
    struct touch moved;
    uint64_t shift;

    for (size_t i = 0; i < work->count; i++)
        work->items[i].touch.is_doubtful |= is_doubtful;
    bool has_conflicts = find_conflicts(work, command, moment);
    for (const struct item *item = work->items; item < work->items + work->count; item++) {
        if (item->view)
            check_lifetime(work, item, command, moment);
        read_maps_note_touch(item->view, &item->touch, item->is_hosts);
        if (command && command->progress != COMMAND_OVER) {
            struct history **history = item_history(item, &shift);
            history_record(history, item_shifted(item, shift, &moved), command);
        }
    }
    work_free(work);
    return has_conflicts;
}

static void on_progress(struct follower *follower)
{
    struct work *work = (struct work *)follower;
    struct command *command = follower->command;

    if (command->progress == COMMAND_HELD)
        return;
    command_hold(command);
    command_unfollow(follower);
    if (command->progress == COMMAND_OVER)
        work_free(work);
    else
        judge(work, command, UINT64_MAX);
    command_drop(command);
}

static void on_arrival(struct follower *follower)
{
    struct map *map = CONTAINER_OF(follower, struct map, arrival);

    if (follower->command->progress != COMMAND_OVER)
        return;
    if (follower->command->is_cancelled)
        map->summed = SUM_NONE;
    command_unfollow(follower);
    read_maps_note_arrival(map);
}

static void place_map(struct map *map, const struct touch *touch, struct command *command)
{
    map_place(map, touch);
    if (map->touch.extent.rows && command->progress != COMMAND_OVER && !map->arrival.command)
        command_follow(command, &map->arrival, on_arrival);
}

/* Before the call, as a driver may crash on memory that has been freed. */
static void before(struct operation *operation)
{
    struct work *work = NULL;

    if (operation->follows_gap)
        work_note_unseen_writers();
    if (operation->has_waited)
        operation->moment = history_now();
    else if (operation->kind == OPERATION_FREE && !operation->command &&
             (work = work_of(operation)))
        judge(work, NULL, UINT64_MAX);
}

static void note_unseen(const struct operation *operation)
{
    if (operation->may_tell_host)
        order_exempt(operation->command, 0);
    if (operation->reach == REACH_BLOCKS) {
        command_drop(far_reaching);
        far_reaching = command_hold(operation->command);
    }
    if (operation->reach == REACH_EVERYTHING)
        pair_miss(operation->stack, "the commands of a command buffer are not followed");
    if (operation->command->is_rounded)
        pair_miss(operation->stack, "it follows too many independent commands to tell apart");
}

static void after(struct operation *operation)
{
    struct command *command = operation->command;

    if (!command || !operation->has_succeeded || command->is_cancelled)
        return;
    struct work *work = work_of(operation);
    work_count_writers(operation);
    if (work && work->count && operation->kind == OPERATION_MAP && operation->map)
        place_map(operation->map, &work->items[0].touch, command);
    /* While a call blocks, other threads may enqueue commands that follow it. */
    if (work && command->progress == COMMAND_HELD)
        command_follow(command, &work->follower, on_progress);
    else if (work)
        operation->has_conflicts =
            judge(work, command, operation->has_waited ? operation->moment : UINT64_MAX);
    note_unseen(operation);
}

static void reset(void)
{
    far_reaching = NULL;
    work_reset();
}

const struct observer conflicts_observer = {.before = before, .after = after, .reset = reset};
