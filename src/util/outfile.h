/* SPDX-License-Identifier: MIT */
/* Writes output files atomically. Functions that return false set *error. */
#ifndef VGCL_UTIL_OUTFILE_H
#define VGCL_UTIL_OUTFILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Writes and flushes. `name` is for the error message. */
bool outfile_write_stream(FILE *stream, const char *name, const GString *content, GError **error);
bool outfile_write_descriptor(int fd, const char *name, const GString *content, GError **error);

/*
 * Replaces a file by renaming a temporary file beside it, keeping its mode and any symbolic link to
 * it. Devices and pipes are written directly. A path that names an open descriptor is written at
 * the descriptor's current offset. NULL and "-" mean stdout.
 */
bool outfile_write(const char *path, const GString *content, GError **error);

/* Detects beforehand a path that outfile_write() plainly cannot write, so no long run is wasted. */
bool outfile_check(const char *path, GError **error);

/* The descriptor that a path such as /dev/fd/3 or /dev/stderr stands for, or -1. */
int outfile_descriptor(const char *path);
bool outfile_check_descriptor(int fd, const char *name, GError **error);

#endif
