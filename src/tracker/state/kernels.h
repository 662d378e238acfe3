/* SPDX-License-Identifier: MIT */
/* The arguments of each kernel. These need not have the store's lock. */
#ifndef VGCL_TRACKER_STATE_KERNELS_H
#define VGCL_TRACKER_STATE_KERNELS_H

#include "tracker/base/base.h"
#include "tracker/log_format.h"

struct kernel_argument {
    uint32_t index;
    bool is_pointer; /* or else a memory object */
    uintptr_t value;
    uint64_t digest; /* a key for its bytes, in case it is no memory */
};

/* A value that is 0, or is no live memory object, leaves only the digest. */
void kernels_set_argument(uintptr_t kernel, struct kernel_argument argument);

/*
 * Finds the first argument at or after `argument->index`, leaving out memory objects that the
 * program has released. Returns false if there is none.
 */
bool kernels_next_argument(uintptr_t kernel, struct kernel_argument *argument);

/* The lowest index that has not been set. */
uint32_t kernels_first_unset(uintptr_t kernel);

/* A key for the arguments that are no memory. */
uint64_t kernels_digest(uintptr_t kernel);

/* A kernel has no reference to its arguments, so a launch is a use of each. */
void kernels_use_arguments(uintptr_t kernel, log_id stack);

enum direction { DIRECTION_UNKNOWN, DIRECTION_IN, DIRECTION_OUT, DIRECTION_NONE };

/* What a kernel declares of one argument. Zeroed, it says nothing. */
struct declaration {
    log_id name;
    uint16_t size;      /* of the value that sets it */
    uint16_t direction; /* enum direction */
};

#define MOST_DECLARATIONS 128

/* An entry of the log, which has only `count` declarations. */
struct signature {
    uint32_t count;
    struct declaration declarations[MOST_DECLARATIONS];
};

log_id signature_intern(const struct signature *signature);

/* The signature may be 0. */
struct declaration signature_at(log_id signature, uint32_t index);

struct kernel_facts {
    log_id name;
    log_id signature;
    uint64_t refused; /* as bits, the arguments that failed to be set, which are findings already */
    bool reaches_blocks; /* it may follow pointers to blocks that are not its arguments */
};

struct kernel_facts kernels_facts(uintptr_t kernel);
void kernels_set_facts(uintptr_t kernel, struct kernel_facts facts);

void kernels_clone(uintptr_t kernel, uintptr_t clone);
void kernels_forget(uintptr_t kernel);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void kernels_reset(void);

#endif
