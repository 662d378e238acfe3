/* SPDX-License-Identifier: MIT */
#include "tracker/state/order.h"

#include "tracker/state/stalls.h"
#include "tracker/state/store.h"

#include <string.h>

/* The rough limit on the chains in a command's clock, besides those of its wait list. */
#define MOST_CHAINS 128

struct queue {
    struct link link; /* the first member */
    struct lane *lane;
    struct queue_facts facts;
    struct clock *all;     /* the commands of other queues that any command of this one waits for */
    struct clock *barrier; /* if out of order: the commands that every new command follows */
};

/* An event with neither a command nor a gate is a user event that has been set. */
struct event {
    struct command *command;
    struct gate *gate;
    bool has_failed;
};

/* What a draft remembers of its call, until it is submitted. */
struct draft {
    struct command command;
    uint64_t *event_keys; /* a copy, as the call may store its own event in its wait list */
    size_t event_count;
};

static struct registry queues;
static struct list all_queues;
static uint32_t queues_made;
static struct registry events;
static struct registry recordings; /* each command buffer's queue, as an inverted handle */
static struct list held;
static struct range_tree news; /* by position, commands whose followers have yet to be told */
static uint64_t last_position;
static bool has_skipped;

/* ---- Commands and their followers */

struct command *command_hold(struct command *command)
{
    if (command)
        command->references++;
    return command;
}

static void unlink_at(struct command *command, enum level level)
{
    list_remove(&command->in_queue[level].link);
    list_remove(&command->in_chain[level].link);
}

static void unlink_from_gate(struct command *command)
{
    list_remove(&command->in_gate);
    list_remove(&command->in_held);
}

static void forget_events(struct draft *draft)
{
    store_free(draft->event_keys, draft->event_count * sizeof *draft->event_keys);
    draft->event_keys = NULL;
    draft->event_count = 0;
}

void command_drop(struct command *command)
{
    if (!command || --command->references)
        return;
    unlink_at(command, LEVEL_FINISHED);
    unlink_at(command, LEVEL_OVER);
    unlink_from_gate(command);
    forget_events((struct draft *)command);
    clock_drop(command->after);
    lane_drop(command->chain);
    lane_drop(command->queue);
    store_free(command, sizeof(struct draft));
}

void command_follow(struct command *command, struct follower *follower,
                    void (*on_progress)(struct follower *follower))
{
    follower->command = command_hold(command);
    follower->on_progress = on_progress;
    list_append(&command->followers, &follower->link);
}

void command_unfollow(struct follower *follower)
{
    list_remove(&follower->link);
    command_drop(follower->command);
    follower->command = NULL;
}

static void set_progress(struct command *command, enum progress progress)
{
    if (progress <= command->progress)
        return;
    command->progress = progress;
    if (progress > COMMAND_HELD)
        unlink_from_gate(command);
    if (progress >= COMMAND_FINISHED)
        unlink_at(command, LEVEL_FINISHED);
    if (progress == COMMAND_OVER)
        unlink_at(command, LEVEL_OVER);
    if (command->has_news || !command->followers.first)
        return;
    command_hold(command)->has_news = true;
    range_tree_add(&news, &command->in_news,
                   range_at(command->position ? command->position : last_position + 1, 1));
}

static void tell_news(void)
{
    for (struct range_node *node; (node = range_tree_first(&news, ALL_MEMORY));) {
        struct command *command = CONTAINER_OF(node, struct command, in_news);
        range_tree_remove(&news, node);
        command->has_news = false;
        for (struct link *link = command->followers.last, *previous; link; link = previous) {
            struct follower *follower = CONTAINER_OF(link, struct follower, link);
            previous = link->previous;
            follower->on_progress(follower);
        }
        command_drop(command);
    }
}

bool command_is_before(const struct command *earlier, const struct command *later)
{
    if (earlier->progress == COMMAND_OVER)
        return true;
    if (earlier->progress == COMMAND_DRAFT)
        return false;
    return (earlier->queue == later->queue && earlier->position <= later->prefix) ||
           clock_covers(later->after, earlier->chain ? earlier->chain : earlier->queue,
                        earlier->position);
}

