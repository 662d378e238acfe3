/* SPDX-License-Identifier: MIT */
/*
 * The macros ("words") that describe results and parameters in entry_points.def, and those that
 * turn a line of it into C. Each word expands to (C type, role, object type). Only a parameter's
 * width matters to the tracker, so it needs no OpenCL header that knows the newest extensions.
 */
#ifndef VGCL_TRACKER_OPENCL_SIGNATURE_H
#define VGCL_TRACKER_OPENCL_SIGNATURE_H

#include "tracker/opencl/entry_point.h"

/* clang-format off */
#define INT                 (uint32_t, ROLE_PLAIN, TYPE_NONE)
#define LONG                (uint64_t, ROLE_PLAIN, TYPE_NONE)
#define WORD                (uintptr_t, ROLE_PLAIN, TYPE_NONE)
#define NOTHING             (int32_t, ROLE_PLAIN, TYPE_NONE) /* a result that nobody reads */
#define STATUS              (int32_t, ROLE_STATUS, TYPE_NONE)
#define STATUS_OUT          (uintptr_t, ROLE_STATUS_OUT, TYPE_NONE)
#define COUNT               (uint32_t, ROLE_COUNT, TYPE_NONE)
#define COUNT_OUT           (uintptr_t, ROLE_COUNT_OUT, TYPE_NONE)
#define IN(type)            (uintptr_t, ROLE_HANDLE, TYPE_##type)
#define LIST(type)          (uintptr_t, ROLE_HANDLES, TYPE_##type)
#define WAIT_LIST           COUNT, (uintptr_t, ROLE_WAIT_LIST, TYPE_EVENT)
#define ARGUMENT            (uintptr_t, ROLE_ARGUMENT, TYPE_NONE)
#define ARGUMENT_INDEX      (uint32_t, ROLE_ARGUMENT_INDEX, TYPE_NONE)
#define LAUNCHED            (uintptr_t, ROLE_LAUNCHED, TYPE_KERNEL)
#define RETAINED(type)      (uintptr_t, ROLE_RETAINED, TYPE_##type)
#define RELEASED(type)      (uintptr_t, ROLE_RELEASED, TYPE_##type)
#define RELEASED_LIST(type) (uintptr_t, ROLE_RELEASED_LIST, TYPE_##type)
#define NEW(type)           (uintptr_t, ROLE_NEW, TYPE_##type)
#define NEW_OUT(type)       (uintptr_t, ROLE_NEW_OUT, TYPE_##type)
#define NEW_LIST(type)      (uintptr_t, ROLE_NEW_LIST, TYPE_##type)
#define EVENTS              WAIT_LIST, NEW_OUT(EVENT)
#define MAPPED              (uintptr_t, ROLE_MAPPED, TYPE_MAPPING)
#define UNMAPPED            (uintptr_t, ROLE_UNMAPPED, TYPE_MAPPING)
#define BLOCKING            (uint32_t, ROLE_BLOCKING, TYPE_NONE)
#define SIZE                (uintptr_t, ROLE_SIZE, TYPE_NONE)
#define REGION              (uintptr_t, ROLE_REGION, TYPE_NONE)
#define FROM_MEM            (uintptr_t, ROLE_SOURCE, TYPE_MEM)
#define FROM_POINTER        (uintptr_t, ROLE_SOURCE_POINTER, TYPE_NONE)
#define FROM_OFFSET         (uintptr_t, ROLE_SOURCE_OFFSET, TYPE_NONE)
#define FROM_ORIGIN         (uintptr_t, ROLE_SOURCE_ORIGIN, TYPE_NONE)
#define FROM_ROW_PITCH      (uintptr_t, ROLE_SOURCE_ROW_PITCH, TYPE_NONE)
#define FROM_PITCHES        FROM_ROW_PITCH, (uintptr_t, ROLE_SOURCE_SLICE_PITCH, TYPE_NONE)
#define TO_MEM              (uintptr_t, ROLE_TARGET, TYPE_MEM)
#define TO_POINTER          (uintptr_t, ROLE_TARGET_POINTER, TYPE_NONE)
#define TO_OFFSET           (uintptr_t, ROLE_TARGET_OFFSET, TYPE_NONE)
#define TO_ORIGIN           (uintptr_t, ROLE_TARGET_ORIGIN, TYPE_NONE)
#define TO_ROW_PITCH        (uintptr_t, ROLE_TARGET_ROW_PITCH, TYPE_NONE)
#define TO_PITCHES          TO_ROW_PITCH, (uintptr_t, ROLE_TARGET_SLICE_PITCH, TYPE_NONE)
#define PITCHES_OUT         (uintptr_t, ROLE_PITCHES_OUT, TYPE_NONE), WORD
#define MAP_FLAGS           (uint64_t, ROLE_MAP_FLAGS, TYPE_NONE)
#define QUEUE_FLAGS         (uint64_t, ROLE_QUEUE_FLAGS, TYPE_NONE)
#define PATTERN             (uintptr_t, ROLE_PATTERN, TYPE_NONE), WORD
#define COLOUR              (uintptr_t, ROLE_COLOUR, TYPE_NONE)
#define MEMORY_FLAGS        (uint64_t, ROLE_MEMORY_FLAGS, TYPE_NONE)
#define PART                INT, (uintptr_t, ROLE_PART, TYPE_NONE)
#define IMAGE_FORMAT        (uintptr_t, ROLE_IMAGE_FORMAT, TYPE_NONE)
#define IMAGE_SHAPE         (uintptr_t, ROLE_IMAGE_SHAPE, TYPE_NONE)
#define POINTER_ARGUMENT    (uintptr_t, ROLE_POINTER_ARGUMENT, TYPE_NONE)
#define DIMENSIONS          (uint32_t, ROLE_DIMENSIONS, TYPE_NONE)
#define WORK_SIZES          (uintptr_t, ROLE_WORK_SIZES, TYPE_NONE)
#define EVENT_STATUS        (uint32_t, ROLE_EVENT_STATUS, TYPE_NONE)
#define STRING              (uintptr_t, ROLE_STRING, TYPE_NONE)
#define STRINGS             INT, (uintptr_t, ROLE_STRINGS, TYPE_NONE), WORD
#define PROPERTIES          (uintptr_t, ROLE_PROPERTIES, TYPE_NONE)
#define PROPERTY            (uint32_t, ROLE_PROPERTY, TYPE_NONE)
#define ANSWER              WORD, (uintptr_t, ROLE_ANSWER, TYPE_NONE), WORD
#define CALLBACK(type)      (uintptr_t, ROLE_CALLBACK, TYPE_##type), WORD
#define FREE_CALLBACK       (uintptr_t, ROLE_FREE_CALLBACK, TYPE_NONE), WORD
#define FUNCTION_NAME       (uintptr_t, ROLE_FUNCTION_NAME, TYPE_NONE)
#define FUNCTION            (uintptr_t, ROLE_FUNCTION, TYPE_NONE)

