/* SPDX-License-Identifier: MIT */
/*
 * A history records how the commands that are not yet over access one piece of memory, and finds
 * those that conflict with a new command. Two commands conflict if their bytes overlap, one writes,
 * and neither happens before the other.
 *
 * The tracker does not know which bytes of an argument a kernel touches. So a kernel conflicts only
 * with a transfer of the whole argument, and with another kernel only on the evidence in struct
 * touch.
 */
#ifndef VGCL_TRACKER_STATE_HISTORY_H
#define VGCL_TRACKER_STATE_HISTORY_H

#include "tracker/state/extent.h"
#include "tracker/state/order.h"

enum touch_kind {
    TOUCH_READ,
    TOUCH_WRITE,
    TOUCH_KERNEL_READ,
    TOUCH_KERNEL_MAY_WRITE,
    TOUCH_KERNEL_WRITE,
    TOUCH_FREE, /* it conflicts with everything, and is never recorded */
};

/* One command's use of some bytes. */
struct touch {
    enum touch_kind kind;
    bool is_of_image; /* the gaps between an image's rows belong to no kernel's argument */
    bool is_doubtful; /* a conflict with this touch may exist only in the tracker's model */
    struct extent extent;

    /* Evidence about kernels. */
    bool has_one_writer; /* only one command has written the memory, so a reader needs its output */
    uint64_t shape;      /* a hash of the launch's global offset and size */
    uint64_t values;     /* a hash of the non-memory arguments, if the kernel surely writes */

    /* For the report. */
    uint64_t call; /* the call's number among the calls from `stack` */
    log_id stack;
    log_id kernel;
    log_id signature;
    uint32_t argument;
};

static inline bool touch_is_kernels(const struct touch *touch)
{
    return touch->kind >= TOUCH_KERNEL_READ && touch->kind <= TOUCH_KERNEL_WRITE;
}

static inline bool touch_may_write(const struct touch *touch)
{
    return touch->kind != TOUCH_READ && touch->kind != TOUCH_KERNEL_READ;
}

/* How certain a conflict is, weakest first. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_IF_KERNELS_OVERLAP,
    EVIDENCE_IF_KERNEL_WRITES,
    EVIDENCE_SURE,
};

struct conflict {
    enum evidence evidence;
    struct range bytes;      /* the first bytes that both commands touch */
    struct command *command; /* the other command; borrowed */
    struct touch touch;      /* the other command's touch */
};

/* How surely two touches would conflict if unordered. If they would, sets `bytes`. */
enum evidence touches_conflict(const struct touch *old, const struct touch *new,
                               struct range *bytes);

/* NULL is an empty history. */
struct history;

struct search {
    const struct command *command; /* NULL for the host itself */
    uint64_t moment;               /* from history_now(); the search skips later records */
    void (*visit)(struct search *search, const struct conflict *conflict);
};

/* A logical time, which rises with each call of this function. */
uint64_t history_now(void);

/*
 * Calls `search->visit` for each conflict with `touch`. Of several ordered commands that make the
 * same access, it may visit only the last. Returns false if it gave up because searches have used
 * up their budget.
 */
bool history_search(struct history *history, const struct touch *touch, struct search *search);

/*
 * Records the touch, and creates *history if it is NULL. The command must have been submitted, and
 * not be held back by a user event.
 */
void history_record(struct history **history, const struct touch *touch, struct command *command);
void history_free(struct history *history);

/* Call before first use, and after a fork: it abandons the inherited state without reading it. */
void history_reset(void);

#endif