bool command_queue_is_past(const struct command *earlier, const struct command *later)
{
    return earlier->position <= earlier->queue->reached[LEVEL_FINISHED] ||
           (earlier->queue == later->queue && earlier->position <= later->prefix);
}

/* ---- Queues */

static struct queue *queue_of(const struct lane *lane)
{
    return lane->flipped_handle ? registry_get(&queues, key_of(~lane->flipped_handle)) : NULL;
}

static struct queue *find_or_add_queue(uintptr_t handle)
{
    struct queue *queue = registry_get(&queues, key_of(handle));

    if (queue || !(queue = store_new(sizeof *queue)))
        return queue;
    *queue = (struct queue){.lane = lane_new(NULL), .facts.bypasses_memcheck = true};
    if (queue->lane && registry_put(&queues, key_of(handle), queue)) {
        queue->lane->flipped_handle = ~handle;
        list_append(&all_queues, &queue->link);
        return queue;
    }
    lane_drop(queue->lane);
    store_free(queue, sizeof *queue);
    return NULL;
}

void order_add_queue(uintptr_t handle, struct queue_facts facts)
{
    struct queue *queue = find_or_add_queue(handle);

    if (!queue)
        return;
    queue->facts = facts;
    queue->lane->created = facts.created;
    queue->lane->number = ++queues_made;
}

void order_remove_queue(uintptr_t handle)
{
    struct queue *queue = registry_get(&queues, key_of(handle));

    if (!queue)
        return;
    registry_put(&queues, key_of(handle), NULL);
    list_remove(&queue->link);
    queue->lane->flipped_handle = 0;
    lane_drop(queue->lane);
    clock_drop(queue->all);
    clock_drop(queue->barrier);
    store_free(queue, sizeof *queue);
}

struct queue_facts order_queue_facts(uintptr_t handle)
{
    const struct queue *queue = registry_get(&queues, key_of(handle));

    return queue ? queue->facts : (struct queue_facts){.bypasses_memcheck = true};
}

bool order_has_sole_queue(void)
{
    const struct queue *queue = (const struct queue *)all_queues.first;

    return queues_made == 1 && queue && !queue->link.next && queue->lane->number &&
           !queue->facts.is_out_of_order;
}

void order_set_queue_of_recording(uintptr_t recording, uintptr_t queue)
{
    registry_put(&recordings, key_of(recording), queue ? as_pointer(~queue) : NULL);
}

uintptr_t order_queue_of_recording(uintptr_t recording)
{
    uintptr_t flipped = (uintptr_t)registry_get(&recordings, key_of(recording));

    return flipped ? ~flipped : 0;
}

/* ---- Enqueuing */

static const struct event *awaited(const struct draft *draft, size_t index)
{
    return registry_get(&events, draft->event_keys[index]);
}

static void copy_events(struct draft *draft, const char *handles, size_t count)
{
    draft->event_keys = store_new(count * sizeof *draft->event_keys);
    for (uintptr_t handle; draft->event_keys && draft->event_count < count;) {
        memcpy(&handle, handles + draft->event_count * sizeof handle, sizeof handle);
        draft->event_keys[draft->event_count++] = key_of(handle);
    }
}

static void add_to_clock(const struct command *command)
{
    clock_add_all(command->after);
    clock_add(command->chain ? command->chain : command->queue, command->position);
}

/* Replaces *clock by its union with `other`, less the commands of `own` up to `prefix`. */
static void unite(struct clock **clock, struct clock *other, const struct lane *own,
                  uint64_t prefix)
{
    if (!other || other == *clock)
        return;
    clock_begin();
    clock_add_all(*clock);
    clock_add_all(other);
    clock_drop(*clock);
    *clock = clock_end(own, prefix);
}

static const struct command *awaited_command(const struct draft *draft, size_t index)
{
    const struct event *event = awaited(draft, index);

    return event && event->command && event->command->progress != COMMAND_OVER ? event->command
                                                                               : NULL;
}

/*
 * Adds the wait list to the clock being built. If the clock has all the commands of an out-of-order
 * queue up to some position, one tick replaces their chains' ticks. The second pass is for a wait
 * list that is not in the queue's order.
 */
