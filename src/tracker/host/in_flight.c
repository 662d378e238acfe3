/* SPDX-License-Identifier: MIT */
#include "tracker/host/in_flight.h"

#include "tracker/api/process.h"
#include "tracker/base/lock.h"
#include "tracker/checks/ask.h"
#include "tracker/checks/check.h"
#include "tracker/checks/kernels.h"
#include "tracker/checks/objects.h"
#include "tracker/host/order.h"
#include "tracker/host/sharing.h"
#include "tracker/log/log.h"

#include <CL/cl.h>
#include <valgrind/memcheck.h>

#define ALL_MEMORY 0, SIZE_MAX

static struct quick_lock lock;
static bool any_host_backing;    /* a buffer has been made with CL_MEM_USE_HOST_PTR */
static bool any_mem_destructor;  /* through which the program may learn that commands are over */
static bool host_runs_in_queues; /* the program's own code takes part in the order of commands */
static int unset_user_events;    /* with which it may hold an unmap back */

/* The program's own memory behind a buffer that a command uses. */
struct backing {
    struct range range;
    log_id created;
};

static bool take_lock(void)
{
    if (quick_lock(&lock))
        return true;
    log_flag(TRACK_INTERRUPTED);
    return false;
}

static bool is_command(const struct call *call)
{
    enum entry_id id = call_id(call);

    return call->entry->parameters[0].type == TYPE_QUEUE &&
           ((call->entry->roles & ROLE_BIT(ROLE_WAIT_LIST)) || id == ENTRY_clEnqueueMarker ||
            id == ENTRY_clEnqueueBarrier);
}

static bool releases(const struct call *call, enum object_type type)
{
    unsigned position = call_position(
        call, call->entry->roles & ROLE_BIT(ROLE_RELEASED) ? ROLE_RELEASED : ROLE_RELEASED_LIST);

    return position < call->entry->count && call->entry->parameters[position].type == type;
}

/* Whether the call may free watched memory, or show completion by means that are not followed. */
static bool goes_out_of_sight(const struct call *call)
{
    switch (call_id(call)) {
    case ENTRY_clEnqueueNativeKernel:
    case ENTRY_clEnqueueCommandBufferKHR:
    case ENTRY_clEnqueueSignalSemaphoresKHR:
    case ENTRY_clEnqueueReleaseGLObjects:
    case ENTRY_clEnqueueReleaseEGLObjectsKHR:
    case ENTRY_clEnqueueReleaseExternalMemObjectsKHR:
    case ENTRY_clEnqueueReleaseVA_APIMediaSurfacesINTEL:
    case ENTRY_clEnqueueReleaseGrallocObjectsIMG:
        return true;
    default:
        return (call->entry->roles & ROLE_BIT(ROLE_UNMAPPED)) || releases(call, TYPE_SVM) ||
               releases(call, TYPE_ARM_SVM) || releases(call, TYPE_USM) ||
               (any_mem_destructor && releases(call, TYPE_MEM));
    }
}

static unsigned add_backing(const struct call *call, uintptr_t buffer, struct backing *backing)
{
    struct object_facts facts = objects_describe((struct handle){TYPE_MEM, buffer});
    cl_mem_flags flags = 0;

    /* A driver may give the address of memory that is its own. */
    if (!facts.alive || !ask(call, ASK_MEM, buffer, CL_MEM_FLAGS, sizeof flags, &flags) ||
        !(flags & CL_MEM_USE_HOST_PTR))
        return 0;
    *backing = (struct backing){{0, 1, 1}, facts.created};
    return ask(call, ASK_MEM, buffer, CL_MEM_HOST_PTR, sizeof backing->range.start,
               &backing->range.start) &&
           backing->range.start;
}

static unsigned find_backings(const struct call *call, struct backing *backings)
{
    struct kernel_buffer arguments[MOST_CHECKED_BUFFERS];
    uintptr_t kernel = (uintptr_t)call_argument(call, ROLE_LAUNCHED);
    unsigned count = 0;

    if (!process.shadowed || !any_host_backing || !is_command(call))
        return 0;
    for (unsigned i = 0,
                  end = kernel ? kernels_buffers(kernel, arguments, MOST_CHECKED_BUFFERS) : 0;
         i < end; i++)
        count += add_backing(call, arguments[i].handle, &backings[count]);
    for (unsigned i = 0; !kernel && i < call->entry->count; i++)
        if (call->entry->parameters[i].type == TYPE_MEM &&
            call->entry->parameters[i].role != ROLE_HANDLES)
            count += add_backing(call, (uintptr_t)call->arguments[i], &backings[count]);
    return count;
}

