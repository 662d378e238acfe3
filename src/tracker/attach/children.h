/* SPDX-License-Identifier: MIT */
/* Keeps the tracker in the environment of the programs that this one starts. */
#ifndef VGCL_TRACKER_ATTACH_CHILDREN_H
#define VGCL_TRACKER_ATTACH_CHILDREN_H

#include "tracker/base/base.h"

/* ocl-icd cuts OPENCL_LAYERS at its colons, in the environment itself. This puts them back. */
void children_mend_layer_list(void);

/* How many words children_environment() needs; 0 if the environment will do as it is. */
size_t children_room(char *const *environment);

/*
 * A copy with the tracker's variables, made in `room`. It allocates nothing and takes no lock, as
 * it runs after vfork().
 */
char *const *children_environment(char *const *environment, char **room);

/* The same for a shell command that will run in this process's environment. */
size_t children_command_size(const char *command);
const char *children_command(const char *command, char *room);

#endif
