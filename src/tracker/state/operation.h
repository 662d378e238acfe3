/* SPDX-License-Identifier: MIT */
/* What one call of the program's does, in no API's words. opencl/ decodes it, and checks read it.
 */
#ifndef VGCL_TRACKER_STATE_OPERATION_H
#define VGCL_TRACKER_STATE_OPERATION_H

#include "tracker/state/kernels.h"
#include "tracker/state/memory.h"
#include "tracker/state/snapshot.h"

enum operation_kind {
    OPERATION_OTHER,
    OPERATION_ALLOCATE, /* `view` is new once it has succeeded */
    OPERATION_RELEASE,  /* of `view`, by which `ended` views end */
    OPERATION_FREE,     /* of the blocks in `accesses`, at once or by a command */
    OPERATION_SUBMIT,   /* any command but the next three */
    OPERATION_LAUNCH,
    OPERATION_MAP,       /* the first access is the device's side, and the second the host's */
    OPERATION_UNMAP,     /* of `map` */
    OPERATION_END_QUEUE, /* the program lets go of the queue that `command` would be next in */
};

enum access_kind {
    ACCESS_EXACT,   /* the command moves just these bytes */
    ACCESS_UNKNOWN, /* it may touch any part of the view */
    ACCESS_COPIED,  /* the call itself copies these bytes of the host's */
    ACCESS_LENT,    /* these bytes of the host's become a buffer */
};

/* Memory that an operation uses: a device's, the host's or, in a shared block, both at once. */
struct access {
    enum access_kind kind;
    bool reads;
    bool writes;
    enum direction direction; /* of a launch, which `reads` and `writes` do not rely on */
    uint32_t argument;        /* of a launch: its index */
    uint64_t pointed_at;      /* of a launch: how far into a block the argument points */
    struct view *view;        /* or NULL */
    struct extent device;     /* in the view's allocation; it may pass the end */
    struct extent host;       /* empty unless the host may address it */
};

/* Something small that the driver reads during the call. */
struct input {
    enum {
        INPUT_VALUE, /* an argument, within the operation's `values` */
        INPUT_BYTES,
        INPUT_STRING,     /* with a size of 0 if it is terminated */
        INPUT_PROPERTIES, /* words, at least up to the first zero */
    } kind;
    const void *start;
    size_t size;
};

struct operation;

/* Returns whether to go on. */
typedef bool input_visitor(struct operation *operation, struct input input);

/* What Memcheck or the sanitizer is to report for the call. A size of 0 means nothing. */
struct complaints {
    const void *undefined;
    size_t undefined_size;
    struct shortage {
        uintptr_t start;
        size_t size;
        bool is_past_block; /* of shared memory, whose end Memcheck does not know */
    } shortage;
};

struct operation {
    enum operation_kind kind;
    log_id stack;
    bool has_succeeded; /* once the call has returned */
    bool follows_gap;   /* commands have been left out of the model since the last operation */
    bool has_waited;    /* the call returns only once some commands are over */

    struct command *command; /* NULL if it is none; a draft until the call has returned */
    struct access *accesses;
    size_t access_count;
    log_id kernel;           /* its name, if that is known */
    log_id signature;        /* likewise */
    uint64_t shape;          /* of a launch: a key for its offset and size */
    uint64_t scalars;        /* and for its arguments that are no memory, if it surely writes */
    bool is_hidden;          /* as for the command's queue */
    bool may_touch_any_host; /* besides its accesses */
    bool may_tell_host;      /* the program may learn of its start by means that are not followed */
    enum { REACH_ACCESSES, REACH_BLOCKS, REACH_EVERYTHING } reach; /* what it may write */

    struct view *view;
    unsigned ended;
    struct map *map;       /* or NULL */
    uint64_t mapped_bytes; /* 0 for an image */

    /* The call's arguments, and a way to visit the inputs among them and behind them. */
    void *values;
    size_t values_size;
    void (*each_input)(struct operation *operation, input_visitor *visit);

    /* What checks ask for. */
    struct complaints complaints;
    bool wants_finish; /* have the command finish as soon as it can, before the program goes on */

    bool has_conflicts;            /* with commands that nothing orders it with */
    uint64_t moment;               /* of the history, as the call began */
    void *guard;                   /* the guard's record for the allocation that is being made */
    struct snapshot written_bytes; /* of a source; it is filled by the time that the command runs */
    size_t access_room;            /* for operation.c */
};

/* A zeroed access, which holds the view. NULL if memory is out. Earlier accesses may move. */
struct access *operation_add_access(struct operation *operation, struct view *view);

/* Lets go of all that the operation holds. */
void operation_clear(struct operation *operation);

#define FOR_EACH_ACCESS(access, operation)                                                      \
    for (struct access * (access) = (operation)->accesses;                                      \
         (operation)->accesses && (access) < (operation)->accesses + (operation)->access_count; \
         (access)++)

#endif
