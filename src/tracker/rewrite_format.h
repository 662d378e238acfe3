/* SPDX-License-Identifier: MIT */
/*
 * All that the tracker, the rewriter and rewritten kernels share.
 *
 * The tracker connects to the rewriter's socket and sends one request. The rewriter may send probes
 * for the tracker to run, and then replies. Each message is a uint64_t size and a list of fields.
 */
#ifndef VGCL_TRACKER_REWRITE_FORMAT_H
#define VGCL_TRACKER_REWRITE_FORMAT_H

#include <stddef.h>
#include <stdint.h>

/* Names an abstract stream socket. */
#define REWRITE_VARIABLE "VGCL_TRACK_REWRITER"
#define REWRITE_LONGEST_MESSAGE (UINT64_C(1) << 30)
#define REWRITE_PROBE_KERNEL "vgcl_probe"
#define REWRITE_PROBE_ROOM (256U << 10)

/* A field is a text, unless a structure is named. */
enum rewrite_tag {
    /* A request to rewrite. A unit is what one compilation took, and ends with its source. */
    REWRITE_DEVICE = 1, /* tells the device's compiler from others */
    REWRITE_ADDRESS_BITS,
    REWRITE_LINK_OPTIONS, /* only if the units were linked */
    REWRITE_DIRECTORY,
    REWRITE_OPTIONS,
    REWRITE_HEADER_NAME,
    REWRITE_HEADER,
    REWRITE_SOURCE,

    /*
     * An empty one asks only for a unit's preprocessing, as its headers may be gone by its link.
     * The reply is a device and this, and goes before the unit's other fields from then on.
     */
    REWRITE_PREPROCESSED,

    /* A request for the reply that goes with a binary's hash. With a key, it stores that link. */
    REWRITE_BINARY,

    /* With options: a kernel that fills a buffer with text, which is the answer if it ran. */
    REWRITE_PROBE,
    REWRITE_ANSWER,

    /* A reply is a refusal, or has any link options, each unit's options and source, and these. */
    REWRITE_REFUSAL,
    REWRITE_KEY,
    REWRITE_KERNEL,    /* struct rewrite_kernel; its parameters and gaps follow */
    REWRITE_PARAMETER, /* struct rewrite_parameter */
    REWRITE_GAP,       /* an access that the kernel makes unchecked */
    REWRITE_SITE,      /* struct rewrite_site; they are numbered from 0 */
    REWRITE_ARRAY,     /* the name of a variable or member; they are numbered from 1 */
};

/* Its content follows, and then one to eight zeros. */
struct rewrite_field {
    uint32_t tag;
    uint32_t size;
};

static inline size_t rewrite_field_span(size_t size)
{
    return sizeof(struct rewrite_field) + size / 8 * 8 + 8;
}

static inline const char *rewrite_content(const struct rewrite_field *field)
{
    return (const char *)(field + 1);
}

/* The field after `previous`, or the first for NULL. NULL at the end, or at a damaged one. */
static inline const struct rewrite_field *rewrite_next(const char *message, size_t size,
                                                       const struct rewrite_field *previous)
{
    size_t at =
        previous ? (size_t)((const char *)previous - message) + rewrite_field_span(previous->size)
                 : 0;

    if (size - at < rewrite_field_span(0))
        return NULL;
    const struct rewrite_field *field = (const void *)(message + at);
    return rewrite_field_span(field->size) <= size - at && !rewrite_content(field)[field->size]
               ? field
               : NULL;
}

struct rewrite_kernel {
    uint32_t looks_up; /* it follows pointers whose origin is not known, so it needs the blocks */
    char name[];
};

/* What a parameter's memory may be used for. Bits. */
enum rewrite_use { REWRITE_READS = 1, REWRITE_WRITES = 2, REWRITE_MAY_WRITE = 4 };

/*
 * After its own parameters, a rewritten kernel takes its report, and then a struct rewrite_extent
 * for each of them that is not a value.
 */
struct rewrite_parameter {
    enum { REWRITE_VALUE, REWRITE_BUFFER, REWRITE_LOCAL, REWRITE_IMAGE, REWRITE_SAMPLER } kind;
    uint32_t uses;
    char name[];
};

/* One sort of access on one line. Three texts follow: the file or none, the function, the line. */
struct rewrite_site {
    uint32_t line;
    uint32_t element; /* the size of what its index counts; 0 if that is not known */
    uint32_t axis;    /* of an image: 'x', 'y' or 'z'; otherwise 0 */
    uint32_t uses;
};

/*
 * The numbers that kernels need too. A region says which memory a pointer may reach: 1 more than an
 * argument's index or 0, an array's number or 0, and flags.
 */
#define REWRITE_CONSTANTS(X)                                                         \
    X(REGION_ARGUMENT, 0x3ff)                                                        \
    X(REGION_ARRAY_SHIFT, 10)                                                        \
    X(REGION_ARRAY, 0x7fffc00)                                                       \
    X(REGION_NO_READ, 0x8000000)                                                     \
    X(REGION_NO_WRITE, 0x10000000)                                                   \
    X(REGION_NULL, 0x20000000)                                                       \
    X(REGION_UNKNOWN, 0x40000000) /* the address has to be looked up */              \
    X(SAMPLER_UNCLAMPED, 1)       /* a sampler's extent has these for its size */    \
    X(SAMPLER_NORMALISED, 2)                                                         \
    X(PROBLEM_BEFORE, 1)                                                             \
    X(PROBLEM_AFTER, 2)                                                              \
    X(PROBLEM_MISALIGNED, 3)                                                         \
    X(PROBLEM_FORBIDDEN, 4)                                                          \
    X(PROBLEM_STRAY, 5)    /* the address is in nothing that the kernel may reach */ \
    X(PROBLEM_UNPROVEN, 6) /* likewise, but not all of that is known */              \
    X(PROBLEMS, 8)                                                                   \
    X(REPORT_SLOTS, 48)

#define REWRITE_ENUMERATOR(name, value) name = (value),
enum { REWRITE_CONSTANTS(REWRITE_ENUMERATOR) };

/* A ulong2. Each has half of the region in its top 16 bits, the lower half first. */
struct rewrite_extent {
    uint64_t before; /* how far into its memory the argument points */
    uint64_t size;
};

/* What the kernel's work-items found. checks.cl has the same two structures. */
struct rewrite_slot {
    uint32_t key; /* PROBLEMS times a site, plus a problem; 0 if the slot is free */
    uint32_t flipped_region;
    uint32_t accesses;
    uint32_t items;
    uint32_t flipped_first_item; /* the lowest linear id */

    /* In bytes from the memory's edge, or for the other problems from its start. They saturate. */
    uint32_t flipped_nearest;
    uint32_t farthest;

    /* Of one access. `width` is its size, or the alignment that it lacks. */
    uint32_t width;
    uint64_t size;
    uint64_t distance;
};

/* The start and size of each block follow, in order. */
struct rewrite_report {
    uint32_t is_full;
    uint32_t is_open; /* the kernel may reach host memory that is no block */
    uint64_t block_count;
    struct rewrite_slot slots[REPORT_SLOTS];
};

#endif
