/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/inspection.h"

#include "tracker/base/mode.h"
#include "tracker/change/guard/verdict.h"
#include "tracker/log/log.h"
#include "tracker/state/store.h"

/* Bounds the memory for a program that enqueues far ahead of its device. */
#define MOST_COPIES (1U << 17)

/* The pending inspections of one queue, oldest first. */
struct queue {
    struct link link; /* the first member */
    struct list pending;
};

static struct backlog backlog;
static size_t copy_count;
static struct list all;
static struct list queues;
static struct registry queues_by_handle;
static struct registry by_event; /* pending inspections, by their launch's event and their last */

struct inspection *inspection_new(const struct request *request, log_id kernel)
{
    if (!store_lock())
        return NULL;
    struct inspection *inspection = store_new(sizeof *inspection);
    if (inspection) {
        *inspection = (struct inspection){.loader = request->loader,
                                          .flipped_queue = ~(uintptr_t)request->arguments[0],
                                          .call = log_calls(request->call->stack),
                                          .stack = request->call->stack,
                                          .kernel = kernel,
                                          .holders = 1};
        list_append(&all, &inspection->in_all);
        backlog.inspections++;
    }
    store_unlock();
    return inspection;
}

static struct copy *take_copy(uintptr_t flipped_context)
{
    struct copy *copy = pinned_take(~flipped_context);

    if (!copy && copy_count < MOST_COPIES && (copy = store_new(sizeof *copy)))
        copy_count++;
    return copy;
}

static void give_copy_back(struct copy *copy)
{
    if (copy && !pinned_give_back(copy)) {
        store_free(copy, sizeof *copy);
        copy_count--;
    }
}

static struct inspected_buffer *new_subject(struct buffer *buffer)
{
    struct inspected_buffer *subject = store_new(sizeof *subject);

    if (!subject)
        return NULL;
    *subject = (struct inspected_buffer){.buffer = buffer, .gap = {SIZE_MAX, SIZE_MAX}};
    if (!buffer->memory &&
        (!buffer_make_patterns(buffer) || !(subject->copy = take_copy(buffer->flipped_context)))) {
        store_free(subject, sizeof *subject);
        return NULL;
    }
    backlog.subjects++;
    buffer->holders++;
    buffer->watchers++;
    return subject;
}

static void add_argument(struct inspection *inspection, const struct view *view, uint32_t argument)
{
    struct buffer *buffer = buffer_of(view);
    size_t gap[SIDES] = {(size_t)view->offset, buffer->size - (size_t)view_range(view).end};
    struct inspected_buffer **place = &inspection->subjects;

    inspection->flipped_context = buffer->flipped_context;
    while (*place && (*place)->buffer != buffer)
        place = &(*place)->next;
    if (!*place && !(*place = new_subject(buffer))) {
        log_count(buffer_unguarded(buffer->created, "too many launches were in flight"), 1, 0);
        buffer->poisoned = false;
        buffer->last = NULL;
        return;
    }
    for (enum side side = 0; side < SIDES; side++)
        if (gap[side] < (*place)->gap[side]) {
            (*place)->gap[side] = gap[side];
            (*place)->argument[side] = argument;
            (*place)->size[side] = view->size;
        }
}

void inspection_add(struct inspection *inspection, const struct view *view, uint32_t argument)
{
    if (store_lock()) {
        if (!buffer_of(view)->excluded)
            add_argument(inspection, view, argument);
        store_unlock();
    }
}

bool inspection_add_report(struct inspection *inspection, struct report *report)
{
    _Static_assert(sizeof(struct rewrite_report) <= sizeof(struct copy), "a copy holds a report");

    if (!store_lock())
        return false;
    inspection->flipped_context = report->rewriting->flipped_context;
    if ((inspection->report_copy = take_copy(inspection->flipped_context))) {
        inspection->report = report;
        backlog.reports++;
    }
    store_unlock();
    return inspection->report != NULL;
}

static void free_subjects(struct inspected_buffer *subject)
{
    while (subject && store_lock()) {
        struct inspected_buffer was = *subject;
        give_copy_back(was.copy);
        store_free(subject, sizeof *subject);
        backlog.subjects--;
        store_unlock();
        buffer_drop(was.buffer);
        subject = was.next;
    }
}

void inspection_drop(struct inspection *inspection)
{
    if (!store_lock())
        return;
    bool is_last = --inspection->holders == 0;
    struct inspection was = *inspection;
    if (is_last) {
        list_remove(&inspection->in_all);
        backlog.inspections--;
        backlog.reports -= was.report != NULL;
        give_copy_back(was.report_copy);
        for (const struct inspected_buffer *each = was.subjects; each; each = each->next)
            each->buffer->watchers -= !was.flipped_launch;
        store_free(inspection, sizeof *inspection);
    }
    store_unlock();
    if (!is_last)
        return;
    if (was.flipped_launch) {
        DRIVER(was.loader, ASK_RELEASE_EVENT, ~was.flipped_launch);
        DRIVER(was.loader, ASK_RELEASE_EVENT, ~was.flipped_end);
    }
    free_subjects(was.subjects);
    report_free(was.report);
}

