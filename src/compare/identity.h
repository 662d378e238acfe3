/* SPDX-License-Identifier: MIT */
/* Finding ids. vgcl-formats(5) states what an id hashes. */
#ifndef VGCL_COMPARE_IDENTITY_H
#define VGCL_COMPARE_IDENTITY_H

#include "model/report.h"

/* Sets each finding's id, group and origin, and the hashes of its lines of source. */
void identity_assign(struct report *report);

/* By group, and then by line. For g_ptr_array_sort(). */
int identity_order(gconstpointer a, gconstpointer b);

/* The finding's own line, and what another line would be if the finding lay there. */
struct origin identity_of_site(const struct finding *finding);
struct origin identity_of_line(const struct finding *finding, const struct frame *line);

/* Equal for one line in two runs: by its text, or by its number. 0 if the text is not known. */
uint64_t origin_key(struct origin origin, bool by_source);

/* For a finding that was read from a report, which keeps only a hash of its class. */
bool identity_is_of_uninitialised(const struct finding *finding);

#endif
