/* SPDX-License-Identifier: MIT */
/* Arithmetic on counts from logs, which may disagree with each other. */
#ifndef VGCL_UTIL_NUMBER_H
#define VGCL_UTIL_NUMBER_H

#include <stdint.h>

static inline uint64_t subtract_or_zero(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

#endif
