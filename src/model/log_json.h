/* SPDX-License-Identifier: MIT */
/* The JSON forms that saved runs and reports share. */
#ifndef VGCL_MODEL_LOG_JSON_H
#define VGCL_MODEL_LOG_JSON_H

#include "model/tracking.h"
#include "util/json.h"

/* Appends the strings of an array, interned. */
void texts_from_json(const json_t *array, GPtrArray *texts);

/* An array of struct sample is stored as [[seconds, value], ...]. */
json_t *samples_to_json(const GArray *samples);
void samples_from_json(const json_t *pairs, GArray *samples);

/* For arrays of struct driver. Reading skips entries that name no object. */
json_t *drivers_to_json(const GArray *drivers);
void drivers_from_json(const json_t *array, GArray *drivers);

/* An amount is stored as {"bytes": ..., "count": ...}. Any other value reads as zeros. */
json_t *amount_to_json(struct track_amount amount);
struct track_amount amount_from_json(const json_t *object);

/* The holding's bytes in each of the pool's periods. */
json_t *timeline_to_json(const struct pool *pool, const struct holding *holding);

/* A pool's name and limits. pool_limits_from_json() adds a new pool to `pools`, which owns it. */
json_t *pool_limits_to_json(const struct pool *pool);
struct pool *pool_limits_from_json(const json_t *object, GPtrArray *pools);

/* An unknown occurrence is stored as null. */
json_t *occurrence_to_json(struct occurrence occurrence);
struct occurrence occurrence_from_json(const json_t *object);

#endif
