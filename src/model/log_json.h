/* SPDX-License-Identifier: MIT */
/* The JSON forms that saved runs and reports share. */
#ifndef VGCL_MODEL_LOG_JSON_H
#define VGCL_MODEL_LOG_JSON_H

#include "model/tracking.h"
#include "util/json.h"

/* Appends the strings of an array, interned. */
void texts_from_json(const json_t *array, GPtrArray *texts);

/* Of struct sample: [[seconds, value], ...]. */
json_t *samples_to_json(const GArray *samples);
void samples_from_json(const json_t *pairs, GArray *samples);

/* Of struct driver. Entries that name no object are skipped. */
json_t *drivers_to_json(const GArray *drivers);
void drivers_from_json(const json_t *array, GArray *drivers);

#endif
