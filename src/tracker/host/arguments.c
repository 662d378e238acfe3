/* SPDX-License-Identifier: MIT */
#include "tracker/host/arguments.h"

#include "tracker/api/process.h"
#include "tracker/checks/check.h"
#include "tracker/host/range.h"

#include <CL/cl.h>
#include <string.h>

/* A longer string is a program's source, which is bulk data. */
#define LONGEST_STRING 4096

/* Arguments that point to sizes, by position. A position of 0 ends a list. */
static const uint8_t triples[ENTRY_COUNT][3] = {
    [ENTRY_clEnqueueReadBufferRect] = {3, 4, 5}, [ENTRY_clEnqueueWriteBufferRect] = {3, 4, 5},
    [ENTRY_clEnqueueCopyBufferRect] = {3, 4, 5}, [ENTRY_clEnqueueReadImage] = {3, 4},
    [ENTRY_clEnqueueWriteImage] = {3, 4},        [ENTRY_clEnqueueFillImage] = {3, 4},
    [ENTRY_clEnqueueCopyImage] = {3, 4, 5},      [ENTRY_clEnqueueCopyImageToBuffer] = {3, 4},
    [ENTRY_clEnqueueCopyBufferToImage] = {4, 5}, [ENTRY_clEnqueueMapImage] = {4, 5},
    [ENTRY_clEnqueueNDRangeKernel] = {3, 4, 5},
};

/* Likewise for strings. */
static const uint8_t strings[ENTRY_COUNT] = {
    [ENTRY_clCreateKernel] = 1,
    [ENTRY_clBuildProgram] = 3,
    [ENTRY_clCompileProgram] = 3,
    [ENTRY_clLinkProgram] = 3,
    [ENTRY_clCreateProgramWithBuiltInKernels] = 3,
};

/* Likewise for lists of properties, but counting from 1. */
static const uint8_t properties[ENTRY_COUNT] = {
    [ENTRY_clCreateContext] = 1,
    [ENTRY_clCreateContextFromType] = 1,
    [ENTRY_clCreateCommandQueueWithProperties] = 3,
    [ENTRY_clCreateSamplerWithProperties] = 2,
    [ENTRY_clCreateBufferWithProperties] = 2,
    [ENTRY_clCreateImageWithProperties] = 2,
};

static void require_defined(struct call *call, const void *start, size_t size)
{
    if (start && size && !call->undefined_size && VALGRIND_CHECK_MEM_IS_DEFINED(start, size) &&
        !VALGRIND_CHECK_MEM_IS_ADDRESSABLE(start, size)) {
        call->undefined = start;
        call->undefined_size = size;
    }
}

static void require_string(struct call *call, const char *text, size_t length)
{
    if (text && is_addressable((uintptr_t)text))
        require_defined(call, text,
                        length ? (length < LONGEST_STRING ? length : LONGEST_STRING)
                               : strnlen(text, LONGEST_STRING - 1) + 1);
}

/* Some values are lists themselves, so only the first zero is sure to be within it. */
static void require_properties(struct call *call, const uintptr_t *word)
{
    for (; word && !call->undefined_size && is_addressable((uintptr_t)word); word++) {
        require_defined(call, word, sizeof *word);
        if (!*word)
            return;
    }
}

/* A query ignores the size of an answer that is not wanted, and nothing reads a callback's data. */
static bool is_read(const struct call *call, unsigned position)
{
    const struct entry_point *entry = call->entry;
    enum role role = entry->parameters[position].role;
    enum role before = position ? entry->parameters[position - 1].role : ROLE_PLAIN;

    if (role != ROLE_PLAIN)
        return role != ROLE_COUNT || call_argument(call, ROLE_NEW_LIST) ||
               !(entry->roles & ROLE_BIT(ROLE_NEW_LIST));
    return (entry->result.role == ROLE_NEW || (entry->roles & ROLE_BIT(ROLE_WAIT_LIST))) &&
           before != ROLE_CALLBACK && before != ROLE_FREE_CALLBACK;
}

