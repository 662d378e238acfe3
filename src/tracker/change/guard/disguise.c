/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/disguise.h"

#include "tracker/change/guard/guard.h"
#include "tracker/change/guard/host_writes.h"
#include "tracker/change/guard/inspection.h"

#include <string.h>

/* The parameters of a clGet...Info function. */
enum { OBJECT, PROPERTY, ROOM, ANSWER };

static bool is_sub_buffer(const struct view *view)
{
    return view->parent && !view->image.pixel;
}

/* Releases the guard's objects for a view that has ended. */
static void end_view(const struct loader *loader, const struct view *view)
{
    struct buffer *buffer = buffer_of(view);

    if (is_sub_buffer(view) && buffer->flipped_whole)
        DRIVER(loader, ASK_RELEASE_MEM, ~view->parent->flipped_handle);
    if (view->parent)
        return;
    /* Release these now, where a driver that blocks in a release would have blocked anyway. */
    if (buffer->flipped_whole)
        DRIVER(loader, ASK_RELEASE_MEM, ~buffer->flipped_whole);
    if (buffer->flipped_stand_in)
        DRIVER(loader, ASK_RELEASE_MEM, ~buffer->flipped_stand_in);
    view->allocation->guard = NULL;
    buffer_drop(buffer);
}

uint64_t disguise_release(const struct request *request)
{
    const struct operation *operation = &request->call->operation;
    const struct view *view = operation->view;
    unsigned ended = buffer_of(view) ? operation->ended : 0;

    if (ended)
        host_writes_check(buffer_of(view));
    uint64_t status = driver_forward(request);
    for (; ended; ended--, view = view->parent)
        end_view(request->loader, view);
    return status;
}

/* An answer need not be aligned. */
static void subtract_count(void *answer, cl_uint hidden)
{
    cl_uint count;

    memcpy(&count, answer, sizeof count);
    if (count > hidden)
        count -= hidden;
    memcpy(answer, &count, sizeof count);
}

static void subtract_margin(void *answer, size_t margin)
{
    size_t offset;

    memcpy(&offset, answer, sizeof offset);
    if (offset >= margin)
        offset -= margin;
    memcpy(answer, &offset, sizeof offset);
}

static void change_flags(void *answer, cl_mem_flags removed, cl_mem_flags added)
{
    cl_mem_flags flags;

    memcpy(&flags, answer, sizeof flags);
    flags = (flags & ~removed) | added;
    memcpy(answer, &flags, sizeof flags);
}

static void correct_lent(const struct view *view, uint64_t property, void *answer)
{
    if (property == CL_MEM_FLAGS)
        change_flags(answer, HOST_MEMORY, buffer_of(view)->flags & HOST_MEMORY);
    else if (property == CL_MEM_HOST_PTR)
        memset(answer, 0, sizeof(void *));
}

/*
 * How many references to subtract from the buffer's count. The guard retains the buffer for each of
 * the program's sub-buffers, whereas some drivers do not show such references.
 */
static cl_uint hidden_references(const struct view *view)
{
    cl_uint count = 0;

    driver_ask(buffer_of(view)->loader, ASK_MEM, ~buffer_of(view)->flipped_whole,
               CL_MEM_REFERENCE_COUNT, sizeof count, &count);
    return count > view->sub_buffers ? 0 : view->sub_buffers;
}

static void correct_embedded(const struct view *view, uint64_t property, void *answer)
{
    uintptr_t parent = view->parent ? ~view->parent->flipped_handle : 0;
    cl_mem_flags host_access = view->flags & HOST_ACCESS;

    if (!view->parent && property == CL_MEM_FLAGS)
        change_flags(answer, host_access ? HOST_ACCESS : 0, host_access);
    else if (!view->parent && property == CL_MEM_REFERENCE_COUNT)
        subtract_count(answer, hidden_references(view));
    else if (property == CL_MEM_OFFSET)
        subtract_margin(answer, buffer_of(view)->margin);
    else if (is_sub_buffer(view) && property == CL_MEM_ASSOCIATED_MEMOBJECT)
        memcpy(answer, &parent, sizeof parent);
}

static void correct(const struct view *view, uint64_t property, void *answer)
{
    (buffer_of(view)->memory ? correct_lent : correct_embedded)(view, property, answer);
}

/* The properties for which the larger buffer answers as an unguarded buffer would. */
static bool is_about_creation(uint64_t property)
{
    return property == CL_MEM_FLAGS || property == CL_MEM_PROPERTIES || property == CL_MEM_OFFSET ||
           property == CL_MEM_ASSOCIATED_MEMOBJECT || property == CL_MEM_HOST_PTR;
}

uint64_t disguise_memory_query(struct request *request)
{
    uint64_t *arguments = request->arguments;
    const struct view *view = buffer_view((uintptr_t)arguments[OBJECT]);

    if (!view)
        return driver_forward(request);
    if (buffer_of(view)->flipped_whole && !view->parent && is_about_creation(arguments[PROPERTY]))
        arguments[OBJECT] = ~buffer_of(view)->flipped_whole;

    uint64_t status = driver_forward(request);
    if (status == CL_SUCCESS && arguments[ANSWER])
        correct(view, arguments[PROPERTY], as_pointer(arguments[ANSWER]));
    return status;
}

uint64_t disguise_event_query(const struct request *request)
{
    const uint64_t *arguments = request->arguments;
    struct inspection *inspection = arguments[PROPERTY] == CL_EVENT_REFERENCE_COUNT
                                        ? inspection_find((uintptr_t)arguments[OBJECT])
                                        : NULL;
    uint64_t status = driver_forward(request);

    if (inspection && status == CL_SUCCESS && arguments[ANSWER])
        subtract_count(as_pointer(arguments[ANSWER]), 1);
    if (inspection)
        inspection_drop(inspection);
    if (status == CL_SUCCESS && arguments[PROPERTY] == CL_EVENT_COMMAND_EXECUTION_STATUS &&
        arguments[ANSWER] &&
        memcmp(as_pointer(arguments[ANSWER]), &(cl_int){CL_COMPLETE}, sizeof(cl_int)) == 0)
        guard_note_complete((uintptr_t)arguments[OBJECT]);
    return status;
}
