/* SPDX-License-Identifier: MIT */
/* A process's device memory in a saved run. */
#ifndef VGCL_STORE_POOLS_JSON_H
#define VGCL_STORE_POOLS_JSON_H

#include "model/device_memory.h"
#include "store/frame_table.h"

json_t *pools_to_json(struct frame_table *table, const GPtrArray *pools);

/* Appends to `pools`. `array` may be NULL, as in saved runs before version 5. */
void pools_from_json(struct frame_list *table, const json_t *array, GPtrArray *pools);

#endif
