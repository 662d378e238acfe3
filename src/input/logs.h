/* SPDX-License-Identifier: MIT */
/* The entry point for reading logs: files of any format, directories, saved runs and stdin. */
#ifndef VGCL_INPUT_LOGS_H
#define VGCL_INPUT_LOGS_H

#include "model/log.h"

/*
 * Reads a NULL-terminated list of paths, several files at a time. A long read shows its progress
 * if stderr is a terminal. Returns NULL with *error set; otherwise free with log_free().
 */
struct log *logs_read(const char *const *paths, GError **error);

#endif