static void add_wait_list(struct draft *draft)
{
    const struct command *each;
    bool has_chains = true;

    for (size_t i = 0; i < draft->event_count; i++)
        if ((each = awaited_command(draft, i)))
            add_to_clock(each);
    for (int pass = 0; has_chains && pass < 2; pass++) {
        has_chains = false;
        for (size_t i = 0; i < draft->event_count; i++) {
            if (!(each = awaited_command(draft, i)) || !each->chain)
                continue;
            if (clock_has_prefix(each->queue, each->previous))
                clock_add(each->queue, each->position);
            else
                has_chains = true;
        }
    }
    draft->command.is_rounded = clock_round_up(MOST_CHAINS + 4 * draft->event_count);
}

struct command *order_draft(uintptr_t handle, enum fence fence, const void *waited, size_t count)
{
    struct queue *queue = find_or_add_queue(handle);
    struct draft *draft = queue ? store_new(sizeof *draft) : NULL;

    if (!draft)
        return NULL;
    bool follows_queue = !queue->facts.is_out_of_order || (fence != FENCE_NONE && !count);
    struct clock *inherited = follows_queue ? queue->all : queue->barrier;
    struct command *command = &draft->command;

    *draft = (struct draft){{.is_barrier = fence == FENCE_BARRIER && queue->facts.is_out_of_order,
                             .follows_queue = follows_queue,
                             .references = 1,
                             .prefix = follows_queue ? queue->lane->last : 0,
                             .queue = lane_hold(queue->lane)},
                            NULL,
                            0};
    if (!count) {
        command->after = clock_hold(inherited);
        return command;
    }
    copy_events(draft, waited, count);
    clock_begin();
    clock_add_all(inherited);
    add_wait_list(draft);
    command->after = clock_end(command->queue, command->prefix);
    return command;
}

/* Returns a reference to a chain whose last command happens before this one, or to a new chain. */
static struct lane *choose_chain(const struct command *command)
{
    for (size_t i = 0; command->after && i < command->after->count; i++) {
        const struct tick *tick = &command->after->ticks[i];
        struct lane *lane = tick_lane(tick);
        if (lane && lane != command->queue && lane->queue == command->queue &&
            lane->last == tick->position)
            return lane_hold(lane);
    }
    return lane_new(command->queue);
}

static void append(struct lane *lane, struct lane_link *links, struct command *command)
{
    lane->last = command->position;
    for (enum level level = 0; level < LEVELS; level++) {
        links[level].command = command;
        list_append(&lane->open[level], &links[level].link);
    }
}

static void add_to_queue(struct queue *queue, struct command *command)
{
    /* Another thread may have enqueued since the draft was made. */
    if (command->follows_queue && command->prefix != queue->lane->last) {
        command->prefix = queue->lane->last;
        unite(&command->after, queue->all, queue->lane, command->prefix);
    }
    if (command->follows_queue) {
        clock_drop(queue->all);
        queue->all = clock_hold(command->after);
    } else if (command->after != queue->barrier || command->is_barrier) {
        unite(&queue->all, command->after, queue->lane, UINT64_MAX);
    }
    if (!command->is_barrier)
        return;
    clock_begin();
    clock_add_all(queue->barrier);
    add_to_clock(command);
    clock_drop(queue->barrier);
    queue->barrier = clock_end(NULL, 0);
}

static void note_stalls(struct draft *draft)
{
    struct command *command = &draft->command;

    for (size_t i = 0; i < draft->event_count; i++) {
        const struct event *event = awaited(draft, i);
        if (event && event->gate)
            gate_add_command(event->gate, command);
        command->awaits_host |= !event && !has_skipped;
        command->is_cancelled |=
            event && (event->has_failed || (event->command && event->command->is_cancelled));
    }
    if (command->awaits_host || command->is_cancelled)
        doubt_add(command);
    forget_events(draft);
}

static void hold_or_run(struct command *command, bool is_new)
{
    struct gate *gate = gate_before(command, is_new);

    if (gate)
        list_append(&gate->waiters, &command->in_gate);
    if (gate && is_new)
        list_append(&held, &command->in_held);
    set_progress(command, gate ? COMMAND_HELD : COMMAND_RUNNING);
}

