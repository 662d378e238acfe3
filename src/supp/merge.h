/* SPDX-License-Identifier: MIT */
/* Writes a set of suppression rules as one file. */
#ifndef VGCL_SUPP_MERGE_H
#define VGCL_SUPP_MERGE_H

#include "supp/set.h"

/*
 * Appends the rules that are not dropped, in order and with their comments. A dropped rule's
 * comments stay in its place, unless they have been written already.
 */
void supp_write_merged(const struct supp_set *set, GString *out);

#endif
