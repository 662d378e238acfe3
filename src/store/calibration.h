/* SPDX-License-Identifier: MIT */
/*
 * Calibrations: the records that a driver leaves in a correct program, kept in the user's data
 * directory. vgcl-formats(5) describes the file.
 */
#ifndef VGCL_STORE_CALIBRATION_H
#define VGCL_STORE_CALIBRATION_H

#include "owners/reference.h"

/* Returns the path of a driver's calibration file with this suffix, for g_free(). */
char *calibration_path(const struct driver *driver, const char *suffix);

/* `objects` are the interned paths of libraries that turned out to be part of the driver. */
bool calibration_save(const struct driver *driver, const struct reference *reference,
                      const GPtrArray *objects, GError **error);

/*
 * Adds saved calibrations to the reference and the rules. A calibration applies if its driver is in
 * the log and has not changed since. Appends to `notes` which were used, and which were out of
 * date. Returns false with *error set.
 */
bool calibration_apply(const struct log *log, struct rules *rules, struct reference *reference,
                       GPtrArray *notes, GError **error);

#endif
