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
#define REWRITE_RACE_COMMENT "vgcl: deliberate race"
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

    /* For the sizes of its shadows; see struct rewrite_plan. */
    uint32_t header_words; /* of a slot; 0 if the kernel takes none */
    uint32_t cell_words;
    uint32_t local_size; /* of its own variables */
    uint32_t local_uses;
    char name[];
};

/* What memory may be used for. Bits. */
enum rewrite_use {
    REWRITE_READS = 1,
    REWRITE_WRITES = 2,
    REWRITE_MAY_WRITE = 4,

    /* Of a parameter: an access need not cover whole words of four bytes, or of two. */
    REWRITE_BY_HALF = 8,
    REWRITE_BY_BYTE = 16,

    /* Of a site. */
    REWRITE_ATOMIC = 32,
    REWRITE_ASYNCHRONOUS = 64,
};

/* The logarithm of how many bytes can share a cell. */
static inline uint32_t rewrite_cell_shift(uint32_t uses)
{
    return uses & REWRITE_BY_BYTE ? 0 : uses & REWRITE_BY_HALF ? 1 : 2;
}

/*
 * After its own parameters, a rewritten kernel takes its report, and then a struct rewrite_extent
 * and a region for each of them that is not a value.
 *
 * The tracker turns the unwritten and race checks on by defining VGCL_UNWRITTEN and VGCL_RACES
 * ahead of the source. With either, the report is followed by the arena, a struct rewrite_plan and
 * a ulong of 0; and each region by a buffer or NULL, and a struct rewrite_shadow.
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

    /* Where it lies in its function, which shows where a barrier is missing. */
    struct rewrite_phase {
        uint32_t barriers; /* how many come before it */
        uint32_t local_fences;
        uint32_t global_fences;
        uint32_t loop; /* tells apart the outermost loops that have a barrier; 0 for none */
    } phase;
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
    X(PROBLEM_UNWRITTEN, 7)                                                          \
    X(PROBLEM_LOCAL_RACE, 8)                                                         \
    X(PROBLEM_GLOBAL_RACE, 9)                                                        \
    X(PROBLEM_GROUPS_RACE, 10)                                                       \
    X(PROBLEM_VOLATILE_RACE, 11)                                                     \
    X(PROBLEM_FENCED_RACE, 12) /* atomics and fences may order the two */            \
    X(PROBLEM_DIVERGENCE, 13)                                                        \
    X(PROBLEM_UNEQUAL_COPY, 14)                                                      \
    X(PROBLEM_NO_CELLS, 15) /* these five keep a check from following an access */   \
    X(PROBLEM_NO_NUMBER, 16)                                                         \
    X(PROBLEM_NO_EPOCH, 17)                                                          \
    X(PROBLEM_NO_SLOT, 18)                                                           \
    X(PROBLEM_NO_ORIGIN, 19)                                                         \
    X(PROBLEMS, 32)                                                                  \
    X(MOST_SLOTS, 8192)                                                              \
    X(CHANNELS, 4) /* see rewriter/events.h */                                       \
    X(LOCAL_ID_BITS, 14)                                                             \
    X(NUMBER_BITS, 27)                                                               \
    X(SHADOW_IS_LOCAL, 4)                                                            \
    X(REPORT_ENTRIES, 48)

#define REWRITE_ENUMERATOR(name, value) name = (value),
enum { REWRITE_CONSTANTS(REWRITE_ENUMERATOR) };

/* A ulong2. */
struct rewrite_extent {
    uint64_t before; /* how far into its memory the argument points */
    uint64_t size;
};

/*
 * A uint8. The *arena* is a buffer of ulong words. It starts with a lock for each slot, the slot
 * that each work-group has taken, and the slots. A *slot* has a header, a byte for each of local
 * memory that says whether that was written, and its cells. A *cell* holds the accesses to a few
 * bytes. Those of global memory come last, and name work-items by numbers that go on from launch to
 * launch, so that older ones need no clearing.
 */
struct rewrite_plan {
    uint32_t first_number;
    uint32_t number_count;
    uint32_t group_count; /* at least; a multiple of 2 */
    uint32_t slot_count;
    uint32_t slot_words;
    uint32_t local_size; /* a multiple of 16 */
    uint32_t local_shift;
    uint32_t lock; /* what a slot's lock holds while this launch has the slot */
};

/* A uint4. */
struct rewrite_shadow {
    uint32_t offset; /* in the buffer of written bytes; or in the local memory that a slot covers */
    uint32_t cells;  /* the first word, or 0 if the memory cannot have a race */
    uint32_t followed; /* how many bytes have cells */
    uint32_t shift;    /* as rewrite_cell_shift() gives it, or SHADOW_IS_LOCAL */
};

/* What the kernel's work-items found. ranges.cl has the same two structures. */
struct rewrite_entry {
    uint32_t key; /* PROBLEMS times a site, plus a problem; 0 if the entry is free */
    uint32_t flipped_region;
    uint32_t flipped_other; /* a second site, or the first again */
    uint32_t accesses;
    uint32_t items;
    uint32_t flipped_first_item; /* the lowest linear id */

    /* In bytes from the memory's edge, or for the other problems from its start. They saturate. */
    uint32_t flipped_nearest;
    uint32_t farthest;

    /* Of one access. `width` is its size, or the alignment that it lacks. */
    uint32_t width;
    uint32_t item;
    uint32_t other_item;
    uint32_t unused;
    uint64_t size;
    uint64_t distance;
};

/* The start and size of each block follow, in order. */
struct rewrite_report {
    uint32_t is_full;
    uint32_t is_open; /* the kernel may reach host memory that is no block */
    uint64_t block_count;
    struct rewrite_entry entries[REPORT_ENTRIES];
};

#endif
