/* SPDX-License-Identifier: MIT */
/* The list of a finished run's files with their checksums, which shows any later damage. */
#ifndef VGCL_STORE_MANIFEST_H
#define VGCL_STORE_MANIFEST_H

#include "model/log.h"

/*
 * Computes a checksum of a file's text, which gzip, a byte-order mark and line endings do not
 * change. Returns false with *error set.
 */
bool manifest_checksum(const char *path, uint64_t *checksum, GError **error);

/* Writes the directory's manifest, listing the files with these names. */
bool manifest_write(const char *directory, const GPtrArray *names, GError **error);

/* Notes each missing or changed file, including the manifest, as damage in the log. */
void manifest_check(const char *directory, struct log *log);

#endif
