/* SPDX-License-Identifier: MIT */
#include "tracker/guard/inspection.h"

#include "tracker/base/table.h"
#include "tracker/guard/store.h"
#include "tracker/guard/verdict.h"
#include "tracker/log/log.h"

/* Bounds the memory for a program that enqueues far ahead of its device. */
#define MOST_COPIES (1U << 17)

struct slot {
    uint64_t key;
    struct inspection *inspection;
};

static struct pool inspections;
static struct pool subjects;
static struct pool copies;
static struct table by_event; /* the pending ones, by their launches' events and by their last */
static struct inspection *oldest;
static struct inspection *newest;

struct inspection *inspection_new(const struct request *request, log_id kernel)
{
    if (!store_lock())
        return NULL;
    struct inspection *inspection = pool_take(&inspections);
    if (inspection) {
        *inspection = (struct inspection){.loader = request->loader,
                                          .flipped_queue = ~(uintptr_t)request->arguments[0],
                                          .stack = request->call->stack,
                                          .kernel = kernel,
                                          .holders = 1,
                                          .older = newest};
        *(newest ? &newest->newer : &oldest) = inspection;
        newest = inspection;
    }
    store_unlock();
    return inspection;
}

static struct subject *new_subject(struct buffer *buffer)
{
    struct subject *subject = copies.taken < MOST_COPIES ? pool_take(&subjects) : NULL;

    if (!subject)
        return NULL;
    *subject = (struct subject){.buffer = buffer, .gap = {SIZE_MAX, SIZE_MAX}};
    if (!buffer->memory && !(subject->copy = pinned_take(~buffer->flipped_context)) &&
        !(subject->copy = pool_take(&copies))) {
        pool_give_back(&subjects, subject);
        return NULL;
    }
    buffer->holders++;
    buffer->watchers++;
    return subject;
}

static void add_argument(struct inspection *inspection, const struct view *view, uint32_t argument)
{
    size_t gap[SIDES] = {view->origin, view->buffer->size - view->origin - view->size};
    struct subject **place = &inspection->subjects;

    while (*place && (*place)->buffer != view->buffer)
        place = &(*place)->next;
    if (!*place && !(*place = new_subject(view->buffer))) {
        log_count(buffer_unguarded(view->buffer->created, "too many launches were in flight"), 1,
                  0);
        view->buffer->painted = false;
        view->buffer->last = NULL;
        return;
    }
    for (enum side side = 0; side < SIDES; side++)
        if (gap[side] < (*place)->gap[side]) {
            (*place)->gap[side] = gap[side];
            (*place)->argument[side] = argument;
        }
}

void inspection_add(struct inspection *inspection, const struct view *view, uint32_t argument)
{
    if (store_lock()) {
        if (!view->buffer->excluded)
            add_argument(inspection, view, argument);
        store_unlock();
    }
    buffer_drop(view->buffer);
}

