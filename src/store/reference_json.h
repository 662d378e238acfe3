/* SPDX-License-Identifier: MIT */
/* A reference (the records of a correct program) in JSON, for calibrations and saved runs. */
#ifndef VGCL_STORE_REFERENCE_JSON_H
#define VGCL_STORE_REFERENCE_JSON_H

#include "owners/reference.h"
#include "util/json.h"

/* Sets members of `root`. `objects` are the paths of libraries that are part of the driver. */
void reference_to_json(const struct reference *reference, const GPtrArray *objects, json_t *root);

/* Validates the members that reference_to_json() sets. Errors name `path`. */
bool reference_check(const json_t *root, const char *path, GError **error);

/* Adds the records to the reference, and the objects to the rules. Call reference_check() first. */
void reference_from_json(const json_t *root, struct rules *rules, struct reference *reference);

/*
 * A reference in a file of its own. reference_load() returns checked JSON, or NULL with *error set.
 */
bool reference_save(const char *path, const struct reference *reference, const GPtrArray *objects,
                    GError **error);
json_t *reference_load(const char *path, GError **error);

#endif
