/* SPDX-License-Identifier: MIT */
/* A project's .vgclrc: options, one a line. vgcl(1) describes it. */
#ifndef VGCL_CLI_SETTINGS_FILE_H
#define VGCL_CLI_SETTINGS_FILE_H

#include "cli/settings.h"

struct settings_file {
    const char *path; /* absolute and interned; NULL if there is no file */
    bool ignored;     /* as it cannot be trusted */
};

/* Finds the nearest .vgclrc, up to the repository's root, and prints why if it is ignored. */
struct settings_file settings_file_find(void);

/* Appends to an array of struct setting, or fails with the file and the line in *error. */
bool settings_file_read(GArray *settings, enum command_id command, const char *path,
                        GError **error);

/*
 * Whether an ignored file, added to these settings, could have made the command check more or fail
 * on more. True for a file that cannot be read.
 */
bool settings_file_is_stricter(const GArray *settings, enum command_id command, const char *path);

#endif
