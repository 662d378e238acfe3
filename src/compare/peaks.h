/* SPDX-License-Identifier: MIT */
/* Compares two runs' peaks of device memory, line by line. */
#ifndef VGCL_COMPARE_PEAKS_H
#define VGCL_COMPARE_PEAKS_H

#include "model/report.h"

/* Sets FIGURE_BEFORE in the newer report's holdings, and adds the lines that only the older has. */
void compare_peaks(const struct report *older, struct report *newer);

#endif
