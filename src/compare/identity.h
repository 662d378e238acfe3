/* SPDX-License-Identifier: MIT */
/* Finding ids, and recognising a finding in another run. vgcl-formats(5) states what an id hashes.
 */
#ifndef VGCL_COMPARE_IDENTITY_H
#define VGCL_COMPARE_IDENTITY_H

#include "model/report.h"

/* Sets each finding's id, group and source hash. */
void identity_assign(struct report *report);

/*
 * Sets `partner` both ways for findings that are the same in two runs. An id's ordinal shifts when
 * a function gains or loses a site, so within a group this goes by the other evidence.
 */
void identity_pair(const GPtrArray *older, const GPtrArray *newer);

#endif
