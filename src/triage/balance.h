/* SPDX-License-Identifier: MIT */
/* Balances the retains of leaked objects against their releases, over the call tree. */
#ifndef VGCL_TRIAGE_BALANCE_H
#define VGCL_TRIAGE_BALANCE_H

#include "triage/judgement.h"

/*
 * Adds what is left over to `unmatched`, and the line of every retain to `retains`, each perhaps
 * more than once. A record whose calls were not counted adds only to the latter.
 */
void balance_references(const struct judgement *objects, struct references *references);

/* Once all of a finding's records have been added: keeps each line once, in order. */
void balance_conclude(struct references *references);

/* Whether the reference that is left over may be the creation's, rather than a retain's. */
bool balance_blames_creation(const struct judgement *objects);

#endif
