/* SPDX-License-Identifier: MIT */
/* Keeps the tracker in the environment of the programs that this process starts. */
#ifndef VGCL_TRACKER_ATTACH_CHILDREN_H
#define VGCL_TRACKER_ATTACH_CHILDREN_H

#include "tracker/base/base.h"

/* ocl-icd overwrites the colons of OPENCL_LAYERS in the environment itself. This restores them. */
void children_mend_layer_list(void);

/*
 * The number of pointer-sized words of `room` that children_environment() needs; 0 if the
 * environment needs no change.
 */
size_t children_room(char *const *environment);

/*
 * Returns a copy of the environment with the tracker's variables, built in `room`. Allocates
 * nothing and takes no lock, as it runs after vfork().
 */
char *const *children_environment(char *const *environment, char **room);

/*
 * The same pair for a shell command that will run in this process's environment. The size is in
 * bytes, and the new command exports the missing variables first.
 */
size_t children_command_size(const char *command);
const char *children_command(const char *command, char *room);

#endif
