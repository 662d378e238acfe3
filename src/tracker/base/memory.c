/* SPDX-License-Identifier: MIT */
#include "tracker/base/memory.h"

#include <stdalign.h>
#include <sys/mman.h>

#define BATCH (64U << 10)

static char *spare;
static size_t spare_size;

void *memory_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *memory_keep(size_t size)
{
    size += -size % alignof(max_align_t);
    if (size > spare_size) {
        char *batch = size <= BATCH ? memory_map(BATCH) : NULL;
        if (!batch)
            return NULL;
        spare = batch;
        spare_size = BATCH;
    }
    spare_size -= size;
    return spare + spare_size;
}

void memory_after_fork(void)
{
    spare_size = 0;
}
