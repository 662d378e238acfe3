/* SPDX-License-Identifier: MIT */
/*
 * The cache in $XDG_CACHE_HOME/vgcl/kernels. Each file is named by a hash of all the inputs that
 * determine its content. Files are replaced atomically, so concurrent runs need no lock. Errors are
 * ignored, as an unusable cache only costs time.
 */
#ifndef VGCL_REWRITER_CACHE_H
#define VGCL_REWRITER_CACHE_H

#include "rewriter/support.h"

/* `sort` names the kind of entry, so that different kinds with equal inputs get different keys. */
GChecksum *cache_key_new(const char *sort);
void cache_key_add(GChecksum *key, const char *text);

/* `name` is the key in hexadecimal. cache_get() returns NULL if there is no such entry. */
GString *cache_get(const char *name);
void cache_put(const char *name, const GString *content);

#endif
