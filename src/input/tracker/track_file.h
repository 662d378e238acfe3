/* SPDX-License-Identifier: MIT */
/*
 * Checked access to a copy of one process's tracker log, which
 * may still be changing or be damaged.
 */
#ifndef VGCL_INPUT_TRACKER_TRACK_FILE_H
#define VGCL_INPUT_TRACKER_TRACK_FILE_H

#include "tracker/ledger_format.h"

#include <glib.h>
#include <stdbool.h>

struct track_file {
    char *bytes;
    size_t size;
    struct track_header header;
};

/* Returns NULL with *error set. */
struct track_file *track_file_load(const char *path, GError **error);
void track_file_free(struct track_file *file);

/* The content of the entry of this type at an offset, or NULL if there is no valid one. */
const void *track_file_entry(const struct track_file *file, uint64_t offset,
                             enum track_entry_type type);
const char *track_file_text(const struct track_file *file, log_id id);

/* The next entry of this type after *offset, which starts at 0 and is updated. NULL at the end. */
const void *track_file_next(const struct track_file *file, uint64_t *offset,
                            enum track_entry_type type);

/* Returns a name for the counter at this offset that is unique across processes, for g_free(). */
char *track_file_counter_name(const char *path, uint64_t offset);

#endif
