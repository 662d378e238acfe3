/* SPDX-License-Identifier: MIT */
/*
 * Watches host memory that the program has to leave alone for now.
 *
 * Under Valgrind, strips of it are marked unaddressable, so that Memcheck reports the program's
 * access on its own line. It reports the driver's too, at about 60 ns a byte, which is why there
 * are only strips. One spot stays unmarked, and shows whether the memory has been freed. A source
 * is also summed before and after: a native run has no marks, and Memcheck takes an instruction
 * that reads and writes for one that only reads.
 *
 * Callers hold one lock for all watches, and keep Memcheck quiet.
 */
#ifndef VGCL_TRACKER_HOST_WATCH_H
#define VGCL_TRACKER_HOST_WATCH_H

#include "tracker/host/range.h"

#define MOST_MARKED_BYTES 8192
#define MOST_STRIPS 18

enum watch_kind {
    WATCH_SOURCE,
    WATCH_DESTINATION,
    WATCH_BACKING,  /* of a buffer that a command uses: it only must not be freed */
    WATCH_UNMAPPED, /* the driver's own, which it may free */
};

struct watch {
    enum watch_kind kind;
    uintptr_t flipped_start; /* so that it keeps no lost block reachable */
    size_t size;
    log_id stack;
    log_id created;        /* the buffer, for WATCH_BACKING */
    bool others_may_write; /* a device, or an earlier command */

    /* Set by watch_begin(). */
    bool active;
    bool on_stack;
    bool is_block; /* a whole heap block that is too small for a spot */
    bool summed;
    uint64_t sum;
    intptr_t spot;       /* from the start; it may lie just outside */
    unsigned long block; /* Memcheck's name for the range, if there are strips */
    unsigned strip_count;
    struct strip {
        size_t offset;
        size_t size;
    } strips[MOST_STRIPS];
    unsigned char saved_bits[MOST_MARKED_BYTES]; /* what Memcheck knew of the strips */
};

static inline uintptr_t watch_start(const struct watch *watch)
{
    return ~watch->flipped_start;
}

static inline bool watch_overlaps(const struct watch *watch, uintptr_t start, size_t size)
{
    return size && start < watch_start(watch) + watch->size && watch_start(watch) < start + size;
}

void watch_begin(struct watch *watch);

/*
 * Each takes the marks off an active watch. The first also logs it if the memory has gone or
 * changed. `spot_is_marked` says that another watch covers this one's spot.
 */
void watch_end(struct watch *watch, bool spot_is_marked);
void watch_drop(struct watch *watch, bool spot_is_marked);

/* Logs that such memory has gone, and has Memcheck say what became of it. */
void watch_report_gone(enum watch_kind kind, uintptr_t start, log_id stack, log_id created);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void watch_reset(void);

#endif
