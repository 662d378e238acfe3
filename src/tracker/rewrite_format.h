/* SPDX-License-Identifier: MIT */
/*
 * The protocol and structures that the tracker, the rewriter and rewritten kernels share.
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

/* The kinds of field. A field's content is text, unless its comment names a structure. */
enum rewrite_tag {
    /*
     * The fields of a request to rewrite. A unit is the input of one compilation, and its fields
     * end with REWRITE_SOURCE.
     */
    REWRITE_DEVICE = 1, /* identifies the device's compiler */
    REWRITE_ADDRESS_BITS,
    REWRITE_LINK_OPTIONS, /* only if the units were linked */
    REWRITE_DIRECTORY,
    REWRITE_OPTIONS,
    REWRITE_HEADER_NAME,
    REWRITE_HEADER,
    REWRITE_SOURCE,

    /*
     * Empty, this field asks only for a unit to be preprocessed, as its headers may be gone by the
     * time it is linked. The reply has REWRITE_DEVICE and this field filled in. Later requests put
     * that reply before the unit's other fields.
     */
    REWRITE_PREPROCESSED,

    /*
     * A binary's hash, which asks for the cached reply for that binary. With REWRITE_KEY, the
     * request instead records that the binary belongs to that key's reply.
     */
    REWRITE_BINARY,

    /*
     * A probe, sent with REWRITE_OPTIONS, is a kernel that fills a buffer with text. If the kernel
     * ran, the tracker returns that text as REWRITE_ANSWER.
     */
    REWRITE_PROBE,
    REWRITE_ANSWER,

    /*
     * A reply is either a refusal, or else any link options, each unit's options and source, and
     * the fields after REWRITE_REFUSAL.
     */
    REWRITE_REFUSAL,
    REWRITE_KEY,
    REWRITE_KERNEL,    /* struct rewrite_kernel; its parameters and gaps follow */
    REWRITE_PARAMETER, /* struct rewrite_parameter */
    REWRITE_GAP,       /* an access that the kernel makes unchecked */
    REWRITE_SITE,      /* struct rewrite_site; sites are numbered from 0 */
    REWRITE_ARRAY,     /* the name of a variable or member; arrays are numbered from 1 */
};

/* A field's header. `size` bytes of content follow, and then one to eight bytes of zero. */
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

/* The field after `previous`, or the first for NULL. NULL at the end, or at a damaged field. */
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
    uint32_t looks_up; /* it follows pointers of unknown origin, so needs the shared blocks */

    /* For the sizes of its shadows; see struct rewrite_plan. */
    uint32_t header_words; /* the size of a slot's header; 0 if the kernel takes no slot */
    uint32_t cell_words;
    uint32_t local_size; /* bytes of local memory in the kernel's own variables */
    uint32_t local_uses;
    char name[];
};

/* Flags that say how a kernel may use memory. */
enum rewrite_use {
    REWRITE_READS = 1,
    REWRITE_WRITES = 2,
    REWRITE_MAY_WRITE = 4,

    /* For a parameter: an access may cover only part of a four-byte word, or of a two-byte half. */
    REWRITE_BY_HALF = 8,
    REWRITE_BY_BYTE = 16,

    /* For a site. */
    REWRITE_ATOMIC = 32,
    REWRITE_ASYNCHRONOUS = 64,
};

/* The base-2 logarithm of the number of bytes that share a cell (see struct rewrite_plan). */
static inline uint32_t rewrite_cell_shift(uint32_t uses)
{
    return uses & REWRITE_BY_BYTE ? 0 : uses & REWRITE_BY_HALF ? 1 : 2;
}

/*
 * After its original parameters, a rewritten kernel takes its report, and then a struct
 * rewrite_extent and a region for each original parameter that is not a value.
 *
 * The tracker turns the unwritten and race checks on by defining VGCL_UNWRITTEN and VGCL_RACES
 * ahead of the source. With either check, the report is followed by the arena, a struct
 * rewrite_plan and a ulong of 0; and each region is followed by a buffer or NULL, and a struct
 * rewrite_shadow.
 */
struct rewrite_parameter {
    enum { REWRITE_VALUE, REWRITE_BUFFER, REWRITE_LOCAL, REWRITE_IMAGE, REWRITE_SAMPLER } kind;
    uint32_t uses;
    char name[];
};

/*
 * One kind of access on one line of source. Three texts follow: the file's name, which may be
 * empty, the function's name, and the text of the line.
 */
struct rewrite_site {
    uint32_t line;
    uint32_t element; /* the size of the indexed element; 0 if not known */
    uint32_t axis;    /* for an image: 'x', 'y' or 'z'; otherwise 0 */
    uint32_t uses;

    /* The site's place among its function's barriers, which shows where a barrier is missing. */
    struct rewrite_phase {
        uint32_t barriers; /* the number of barriers before the site */
        uint32_t local_fences;
        uint32_t global_fences;
        uint32_t loop; /* identifies the outermost enclosing loop with a barrier; 0 for none */
    } phase;
};

