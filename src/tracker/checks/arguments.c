/* SPDX-License-Identifier: MIT */
/*
 * Under Valgrind, checks that a call's inputs are initialised, since Memcheck cannot see a device
 * use them.
 */
#include "tracker/base/mode.h"
#include "tracker/checks/observer.h"
#include "tracker/shadow/shadow.h"

#include <string.h>
#include <valgrind/memcheck.h>

/* A longer string is a program's source, which is bulk data. */
#define LONGEST_STRING 4096

static bool require_defined(struct operation *operation, const void *start, size_t size)
{
    if (!start || !size || !VALGRIND_CHECK_MEM_IS_DEFINED(start, size) ||
        VALGRIND_CHECK_MEM_IS_ADDRESSABLE(start, size))
        return true;
    operation->complaints.undefined = start;
    operation->complaints.undefined_size = size;
    return false;
}

static bool require_string(struct operation *operation, const char *text, size_t length)
{
    if (!text || !shadow_is_addressable((uintptr_t)text))
        return true;
    return require_defined(operation, text,
                           length ? (length < LONGEST_STRING ? length : LONGEST_STRING)
                                  : strnlen(text, LONGEST_STRING - 1) + 1);
}

/* Some values are lists themselves, so a property list is only sure to reach its first zero. */
static bool require_properties(struct operation *operation, const uintptr_t *word)
{
    for (; shadow_is_addressable((uintptr_t)word); word++) {
        if (!require_defined(operation, word, sizeof *word))
            return false;
        if (!*word)
            break;
    }
    return true;
}

static bool require_input(struct operation *operation, struct input input)
{
    if (input.kind == INPUT_STRING)
        return require_string(operation, input.start, input.size);
    if (input.kind == INPUT_PROPERTIES)
        return require_properties(operation, input.start);
    return require_defined(operation, input.start, input.size);
}

static bool require_unless_value(struct operation *operation, struct input input)
{
    return input.kind == INPUT_VALUE || require_input(operation, input);
}

/* Each request to Memcheck is slow, so first check all the argument values in one request. */
static void before(struct operation *operation)
{
    if (mode.under_valgrind)
        operation->each_input(
            operation, VALGRIND_CHECK_MEM_IS_DEFINED(operation->values, operation->values_size)
                           ? require_input
                           : require_unless_value);
}

const struct observer arguments_observer = {.before = before};
