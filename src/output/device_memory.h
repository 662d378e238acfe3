/* SPDX-License-Identifier: MIT */
/* The sections on device memory in the text and JSON reports. A *pool* is one device's memory. */
#ifndef VGCL_OUTPUT_DEVICE_MEMORY_H
#define VGCL_OUTPUT_DEVICE_MEMORY_H

#include "output/format.h"
#include "util/json.h"

/*
 * Writes the tables of each pool that ran short of memory or that changed in a diff; or of every
 * pool, if options->device_memory is set.
 */
void write_text_pools(const struct report *report, const struct output_options *options,
                      GString *out);

/* Writes a line with each device's peak. */
void write_text_peaks(const struct report *report, GString *out);

/* Returns an interned sentence on how the pool ran short of memory, without the call site. */
const char *describe_shortage(const struct pool *pool);

/* Returns a new reference, which is JSON's null if the report has no pools. */
json_t *json_report_device_memory(const struct report *report);

#endif
