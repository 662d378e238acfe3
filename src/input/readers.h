/* SPDX-License-Identifier: MIT */
/* The table of readers, and the reading of one file. */
#ifndef VGCL_INPUT_READERS_H
#define VGCL_INPUT_READERS_H

#include "input/memcheck/collector.h"

struct input_file {
    char *path;
    bool named;            /* by the user, rather than found in a directory */
    const struct run *run; /* the saved run that the file is part of, or NULL */

    bool found;          /* the file is a log, or the remains of one */
    const char *skipped; /* why an unnamed file was not read, for a note; or NULL */
    GError *error;
};

/* Sets `found`, `skipped` and `error`. A file that was not named need not be a log. */
void readers_read(struct input_file *file, struct collector *collector);

#endif
