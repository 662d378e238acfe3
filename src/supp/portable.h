/* SPDX-License-Identifier: MIT */
/*
 * Makes frame lines for rules without directory, version or compiler suffix. Results are interned.
 */
#ifndef VGCL_SUPP_PORTABLE_H
#define VGCL_SUPP_PORTABLE_H

#include "model/frame.h"

/* "obj:PATTERN" for the object at this path. */
const char *portable_object(const char *path);

/* "fun:PATTERN" for a mangled name. */
const char *portable_function(const char *symbol);

#endif
