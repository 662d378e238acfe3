/* SPDX-License-Identifier: MIT */
/* The list of a finished run's files with their checksums, which shows any later damage. */
#ifndef VGCL_STORE_MANIFEST_H
#define VGCL_STORE_MANIFEST_H

#include "model/log.h"

/*
 * Of a file's text, so that gzip, a byte-order mark and line endings do not change it. Returns
 * false with *error set.
 */
bool manifest_checksum(const char *path, uint64_t *checksum, GError **error);

/* Lists the files of these names. */
bool manifest_write(const char *directory, const GPtrArray *names, GError **error);

/* Notes in the log what is missing or changed, the manifest included. */
void manifest_check(const char *directory, struct log *log);

#endif
