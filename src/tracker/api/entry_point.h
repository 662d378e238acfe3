/* SPDX-License-Identifier: MIT */
/* What the table in entry_points.def says of each OpenCL function. */
#ifndef VGCL_TRACKER_API_ENTRY_POINT_H
#define VGCL_TRACKER_API_ENTRY_POINT_H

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

    ROLE_MAPPED_BUFFER, /* a handle */
    ROLE_MAPPED,
    ROLE_UNMAPPED,

    ROLE_BLOCKING,
    ROLE_SIZE,             /* in bytes, of what is made or moved */
    ROLE_HOST_SOURCE,      /* host memory, of that size if the call has one */
    ROLE_HOST_DESTINATION, /* likewise */

    ROLE_PROPERTY,
    ROLE_ANSWER, /* its size comes before it */

    /* A callback's data comes after it. */
    ROLE_CALLBACK,      /* it is given a handle of this type that it may use, or none */
    ROLE_FREE_CALLBACK, /* if there is one, it does the releasing instead of the driver */

    ROLE_FUNCTION_NAME,
    ROLE_FUNCTION,
    ROLES,
};

#define ROLE_BIT(role) (UINT32_C(1) << (role))

struct parameter {
    uint8_t role;
    uint8_t type; /* enum object_type */
};

struct entry_point {
    const char *name;
    uint32_t roles; /* the bits of all that occur */
    unsigned count;
    struct parameter result;
    struct parameter parameters[MOST_PARAMETERS];
};

enum entry_id {
#define CALL(name, ...) ENTRY_##name,
#include "tracker/api/entry_points.def"
    ENTRY_COUNT,
};

extern INTERNAL const struct entry_point entry_points[ENTRY_COUNT];

/* ENTRY_COUNT if the table does not have it. */
enum entry_id entry_point_named(const char *name);

#endif