static struct inspection *hold(struct inspection *inspection)
{
    if (inspection)
        inspection->holders++;
    return inspection;
}

struct inspection *inspection_find(uintptr_t event)
{
    if (!store_lock())
        return NULL;
    struct inspection *inspection = hold(registry_get(&by_event, key_of(event)));
    store_unlock();
    return inspection;
}

struct inspection *inspection_last(const struct buffer *buffer)
{
    if (!store_lock())
        return NULL;
    struct inspection *inspection = hold(buffer->last);
    store_unlock();
    return inspection;
}

/* Makes `event` the end of the chain, `*last`, or spoils the inspection if the enqueue failed. */
static void extend(struct inspection *inspection, uintptr_t *last, uint64_t status, uintptr_t event)
{
    if (status != CL_SUCCESS) {
        inspection->spoilt = true;
        return;
    }
    if (*last)
        DRIVER(inspection->loader, ASK_RELEASE_EVENT, *last);
    *last = event;
}

/* Enqueues a read or write of one margin, after `*last` or, if that is 0, after `list`. */
static void transfer(struct inspection *inspection, uintptr_t *last, struct events list,
                     enum own_call direction, const struct buffer *buffer, enum side side,
                     const unsigned char *host)
{
    uintptr_t event = 0;

    if (*last)
        list = (struct events){last, 1};
    uint64_t status = DRIVER(
        inspection->loader, direction, ~inspection->flipped_queue, ~buffer->flipped_whole, CL_FALSE,
        side == BEFORE ? 0 : buffer->margin + buffer->size, buffer->margin, (uintptr_t)host,
        list.count, list.count ? (uintptr_t)list.handles : 0, (uintptr_t)&event);

    extend(inspection, last, status, event);
}

static void poison(struct inspection *inspection, uintptr_t *last, struct events list,
                   const struct buffer *buffer)
{
    for (enum side side = 0; side < SIDES; side++)
        transfer(inspection, last, list, ASK_WRITE, buffer, side,
                 buffer->patterns + side * buffer->margin);
}

uintptr_t inspection_poison(struct inspection *inspection, const struct inspected_buffer *subject,
                            struct events list)
{
    uintptr_t last = 0;

    poison(inspection, &last, list, subject->buffer);
    return last;
}

/* Runs as a native kernel, and checks the margins of lent buffers in place. */
static void look_in_place(struct inspection *const *argument)
{
    mode_set_quiet(true);
    if (store_lock()) {
        for (struct inspected_buffer *subject = (*argument)->subjects; subject;
             subject = subject->next)
            for (enum side side = 0; side < SIDES; side++)
                subject->reach[side] = buffer_mend(subject->buffer, side);
        verdict_log(*argument);
        store_unlock();
    }
    mode_set_quiet(false);
}

static void look_at_copies(struct inspection *inspection)
{
    for (struct inspected_buffer *subject = inspection->subjects; subject; subject = subject->next)
        for (enum side side = 0; side < SIDES; side++)
            subject->reach[side] =
                margin_reach(buffer_margin(subject->buffer, side), subject->copy->margins[side]);
    verdict_log(inspection);
}

static void fetch_report(struct inspection *inspection, uintptr_t *last)
{
    uintptr_t event = 0;

    report_expect(inspection->report);
    uint64_t status =
        DRIVER(inspection->loader, ASK_READ, ~inspection->flipped_queue,
               ~inspection->report->flipped_buffer, CL_FALSE, 0, sizeof(struct rewrite_report),
               (uintptr_t)inspection->report_copy, 1, (uintptr_t)last, (uintptr_t)&event);
    extend(inspection, last, status, event);
}

static void enqueue_commands(struct inspection *inspection, uintptr_t *last)
{
    if (inspection->report)
        fetch_report(inspection, last);
    if (inspection->subjects && !inspection_has_copies(inspection)) {
        uintptr_t event = 0;
        uint64_t status = DRIVER(inspection->loader, ASK_NATIVE_KERNEL, ~inspection->flipped_queue,
                                 (uintptr_t)look_in_place, (uintptr_t)&inspection, sizeof(void *),
                                 0, 0, 0, 1, (uintptr_t)last, (uintptr_t)&event);
        extend(inspection, last, status, event);
        return;
    }
    for (const struct inspected_buffer *subject = inspection->subjects; subject;
         subject = subject->next) {
        for (enum side side = 0; side < SIDES; side++)
            transfer(inspection, last, NO_EVENTS, ASK_READ, subject->buffer, side,
                     subject->copy->margins[side]);
        poison(inspection, last, NO_EVENTS, subject->buffer);
    }
}

