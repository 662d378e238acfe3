/* SPDX-License-Identifier: MIT */
/* Expands the user's paths into the files and saved runs to read. */
#ifndef VGCL_INPUT_WALK_H
#define VGCL_INPUT_WALK_H

#include "input/readers.h"

struct walk;

/* walk_add() puts saved runs, and any damage to them, straight into `log`. */
struct walk *walk_new(struct log *log);
void walk_free(struct walk *walk);

/* "-" is stdin. No file or run is added twice. Returns false with *error set. */
bool walk_add(struct walk *walk, const char *path, GError **error);

/* Returns a borrowed array of struct input_file. */
const GPtrArray *walk_files(const struct walk *walk);

/*
 * Call after reading the files. Fails with the first file's error, or if no log was found at all.
 */
bool walk_check(const struct walk *walk, GError **error);

#endif