/* Before the command is enqueued, since the driver may well crash on it. */
__attribute__((noinline)) static void check_backings(const struct call *call)
{
    struct backing backings[MOST_CHECKED_BUFFERS];
    unsigned count = find_backings(call, backings);

    if (!count || !take_lock())
        return;
    for (const struct backing *backing = backings; backing < backings + count; backing++) {
        pending_stop_watching(backing->range.start, 1);
        if (!is_addressable(backing->range.start))
            watch_report_gone(WATCH_BACKING, backing->range.start, call->stack, backing->created);
    }
    quick_unlock(&lock);
}

static bool copies_at_once(const struct call *call)
{
    return (call_id(call) == ENTRY_clCreateBuffer || call_id(call) == ENTRY_clCreateImage) &&
           (call->arguments[1] & CL_MEM_COPY_HOST_PTR);
}

static void begin(struct call *call)
{
    bool unmap = call->entry->roles & ROLE_BIT(ROLE_UNMAPPED);

    if (any_host_backing)
        check_backings(call);
    if (!pending_any() || !take_lock())
        return;
    /* The driver may now use an unmapped region again, or hand it out. */
    if (!unmap && (is_command(call) || call->entry->result.role == ROLE_NEW ||
                   releases(call, TYPE_MEM) || call_id(call) == ENTRY_clEnqueueCommandBufferKHR))
        pending_complete_kind(WATCH_UNMAPPED);
    if (goes_out_of_sight(call))
        pending_stop_watching(ALL_MEMORY);
    /* A later command may have the same memory if it is ordered, which is taken on trust. */
    for (enum role role = ROLE_HOST_SOURCE; !copies_at_once(call) && role <= ROLE_HOST_DESTINATION;
         role++) {
        struct range range = range_at_most(call, role);
        pending_stop_watching(range.start, range.size);
    }
    quick_unlock(&lock);
}

/* Notes the ways in which more than transfers may touch host memory from now on. */
static void note_sharing(const struct call *call)
{
    enum entry_id id = call_id(call);
    cl_mem_flags flags = 0;

    if (call->entry->result.role == ROLE_NEW && call_argument(call, ROLE_HOST_SOURCE))
        ask(call, ASK_MEM, (uintptr_t)call->result, CL_MEM_FLAGS, sizeof flags, &flags);
    any_host_backing |= (flags & CL_MEM_USE_HOST_PTR) != 0;
    any_mem_destructor |=
        id == ENTRY_clSetMemObjectDestructorCallback || id == ENTRY_clSetMemObjectDestructorAPPLE;
    host_runs_in_queues |= id == ENTRY_clEnqueueNativeKernel ||
                           (id == ENTRY_clSVMAlloc && (call->arguments[1] & CL_MEM_SVM_ATOMICS));
    if (id == ENTRY_clCreateUserEvent || id == ENTRY_clSetUserEventStatus)
        __atomic_add_fetch(&unset_user_events, id == ENTRY_clCreateUserEvent ? 1 : -1,
                           __ATOMIC_RELAXED);

    struct range shared = {(uintptr_t)call->result, (size_t)call_argument(call, ROLE_SIZE), 0};
    if (flags & CL_MEM_USE_HOST_PTR)
        shared = range_of(call, ROLE_HOST_SOURCE);
    else if (id == ENTRY_clSetKernelArgSVMPointer || id == ENTRY_clImportMemoryARM)
        shared = (struct range){(uintptr_t)call->arguments[2], 0, 0};
    else if (!is_shared_memory(call->entry->result.type) &&
             (call->entry->result.role != ROLE_MAPPED || call_argument(call, ROLE_BLOCKING)))
        return;
    if (!take_lock())
        return;
    /* A kernel may be given any of the program's memory, and then nothing tells how much. */
    if (id != ENTRY_clSetKernelArgSVMPointer ||
        (shared.start && !sharing_overlaps((struct range){shared.start, 1, 1})))
        sharing_add(shared.start, shared.size);
    quick_unlock(&lock);
}

static struct range transfer_range(const struct call *call, enum role role)
{
    bool watched =
        !call_argument(call, ROLE_BLOCKING) && !call->shortage.size && !host_runs_in_queues;

    return watched ? range_of(call, role) : (struct range){0};
}

/* The program's own memory is its own after an unmap too. */
static struct range unmapped_range(const struct call *call)
{
    uintptr_t start = (uintptr_t)call_argument(call, ROLE_UNMAPPED);
    cl_mem_flags flags = CL_MEM_USE_HOST_PTR;

