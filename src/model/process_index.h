/* SPDX-License-Identifier: MIT */
/* Finds processes by pid. A pid that called exec has several processes. */
#ifndef VGCL_MODEL_PROCESS_INDEX_H
#define VGCL_MODEL_PROCESS_INDEX_H

#include "model/process.h"

struct process_index;

/* The processes are borrowed. */
struct process_index *process_index_new(const GPtrArray *processes);
void process_index_free(struct process_index *index);

void process_index_add(struct process_index *index, struct process *process);

/*
 * Returns the processes with this pid in `run`, which may be NULL, as a borrowed array. The array
 * is empty for a pid of 0.
 */
const GPtrArray *process_index_find(const struct process_index *index, const struct run *run,
                                    uint64_t pid);

#endif
