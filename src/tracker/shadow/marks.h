/* SPDX-License-Identifier: MIT */
/*
 * Marks on host memory that the program has to leave alone for now. No two overlap.
 *
 * A mark may make its bytes unaddressable, so that Memcheck or AddressSanitizer reports an access
 * on its own line, under a name that tells vgcl whose mark it is. A source's mark also has a
 * checksum: a native run has nothing else, a source may be read, and Memcheck takes an instruction
 * that reads and writes for one that only reads.
 *
 * Callers hold the store's lock, and keep Memcheck quiet.
 */
#ifndef VGCL_TRACKER_SHADOW_MARKS_H
#define VGCL_TRACKER_SHADOW_MARKS_H

#include "tracker/log_format.h"
#include "tracker/state/ranges.h"

/* A mark ends at each multiple of this, so that lifting part of a range costs little. */
#define MARK_STRIDE (UINT64_C(256) << 10)

enum mark_kind { MARK_DESTINATION, MARK_UNMAPPED, MARK_SOURCE };

/* Whose a mark is. */
struct mark_label {
    enum mark_kind kind;
    log_id stack;    /* of the call that enqueued the command */
    uint64_t serial; /* the same for all marks of one command */
    bool on_stack;
    uint64_t call; /* the number of that call among those of the stack */
};

enum mark_style {
    MARK_SUMMED,    /* only for a source */
    MARK_HIDDEN,    /* its bytes are unaddressable */
    MARK_UNWRITTEN, /* likewise, and the driver has yet to give them their values */
    MARK_IN_USE,    /* likewise, and the driver may be at work on them */
};

enum mark_result {
    MARK_SET,
    MARK_INCOMPLETE, /* the sanitizer cannot hide its last bytes */
    MARK_ABSENT,     /* the memory is not there */
};

/* For a range that has no mark, and does not cross a multiple of MARK_STRIDE. */
enum mark_result marks_add(struct range range, struct mark_label label, enum mark_style style);

/* What became of a mark's memory. */
enum mark_fate {
    MARK_INTACT,
    MARK_READ_OFTEN,
    MARK_CHANGED,
    MARK_OVERWRITTEN, /* by a system call, as far as can be told, which has wiped the mark */
    MARK_GONE,
};

struct mark_outcome {
    struct range range; /* empty if there was no mark */
    struct mark_label label;
    enum mark_fate fate;
};

/* Lifts the first mark that overlaps the range, whole; or only the first hidden one. */
struct mark_outcome marks_lift_first(struct range range, bool only_hidden);

/* The first part of the range that has no mark. */
struct range marks_first_gap(struct range range);

/* Whether an access to the range would be reported as one to a destination or an unmapped region.
 */
bool marks_forbid_reading(struct range range);

/* As shadow.h's functions, but marked memory counts as being there. */
bool marks_is_live(uint64_t address);
uint64_t marks_find_fault(struct range range);

/* Tells Memcheck whether live memory is initialised, now or when its mark is lifted. */
void marks_set_defined(struct range range, bool is_defined);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void marks_reset(void);

#endif
