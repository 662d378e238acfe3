/* SPDX-License-Identifier: MIT */
/* What the tracker saw, as run.json holds it. */
#ifndef VGCL_STORE_TRACKING_JSON_H
#define VGCL_STORE_TRACKING_JSON_H

#include "model/run.h"
#include "util/json.h"

/* Sets the members "tracked" and "frames". */
void trackings_to_json(const GPtrArray *trackings, json_t *root);

/* Each adds the trackings to the run. `path` is for messages. Returns false with *error set. */
bool trackings_from_json(const json_t *root, const char *path, struct run *run, GError **error);
bool trackings_from_version_1(const json_t *root, const char *path, struct run *run,
                              GError **error);

/* A coverage is stored as null or {"gap", "detail"}. An unknown gap reads as a damaged log. */
json_t *coverage_to_json(const struct coverage *coverage);
struct coverage coverage_from_json(const json_t *value);

#endif
