/* SPDX-License-Identifier: MIT */
#include "tracker/guard/disguise.h"

#include "tracker/guard/guard.h"
#include "tracker/guard/inspection.h"

#include <string.h>

/* The parameters of a clGet...Info function. */
enum { OBJECT, PROPERTY, ROOM, ANSWER };

uint64_t disguise_retain(const struct request *request)
{
    uint64_t status = driver_forward(request);

    if (status == CL_SUCCESS)
        view_retain((uintptr_t)request->arguments[0]);
    return status;
}

/* Lets go of what a view had. Handles are forgotten first, as the driver may reuse them at once. */
static void end_view(const struct loader *loader, const struct view *view)
{
    struct view parent;
    bool ends_parent = view->kind != VIEW_BUFFER && view_release(~view->flipped_parent, &parent);

    if (view->kind == VIEW_SUB_BUFFER && view->buffer->flipped_whole)
        DRIVER(loader, ASK_RELEASE_MEM, ~view->flipped_parent);
    /* Here, where a driver that waits in a release would have waited anyway. */
    if (view->kind == VIEW_BUFFER && view->buffer->flipped_whole)
        DRIVER(loader, ASK_RELEASE_MEM, ~view->buffer->flipped_whole);
    if (view->kind == VIEW_BUFFER && view->buffer->flipped_stand_in)
        DRIVER(loader, ASK_RELEASE_MEM, ~view->buffer->flipped_stand_in);
    if (ends_parent)
        end_view(loader, &parent);
    buffer_drop(view->buffer);
}

uint64_t disguise_release(const struct request *request)
{
    struct view view;
    bool ends = view_release((uintptr_t)request->arguments[0], &view);
    uint64_t status = driver_forward(request);

    if (ends)
        end_view(request->loader, &view);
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

static void subtract_margin(void *answer)
{
    size_t offset;

    memcpy(&offset, answer, sizeof offset);
    if (offset >= MARGIN)
        offset -= MARGIN;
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
        change_flags(answer, HOST_MEMORY, view->buffer->flags & HOST_MEMORY);
    else if (property == CL_MEM_HOST_PTR)
        memset(answer, 0, sizeof(void *));
}

/* Each of the program's sub-buffers retains its parent, which some drivers would not show. */
static cl_uint hidden_references(const struct view *view)
{
    cl_uint count = 0;

    driver_ask(view->buffer->loader, ASK_MEM, ~view->buffer->flipped_whole, CL_MEM_REFERENCE_COUNT,
               sizeof count, &count);
    return count > view->sub_buffers ? 0 : view->sub_buffers;
}

static void correct_embedded(const struct view *view, uint64_t property, void *answer)
{
    uintptr_t parent = ~view->flipped_parent;

    if (view->kind == VIEW_BUFFER && property == CL_MEM_FLAGS)
        change_flags(answer, view->host_access ? HOST_ACCESS : 0, view->host_access);
    else if (view->kind == VIEW_BUFFER && property == CL_MEM_REFERENCE_COUNT)
        subtract_count(answer, hidden_references(view));
    else if (property == CL_MEM_OFFSET)
        subtract_margin(answer);
    else if (view->kind == VIEW_SUB_BUFFER && property == CL_MEM_ASSOCIATED_MEMOBJECT)
        memcpy(answer, &parent, sizeof parent);
}

static void correct(const struct view *view, uint64_t property, void *answer)
{
    (view->buffer->memory ? correct_lent : correct_embedded)(view, property, answer);
}

/* What the larger buffer answers as the program's would have. */
static bool is_about_creation(uint64_t property)
{
    return property == CL_MEM_FLAGS || property == CL_MEM_PROPERTIES || property == CL_MEM_OFFSET ||
           property == CL_MEM_ASSOCIATED_MEMOBJECT || property == CL_MEM_HOST_PTR;
}

uint64_t disguise_memory_query(struct request *request)
{
    uint64_t *arguments = request->arguments;
    struct view view;

    if (!view_find((uintptr_t)arguments[OBJECT], &view))
        return driver_forward(request);
    if (view.buffer->flipped_whole && view.kind == VIEW_BUFFER &&
        is_about_creation(arguments[PROPERTY]))
        arguments[OBJECT] = ~view.buffer->flipped_whole;

    uint64_t status = driver_forward(request);
    if (status == CL_SUCCESS && arguments[ANSWER])
        correct(&view, arguments[PROPERTY], as_pointer(arguments[ANSWER]));
    buffer_drop(view.buffer);
    return status;
}

void guard_correct_answer(uintptr_t handle, uint32_t property, void *answer)
{
    struct view view;

    if (view_find(handle, &view)) {
        correct(&view, property, answer);
        buffer_drop(view.buffer);
    }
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
