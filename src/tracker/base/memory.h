/* SPDX-License-Identifier: MIT */
/* Memory straight from the kernel. Avoiding malloc() keeps the tracker out of Memcheck's log. */
#ifndef VGCL_TRACKER_BASE_MEMORY_H
#define VGCL_TRACKER_BASE_MEMORY_H

#include "tracker/base/base.h"

/* Returns zeroed pages, which the caller frees with munmap(), or NULL if memory runs out. */
void *memory_map(size_t size);

/* A small zeroed block that is never freed, or NULL. The caller holds the main lock. */
void *memory_keep(size_t size);

/* Call in a forked child. Blocks that were handed out stay valid. */
void memory_after_fork(void);

#endif
