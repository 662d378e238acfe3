/* SPDX-License-Identifier: MIT */
/* A driver's noise, kept in the user's data directory. vgcl-formats(5) describes the file. */
#ifndef VGCL_STORE_CALIBRATION_H
#define VGCL_STORE_CALIBRATION_H

#include "owners/reference.h"

/* The path of a driver's profile with this suffix, for g_free(). */
char *calibration_path(const struct driver *driver, const char *suffix);

/* `objects` are the interned paths of libraries that turned out to be part of the driver. */
bool calibration_save(const struct driver *driver, const struct reference *reference,
                      const GPtrArray *objects, GError **error);

/*
 * Adds every saved profile whose driver is in the log, and is still the file that was calibrated,
 * to the reference and the rules. Says what it used, or could not, in `notes`.
 */
bool calibration_apply(const struct log *log, struct rules *rules, struct reference *reference,
                       GPtrArray *notes, GError **error);

#endif
