/* SPDX-License-Identifier: MIT */
/*
 * The log's file, and the allocation of space in it. Callers hold the main lock, except to read an
 * entry.
 */
#ifndef VGCL_TRACKER_LOG_FILE_H
#define VGCL_TRACKER_LOG_FILE_H

#include "tracker/base/base.h"
#include "tracker/log_format.h"

extern INTERNAL char *log_chunks[TRACK_MAX_CHUNKS];

/* Reads the environment. Returns false if vgcl did not ask for tracking. */
bool log_file_configure(void);

/* Creates the file. A failure is reported to vgcl on its alarm socket. */
void log_file_open(void);

/*
 * These two functions take no lock, as they run after vfork(). The first tells vgcl of a program
 * that the tracker cannot be loaded into. The second renames this process's Memcheck log before an
 * exec, since the next program's Valgrind would truncate it.
 */
void log_file_report_untrackable(const char *program);
void log_file_rename_memcheck_log(void);

/* NULL if the file is not open. */
struct track_header *log_file_header(void);

/* Reserves zeroed space for an entry. Returns 0 if the file is not open or cannot grow. */
log_id log_file_reserve(uint32_t size);

static inline struct track_entry *log_file_at(log_id id)
{
    return (void *)(log_chunks[id / TRACK_CHUNK_SIZE] + id % TRACK_CHUNK_SIZE);
}

/* Call in a forked child. Entries stay writable, but writes no longer reach the parent's file. */
void log_file_disown(void);

#endif
