/* SPDX-License-Identifier: MIT */
/* Parts of the JSON report, which the HTML page also embeds. See docs/report.schema.json. */
#ifndef VGCL_OUTPUT_JSON_REPORT_H
#define VGCL_OUTPUT_JSON_REPORT_H

#include "output/format.h"
#include "util/json.h"

/* Each returns a new reference. */
json_t *json_report_frame(const struct frame *frame);
json_t *json_report_frames(const GPtrArray *frames);
json_t *json_report_summary(const struct report *report);
json_t *json_report_finding(const struct report *report, const struct finding *finding);

#endif
