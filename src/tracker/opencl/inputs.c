/* SPDX-License-Identifier: MIT */
/* The small things that a driver reads during a call: values, lists, sizes and strings. */
#include "tracker/opencl/decode.h"

#include <CL/cl.h>

/*
 * Whether the driver is sure to read this argument's value. A query ignores the size of an answer
 * that is not wanted, and the driver never looks at a callback's user data.
 */
static bool is_read(const struct call *call, unsigned position)
{
    const struct entry_point *entry = call->entry;
    enum role role = entry->parameters[position].role;
    enum role before = position ? entry->parameters[position - 1].role : ROLE_PLAIN;

    if (role != ROLE_PLAIN)
        return role != ROLE_COUNT || call_argument(call, ROLE_NEW_LIST) ||
               !call_has_role(call, ROLE_NEW_LIST);
    return (entry->result.role == ROLE_NEW || call_has_role(call, ROLE_WAIT_LIST)) &&
           before != ROLE_CALLBACK && before != ROLE_FREE_CALLBACK;
}

static size_t size_behind(const struct call *call, unsigned position)
{
    uint64_t dimensions = call_argument(call, ROLE_DIMENSIONS);

    switch (call->entry->parameters[position].role) {
    case ROLE_HANDLES:
    case ROLE_WAIT_LIST:
    case ROLE_RELEASED_LIST:
        return call_list_length(call, position) * sizeof(void *);
    case ROLE_ARGUMENT:
        /*
         * Only the first byte of a small value must be initialised, and none of a large value: a
         * structure may have padding, though not at its start, and members that go unused.
         */
        return call_argument(call, ROLE_SIZE) <= sizeof(void *);
    case ROLE_REGION:
    case ROLE_SOURCE_ORIGIN:
    case ROLE_TARGET_ORIGIN:
        return 3 * sizeof(size_t);
    case ROLE_WORK_SIZES:
        return (dimensions < 3 ? (size_t)dimensions : 3) * sizeof(size_t);
    case ROLE_PART:
        return call->arguments[position - 1] == CL_BUFFER_CREATE_TYPE_REGION
                   ? sizeof(cl_buffer_region)
                   : 0;
    case ROLE_IMAGE_FORMAT:
        return sizeof(cl_image_format);
    default:
        return 0;
    }
}

static bool visit_strings(struct call *call, unsigned position, input_visitor *visit)
{
    const char *const *texts = as_pointer(call->arguments[position]);
    const size_t *lengths = as_pointer(call->arguments[position + 1]);
    size_t count = (size_t)call->arguments[position - 1];
    bool goes_on =
        visit(&call->operation, (struct input){INPUT_BYTES, texts, count * sizeof *texts}) &&
        visit(&call->operation, (struct input){INPUT_BYTES, lengths, count * sizeof *lengths});

    for (size_t i = 0; goes_on && i < count; i++)
        goes_on = visit(&call->operation,
                        (struct input){INPUT_STRING, texts[i], lengths ? lengths[i] : 0});
    return goes_on;
}

static bool visit_behind(struct call *call, unsigned position, input_visitor *visit)
{
    struct input input = {INPUT_BYTES, as_pointer(call->arguments[position]), 0};
    enum role role = call->entry->parameters[position].role;

    if (!input.start)
        return true;
    if (role == ROLE_STRINGS)
        return visit_strings(call, position, visit);
    if (role == ROLE_STRING || role == ROLE_PROPERTIES)
        input.kind = role == ROLE_STRING ? INPUT_STRING : INPUT_PROPERTIES;
    else if (!(input.size = size_behind(call, position)))
        return true;
    return visit(&call->operation, input);
}

void decode_each_input(struct operation *operation, input_visitor *visit)
{
    struct call *call = CONTAINER_OF(operation, struct call, operation);
    bool goes_on = true;

    for (unsigned i = 0; goes_on && i < call->entry->count; i++)
        if (is_read(call, i))
            goes_on = visit(operation, (struct input){INPUT_VALUE, &call->arguments[i],
                                                      sizeof *call->arguments});
    for (unsigned i = 0; goes_on && i < call->entry->count; i++)
        goes_on = visit_behind(call, i, visit);
}