    if (process.under_valgrind && call_id(call) == ENTRY_clEnqueueUnmapMemObject &&
        call->unmapped_size && !__atomic_load_n(&unset_user_events, __ATOMIC_RELAXED))
        ask(call, ASK_MEM, (uintptr_t)call_argument(call, ROLE_MAPPED_BUFFER), CL_MEM_FLAGS,
            sizeof flags, &flags);
    if ((flags & CL_MEM_USE_HOST_PTR) ||
        VALGRIND_CHECK_MEM_IS_ADDRESSABLE(start, call->unmapped_size))
        return (struct range){0};
    return (struct range){start, call->unmapped_size, call->unmapped_size};
}

__attribute__((noinline)) static void add_command(const struct call *call)
{
    struct backing backings[MOST_CHECKED_BUFFERS];
    unsigned backing_count = call_argument(call, ROLE_BLOCKING) ? 0 : find_backings(call, backings);
    struct range source = transfer_range(call, ROLE_HOST_SOURCE);
    struct range destination = transfer_range(call, ROLE_HOST_DESTINATION);
    struct range unmapped = unmapped_range(call);
    cl_command_queue_properties properties = 0;
    struct pending_set own = {0};

    if (!pending_any() && !source.size && !destination.size && !unmapped.size && !backing_count)
        return;
    ask(call, ASK_QUEUE, (uintptr_t)call->arguments[0], CL_QUEUE_PROPERTIES, sizeof properties,
        &properties);
    if (!take_lock())
        return;
    /* Another thread may have unmapped the same region while this map was waiting. */
    if (call->entry->result.role == ROLE_MAPPED)
        pending_complete_kind(WATCH_UNMAPPED);
    for (const struct backing *backing = backings; backing < backings + backing_count; backing++)
        if (is_addressable(backing->range.start))
            pending_add(WATCH_BACKING, backing->range, call, backing->created, &own);
    pending_add(WATCH_SOURCE, source, call, 0, &own);
    pending_add(WATCH_DESTINATION, destination, call, 0, &own);
    pending_add(WATCH_UNMAPPED, unmapped, call, 0, NULL);
    order_add_command(call, &own, properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    quick_unlock(&lock);
}

/* A wait that fails has ended all the same. */
static void learn(struct call *call)
{
    enum entry_id id = call_id(call);
    uintptr_t subject = (uintptr_t)call->arguments[0];
    const int32_t *answer = as_pointer(call_argument(call, ROLE_ANSWER));
    /* Some drivers wait for a queue when it goes. */
    bool finished =
        id == ENTRY_clFinish || (id == ENTRY_clReleaseCommandQueue &&
                                 !objects_describe((struct handle){TYPE_QUEUE, subject}).alive);

    if (!pending_any() || !take_lock())
        return;
    if (finished)
        order_learn_finished(subject);
    else if (id == ENTRY_clGetEventProfilingInfo && call->succeeded)
        order_learn_status(subject, CL_COMPLETE);
    else if (id == ENTRY_clGetEventInfo && call->succeeded && answer &&
             call_argument(call, ROLE_PROPERTY) == CL_EVENT_COMMAND_EXECUTION_STATUS)
        order_learn_status(subject, *answer);
    for (size_t i = 0; id == ENTRY_clWaitForEvents && i < call_list_length(call, 1); i++)
        order_learn_status(call_element(call, 1, i), CL_COMPLETE);
    quick_unlock(&lock);
}

static void commit(struct call *call)
{
    note_sharing(call);
    if (is_command(call))
        add_command(call);
    else
        learn(call);
}

void in_flight_learn_status(uintptr_t event, int32_t status)
{
    if (!pending_any() || !take_lock())
        return;
    VALGRIND_DISABLE_ERROR_REPORTING;
    order_learn_status(event, status);
    VALGRIND_ENABLE_ERROR_REPORTING;
    quick_unlock(&lock);
}

void in_flight_stop_watching(uintptr_t start, size_t size)
{
    if (pending_any() && take_lock()) {
        pending_stop_watching(start, size);
        quick_unlock(&lock);
    }
}

void in_flight_end_at_exit(void)
{
    if (!pending_any() || !quick_lock(&lock))
        return;
    VALGRIND_DISABLE_ERROR_REPORTING;
    pending_end_at_exit();
    VALGRIND_ENABLE_ERROR_REPORTING;
    quick_unlock(&lock);
}

void in_flight_reset(void)
{
    lock = (struct quick_lock){0};
    pending_drop_all();
    order_reset();
    watch_reset();
}

static bool wants(enum entry_id id)
{
    /* These are frequent, and neither touch host memory nor tell of a command. */
    return process.in_flight && id != ENTRY_clSetKernelArg && id != ENTRY_clReleaseKernel &&
           id != ENTRY_clReleaseEvent && !(entry_points[id].roles & ROLE_BIT(ROLE_RETAINED));
}

const struct stage in_flight_stage = {
    .roles = ~0U, .wants = wants, .begin = begin, .commit = commit, .abort = learn};
