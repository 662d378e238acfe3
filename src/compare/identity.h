/* SPDX-License-Identifier: MIT */
/* Finding ids. vgcl-formats(5) states what an id hashes. */
#ifndef VGCL_COMPARE_IDENTITY_H
#define VGCL_COMPARE_IDENTITY_H

#include "model/report.h"

/* Sets each finding's id, group and origin, and the hashes of its lines of source. */
void identity_assign(struct report *report);

/* By group, and then by line. For g_ptr_array_sort(). */
int identity_order(gconstpointer a, gconstpointer b);

/*
 * Return the struct origin of the finding's site, or the one that it would have if `line` were its
 * site.
 */
struct origin identity_of_site(const struct finding *finding);
struct origin identity_of_line(const struct finding *finding, const struct frame *line);

/*
 * A key that is equal for the same line in two runs. It uses the line's text if `by_source`, and is
 * 0 if that text is unknown. Otherwise it uses the line's number.
 */
uint64_t origin_key(struct origin origin, bool by_source);

/*
 * Whether the finding is about an uninitialised value. This also works for a finding read from a
 * report, which keeps only a hash of its class.
 */
bool identity_is_of_uninitialised(const struct finding *finding);

#endif
