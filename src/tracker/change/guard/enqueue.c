/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/enqueue.h"

#include "tracker/base/memory.h"
#include "tracker/base/mode.h"
#include "tracker/change/guard/collect.h"
#include "tracker/change/guard/host_writes.h"
#include "tracker/change/guard/latch.h"
#include "tracker/change/guard/shape.h"
#include "tracker/change/guard/waits.h"
#include "tracker/change/twins/launch.h"
#include "tracker/change/twins/mirror.h"
#include "tracker/change/twins/shadows.h"
#include "tracker/log/log.h"
#include "tracker/state/order.h"
#include "tracker/state/store.h"

#include <sys/mman.h>

#define DEAR_TO_COPY (256U << 10)
#define MIGRATION_FLAGS (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)

/*
 * Excludes the buffer, and returns true, if this call uses it on a second device. The margins would
 * have to follow the buffer from device to device, which no driver promises.
 */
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

/*
 * When a sub-buffer is released, NVIDIA's driver copies all of it to the host, unless some command
 * has brought its parent to the device. Poisoning the margins does that.
 */
static bool must_be_resident(const struct buffer *buffer)
{
    return buffer->flipped_whole && buffer->size >= DEAR_TO_COPY &&
           !__atomic_load_n(&buffer->poisoned, __ATOMIC_RELAXED) && !order_may_stall();
}

static void add_argument(struct inspection *inspection, struct waits *waits,
                         const struct access *access, bool needs_margins)
{
    struct buffer *buffer = buffer_of(access->view);

    if (buffer && changes_device(waits->request, buffer))
        waits_follow(waits, buffer);
    if (buffer && (needs_margins || must_be_resident(buffer)) && !access->view->image.pixel)
        inspection_add(inspection, access->view, access->argument);
}

/* Whether the launch could start before the buffer's latest command has ended. */
static bool may_overtake(const struct request *request, const struct buffer *buffer)
{
    const struct operation *operation = &request->call->operation;
    bool may = false;

    if (!operation->command || !store_lock())
        return true;
    FOR_EACH_ACCESS(access, operation)
        if (buffer_of(access->view) == buffer)
            may |= view_may_be_overtaken(view_root(access->view), operation->command);
    store_unlock();
    return may;
}

/*
 * The events that poisoning must wait for. NVIDIA's driver may lose a write to a buffer if the
 * margins are poisoned meanwhile. But if the launch is then refused, poisoning that waits for a
 * user event holds up the queue. So if a command may stall, poisoning waits only when it has to.
 */
static struct events before_poisoning(const struct waits *waits, const struct buffer *buffer)
{
    if (order_may_stall() && !may_overtake(waits->request, buffer))
        return NO_EVENTS;
    return (struct events){waits->events, waits->count};
}