/*
 * Constants that rewritten kernels need too. A region is a word that says which memory a pointer
 * may reach. Its bit fields are an argument's index plus 1 (or 0), an array's number (or 0), and
 * flags.
 */
#define REWRITE_CONSTANTS(X)                                                         \
    X(REGION_ARGUMENT, 0x3ff)                                                        \
    X(REGION_ARRAY_SHIFT, 10)                                                        \
    X(REGION_ARRAY, 0x7fffc00)                                                       \
    X(REGION_NO_READ, 0x8000000)                                                     \
    X(REGION_NO_WRITE, 0x10000000)                                                   \
    X(REGION_NULL, 0x20000000)                                                       \
    X(REGION_UNKNOWN, 0x40000000) /* the address has to be looked up */              \
    X(SAMPLER_UNCLAMPED, 1)       /* flags in the `size` of a sampler's extent */    \
    X(SAMPLER_NORMALISED, 2)                                                         \
    X(PROBLEM_BEFORE, 1)                                                             \
    X(PROBLEM_AFTER, 2)                                                              \
    X(PROBLEM_MISALIGNED, 3)                                                         \
    X(PROBLEM_FORBIDDEN, 4)                                                          \
    X(PROBLEM_STRAY, 5)    /* the address is in no memory that the kernel may use */ \
    X(PROBLEM_UNPROVEN, 6) /* likewise, but some such memory is unknown */           \
    X(PROBLEM_UNWRITTEN, 7)                                                          \
    X(PROBLEM_LOCAL_RACE, 8)                                                         \
    X(PROBLEM_GLOBAL_RACE, 9)                                                        \
    X(PROBLEM_GROUPS_RACE, 10)                                                       \
    X(PROBLEM_VOLATILE_RACE, 11)                                                     \
    X(PROBLEM_FENCED_RACE, 12) /* atomics and fences may order the accesses */       \
    X(PROBLEM_DIVERGENCE, 13)                                                        \
    X(PROBLEM_UNEQUAL_COPY, 14)                                                      \
    X(PROBLEM_NO_CELLS, 15) /* these five are misses: an access went unchecked */    \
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

/* The memory that an argument points into. Kernels see this as a ulong2. */
struct rewrite_extent {
    uint64_t before; /* how far into its memory the argument points */
    uint64_t size;
};

/*
 * The layout of the arena for one launch. Kernels see this as a uint8.
 *
 * The *arena* is a buffer of ulong words. It starts with a lock for each slot, a table of the slot
 * that each work-group has taken, and the slots. A *slot* is the shadow of one work-group's local
 * memory: a header, a "was written" byte for each byte of local memory, and cells. A *cell* records
 * the accesses to a few bytes. The cells of global memory come last. They identify work-items by
 * numbers that keep rising from launch to launch, so that older cells need no clearing.
 */
struct rewrite_plan {
    uint32_t first_number;
    uint32_t number_count;
    uint32_t group_count; /* entries in the table of work-groups; a multiple of 2 */
    uint32_t slot_count;
    uint32_t slot_words;
    uint32_t local_size; /* a multiple of 16 */
    uint32_t local_shift;
    uint32_t lock; /* what a slot's lock holds while this launch has the slot */
};

/* Where one argument's shadow is. Kernels see this as a uint4. */
struct rewrite_shadow {
    uint32_t offset; /* in the buffer of written bytes; or in the local memory that a slot covers */
    uint32_t cells;  /* the first word of its cells, or 0 if the memory cannot have a race */
    uint32_t followed; /* how many bytes have cells */
    uint32_t shift;    /* as rewrite_cell_shift() gives it, or SHADOW_IS_LOCAL */
};

/*
 * One problem that the kernel's work-items found. A `flipped_` member holds its value with the bits
 * inverted. ranges.cl has the same layout for this structure and the next.
 */
struct rewrite_entry {
    uint32_t key; /* PROBLEMS times a site, plus a problem; 0 if the entry is free */
    uint32_t flipped_region;
    uint32_t flipped_other; /* a second site, or the first again */
    uint32_t accesses;
    uint32_t items;
    uint32_t flipped_first_item; /* the lowest linear id */

    /*
     * The least and greatest distance in bytes: from the memory's edge for an overrun, and from its
     * start for other problems. Both saturate.
     */
    uint32_t flipped_nearest;
    uint32_t farthest;

    /* The rest describe one sample access. `width` is its size, or the alignment that it lacks. */
    uint32_t width;
    uint32_t item;
    uint32_t other_item;
    uint32_t unused;
    uint64_t size;
    uint64_t distance;
};

/* A launch's report. The start and size of each shared block follow it, in order. */
struct rewrite_report {
    uint32_t is_full;
    uint32_t is_open; /* the kernel may reach host memory outside the listed blocks */
    uint64_t block_count;
    struct rewrite_entry entries[REPORT_ENTRIES];
};

#endif
