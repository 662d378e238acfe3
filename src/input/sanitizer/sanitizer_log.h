/* SPDX-License-Identifier: MIT */
/*
 * Reads the reports of AddressSanitizer and LeakSanitizer, from
 * GCC and Clang, among other lines.
 */
#ifndef VGCL_INPUT_SANITIZER_SANITIZER_LOG_H
#define VGCL_INPUT_SANITIZER_SANITIZER_LOG_H

#include "input/memcheck/collector.h"

struct sanitizer_log;

/* The pid in the name of a sanitizer's log in a saved run, or 0. */
uint64_t sanitizer_pid_of_log(const char *path);

struct sanitizer_log *sanitizer_log_new(const struct reading *reading);

/* Returns whether the line was part of a report. If so, the line may have been modified. */
bool sanitizer_log_take(struct sanitizer_log *reader, char *line);

/* Hands the processes that were read to the collector, and frees the reader. */
void sanitizer_log_finish(struct sanitizer_log *reader);

#endif
