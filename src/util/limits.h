/* SPDX-License-Identifier: MIT */
/* The limits on input. vgcl(1) states them; each is far above what real logs need. */
#ifndef VGCL_UTIL_LIMITS_H
#define VGCL_UTIL_LIMITS_H

#include <stddef.h>

#define MEBIBYTE ((size_t)1 << 20)

#define LIMIT_NESTING 32
#define LIMIT_RECORD_SIZE (64 * MEBIBYTE)
#define LIMIT_LINE_LENGTH (16 * MEBIBYTE)
#define LIMIT_FRAMES 10000
#define LIMIT_WHOLE_FILE (128 * MEBIBYTE) /* for files that are not streamed */
#define LIMIT_DISTINCT_DATA (384 * MEBIBYTE)

/* A gzipped file may expand to the allowance plus the ratio times its own size. */
#define LIMIT_UNPACK_ALLOWANCE (64 * MEBIBYTE)
#define LIMIT_UNPACK_RATIO 400

#endif