void order_submit(struct command *command)
{
    struct queue *queue = queue_of(command->queue);

    command->position = ++last_position;
    command->previous = command->queue->last;
    if (!command->follows_queue)
        command->chain = choose_chain(command);
    if (queue)
        add_to_queue(queue, command);
    append(command->queue, command->in_queue, command);
    if (command->chain)
        append(command->chain, command->in_chain, command);
    note_stalls((struct draft *)command);
    if (command->is_cancelled)
        set_progress(command, COMMAND_OVER);
    else
        hold_or_run(command, true);
    tell_news();
}

void order_cancel(struct command *command)
{
    command->is_cancelled = true;
    set_progress(command, COMMAND_OVER);
    tell_news();
}

/* ---- Events */

void order_remove_event(uintptr_t handle)
{
    struct event *event = registry_get(&events, key_of(handle));

    if (!event)
        return;
    registry_put(&events, key_of(handle), NULL);
    command_drop(event->command);
    /* Nothing can set a released user event, so the commands that it holds back stay held. */
    if (event->gate && !event->gate->stalls.first)
        gate_free(event->gate);
    store_free(event, sizeof *event);
}

bool order_has_events(void)
{
    return events.table.used != 0;
}

static struct event *new_event(uintptr_t handle)
{
    struct event *event = store_new(sizeof *event);

    order_remove_event(handle);
    if (!event || registry_put(&events, key_of(handle), event))
        return event;
    store_free(event, sizeof *event);
    return NULL;
}

void order_add_event(uintptr_t handle, struct command *command)
{
    struct event *event = new_event(handle);

    if (event)
        event->command = command_hold(command);
}

struct command *order_command_of(uintptr_t handle)
{
    const struct event *event = registry_get(&events, key_of(handle));

    return event ? event->command : NULL;
}

void order_add_user_event(uintptr_t handle)
{
    struct event *event = new_event(handle);

    if (event)
        event->gate = gate_new();
}

/*
 * Cancels the commands that a failed user event holds back. The driver decides whether a command
 * runs if it merely follows a cancelled command in its queue.
 */
static void cancel_behind(const struct gate *gate)
{
    for (struct link *link = held.first, *next; link; link = next) {
        struct command *command = CONTAINER_OF(link, struct command, in_held);
        next = link->next;
        if (gate_holds(gate, command)) {
            command->is_cancelled = true;
            set_progress(command, COMMAND_OVER);
        }
    }
}

void order_set_user_event(uintptr_t handle, bool has_failed)
{
    struct event *event = registry_get(&events, key_of(handle));
    struct gate *gate = event ? event->gate : NULL;

    if (!gate)
        return;
    *event = (struct event){.has_failed = has_failed};
    if (has_failed)
        cancel_behind(gate);
    gate_open(gate, has_failed);
    while (gate->waiters.first) {
        struct command *command = CONTAINER_OF(gate->waiters.first, struct command, in_gate);
        list_remove(&command->in_gate);
        hold_or_run(command, false);
    }
    gate_free(gate);
    tell_news();
}

/* ---- What becomes known */

static enum progress progress_at(enum level level)
{
    return level == LEVEL_OVER ? COMMAND_OVER : COMMAND_FINISHED;
}

static void advance(struct lane *lane, uint64_t position, enum level level)
{
    if (!lane || position <= lane->reached[level])
        return;
    for (enum level lower = 0; lower <= level; lower++)
        if (lane->reached[lower] < position)
            lane->reached[lower] = position;
    for (const struct lane_link *first;
         (first = CONTAINER_OF(lane->open[level].first, struct lane_link, link)) &&
         first->command->position <= position;)
        set_progress(first->command, progress_at(level));
    doubt_settle(lane);
}

static void advance_predecessors(const struct command *command, enum level level)
{
    for (size_t i = 0; command->after && i < command->after->count; i++)
        advance(tick_lane(&command->after->ticks[i]), command->after->ticks[i].position, level);
    advance(command->queue, command->prefix, level);
}

void order_reach(struct command *command, enum level level)
{
    if (command->progress >= progress_at(level))
        return;
    advance_predecessors(command, level);
    advance(command->chain ? command->chain : command->queue, command->position, level);
    set_progress(command, progress_at(level));
    tell_news();
}

void order_learn_start(struct command *command)
{
    if (command->progress == COMMAND_OVER)
        return;
    advance_predecessors(command, LEVEL_OVER);
    tell_news();
}