static void add_to_queue(struct inspection *inspection)
{
    uint64_t key = key_of(inspection->flipped_queue);
    struct queue *queue = registry_get(&queues_by_handle, key);

    if (!queue && (queue = store_new(sizeof *queue))) {
        registry_put(&queues_by_handle, key, queue);
        list_append(&queues, &queue->link);
        backlog.queues++;
    }
    if (queue)
        list_append(&queue->pending, &inspection->in_queue);
}

static void remove_from_queue(struct inspection *inspection)
{
    struct queue *queue = CONTAINER_OF(inspection->in_queue.list, struct queue, pending);

    list_remove(&inspection->in_queue);
    if (!queue || queue->pending.first)
        return;
    registry_put(&queues_by_handle, key_of(inspection->flipped_queue), NULL);
    list_remove(&queue->link);
    store_free(queue, sizeof *queue);
    backlog.queues--;
}

void inspection_settle(struct inspection *inspection, cl_int status)
{
    bool sound = status == CL_COMPLETE && !inspection->spoilt;

    if (!store_lock())
        return;
    if (inspection->pending) {
        if (sound && inspection_has_copies(inspection))
            look_at_copies(inspection);
        if (sound && inspection->report)
            report_judge(inspection->report, (const void *)inspection->report_copy);
        for (struct inspected_buffer *subject = inspection->subjects; subject;
             subject = subject->next) {
            subject->buffer->poisoned = sound;
            subject->buffer->watchers--;
            if (subject->buffer->last == inspection)
                subject->buffer->last = NULL;
        }
        registry_put(&by_event, key_of(~inspection->flipped_launch), NULL);
        registry_put(&by_event, key_of(~inspection->flipped_end), NULL);
        remove_from_queue(inspection);
        inspection->pending = false;
        inspection->holders--;
    }
    store_unlock();
}

cl_int inspection_poll(struct inspection *inspection)
{
    cl_int status = driver_status(inspection->loader, ~inspection->flipped_end);

    if (status <= CL_COMPLETE)
        inspection_settle(inspection, status);
    return status;
}

struct inspection *inspection_next(struct inspection *current)
{
    struct inspection *next = NULL;

    if (store_lock()) {
        const struct link *link = current ? current->in_all.next : all.first;
        while ((next = CONTAINER_OF(link, struct inspection, in_all)) && !next->pending)
            link = link->next;
        hold(next);
        store_unlock();
    }
    if (current)
        inspection_drop(current);
    return next;
}

static struct inspection *hold_first(const struct queue *queue)
{
    return hold(queue ? CONTAINER_OF(queue->pending.first, struct inspection, in_queue) : NULL);
}

struct inspection *inspection_next_in_queue(struct inspection *current)
{
    struct inspection *next = NULL;

    if (store_lock()) {
        next = current->pending
                   ? hold(CONTAINER_OF(current->in_queue.next, struct inspection, in_queue))
                   : hold_first(registry_get(&queues_by_handle, key_of(current->flipped_queue)));
        store_unlock();
    }
    inspection_drop(current);
    return next;
}

struct inspection *inspection_first_of_next_queue(void)
{
    if (!store_lock())
        return NULL;
    struct queue *queue = (struct queue *)queues.first;
    struct inspection *first = hold_first(queue);
    if (queue) {
        list_remove(&queue->link);
        list_append(&queues, &queue->link);
    }
    store_unlock();
    return first;
}

static void set_pending(struct inspection *inspection)
{
    if (!store_lock())
        return;
    add_to_queue(inspection);
    inspection->pending = true;
    inspection->holders++;
    registry_put(&by_event, key_of(~inspection->flipped_launch), inspection);
    registry_put(&by_event, key_of(~inspection->flipped_end), inspection);
    for (struct inspected_buffer *subject = inspection->subjects; subject;
         subject = subject->next) {
        subject->buffer->last = inspection->spoilt ? NULL : inspection;
        subject->buffer->poisoned &= !inspection->spoilt;
    }
    store_unlock();
}

void inspection_start(struct inspection *inspection, uintptr_t launch)
{
    uintptr_t last = launch;

    for (struct inspected_buffer *subject = inspection->subjects; subject;
         subject = subject->next) {
        subject->unchecked =
            buffer_unguarded(subject->buffer->created, "a launch with it failed, or never ended");
        log_count(subject->unchecked, 1, 0);
    }
    DRIVER(inspection->loader, ASK_RETAIN_EVENT, launch);
    enqueue_commands(inspection, &last);
    inspection->flipped_launch = ~launch;
    inspection->flipped_end = ~last;
    set_pending(inspection);
}

struct backlog inspections_backlog(void)
{
    struct backlog now = {0};

    if (store_lock()) {
        now = backlog;
        store_unlock();
    }
    return now;
}

void inspections_reset(void)
{
    backlog = (struct backlog){0};
    copy_count = 0;
    all = queues = (struct list){0};
    queues_by_handle = by_event = (struct registry){0};
}
