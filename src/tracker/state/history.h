/* SPDX-License-Identifier: MIT */
/*
 * What the commands that are not yet over do to one piece of memory, and which of them conflict
 * with a new command. Two commands conflict if their bytes overlap, one writes, and neither happens
 * before the other.
 *
 * Which bytes of its argument a kernel touches is not known. So a kernel conflicts only with a
 * transfer of the whole argument, and with another kernel only on the evidence listed below.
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
    bool is_of_image; /* so the gaps between its rows belong to no kernel's argument */
    bool is_doubtful; /* a conflict with it may be one only in the model */
    struct extent extent;

    /* Evidence about kernels. */
    bool has_one_writer; /* a kernel that reads has only one command's output to read */
    uint64_t shape;      /* a key for the launch's offset and size */
    uint64_t values;     /* a key for its arguments that are no memory, if it surely writes */

    /* For the report. */
    uint64_t call; /* its number among those of the stack */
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

/* From the weakest. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_IF_KERNELS_OVERLAP,
    EVIDENCE_IF_KERNEL_WRITES,
    EVIDENCE_SURE,
};

struct conflict {
    enum evidence evidence;
    struct range bytes;      /* the first that both touch */
    struct command *command; /* the other one; borrowed */
    struct touch touch;      /* likewise */
};

/* How two touches would conflict if nothing ordered them. Sets `bytes` if they would. */
enum evidence touches_conflict(const struct touch *old, const struct touch *new,
                               struct range *bytes);

/* NULL is an empty history. */
struct history;

struct search {
    const struct command *command; /* NULL for the host itself */
    uint64_t moment;               /* what was recorded after this history_now() is left out */
    void (*visit)(struct search *search, const struct conflict *conflict);
};

/* Rises with each call. */
uint64_t history_now(void);

/*
 * Visits the conflicts. Of several commands that do the same one after another, it may visit only
 * the last. Returns false if it gave up, as searches have taken more than their share of time.
 */
bool history_search(struct history *history, const struct touch *touch, struct search *search);

/* For a command that has been submitted, and that no user event holds back. */
void history_record(struct history **history, const struct touch *touch, struct command *command);
void history_free(struct history *history);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void history_reset(void);

#endif