void order_learn_queue_up_to(struct command *command)
{
    advance_predecessors(command, LEVEL_OVER);
    advance(command->queue, command->position, LEVEL_OVER);
    tell_news();
}

void order_learn_everything(void)
{
    for (struct lane *lane = lane_hold(lane_next(NULL)), *next; lane; lane = next) {
        advance(lane, lane->last, LEVEL_OVER);
        next = lane_hold(lane_next(lane));
        lane_drop(lane);
    }
    tell_news();
}

void order_skip_commands(void)
{
    has_skipped = true;
    order_learn_everything();
}

void order_give_up(struct command *command)
{
    if (command->progress != COMMAND_RUNNING)
        return;
    doubt_add(command);
    set_progress(command, COMMAND_OVERDUE);
    tell_news();
}

/* ---- Exemptions */

static void exempt_lane(struct lane *lane, uint64_t position, log_id exemption)
{
    if (lane && position > lane->exempt) {
        lane->exempt = position;
        lane->exemption = exemption;
    }
}

static void exempt_clock(const struct clock *clock, uint64_t limit, log_id exemption)
{
    for (size_t i = 0; clock && i < clock->count; i++) {
        const struct tick *tick = &clock->ticks[i];
        exempt_lane(tick_lane(tick), tick->position < limit ? tick->position : limit, exemption);
    }
}

void order_exempt(const struct command *command, log_id exemption)
{
    exempt_clock(command->after, UINT64_MAX, exemption);
    exempt_lane(command->chain ? command->chain : command->queue, command->position, exemption);
}

/* The missing wait could be for any command that follows `earlier`, or for that command's queue. */
void order_exempt_wait(const struct command *earlier, const struct command *later, log_id exemption)
{
    uint64_t limit = later && later->position ? later->position - 1 : last_position;
    const struct lane *lane = earlier->chain ? earlier->chain : earlier->queue;

    exempt_lane(earlier->queue, limit, exemption);
    exempt_clock(earlier->after, limit, exemption);
    for (const struct link *link = all_queues.first; link; link = link->next) {
        const struct queue *queue = (const struct queue *)link;
        if (queue->lane == earlier->queue || clock_covers(queue->all, lane, earlier->position)) {
            exempt_lane(queue->lane, limit, exemption);
            exempt_clock(queue->all, limit, exemption);
        }
    }
}

bool command_is_exempt(const struct command *command, log_id *exemption)
{
    const struct lane *lane = command->chain && command->position <= command->chain->exempt
                                  ? command->chain
                                  : command->queue;

    *exemption = lane->exemption;
    return command->position <= lane->exempt;
}

bool command_has_unseen_waits(const struct command *command)
{
    return command->awaits_host || (stalls_exist() && doubt_is_before(command));
}

/* ---- Whether it is safe to wait */

bool order_may_stall(void)
{
    return stalls_exist();
}

static bool has_held_commands(const struct lane *lane)
{
    const struct queue *queue = queue_of(lane);

    return gate_is_in_queue(lane, queue ? queue->all : NULL);
}

bool command_may_stall(const struct command *command)
{
    return stalls_exist() && (doubt_is_before(command) || has_held_commands(command->queue));
}

static size_t add_to_flush(const struct lane *lane, uintptr_t *handles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (handles[i] == ~lane->flipped_handle)
            return count;
    if (lane->flipped_handle && !has_held_commands(lane))
        handles[count++] = ~lane->flipped_handle;
    return count;
}

size_t command_queues_to_flush(const struct command *command, uintptr_t *handles, size_t room)
{
    size_t count = 0;

    for (size_t i = 0; command->after && i < command->after->count && count + 1 < room; i++) {
        const struct tick *tick = &command->after->ticks[i];
        const struct lane *lane = tick_lane(tick);
        if (lane && !lane_has_reached(lane, tick->position, LEVEL_FINISHED))
            count = add_to_flush(lane->queue, handles, count);
    }
    return add_to_flush(command->queue, handles, count);
}

void order_reset(void)
{
    clocks_reset();
    stalls_reset();
    queues = events = recordings = (struct registry){0};
    held = all_queues = (struct list){0};
    queues_made = 0;
    has_skipped = false;
    news = (struct range_tree){0};
}