/* Each question to Memcheck is dear, so all are asked about at once first. */
static void require_values(struct call *call)
{
    if (!VALGRIND_CHECK_MEM_IS_DEFINED(call->arguments,
                                       call->entry->count * sizeof *call->arguments))
        return;
    for (unsigned i = 0; i < call->entry->count; i++)
        if (is_read(call, i))
            require_defined(call, &call->arguments[i], sizeof *call->arguments);
}

static void require_lists(struct call *call)
{
    const uint32_t lists =
        ROLE_BIT(ROLE_HANDLES) | ROLE_BIT(ROLE_WAIT_LIST) | ROLE_BIT(ROLE_RELEASED_LIST);

    for (unsigned i = 0; (call->entry->roles & lists) && i < call->entry->count; i++)
        if (ROLE_BIT(call->entry->parameters[i].role) & lists)
            require_defined(call, as_pointer(call->arguments[i]),
                            call_list_length(call, i) * sizeof(void *));
    /* A structure may have padding, though not at its start, and members that go unused. */
    if (call_argument(call, ROLE_ARGUMENT) && call_argument(call, ROLE_SIZE) <= sizeof(void *))
        require_defined(call, as_pointer(call_argument(call, ROLE_ARGUMENT)), 1);
}

static void require_sources(struct call *call)
{
    const char *const *texts = as_pointer(call->arguments[2]);
    const size_t *lengths = as_pointer(call->arguments[3]);
    size_t count = texts ? (size_t)call->arguments[1] : 0;

    require_defined(call, texts, count * sizeof *texts);
    require_defined(call, lengths, count * sizeof *lengths);
    for (size_t i = 0; i < count && !call->undefined_size; i++)
        require_string(call, texts[i], lengths ? lengths[i] : 0);
}

static void begin(struct call *call)
{
    enum entry_id id = call_id(call);
    size_t dimensions = id == ENTRY_clEnqueueNDRangeKernel && call->arguments[2] < 3
                            ? (size_t)call->arguments[2]
                            : 3;

    require_values(call);
    if (!call->undefined_size)
        require_lists(call);
    for (unsigned i = 0; i < LENGTH(triples[id]) && triples[id][i]; i++)
        require_defined(call, as_pointer(call->arguments[triples[id][i]]),
                        dimensions * sizeof(size_t));
    if (id == ENTRY_clCreateSubBuffer && call->arguments[2] == CL_BUFFER_CREATE_TYPE_REGION)
        require_defined(call, as_pointer(call->arguments[3]), sizeof(cl_buffer_region));
    if (id == ENTRY_clCreateImage)
        require_defined(call, as_pointer(call->arguments[2]), sizeof(cl_image_format));
    if (properties[id])
        require_properties(call, as_pointer(call->arguments[properties[id] - 1]));
    if (strings[id] && !call->undefined_size)
        require_string(call, as_pointer(call->arguments[strings[id]]), 0);
    if (id == ENTRY_clCreateProgramWithSource && !call->undefined_size)
        require_sources(call);
}

struct fence arguments_raise_fence(const struct shortage *shortage)
{
    struct fence fence = {0};

    if (!shortage->is_past_block)
        return fence;
    fence.name = VALGRIND_CREATE_BLOCK(shortage->start, shortage->size,
                                       "stretch past the end of shared memory,");
    fence.was_addressable = is_addressable(shortage->start);
    if (fence.was_addressable) {
        (void)VALGRIND_GET_VBITS(shortage->start, &fence.bits, 1);
        VALGRIND_MAKE_MEM_NOACCESS(shortage->start, 1);
    }
    return fence;
}

void arguments_lower_fence(const struct shortage *shortage, struct fence fence)
{
    if (shortage->is_past_block)
        (void)VALGRIND_DISCARD(fence.name);
    if (fence.was_addressable) {
        VALGRIND_MAKE_MEM_DEFINED(shortage->start, 1);
        (void)VALGRIND_SET_VBITS(shortage->start, &fence.bits, 1);
    }
}

static bool wants(enum entry_id id)
{
    (void)id;
    return process.under_valgrind;
}

const struct stage arguments_stage = {.roles = ~0U, .wants = wants, .begin = begin};
