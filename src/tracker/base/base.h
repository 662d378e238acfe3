/* SPDX-License-Identifier: MIT */
/* What every part of the tracker needs. */
#ifndef VGCL_TRACKER_BASE_BASE_H
#define VGCL_TRACKER_BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

/* Uses the initial-exec TLS model, since the general model would allocate in each thread. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

/* On an extern variable, hidden visibility saves an indirection at each use. */
#define INTERNAL __attribute__((visibility("hidden")))

#define LENGTH(array) (sizeof(array) / sizeof *(array)) /* NOLINT(bugprone-sizeof-expression) */

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline void *as_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
