/* SPDX-License-Identifier: MIT */
/*
 * What one call by the program does, independent of the API. opencl/ decodes a call into an
 * operation, and the checks read the operation.
 */
#ifndef VGCL_TRACKER_STATE_OPERATION_H
#define VGCL_TRACKER_STATE_OPERATION_H

#include "tracker/state/kernels.h"
#include "tracker/state/memory.h"
#include "tracker/state/snapshot.h"

enum operation_kind {
    OPERATION_OTHER,
    OPERATION_ALLOCATE, /* `view` is the new view, once the call has succeeded */
    OPERATION_RELEASE,  /* releases `view`; `ended` is the number of views that end */
    OPERATION_FREE,     /* frees the blocks in `accesses`, at once or by a command */
    OPERATION_SUBMIT,   /* any command but the next three */
    OPERATION_LAUNCH,
    OPERATION_MAP,       /* the first access is the device's side, and the second the host's */
    OPERATION_UNMAP,     /* unmaps `map` */
    OPERATION_END_QUEUE, /* the program releases a queue; `command` follows its last command */
};

enum access_kind {
    ACCESS_EXACT,   /* the command moves just these bytes */
    ACCESS_UNKNOWN, /* the command may touch any part of the view */
    ACCESS_COPIED,  /* the call itself copies these bytes of host memory */
    ACCESS_LENT,    /* these bytes of host memory become a buffer's storage */
};

/* Memory that an operation uses: a device's, the host's or, in a shared block, both at once. */
struct access {
    enum access_kind kind;
    bool reads;
    bool writes;
    enum direction direction; /* for a launch; `reads` and `writes` do not rely on it */
    uint32_t argument;        /* for a launch: the argument's index */
    uint64_t pointed_at;      /* for a launch: how far into a block the argument points */
    struct view *view;        /* or NULL */
    struct extent device;     /* offsets in the view's allocation; may pass its end */
    struct extent host;       /* host addresses; empty unless the host may address the memory */
};

/* A small piece of host memory that the driver reads during the call. */
struct input {
    enum {
        INPUT_VALUE, /* an argument, within the operation's `values` */
        INPUT_BYTES,
        INPUT_STRING,     /* `size` is 0 if the string is null-terminated */
        INPUT_PROPERTIES, /* words, at least up to the first zero */
    } kind;
    const void *start;
    size_t size;
};

struct operation;

/* Returns false to stop the iteration. */
typedef bool input_visitor(struct operation *operation, struct input input);

/*
 * The errors that Memcheck or the sanitizer is to report for the call: uninitialised input, and
 * host memory that is too short (an `overrun`). A size of 0 means no error.
 */
struct complaints {
    const void *undefined;
    size_t undefined_size;
    struct host_overrun {
        uintptr_t start;
        size_t size;
        bool is_past_block; /* past the end of a shared block, which Memcheck does not know */
    } overrun;
};

struct operation {
    enum operation_kind kind;
    log_id stack;
    bool has_succeeded; /* once the call has returned */
    bool follows_gap;   /* commands have been left out of the model since the last operation */
    bool has_waited;    /* the call returns only once some commands are over */

    struct command *command; /* NULL if not a command; a draft until the call has returned */
    struct access *accesses;
    size_t access_count;
    log_id kernel;           /* the kernel's name, or 0 if not known */
    log_id signature;        /* the kernel's signature, or 0 */
    uint64_t shape;          /* for a launch: a hash of the global offset and size */
    uint64_t scalars;        /* a hash of the non-memory arguments, if the kernel surely writes */
    bool bypasses_memcheck;  /* from the queue_facts of the command's queue */
    bool may_touch_any_host; /* it may touch host memory that `accesses` does not list */
    bool may_tell_host;      /* the program may learn, unseen by the tracker, that it has started */
    enum { REACH_ACCESSES, REACH_BLOCKS, REACH_EVERYTHING } reach; /* what it may write */

    struct view *view;
    unsigned ended;
    struct map *map;       /* or NULL */
    uint64_t mapped_bytes; /* 0 for an image */

    /* The call's arguments, and a function that visits them and the inputs that they point to. */
    void *values;
    size_t values_size;
    void (*each_input)(struct operation *operation, input_visitor *visit);

    /* What checks ask for. */
    struct complaints complaints;
    bool wants_finish; /* finish the command as soon as possible, before the program goes on */

    bool has_conflicts;            /* the command conflicts with unordered commands */
    uint64_t moment;               /* history_now() when the call began */
    void *guard;                   /* the guard's record for the allocation that is being made */
    struct snapshot written_bytes; /* the source's written bytes; filled before the command runs */
    size_t access_room;            /* for operation.c */
};

/*
 * Appends a zeroed access that holds a reference to the view. Returns NULL if memory runs out.
 * Earlier accesses may move.
 */
struct access *operation_add_access(struct operation *operation, struct view *view);

/* Frees the accesses, and drops the operation's references. */
void operation_clear(struct operation *operation);

#define FOR_EACH_ACCESS(access, operation)                                                      \
    for (struct access * (access) = (operation)->accesses;                                      \
         (operation)->accesses && (access) < (operation)->accesses + (operation)->access_count; \
         (access)++)

#endif
