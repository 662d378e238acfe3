/* SPDX-License-Identifier: MIT */
/* Functions that the program fetches by name. It gets the tracker's instead, or else a gap. */
#ifndef VGCL_TRACKER_CORE_EXTENSIONS_H
#define VGCL_TRACKER_CORE_EXTENSIONS_H

#include "tracker/opencl/stage.h"

extern const struct stage extensions_stage;

/* The program has fetched a function that the table does not have. */
void extensions_note_unknown(const char *name, log_id stack);

#endif
