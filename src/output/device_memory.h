/* SPDX-License-Identifier: MIT */
/* Device memory, as the text and JSON reports have it. */
#ifndef VGCL_OUTPUT_DEVICE_MEMORY_H
#define VGCL_OUTPUT_DEVICE_MEMORY_H

#include "output/format.h"
#include "util/json.h"

/* The tables: for a pool that was short of memory, for one that a diff sees change, or for all. */
void write_text_pools(const struct report *report, const struct output_options *options,
                      GString *out);

/* One line for each device. */
void write_text_peaks(const struct report *report, GString *out);

/* What happened at the pool's shortage, as one sentence without its place. Interned. */
const char *describe_shortage(const struct pool *pool);

/* Null if the report knows of none. */
json_t *json_report_device_memory(const struct report *report);

#endif
