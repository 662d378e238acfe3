/* SPDX-License-Identifier: MIT */
/*
 * Reads the reports of AddressSanitizer and LeakSanitizer, from
 * GCC and Clang, among other lines.
 */
#ifndef VGCL_INPUT_SANITIZER_SANITIZER_LOG_H
#define VGCL_INPUT_SANITIZER_SANITIZER_LOG_H

#include "input/lines.h"

extern const struct line_reader sanitizer_log_reader;

/* The pid in the name of a sanitizer's log in a saved run, or 0. */
uint64_t sanitizer_pid_of_log(const char *path);

#endif
