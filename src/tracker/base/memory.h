/* SPDX-License-Identifier: MIT */
/* Memory straight from the kernel. With no malloc(), nothing of the tracker's reaches Memcheck. */
#ifndef VGCL_TRACKER_BASE_MEMORY_H
#define VGCL_TRACKER_BASE_MEMORY_H

#include "tracker/base/base.h"

/* Zeroed pages, for munmap(). NULL if there are none. */
void *memory_map(size_t size);

/* A small zeroed block that is never freed, or NULL. The caller holds the main lock. */
void *memory_keep(size_t size);

/* In a forked child. Blocks that were handed out stay valid. */
void memory_after_fork(void);

#endif
