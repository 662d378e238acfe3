/* SPDX-License-Identifier: MIT */
/*
 * Functions that the program fetches by name. The program gets the tracker's wrapper instead. A
 * function that the tracker does not know is logged as a gap in coverage.
 */
#ifndef VGCL_TRACKER_CORE_EXTENSIONS_H
#define VGCL_TRACKER_CORE_EXTENSIONS_H

#include "tracker/opencl/stage.h"

extern const struct stage extensions_stage;

/*
 * Logs that the program has fetched a function that is not in entry_points.def, unless the name
 * shows that the function is harmless.
 */
void extensions_note_unknown(const char *name, log_id stack);

#endif
