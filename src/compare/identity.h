/* SPDX-License-Identifier: MIT */
/*
 * Finding ids, and recognising a finding in another run. vgcl-
 * formats(5) states what an id hashes.
 */
#ifndef VGCL_COMPARE_IDENTITY_H
#define VGCL_COMPARE_IDENTITY_H

#include "model/report.h"

/* Sets each finding's id, group and origin, and the hashes of its lines of source. */
void identity_assign(struct report *report);

/*
 * Sets `partner` both ways for findings that are the same in two runs. An id's ordinal shifts when
 * a function gains or loses a site, so within a group this goes by the other evidence.
 */
void identity_pair(const GPtrArray *older, const GPtrArray *newer, bool older_tracked);

/* Then pairs what is left where the older run knew less, and so put the fault on another line. */
void identity_pair_by_plain_site(const GPtrArray *older, const GPtrArray *newer);

/* Whether something goes wrong in the newer of a pair that did not in the older. */
bool identity_has_new_aspect(const struct finding *old, const struct finding *new);

/* For a finding that was read from a report, which keeps only a hash of its class. */
bool identity_is_of_uninitialised(const struct finding *finding);

#endif