#define HOW_MANY(...) PICK(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

/* Applies f(word, n) to each word, with between() between them. They are numbered from the last. */
#define EACH(f, between, ...) JOIN(EACH_, HOW_MANY(__VA_ARGS__))(f, between, __VA_ARGS__)
#define EACH_1(f, b, word) f(word, 1)
#define EACH_2(f, b, word, ...) f(word, 2) b() EACH_1(f, b, __VA_ARGS__)
#define EACH_3(f, b, word, ...) f(word, 3) b() EACH_2(f, b, __VA_ARGS__)
#define EACH_4(f, b, word, ...) f(word, 4) b() EACH_3(f, b, __VA_ARGS__)
#define EACH_5(f, b, word, ...) f(word, 5) b() EACH_4(f, b, __VA_ARGS__)
#define EACH_6(f, b, word, ...) f(word, 6) b() EACH_5(f, b, __VA_ARGS__)
#define EACH_7(f, b, word, ...) f(word, 7) b() EACH_6(f, b, __VA_ARGS__)
#define EACH_8(f, b, word, ...) f(word, 8) b() EACH_7(f, b, __VA_ARGS__)
#define EACH_9(f, b, word, ...) f(word, 9) b() EACH_8(f, b, __VA_ARGS__)
#define EACH_10(f, b, word, ...) f(word, 10) b() EACH_9(f, b, __VA_ARGS__)
#define EACH_11(f, b, word, ...) f(word, 11) b() EACH_10(f, b, __VA_ARGS__)
#define EACH_12(f, b, word, ...) f(word, 12) b() EACH_11(f, b, __VA_ARGS__)
#define EACH_13(f, b, word, ...) f(word, 13) b() EACH_12(f, b, __VA_ARGS__)
#define EACH_14(f, b, word, ...) f(word, 14) b() EACH_13(f, b, __VA_ARGS__)
#define EACH_15(f, b, word, ...) f(word, 15) b() EACH_14(f, b, __VA_ARGS__)
#define EACH_16(f, b, word, ...) f(word, 16) b() EACH_15(f, b, __VA_ARGS__)
#define COMMA() ,
#define OR() | /* NOLINT(bugprone-macro-parentheses): it is an operator */

#define PICK_C_TYPE(c_type, role, type) c_type
#define PICK_ROLE_BIT(c_type, role, type) ROLE_BIT(role)
#define PICK_DESCRIPTION(c_type, role, type) {role, type}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define C_TYPE(word) PICK_C_TYPE word
#define AS_PARAMETER(word, n) PICK_C_TYPE word a##n
#define AS_NAME(word, n) a##n
#define AS_STORED(word, n) (PICK_C_TYPE word)arguments[LENGTH(arguments) - n]
#define AS_ROLE_BIT(word, n) PICK_ROLE_BIT word
#define AS_DESCRIPTION(word, n) PICK_DESCRIPTION word
/* NOLINTEND(bugprone-macro-parentheses) */

#define PARAMETERS(...)   EACH(AS_PARAMETER, COMMA, __VA_ARGS__)
#define NAMES(...)        EACH(AS_NAME, COMMA, __VA_ARGS__)
#define STORED(...)       EACH(AS_STORED, COMMA, __VA_ARGS__) /* from an array, `arguments` */
#define ROLE_BITS(...)    (EACH(AS_ROLE_BIT, OR, __VA_ARGS__))
#define DESCRIPTIONS(...) EACH(AS_DESCRIPTION, COMMA, __VA_ARGS__)
/* clang-format on */

#endif
