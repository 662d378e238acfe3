/* SPDX-License-Identifier: MIT */
/*
 * Finds the files that come with vgcl, whether it is installed,
 * moved or still in its build tree.
 */
#ifndef VGCL_UTIL_INSTALL_H
#define VGCL_UTIL_INSTALL_H

#include <glib.h>

/* Each returns an absolute path for g_free(), or NULL with *error set. */
char *install_find_tracker(GError **error);
char *install_find_workload(GError **error);
char *install_find_rewriter(GError **error);
char *install_find_suppressions(GError **error);

#endif
