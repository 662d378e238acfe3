/* SPDX-License-Identifier: MIT */
/* Loads the JSON files that vgcl stores for its users. */
#ifndef VGCL_UTIL_STORED_H
#define VGCL_UTIL_STORED_H

#include "util/json.h"

/* Whether the path is a regular file that starts like JSON. */
bool stored_is_json(const char *path);

/*
 * Loads an object whose member `version_key` is from 1 to `newest`. `what` names the format in
 * messages. Returns NULL with *error set.
 */
json_t *stored_load(const char *path, const char *what, const char *version_key, unsigned newest,
                    GError **error);

#endif
