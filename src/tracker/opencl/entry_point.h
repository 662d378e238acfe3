/* SPDX-License-Identifier: MIT */
/* What the table in entry_points.def says of each OpenCL function. */
#ifndef VGCL_TRACKER_OPENCL_ENTRY_POINT_H
#define VGCL_TRACKER_OPENCL_ENTRY_POINT_H

#include "model/object_type.h"
#include "tracker/base/base.h"

#define MOST_PARAMETERS 16

/* What a parameter or a result is for. A list is as long as the last count before it. */
enum role {
    ROLE_PLAIN,
    ROLE_STATUS,     /* the result */
    ROLE_STATUS_OUT, /* where it goes when the result is something else */
    ROLE_COUNT,
    ROLE_COUNT_OUT, /* how many new handles there are, of which the list has room for `count` */

    ROLE_HANDLE,
    ROLE_HANDLES,
    ROLE_WAIT_LIST,
    ROLE_ARGUMENT,       /* points to a kernel's argument, which may be a handle */
    ROLE_ARGUMENT_INDEX, /* of the argument that the call sets, in the kernel that comes first */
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
    ROLE_SIZE,   /* in bytes, of what is made or moved */
    ROLE_REGION, /* or as three sizes, of which the first counts pixels if an image takes part */

    /* What a call reads. The same six follow for what it writes. */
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

    ROLE_PITCHES_OUT, /* of a mapped image: the row's, and then the slice's */
    ROLE_MAP_FLAGS,
    ROLE_PATTERN, /* its size comes after it */
    ROLE_COLOUR,

    ROLE_MEMORY_FLAGS,
    ROLE_PART, /* of a buffer; its type comes before it */
    ROLE_IMAGE_FORMAT,
    ROLE_IMAGE_SHAPE,

    ROLE_POINTER_ARGUMENT,
    ROLE_DIMENSIONS,
    ROLE_WORK_SIZES, /* one for each dimension */
    ROLE_EVENT_STATUS,
    ROLE_STRING,
    ROLE_STRINGS,    /* their number comes before them, and their lengths after */
    ROLE_PROPERTIES, /* a list of them */
    ROLE_QUEUE_FLAGS,

    ROLE_PROPERTY,
    ROLE_ANSWER, /* its size comes before it */

    /* A callback's data comes after it. */
    ROLE_CALLBACK,      /* it is given a handle of this type that it may use, or none */
    ROLE_FREE_CALLBACK, /* if there is one, it does the releasing instead of the driver */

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
    TRAIT_AWAITS_HOST = 1 << 4,    /* its command may last for as long as the host lets it */
    TRAIT_TELLS_HOST = 1 << 5,     /* the program may see its command run by other means */
    TRAIT_RUNS_HOST_CODE = 1 << 6, /* its command may touch any host memory */
    TRAIT_REPLAYS = 1 << 7,        /* its command runs others, which were recorded */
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
    uint64_t roles; /* the bits of all that occur */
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

/* ENTRY_COUNT if the table does not have it. */
enum entry_id entry_point_named(const char *name);

#endif
