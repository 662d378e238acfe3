/* SPDX-License-Identifier: MIT */
/* The log's file and the room in it. Callers hold the main lock, except to look at an entry. */
#ifndef VGCL_TRACKER_LOG_FILE_H
#define VGCL_TRACKER_LOG_FILE_H

#include "tracker/base/base.h"
#include "tracker/log_format.h"

extern INTERNAL char *log_chunks[TRACK_MAX_CHUNKS];

/* Reads the environment. Returns false if vgcl did not ask for tracking. */
bool log_file_configure(void);

/* Creates the file, or tells vgcl's socket why it cannot. */
void log_file_open(void);

/* These two need no lock, as they run after vfork(). */
void log_file_report_untrackable(const char *program);
void log_file_set_memchecks_aside(void); /* or the next program's Valgrind would truncate it */

/* NULL if the file is not open. */
struct track_header *log_file_header(void);

/* Zeroed room for an entry; 0 if there is none. */
log_id log_file_reserve(uint32_t size);

static inline struct track_entry *log_file_at(log_id id)
{
    return (void *)(log_chunks[id / TRACK_CHUNK_SIZE] + id % TRACK_CHUNK_SIZE);
}

/* In a forked child. Entries stay writable, but no longer reach the parent's file. */
void log_file_disown(void);

#endif
