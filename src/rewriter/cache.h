/* SPDX-License-Identifier: MIT */
/*
 * Files in $XDG_CACHE_HOME/vgcl/kernels, named by a hash of all that their content follows from.
 * Each is replaced whole, so concurrent runs need no lock. A cache that cannot be used only costs.
 */
#ifndef VGCL_REWRITER_CACHE_H
#define VGCL_REWRITER_CACHE_H

#include "rewriter/support.h"

/* `sort` tells apart keys that are made from the same texts. */
GChecksum *cache_key_new(const char *sort);
void cache_key_add(GChecksum *key, const char *text);

/* The name is the key's string. NULL if it is not there. */
GString *cache_get(const char *name);
void cache_put(const char *name, const GString *content);

#endif
