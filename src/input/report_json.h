/* SPDX-License-Identifier: MIT */
/* Reads back a JSON report, as a baseline or as one side of a diff. */
#ifndef VGCL_INPUT_REPORT_JSON_H
#define VGCL_INPUT_REPORT_JSON_H

#include "model/report.h"

/* Whether the path is a regular file that starts like JSON. */
bool report_json_is(const char *path);

/* The findings come from "sites", and so have no stacks. Returns NULL with *error set. */
struct report *report_json_read(const char *path, GError **error);

#endif
