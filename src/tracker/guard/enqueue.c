/* SPDX-License-Identifier: MIT */
#include "tracker/guard/enqueue.h"

#include "tracker/base/memory.h"
#include "tracker/checks/kernels.h"
#include "tracker/guard/collect.h"
#include "tracker/guard/gates.h"
#include "tracker/guard/latch.h"
#include "tracker/guard/shape.h"
#include "tracker/guard/store.h"
#include "tracker/guard/waits.h"
#include "tracker/log/log.h"

#include <sys/mman.h>

/* More than fit in the parameters of a kernel on any device so far. */
#define MOST_ARGUMENTS 1024
#define FEW_ARGUMENTS 32

#define MIGRATION_FLAGS (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)

/* A margin would have to follow its buffer from device to device, which no driver promises. */
static bool changes_device(const struct request *request, struct buffer *buffer)
{
    uintptr_t device = 0;
    uintptr_t known = 0;

    if (!buffer->may_migrate ||
        !driver_ask(request->loader, ASK_QUEUE, (uintptr_t)request->arguments[0], CL_QUEUE_DEVICE,
                    sizeof device, &device))
        return false;
    if (__atomic_compare_exchange_n(&buffer->flipped_device, &known, ~device, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
        known == ~device)
        return false;
    buffer_exclude(buffer, "it is used on several devices");
    return true;
}

static void add_argument(struct inspection *inspection, struct waits *waits,
                         struct kernel_buffer argument)
{
    struct view view;

    if (!view_find(argument.handle, &view))
        return;
    if (changes_device(waits->request, view.buffer))
        waits_follow(waits, view.buffer);
    if (view.kind == VIEW_IMAGE)
        buffer_drop(view.buffer);
    else
        inspection_add(inspection, &view, argument.index);
}

/* What the host wrote to a margin, or a launch that was not inspected, is no later launch's. */
static void mend_unseen(struct buffer *buffer)
{
    if (!store_lock())
        return;
    if (buffer->watchers == 1 && buffer_mend(buffer, BEFORE) + buffer_mend(buffer, AFTER))
        log_count(
            buffer_unguarded(buffer->created, "something other than a launch wrote outside it"), 1,
            0);
    store_unlock();
}

static void note_queue(const struct request *request, struct buffer *buffer)
{
    uintptr_t flipped =
        call_argument(request->call, ROLE_BLOCKING) ? 0 : ~(uintptr_t)request->arguments[0];

    __atomic_store_n(&buffer->flipped_queue, flipped, __ATOMIC_RELAXED);
}

/* Whether a command in this queue could run before the buffer's latest one has ended. */
static bool may_overtake(const struct request *request, const struct buffer *buffer)
{
    uintptr_t flipped = __atomic_load_n(&buffer->flipped_queue, __ATOMIC_RELAXED);
    cl_command_queue_properties properties = 0;

    if (~flipped != request->arguments[0])
        return flipped != 0;
    driver_ask(request->loader, ASK_QUEUE, ~flipped, CL_QUEUE_PROPERTIES, sizeof properties,
               &properties);
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

/*
 * NVIDIA's driver may lose a write to a buffer if the margins are painted meanwhile. But should the
 * launch be refused, painting that waits for a gate holds up the queue, so it waits only if need
 * be.
 */
static struct events before_painting(const struct waits *waits, const struct buffer *buffer)
{
    if (gates_may_hold() && !may_overtake(waits->request, buffer))
        return NO_EVENTS;
    return (struct events){waits->events, waits->count};
}

/* Whether that painting may well be left waiting for a gate, with no launch to follow it. */
static bool could_stall(const struct inspection *inspection, const struct waits *waits)
{
    if (!inspection_has_copies(inspection) || !waits->programs || !gates_may_hold())
        return false;
    for (const struct subject *subject = inspection->subjects; subject; subject = subject->next) {
        const struct buffer *buffer = subject->buffer;
        if ((!__atomic_load_n(&buffer->painted, __ATOMIC_RELAXED) ||
             __atomic_load_n(&buffer->visited, __ATOMIC_RELAXED)) &&
            may_overtake(waits->request, buffer))
            return shape_is_doubtful(waits->request);
    }
    return false;
}

static uint64_t launch_unseen(const struct request *request, const struct inspection *inspection)
{
    uint64_t status = driver_forward(request);

    if (status != CL_SUCCESS)
        return status;
    for (const struct subject *subject = inspection->subjects; subject; subject = subject->next) {
        log_count(buffer_unguarded(subject->buffer->created,
                                   "a launch that might be refused was waiting for a user event"),
                  1, 0);
        __atomic_store_n(&subject->buffer->visited, true, __ATOMIC_RELAXED);
        note_queue(request, subject->buffer);
    }
    return status;
}

static void prepare(struct inspection *inspection, struct waits *waits)
{
    for (const struct subject *subject = inspection->subjects; subject; subject = subject->next) {
        bool painted = waits_follow(waits, subject->buffer);
        if (__atomic_exchange_n(&subject->buffer->visited, false, __ATOMIC_RELAXED))
            painted = false;
        if (!subject->copy) {
            mend_unseen(subject->buffer);
        } else if (!painted) {
            uintptr_t event =
                inspection_paint(inspection, subject, before_painting(waits, subject->buffer));
            if (event)
                waits_add(waits, event);
        }
        note_queue(waits->request, subject->buffer);
    }
}

static uint64_t launch_and_inspect(struct request *request, struct inspection *inspection)
{
    uint64_t *event_out = &request->arguments[call_position(request->call, ROLE_NEW_OUT)];
    uintptr_t *programs = as_pointer(*event_out);
    uintptr_t event = 0;

    if (!programs)
        *event_out = (uintptr_t)&event;
    uint64_t status = driver_forward(request);
    if (!programs)
        *event_out = 0;
    if (status != CL_SUCCESS)
        return status;
    if (programs)
        DRIVER(request->loader, ASK_RETAIN_EVENT, event = *programs);
    inspection_start(inspection, event);
    collect_expect(inspection);
    return status;
}

static uint64_t launch_guarded(struct waits *waits, struct inspection *inspection)
{
    prepare(inspection, waits);
    uintptr_t latch = latch_close(waits, inspection);
    uint64_t status = launch_and_inspect(waits->request, inspection);

    latch_open(waits, latch);
    if (latch)
        collect_catch_up(waits->request->call);
    return status;
}

static unsigned list_arguments(const struct call *call, struct kernel_buffer *out, unsigned room)
{
    unsigned list = call_position(call, ROLE_HANDLES);
    unsigned count = 0;

    if (call_id(call) == ENTRY_clCommandNDRangeKernelKHR)
        return kernels_buffers((uintptr_t)call->arguments[3], out, room);
    if (call_id(call) != ENTRY_clEnqueueNativeKernel)
        return kernels_buffers((uintptr_t)call_argument(call, ROLE_LAUNCHED), out, room);
    for (; count < room && count < call_list_length(call, list); count++)
        out[count] = (struct kernel_buffer){count, call_element(call, list, count)};
    return count;
}

static uint64_t launch(struct request *request, const struct kernel_buffer *arguments,
                       unsigned count)
{
    uintptr_t kernel = (uintptr_t)call_argument(request->call, ROLE_LAUNCHED);
    struct inspection *inspection = inspection_new(
        request, kernel ? kernels_name(request->call, kernel) : log_text("(native)"));
    struct waits waits;

    if (!inspection) {
        log_flag(TRACK_OVERFLOWED);
        return driver_forward(request);
    }
    waits_open(&waits, request, 2 * (size_t)count + 1);
    for (unsigned i = 0; i < count; i++)
        add_argument(inspection, &waits, arguments[i]);
    uint64_t status = inspection->subjects && !could_stall(inspection, &waits)
                          ? launch_guarded(&waits, inspection)
                          : launch_unseen(request, inspection);
    waits_close(&waits);
    inspection_drop(inspection);
    return status;
}

/* Apart, so that other launches need little of a stack that may be a fibre's. */
__attribute__((noinline)) static uint64_t launch_with_many(struct request *request)
{
    struct kernel_buffer arguments[MOST_ARGUMENTS];

    return launch(request, arguments, list_arguments(request->call, arguments, MOST_ARGUMENTS));
}

uint64_t enqueue_launch(struct request *request)
{
    struct kernel_buffer arguments[FEW_ARGUMENTS];
    unsigned count = list_arguments(request->call, arguments, FEW_ARGUMENTS);

    if (!count || !request->arguments[0])
        return enqueue_command(request);
    return count < FEW_ARGUMENTS ? launch(request, arguments, count) : launch_with_many(request);
}

uint64_t enqueue_recorded_launch(const struct request *request)
{
    struct kernel_buffer arguments[MOST_ARGUMENTS];
    uint64_t status = driver_forward(request);
    struct view view;

    for (unsigned i = status ? 0 : list_arguments(request->call, arguments, MOST_ARGUMENTS); i--;)
        if (view_find(arguments[i].handle, &view)) {
            buffer_exclude(view.buffer, "a command buffer launches a kernel with it");
            buffer_drop(view.buffer);
        }
    return status;
}

static bool is_migration(const struct call *call)
{
    return call_id(call) == ENTRY_clEnqueueMigrateMemObjects ||
           call_id(call) == ENTRY_clEnqueueMigrateMemObjectEXT;
}

/* A small buffer in the same context, which lasts as long as the larger one. 0 if there is none. */
static uintptr_t stand_in_for(const struct loader *loader, struct buffer *buffer)
{
    uintptr_t known = __atomic_load_n(&buffer->flipped_stand_in, __ATOMIC_ACQUIRE);
    uintptr_t context = 0;

    if (known)
        return ~known;
    driver_ask(loader, ASK_MEM, ~buffer->flipped_whole, CL_MEM_CONTEXT, sizeof context, &context);
    uintptr_t made = (uintptr_t)DRIVER(loader, ASK_BUFFER, context, CL_MEM_READ_WRITE, 1, 0, 0);
    if (!made || __atomic_compare_exchange_n(&buffer->flipped_stand_in, &known, ~made, false,
                                             __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return made;
    DRIVER(loader, ASK_RELEASE_MEM, made);
    return ~known;
}

/* NVIDIA's driver ignores the wait list of a migration that moves nothing, so this one has work. */
static void make_it_move(struct waits *waits, uintptr_t stand_in, uint64_t *flags)
{
    static const unsigned char content;
    uintptr_t event = 0;

    if (!waits->room || (*flags & ~(uint64_t)MIGRATION_FLAGS) ||
        DRIVER(waits->request->loader, ASK_WRITE, waits->request->arguments[0], stand_in, CL_FALSE,
               0, sizeof content, (uintptr_t)&content, waits->count,
               waits->count ? (uintptr_t)waits->events : 0, (uintptr_t)&event) != CL_SUCCESS)
        return;
    waits_add(waits, event);
    *flags = CL_MIGRATE_MEM_OBJECT_HOST;
}

/*
 * NVIDIA's driver crashes on moving a sub-buffer or its parent. A command fetches what it needs in
 * any case, so the buffer stays, and a stand-in gives the call its status and its event.
 */
static uint64_t migrate(struct waits *waits, unsigned list, size_t count)
{
    struct request *request = waits->request;
    uintptr_t *handles = memory_map(count * sizeof *handles);
    uintptr_t stand_in = 0;
    bool has_all = true;
    struct view view;

    if (!handles)
        return (uint64_t)CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < count; i++) {
        handles[i] = call_element(request->call, list, i);
        if (!view_find(handles[i], &view))
            continue;
        if (view.buffer->flipped_whole) {
            handles[i] = stand_in = stand_in_for(request->loader, view.buffer);
            has_all &= stand_in != 0;
        }
        buffer_drop(view.buffer);
    }
    if (stand_in && has_all)
        make_it_move(waits, stand_in, &request->arguments[list + 1]);
    request->arguments[list] = (uintptr_t)handles;
    uint64_t status = has_all ? driver_forward(request) : (uint64_t)CL_OUT_OF_RESOURCES;
    munmap(handles, count * sizeof *handles);
    return status;
}

static void use(struct waits *waits, uintptr_t handle)
{
    struct view view;

    if (!view_find(handle, &view))
        return;
    if (changes_device(waits->request, view.buffer))
        waits_follow(waits, view.buffer);
    note_queue(waits->request, view.buffer);
    /* The host may have written past what it mapped, or now have the only copy of the margins. */
    if (call_argument(waits->request->call, ROLE_UNMAPPED))
        __atomic_store_n(&view.buffer->visited, true, __ATOMIC_RELAXED);
    buffer_drop(view.buffer);
}

uint64_t enqueue_command(struct request *request)
{
    const struct call *call = request->call;
    unsigned list = call_position(call, ROLE_HANDLES);
    bool has_list = list < call->entry->count && call->entry->parameters[list].type == TYPE_MEM;
    size_t listed = has_list ? call_list_length(call, list) : 0;
    struct waits waits;

    waits_open(&waits, request, listed + 2);
    for (size_t i = 0; i < listed; i++)
        use(&waits, call_element(call, list, i));
    for (unsigned i = 0; i < call->entry->count; i++)
        if (i != list && call->entry->parameters[i].type == TYPE_MEM)
            use(&waits, (uintptr_t)call->arguments[i]);
    uint64_t result =
        listed && is_migration(call) ? migrate(&waits, list, listed) : driver_forward(request);
    waits_close(&waits);
    return result;
}