/* Whether poisoning may be left waiting for a user event because the driver refuses the launch. */
static bool could_stall(const struct inspection *inspection, const struct waits *waits)
{
    if (!inspection_has_copies(inspection) || !waits->programs || !order_may_stall())
        return false;
    for (const struct inspected_buffer *subject = inspection->subjects; subject;
         subject = subject->next) {
        const struct buffer *buffer = subject->buffer;
        if ((!__atomic_load_n(&buffer->poisoned, __ATOMIC_RELAXED) ||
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
    for (const struct inspected_buffer *subject = inspection->subjects; subject;
         subject = subject->next) {
        log_count(buffer_unguarded(subject->buffer->created,
                                   "a launch that might be refused was waiting for a user event"),
                  1, 0);
        __atomic_store_n(&subject->buffer->visited, true, __ATOMIC_RELAXED);
        host_writes_exempt(subject->buffer);
    }
    return status;
}

static void prepare(struct inspection *inspection, struct waits *waits)
{
    for (const struct inspected_buffer *subject = inspection->subjects; subject;
         subject = subject->next) {
        bool poisoned = waits_follow(waits, subject->buffer);
        if (__atomic_exchange_n(&subject->buffer->visited, false, __ATOMIC_RELAXED))
            poisoned = false;
        if (!subject->copy) {
            host_writes_check_before_launch(subject->buffer);
        } else if (!poisoned) {
            uintptr_t event =
                inspection_poison(inspection, subject, before_poisoning(waits, subject->buffer));
            if (event)
                waits_add(waits, event);
        }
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
    if (inspection->report)
        shadows_launched(inspection->report, ~inspection->flipped_queue, ~inspection->flipped_end);
    collect_expect(inspection);
    return status;
}

static uint64_t launch_guarded(struct waits *waits, struct inspection *inspection)
{
    if (inspection->report && !shadows_prepare(inspection->report, waits))
        return (uint64_t)CL_OUT_OF_RESOURCES;
    prepare(inspection, waits);
    uintptr_t latch = latch_close(waits, inspection);
    uint64_t status = launch_and_inspect(waits->request, inspection);

    latch_open(waits, latch);
    if (latch)
        collect_catch_up(waits->request->call);
    return status;
}

/*
 * Takes ownership of `report`, which is NULL unless the kernel is a twin. A twin is launched with
 * an inspection or not at all.
 */
static uint64_t launch(struct request *request, struct report *report, bool needs_margins)
{
    const struct operation *operation = &request->call->operation;
    struct waits waits;
    struct inspection *inspection = inspection_new(
        request, operation->kind == OPERATION_LAUNCH ? operation->kernel : log_text("(native)"));

    if (report && (!inspection || !inspection_add_report(inspection, report))) {
        report_free(report);
        if (inspection)
            inspection_drop(inspection);
        return (uint64_t)CL_OUT_OF_HOST_MEMORY;
    }
    if (!inspection)
        return driver_forward(request);

    inspection->signature = operation->signature;
    waits_open(&waits, request, (2 + MIRROR_EVENTS) * operation->access_count + 3);
    if (!report || report->has_gaps)
        mirror_command(&waits);
    FOR_EACH_ACCESS(access, operation)
        add_argument(inspection, &waits, access, needs_margins);
    uint64_t status = report || (inspection->subjects && !could_stall(inspection, &waits))
                          ? launch_guarded(&waits, inspection)
                          : launch_unseen(request, inspection);
    waits_close(&waits);
    inspection_drop(inspection);
    return status;
}

static uint64_t launch_as_it_is(struct request *request)
{
    return request->call->operation.access_count && request->arguments[0]
               ? launch(request, NULL, true)
               : enqueue_command(request);
}

/* A twin that checks every access never writes to the margins, so they need no inspection. */
static uint64_t launch_twin(struct request request, struct checked_launch *checked)
{
    request.arguments[call_position(request.call, ROLE_LAUNCHED)] = checked->twin.kernel;
    uint64_t status =
        launch(&request, checked->report, checked->report->has_gaps && !order_may_stall());

    checked_launch_end(checked, request.call, (cl_int)status);
    return status;
}

uint64_t enqueue_launch(struct request *request)
{
    const struct call *call = request->call;
    struct checked_launch checked;

    if (!mode_has(CHECK_BOUNDS) || call->operation.kind != OPERATION_LAUNCH)
        return launch_as_it_is(request);
    if (checked_launch_begin(&checked, request) && launch_twin(*request, &checked) == CL_SUCCESS)
        return CL_SUCCESS;
    uint64_t status = launch_as_it_is(request);
    if (status == CL_SUCCESS)
        checked_launch_count_miss(call, call->operation.kernel, checked.obstacle);
    return status;
}

uint64_t enqueue_recorded_launch(const struct request *request)
{
    uint64_t status = driver_forward(request);

    if (status == CL_SUCCESS && mode_has(CHECK_BOUNDS))
        checked_launch_count_miss(request->call, 0, log_text("a command buffer launches it"));
    FOR_EACH_ACCESS(access, &request->call->operation)
        if (status == CL_SUCCESS && buffer_of(access->view))
            buffer_exclude(buffer_of(access->view), "a command buffer launches a kernel with it");
    return status;
}

/* A small buffer to migrate in this buffer's place, released with it. Returns 0 on failure. */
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

/*
 * NVIDIA's driver ignores the wait list of a migration that moves nothing. So write to the stand-in
 * on the device, and migrate it to the host.
 */
static void make_it_move(struct waits *waits, uintptr_t stand_in, uint64_t *flags)
{
    static const unsigned char content;
    uintptr_t event = 0;

    if (!waits->room || (*flags & ~(uint64_t)MIGRATION_FLAGS) ||
        DRIVER(waits->request->loader, ASK_WRITE, waits->request->arguments[0], stand_in, CL_FALSE,
               0, sizeof content, (uintptr_t)&content, waits->count, waits_list(waits),
               (uintptr_t)&event) != CL_SUCCESS)
        return;
    waits_add(waits, event);
    *flags = CL_MIGRATE_MEM_OBJECT_HOST;
}

/*
 * NVIDIA's driver crashes when it migrates a sub-buffer or its parent. Later commands fetch what
 * they need anyway, so the buffer stays where it is, and a stand-in is migrated to give the call
 * its status and its event.
 */
static uint64_t migrate(struct waits *waits, unsigned list, size_t count)
{
    struct request *request = waits->request;
    uintptr_t *handles = memory_map(count * sizeof *handles);
    uintptr_t stand_in = 0;
    bool has_all = true;

    if (!handles)
        return (uint64_t)CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < count; i++) {
        handles[i] = call_element(request->call, list, i);
        struct buffer *buffer = buffer_of(buffer_view(handles[i]));
        if (buffer && buffer->flipped_whole) {
            handles[i] = stand_in = stand_in_for(request->loader, buffer);
            has_all &= stand_in != 0;
        }
    }
    if (stand_in && has_all)
        make_it_move(waits, stand_in, &request->arguments[list + 1]);
    request->arguments[list] = (uintptr_t)handles;
    uint64_t status = has_all ? driver_forward(request) : (uint64_t)CL_OUT_OF_RESOURCES;
    munmap(handles, count * sizeof *handles);
    return status;
}

static bool is_last_map(const struct operation *operation)
{
    const struct map *map = operation->map;

    return map && map->count == 1 && !map->in_allocation.previous && !map->in_allocation.next;
}

static void use(struct waits *waits, struct buffer *buffer)
{
    const struct operation *operation = &waits->request->call->operation;

    if (changes_device(waits->request, buffer))
        waits_follow(waits, buffer);
    if (operation->kind == OPERATION_MAP)
        host_writes_expect(buffer, operation->stack);
    if (operation->kind != OPERATION_UNMAP)
        return;
    host_writes_check(buffer);
    if (is_last_map(operation))
        host_writes_exempt(buffer);
    /* The host may have written past what it mapped, or now have the only copy of the margins. */
    __atomic_store_n(&buffer->visited, true, __ATOMIC_RELAXED);
}

uint64_t enqueue_command(struct request *request)
{
    const struct call *call = request->call;
    unsigned list = call_position(call, ROLE_HANDLES);
    size_t migrated = call_has_trait(call, TRAIT_MIGRATES) ? call_list_length(call, list) : 0;
    struct waits waits;

    waits_open(&waits, request, (1 + MIRROR_EVENTS) * call->operation.access_count + 2);
    mirror_command(&waits);
    FOR_EACH_ACCESS(access, &call->operation)
        if (buffer_of(access->view))
            use(&waits, buffer_of(access->view));
    uint64_t result = migrated ? migrate(&waits, list, migrated) : driver_forward(request);
    waits_close(&waits);
    return result;
}
