/* SPDX-License-Identifier: MIT */
/* Output that is either whole or absent. */
#ifndef VGCL_UTIL_OUTFILE_H
#define VGCL_UTIL_OUTFILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Writes and flushes. `name` is for the error message. */
bool outfile_write_stream(FILE *stream, const char *name, const GString *content, GError **error);
bool outfile_write_descriptor(int fd, const char *name, const GString *content, GError **error);

/*
 * Replaces a file through a temporary one beside it, keeping its mode and any symbolic link to
 * it. Devices and pipes are written directly, and a descriptor from where it is. NULL and "-" mean
 * stdout.
 */
bool outfile_write(const char *path, const GString *content, GError **error);

/* Fails if outfile_write() plainly would, so that a long run is not wasted. */
bool outfile_check(const char *path, GError **error);

/* The descriptor that a path such as /dev/fd/3 or /dev/stderr stands for, or -1. */
int outfile_descriptor(const char *path);
bool outfile_check_descriptor(int fd, const char *name, GError **error);

#endif
