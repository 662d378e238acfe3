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

static void require_parameter(struct call *call, unsigned position)
{
    const void *pointer = as_pointer(call->arguments[position]);
    enum role role = call->entry->parameters[position].role;

    if (is_read(call, position))
        require_defined(call, &call->arguments[position], sizeof *call->arguments);
    if (role == ROLE_HANDLES || role == ROLE_WAIT_LIST || role == ROLE_RELEASED_LIST)
        require_defined(call, pointer, call_list_length(call, position) * sizeof(void *));
    /* A structure may have padding, though not at its start, and members that go unused. */
    else if (role == ROLE_ARGUMENT && call_argument(call, ROLE_SIZE) <= sizeof(void *))
        require_defined(call, pointer, 1);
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

    for (unsigned i = 0; i < call->entry->count && !call->undefined_size; i++)
        require_parameter(call, i);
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

static void commit(struct call *call)
{
    for (enum role role = ROLE_HOST_SOURCE; role <= ROLE_HOST_DESTINATION; role++) {
        struct range range = range_of(call, role);
        if (range.size && VALGRIND_CHECK_MEM_IS_ADDRESSABLE(range.start, range.size)) {
            call->short_start = range.start;
            call->short_size = range.size;
        }
    }
}

static bool wants(enum entry_id id)
{
    (void)id;
    return process.under_valgrind;
}

const struct check arguments_check = {
    .roles = ~0U, .wants = wants, .begin = begin, .commit = commit};
