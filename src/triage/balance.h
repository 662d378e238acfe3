/* SPDX-License-Identifier: MIT */
/* Balances the retains of leaked objects against their releases, over the call tree. */
#ifndef VGCL_TRIAGE_BALANCE_H
#define VGCL_TRIAGE_BALANCE_H

#include "triage/judgement.h"

/*
 * Adds to `references->unmatched` the lines of the retains that no release balances, and to
 * `references->retains` the line of every retain. A line may be added more than once. A record
 * whose calls were not counted adds only to `retains`.
 */
void balance_references(const struct judgement *objects, struct references *references);

/* Sorts both lists of lines and drops duplicates. Call it after adding a finding's last record. */
void balance_conclude(struct references *references);

/* Whether the leaked reference may come from the objects' creation, rather than from a retain. */
bool balance_blames_creation(const struct judgement *objects);

#endif
