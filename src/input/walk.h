/* SPDX-License-Identifier: MIT */
/* Finds the files and saved runs that some paths stand for. */
#ifndef VGCL_INPUT_WALK_H
#define VGCL_INPUT_WALK_H

#include "input/readers.h"

struct walk;

/* Saved runs, and what is wrong with them, go into the log at once. */
struct walk *walk_new(struct log *log);
void walk_free(struct walk *walk);

/* "-" is stdin. No file or run is added twice. Returns false with *error set. */
bool walk_add(struct walk *walk, const char *path, GError **error);

/* Of struct input_file; borrowed. */
const GPtrArray *walk_files(const struct walk *walk);

/* Once those are read: fails on the first one's error, or if there was no log at all. */
bool walk_check(const struct walk *walk, GError **error);

#endif
