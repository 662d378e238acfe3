/* SPDX-License-Identifier: MIT */
/* The arguments of each kernel. These functions lock for themselves, and need no store lock. */
#ifndef VGCL_TRACKER_STATE_KERNELS_H
#define VGCL_TRACKER_STATE_KERNELS_H

#include "tracker/base/base.h"
#include "tracker/log_format.h"

struct kernel_argument {
    uint32_t index;
    bool is_pointer; /* false for a memory object */
    uintptr_t value;
    uint64_t digest; /* a hash of the argument's bytes, used if it is not memory */
};

/* If the value is 0, or is neither a pointer nor a live memory object, only the digest is kept. */
void kernels_set_argument(uintptr_t kernel, struct kernel_argument argument);

/*
 * Finds the first memory argument at or after `argument->index`, skipping memory objects that the
 * program has released. Returns false if there is none.
 */
bool kernels_next_argument(uintptr_t kernel, struct kernel_argument *argument);

/* The lowest index that has not been set. */
uint32_t kernels_first_unset(uintptr_t kernel);

/* A hash of the arguments that are not memory. */
uint64_t kernels_digest(uintptr_t kernel);

/*
 * Checks each memory object among a launch's arguments for a use after release, since a kernel
 * holds no reference to its arguments.
 */
void kernels_use_arguments(uintptr_t kernel, log_id stack);

enum direction { DIRECTION_UNKNOWN, DIRECTION_IN, DIRECTION_OUT, DIRECTION_NONE };

/* A kernel's declaration of one parameter. All zeros if nothing is known. */
struct declaration {
    log_id name;
    uint16_t size;      /* of the value that the program must pass */
    uint16_t direction; /* enum direction */
};

#define MOST_DECLARATIONS 128

/* A kernel's parameters. Its entry in the log stores only the first `count` declarations. */
struct signature {
    uint32_t count;
    struct declaration declarations[MOST_DECLARATIONS];
};

log_id signature_intern(const struct signature *signature);

/* Returns a zeroed declaration if `signature` is 0 or has no such index. */
struct declaration signature_at(log_id signature, uint32_t index);

struct kernel_facts {
    log_id name;
    log_id signature;
    uint64_t refused;    /* a bit for each argument that failed to be set, already a finding */
    bool reaches_blocks; /* it may follow pointers to shared blocks that are not its arguments */
};

struct kernel_facts kernels_facts(uintptr_t kernel);
void kernels_set_facts(uintptr_t kernel, struct kernel_facts facts);

void kernels_clone(uintptr_t kernel, uintptr_t clone);
void kernels_forget(uintptr_t kernel);

/* Call before first use, and after a fork: it abandons the inherited state without reading it. */
void kernels_reset(void);

#endif
