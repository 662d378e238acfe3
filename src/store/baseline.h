/* SPDX-License-Identifier: MIT */
/* Reads back a JSON report, as a baseline or as one side of a diff. */
#ifndef VGCL_STORE_BASELINE_H
#define VGCL_STORE_BASELINE_H

#include "model/report.h"

/* Findings are read from "sites", so they have no stacks. Returns NULL with *error set. */
struct report *baseline_read(const char *path, GError **error);

#endif
