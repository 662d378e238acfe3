/* SPDX-License-Identifier: MIT */
/* A file of its own, as the tracker's types have some of the same names as vgcl's. */
#ifndef VGCL_TESTS_FUZZ_REPLY_H
#define VGCL_TESTS_FUZZ_REPLY_H

#include <stddef.h>

/*
 * Has the tracker read an entry of a kernel's report, followed by the rewriter's reply. It logs
 * the entry in `directory`.
 */
void fuzz_reply_in_tracker(const char *directory, const char *bytes, size_t size);

#endif
