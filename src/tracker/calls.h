/* SPDX-License-Identifier: MIT */
/* What each OpenCL call means for the objects that it is given and that it returns. */
#ifndef VGCL_TRACKER_CALLS_H
#define VGCL_TRACKER_CALLS_H

#include "tracker/log_format.h"

#include <stdbool.h>

#include <CL/cl_icd.h>
#include <stdbool.h>

/* What a call does beyond using its handles, and creating those that it returns. */
enum action {
    DO_USE,
    DO_HOST_DATA, /* the argument after the size points to that much host memory, or is NULL */
    DO_RETAIN,
    DO_RELEASE,
    DO_CREATE_KERNELS,
    DO_CREATE_DEVICES,
    DO_QUERY,
    DO_SET_ARG,
    DO_CALL_BACK,
    DO_BUILD,
    DO_MAP,
    DO_UNMAP,
    DO_SVM_ALLOC,
    DO_SVM_FREE,
    DO_SVM_FREE_LIST,
    DO_SVM_MAP,
    DO_SVM_UNMAP,
    DO_USM_ALLOC,
    DO_USM_FREE,
    DO_LOOK_UP,
};

enum value_form { VALUE_PLAIN, VALUE_STATUS, VALUE_HANDLE, VALUE_LIST, VALUE_NEW_EVENT };

/* An argument or result. A list's length is the argument before it. */
struct value {
    enum value_form form;
    enum track_object_type type;
    uintptr_t bits;
};

struct call {
    const char *api;
    enum action action;
    unsigned size_argument; /* which one gives the size of what is created or moved; 0 for none */
    void (*target)(void);
    const struct value *arguments;
    unsigned count;
    uint32_t site; /* once taken */
};

static inline bool value_is_success(struct value result)
{
    return result.form == VALUE_STATUS ? (int32_t)result.bits == 0 : result.bits != 0;
}

/* Neither changes errno. */
void call_begin(struct call *call);
void call_end(struct call *call, struct value result);

/* Notes that the program can now create objects out of the tracker's sight. */
void calls_go_blind(const char *extension);
void calls_note_reopened_loader(void);

#endif
