/* SPDX-License-Identifier: MIT */
/* Hashes that are the same on every machine and in every release: users store them. */
#ifndef VGCL_UTIL_HASH_H
#define VGCL_UTIL_HASH_H

#include <stdint.h>

/* Folds one more field into a hash. NULL hashes like the empty string. */
uint64_t hash_text(uint64_t hash, const char *text);
uint64_t hash_number(uint64_t hash, uint64_t number);

#endif