static void free_subjects(struct subject *subject)
{
    while (subject && store_lock()) {
        struct subject was = *subject;
        if (was.copy && !pinned_give_back(was.copy))
            pool_give_back(&copies, was.copy);
        pool_give_back(&subjects, subject);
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
        *(was.older ? &was.older->newer : &oldest) = was.newer;
        *(was.newer ? &was.newer->older : &newest) = was.older;
        for (const struct subject *each = was.subjects; each; each = each->next)
            each->buffer->watchers -= !was.flipped_launch;
        pool_give_back(&inspections, inspection);
    }
    store_unlock();
    if (!is_last)
        return;
    if (was.flipped_launch) {
        DRIVER(was.loader, ASK_RELEASE_EVENT, ~was.flipped_launch);
        DRIVER(was.loader, ASK_RELEASE_EVENT, ~was.flipped_end);
    }
    free_subjects(was.subjects);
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
    const struct slot *slot = table_find(&by_event, key_of(event));
    struct inspection *inspection = hold(slot ? slot->inspection : NULL);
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

/* Moves the chain's end, `*last`, on to a command that has been enqueued after it, or refused. */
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

/* It waits for the chain's end or, if it is the first, for the list. */
static void transfer(struct inspection *inspection, uintptr_t *last, struct events list,
                     enum question direction, const struct buffer *buffer, enum side side,
                     const unsigned char *host)
{
    uintptr_t event = 0;

    if (*last)
        list = (struct events){last, 1};
    uint64_t status =
        DRIVER(inspection->loader, direction, ~inspection->flipped_queue, ~buffer->flipped_whole,
               CL_FALSE, side == BEFORE ? 0 : MARGIN + buffer->size, MARGIN, (uintptr_t)host,
               list.count, list.count ? (uintptr_t)list.handles : 0, (uintptr_t)&event);

    extend(inspection, last, status, event);
}

static void paint(struct inspection *inspection, uintptr_t *last, struct events list,
                  const struct buffer *buffer)
{
    for (enum side side = 0; side < SIDES; side++)
        transfer(inspection, last, list, ASK_WRITE, buffer, side,
                 margin_pattern(buffer->serial, side));
}

uintptr_t inspection_paint(struct inspection *inspection, const struct subject *subject,
                           struct events list)
{
    uintptr_t last = 0;

    paint(inspection, &last, list, subject->buffer);
    return last;
}

/* A native kernel. */
static void look_in_place(struct inspection *const *argument)
{
    driver_set_quiet(true);
    if (store_lock()) {
        for (struct subject *subject = (*argument)->subjects; subject; subject = subject->next)
            for (enum side side = 0; side < SIDES; side++)
                subject->reach[side] = buffer_mend(subject->buffer, side);
        verdict_log(*argument);
        store_unlock();
    }
    driver_set_quiet(false);
}

static void look_at_copies(struct inspection *inspection)
{
    for (struct subject *subject = inspection->subjects; subject; subject = subject->next)
        for (enum side side = 0; side < SIDES; side++)
            subject->reach[side] = margin_reach(
                subject->copy->margins[side], margin_pattern(subject->buffer->serial, side), side);
    verdict_log(inspection);
}

static void enqueue_commands(struct inspection *inspection, uintptr_t *last)
{
    if (!inspection_has_copies(inspection)) {
        uintptr_t event = 0;
        uint64_t status = DRIVER(inspection->loader, ASK_NATIVE_KERNEL, ~inspection->flipped_queue,
                                 (uintptr_t)look_in_place, (uintptr_t)&inspection, sizeof(void *),
                                 0, 0, 0, 1, (uintptr_t)last, (uintptr_t)&event);
        extend(inspection, last, status, event);
        return;
    }
    for (const struct subject *subject = inspection->subjects; subject; subject = subject->next) {
        for (enum side side = 0; side < SIDES; side++)
            transfer(inspection, last, NO_EVENTS, ASK_READ, subject->buffer, side,
                     subject->copy->margins[side]);
        paint(inspection, last, NO_EVENTS, subject->buffer);
    }
}

static void add_slot(uintptr_t event, struct inspection *inspection)
{
    struct slot *slot = table_insert(&by_event, key_of(event));

    if (slot)
        slot->inspection = inspection;
    else
        log_flag(TRACK_OVERFLOWED);
}

static void remove_slot(uintptr_t event)
{
    struct slot *slot = table_find(&by_event, key_of(event));

    if (slot)
        table_remove(&by_event, slot);
}

void inspection_settle(struct inspection *inspection, cl_int status)
{
    bool sound = status == CL_COMPLETE && !inspection->spoilt;

    if (!store_lock())
        return;
    if (inspection->pending) {
        if (sound && inspection_has_copies(inspection))
            look_at_copies(inspection);
        for (struct subject *subject = inspection->subjects; subject; subject = subject->next) {
            subject->buffer->painted = sound;
            subject->buffer->watchers--;
            if (subject->buffer->last == inspection)
                subject->buffer->last = NULL;
        }
        remove_slot(~inspection->flipped_launch);
        remove_slot(~inspection->flipped_end);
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

struct inspection *inspection_next(struct inspection *inspection)
{
    struct inspection *next = NULL;

    if (store_lock()) {
        for (next = inspection ? inspection->newer : oldest; next && !next->pending;)
            next = next->newer;
        hold(next);
        store_unlock();
    }
    if (inspection)
        inspection_drop(inspection);
    return next;
}

static void set_pending(struct inspection *inspection)
{
    if (!store_lock())
        return;
    inspection->pending = true;
    inspection->holders++;
    add_slot(~inspection->flipped_launch, inspection);
    add_slot(~inspection->flipped_end, inspection);
    for (struct subject *subject = inspection->subjects; subject; subject = subject->next) {
        subject->buffer->last = inspection->spoilt ? NULL : inspection;
        subject->buffer->painted &= !inspection->spoilt;
    }
    store_unlock();
}

void inspection_start(struct inspection *inspection, uintptr_t launch)
{
    uintptr_t last = launch;

    for (struct subject *subject = inspection->subjects; subject; subject = subject->next) {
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
    struct backlog backlog = {0};

    if (store_lock()) {
        backlog = (struct backlog){inspections.taken, subjects.taken};
        store_unlock();
    }
    return backlog;
}

void inspections_reset(void)
{
    inspections = (struct pool){.size = sizeof(struct inspection)};
    subjects = (struct pool){.size = sizeof(struct subject)};
    copies = (struct pool){.size = sizeof(struct copy)};
    by_event = (struct table){.slot_size = sizeof(struct slot)};
    oldest = newest = NULL;
}
