/* SPDX-License-Identifier: MIT */
/* A project's .vgclrc: options, one a line. vgcl(1) describes it. */
#ifndef VGCL_CLI_SETTINGS_FILE_H
#define VGCL_CLI_SETTINGS_FILE_H

#include "cli/settings.h"

/*
 * The nearest one's absolute path, interned. NULL if there is
 * none, or it says why it is ignored.
 */
const char *settings_file_find(void);

/* Appends to an array of struct setting, or fails with the file and the line in *error. */
bool settings_file_read(GArray *settings, enum command_id command, const char *path,
                        GError **error);

#endif
