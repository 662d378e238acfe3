/* SPDX-License-Identifier: MIT */
/* Turns a list of parameter types from entry_points.def into declarations, names and values. */
#ifndef VGCL_TRACKER_SIGNATURES_H
#define VGCL_TRACKER_SIGNATURES_H

#include "tracker/calls.h"

typedef void(CL_CALLBACK *context_notify)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *context_callback)(cl_context, void *);
typedef void(CL_CALLBACK *mem_callback)(cl_mem, void *);
typedef void(CL_CALLBACK *program_callback)(cl_program, void *);
typedef void(CL_CALLBACK *event_callback)(cl_event, cl_int, void *);
typedef void(CL_CALLBACK *native_kernel)(void *);
typedef void(CL_CALLBACK *svm_callback)(cl_command_queue, cl_uint, void **, void *);

/* clang-format off */
#define FORM_OF(x) _Generic((x), \
    cl_int: VALUE_STATUS, cl_event *: VALUE_NEW_EVENT, \
    const cl_event *: VALUE_LIST, const cl_mem *: VALUE_LIST, \
    const cl_program *: VALUE_LIST, const cl_device_id *: VALUE_LIST, \
    default: TYPE_OF(x) ? VALUE_HANDLE : VALUE_PLAIN)

#define TYPE_OF(x) _Generic((x), \
    cl_context: TRACK_CONTEXT, cl_command_queue: TRACK_QUEUE, \
    cl_sampler: TRACK_SAMPLER, cl_kernel: TRACK_KERNEL, \
    cl_mem: TRACK_MEM, const cl_mem *: TRACK_MEM, \
    cl_program: TRACK_PROGRAM, const cl_program *: TRACK_PROGRAM, \
    cl_event: TRACK_EVENT, const cl_event *: TRACK_EVENT, \
    cl_device_id: TRACK_DEVICE, const cl_device_id *: TRACK_DEVICE, \
    default: TRACK_NO_OBJECT)

#define VALUE(x) ((struct value){FORM_OF(x), TYPE_OF(x), (uintptr_t)(x)})

#define COUNT(...) PICK(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) count
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

/* Applies f(type, name) to each type. Parameters are numbered from the last. */
#define EACH(f, ...) JOIN(EACH_, COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define EACH_1(f, type) f(type, a1)
#define EACH_2(f, type, ...) f(type, a2), EACH_1(f, __VA_ARGS__)
#define EACH_3(f, type, ...) f(type, a3), EACH_2(f, __VA_ARGS__)
#define EACH_4(f, type, ...) f(type, a4), EACH_3(f, __VA_ARGS__)
#define EACH_5(f, type, ...) f(type, a5), EACH_4(f, __VA_ARGS__)
#define EACH_6(f, type, ...) f(type, a6), EACH_5(f, __VA_ARGS__)
#define EACH_7(f, type, ...) f(type, a7), EACH_6(f, __VA_ARGS__)
#define EACH_8(f, type, ...) f(type, a8), EACH_7(f, __VA_ARGS__)
#define EACH_9(f, type, ...) f(type, a9), EACH_8(f, __VA_ARGS__)
#define EACH_10(f, type, ...) f(type, a10), EACH_9(f, __VA_ARGS__)
#define EACH_11(f, type, ...) f(type, a11), EACH_10(f, __VA_ARGS__)
#define EACH_12(f, type, ...) f(type, a12), EACH_11(f, __VA_ARGS__)
#define EACH_13(f, type, ...) f(type, a13), EACH_12(f, __VA_ARGS__)
#define EACH_14(f, type, ...) f(type, a14), EACH_13(f, __VA_ARGS__)
/* clang-format on */

#define AS_PARAMETER(type, name) type name
#define AS_NAME(type, name) name
#define AS_VALUE(type, name) VALUE(name)

#define PARAMETERS(...) EACH(AS_PARAMETER, __VA_ARGS__)
#define NAMES(...) EACH(AS_NAME, __VA_ARGS__)
#define VALUES(...) EACH(AS_VALUE, __VA_ARGS__)
#define FIRST(...) JOIN(a, COUNT(__VA_ARGS__))

#endif
