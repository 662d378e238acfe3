/* SPDX-License-Identifier: MIT */
/* Loads the JSON files that vgcl stores for its users. */
#ifndef VGCL_UTIL_STORED_H
#define VGCL_UTIL_STORED_H

#include "util/json_stream.h"

struct stored_format {
    const char *what; /* such as "a saved run" */
    const char *version_key;
    unsigned newest;
};

/* Whether the path is a regular file that starts like JSON. */
bool stored_is_json(const char *path);

/*
 * Whether the file is another program's JSON rather than a damaged file of vgcl's: it is valid
 * JSON, yet does not mention `version_key`. Always false for a large file.
 */
bool stored_is_foreign_json(const char *path, const char *version_key);

/*
 * Loads an object whose member `version_key` is from 1 to `newest`. `what` names the format in
 * messages. Returns NULL with *error set.
 */
json_t *stored_load(const char *path, const char *what, const char *version_key, unsigned newest,
                    GError **error);

/*
 * Like stored_load(), but streams some arrays. Their elements reach the callback before the version
 * is checked.
 */
json_t *stored_stream(const char *path, const struct stored_format *format,
                      const struct json_stream *stream, GError **error);

#endif
