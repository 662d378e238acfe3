/* SPDX-License-Identifier: MIT */
/* What the table in entry_points.def says of each OpenCL function. */
#ifndef VGCL_TRACKER_OPENCL_ENTRY_POINT_H
#define VGCL_TRACKER_OPENCL_ENTRY_POINT_H

#include "model/object_type.h"
#include "tracker/base/base.h"

#define MOST_PARAMETERS 16

/* What a parameter or a result is for. The nearest ROLE_COUNT before a list gives its length. */
enum role {
    ROLE_PLAIN,
    ROLE_STATUS,     /* the result */
    ROLE_STATUS_OUT, /* where the status goes when the result is something else */
    ROLE_COUNT,
    ROLE_COUNT_OUT, /* receives the number of new handles, which may exceed the list's length */

    ROLE_HANDLE,
    ROLE_HANDLES,
    ROLE_WAIT_LIST,
    ROLE_ARGUMENT,       /* points to a kernel's argument, which may be a handle */
    ROLE_ARGUMENT_INDEX, /* which argument the call sets; the kernel is the first parameter */
    ROLE_LAUNCHED,       /* a handle: the kernel that the call runs */
    ROLE_RETAINED,
    ROLE_RELEASED,
    ROLE_RELEASED_LIST,
    ROLE_NEW,
    ROLE_NEW_OUT,
    ROLE_NEW_LIST,

    ROLE_MAPPED,
    ROLE_UNMAPPED,

    ROLE_BLOCKING,
    ROLE_SIZE,   /* in bytes, of the memory that is created or transferred */
    ROLE_REGION, /* width, height and depth; the width is in pixels if an image takes part */

    /* The memory that a call reads. Six matching roles follow, in order, for what it writes. */
    ROLE_SOURCE,         /* a handle */
    ROLE_SOURCE_POINTER, /* or host or shared memory */
    ROLE_SOURCE_OFFSET,
    ROLE_SOURCE_ORIGIN, /* of a region */
    ROLE_SOURCE_ROW_PITCH,
    ROLE_SOURCE_SLICE_PITCH,
    ROLE_TARGET,
    ROLE_TARGET_POINTER,
    ROLE_TARGET_OFFSET,
    ROLE_TARGET_ORIGIN,
    ROLE_TARGET_ROW_PITCH,
    ROLE_TARGET_SLICE_PITCH,

    ROLE_PITCHES_OUT, /* receives a mapped image's row pitch; the slice pitch comes next */
    ROLE_MAP_FLAGS,
    ROLE_PATTERN, /* of a fill; the next parameter is its size */
    ROLE_COLOUR,

    ROLE_MEMORY_FLAGS,
    ROLE_PART, /* a sub-buffer's region; the previous parameter is the create type */
    ROLE_IMAGE_FORMAT,
    ROLE_IMAGE_SHAPE,

    ROLE_POINTER_ARGUMENT,
    ROLE_DIMENSIONS,
    ROLE_WORK_SIZES, /* one for each dimension */
    ROLE_EVENT_STATUS,
    ROLE_STRING,
    ROLE_STRINGS,    /* the previous parameter is their number, and the next their lengths */
    ROLE_PROPERTIES, /* a zero-terminated property list */
    ROLE_QUEUE_FLAGS,

    ROLE_PROPERTY,
    ROLE_ANSWER, /* a query's output buffer; the previous parameter is its size */

    /* The parameter after a callback is its user data. */
    ROLE_CALLBACK,      /* receives a handle of the parameter's type, unless that is TYPE_NONE */
    ROLE_FREE_CALLBACK, /* if not NULL, it frees the blocks instead of the driver */

    ROLE_FUNCTION_NAME,
    ROLE_FUNCTION,
    ROLES,
};

#define ROLE_BIT(role) (UINT64_C(1) << (role))
_Static_assert(ROLES <= 64, "each role has a bit");

/* What a function does that its parameters do not show. */
enum trait {
    TRAIT_MARKER = 1 << 0,
    TRAIT_BARRIER = 1 << 1,
    TRAIT_FINISHES = 1 << 2,       /* it returns once its queue is empty */
    TRAIT_PROFILES = 1 << 3,       /* it succeeds only if its event is complete */
    TRAIT_AWAITS_HOST = 1 << 4,    /* its command may wait indefinitely for the host */
    TRAIT_TELLS_HOST = 1 << 5,     /* the program may see its command run without an event */
    TRAIT_RUNS_HOST_CODE = 1 << 6, /* its command may touch any host memory */
    TRAIT_REPLAYS = 1 << 7,        /* its command runs the commands of a command buffer */
    TRAIT_MIGRATES = 1 << 8,       /* it changes none of its memory objects */
    TRAIT_WIDENS_KERNEL = 1 << 9,  /* it lets a kernel reach more than its arguments */
    TRAIT_DESTRUCTOR = 1 << 10,    /* its callback runs once, when its object is destroyed */
    TRAIT_DEVICE_ONLY = 1 << 11,   /* the host cannot address the block that it makes */
    TRAIT_AWAITS_USERS = 1 << 12,  /* it frees a block once the commands that use it are over */
};

struct parameter {
    uint8_t role;
    uint8_t type; /* enum object_type */
};

struct entry_point {
    const char *name;
    uint64_t roles; /* the ROLE_BIT() of the result and of every parameter */
    unsigned count;
    struct parameter result;
    struct parameter parameters[MOST_PARAMETERS];
};

enum entry_id {
#define CALL(name, ...) ENTRY_##name,
#include "tracker/opencl/entry_points.def"
    ENTRY_COUNT,
};

extern INTERNAL const struct entry_point entry_points[ENTRY_COUNT];

extern INTERNAL const uint16_t entry_traits[ENTRY_COUNT];

/* Whether the function enqueues a command. */
bool entry_is_command(enum entry_id id);

/* The type of what the function releases or frees, or TYPE_NONE. */
enum object_type entry_released_type(enum entry_id id);

static inline bool is_shared_memory(enum object_type type)
{
    return type == TYPE_SVM || type == TYPE_ARM_SVM || type == TYPE_USM;
}

/* Looks a function up by name. Returns ENTRY_COUNT if the table lacks it. */
enum entry_id entry_point_named(const char *name);

#endif
