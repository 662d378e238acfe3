/* SPDX-License-Identifier: MIT */
/* Output that is either whole or absent. */
#ifndef VGCL_UTIL_OUTFILE_H
#define VGCL_UTIL_OUTFILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Writes and flushes. `name` is for the error message. */
bool outfile_write_stream(FILE *stream, const char *name, const GString *content, GError **error);

/*
 * Replaces a file through a temporary one beside it, keeping its mode and any symbolic link to
 * it. Devices and pipes are written directly. NULL and "-" mean stdout.
 */
bool outfile_write(const char *path, const GString *content, GError **error);

/* Fails if outfile_write() plainly would, so that a long run is not wasted. */
bool outfile_check(const char *path, GError **error);

#endif
