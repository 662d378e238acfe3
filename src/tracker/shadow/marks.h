/* SPDX-License-Identifier: MIT */
/*
 * Marks on host memory that the program must not touch for now, such as that of a transfer in
 * flight. No two marks overlap.
 *
 * A mark may *hide* its bytes: make them unaddressable, so that Memcheck or AddressSanitizer
 * reports an access at the line that makes it, with a name that tells vgcl which call the mark
 * belongs to. The mark on a transfer's source also has a checksum, for three reasons: a native run
 * has nothing else, the program may read a source, and Memcheck reports a read-modify-write
 * instruction as only a read.
 *
 * Callers hold the store's lock, and have turned Memcheck's reports off with mode_set_quiet().
 */
#ifndef VGCL_TRACKER_SHADOW_MARKS_H
#define VGCL_TRACKER_SHADOW_MARKS_H

#include "tracker/log_format.h"
#include "tracker/state/ranges.h"

/* Marks are split at each multiple of this, so that lifting part of a range costs little. */
#define MARK_STRIDE (UINT64_C(256) << 10)

enum mark_kind { MARK_DESTINATION, MARK_UNMAPPED, MARK_SOURCE };

/* What a mark is for, and which command it belongs to. */
struct mark_label {
    enum mark_kind kind;
    log_id stack;    /* of the call that enqueued the command */
    uint64_t serial; /* the same for all marks of one command */
    bool on_stack;
    uint64_t call; /* the call's number among the calls from `stack` */
};

enum mark_style {
    MARK_SUMMED,    /* only a checksum; for a source */
    MARK_HIDDEN,    /* its bytes are unaddressable */
    MARK_UNWRITTEN, /* likewise, and the driver has yet to give them their values */
    MARK_IN_USE,    /* likewise, and the driver may be at work on them */
};

enum mark_result {
    MARK_SET,
    MARK_INCOMPLETE, /* the sanitizer cannot hide its last bytes */
    MARK_ABSENT,     /* the memory is not addressable */
};

/* Marks the range, which must have no mark yet, and must not cross a multiple of MARK_STRIDE. */
enum mark_result marks_add(struct range range, struct mark_label label, enum mark_style style);

/* What became of a mark's memory. */
enum mark_fate {
    MARK_INTACT,
    MARK_READ_OFTEN,
    MARK_CHANGED,
    MARK_OVERWRITTEN, /* apparently by a system call, which has wiped the mark */
    MARK_GONE,
};

struct mark_outcome {
    struct range range; /* empty if there was no mark */
    struct mark_label label;
    enum mark_fate fate;
};

/*
 * Removes the whole of the first mark that overlaps the range, and says what became of its memory.
 * With `only_hidden`, takes the first mark that hides bytes of the range.
 */
struct mark_outcome marks_lift_first(struct range range, bool only_hidden);

/* The first part of the range that has no mark. */
struct range marks_first_gap(struct range range);

/* Whether the range has hidden bytes of a transfer's destination or of an unmapped region. */
bool marks_forbid_reading(struct range range);

/* Like shadow_is_addressable() and shadow_find_fault(), but hidden bytes count as addressable. */
bool marks_is_live(uint64_t address);
uint64_t marks_find_fault(struct range range);

/*
 * Tells Memcheck whether live memory is initialised. For hidden bytes, this takes effect when their
 * mark is lifted.
 */
void marks_set_defined(struct range range, bool is_defined);

/* Call before first use, and after a fork: it abandons the inherited state without reading it. */
void marks_reset(void);

#endif
