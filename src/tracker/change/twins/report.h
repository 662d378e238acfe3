/* SPDX-License-Identifier: MIT */
/*
 * The buffer in which one launch of a twin records its faults, and what it takes to log them. From
 * the launch until it is read, the log counts the kernel as unchecked.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_REPORT_H
#define VGCL_TRACKER_CHANGE_TWINS_REPORT_H

#include "tracker/change/twins/twins.h"

struct report_argument {
    unsigned kind; /* these two as in struct rewrite_parameter */
    unsigned uses;
    struct view *view;  /* only until the launch has been enqueued; or NULL */
    struct range range; /* of the view in its allocation, or of a local argument from 0 on */
    log_id created;
    struct rewrite_extent extent;
    uint32_t region;

    /* For shadows.c. */
    struct rewrite_shadow shadow;
    uint64_t first_cell;     /* of its allocation */
    struct written *written; /* held, or NULL */
    struct snapshot before;  /* of its allocation, as the launch began */
    bool is_being_read;
    uint64_t erasures;
};

struct report {
    struct rewriting *rewriting;
    uintptr_t flipped_buffer;
    bool is_reusable; /* it is as empty as a new one */
    bool has_gaps;    /* some accesses are not checked */

    uint64_t call; /* its number among those of the stack */
    log_id stack;
    log_id kernel;
    log_id signature;
    log_id unread; /* the counter */
    uint64_t offset[3];
    uint64_t size[3];
    uint64_t group_size[3]; /* 0 where the driver chooses */
    uint32_t dimensions;

    struct rewrite_plan plan;
    struct arena *arena; /* held, or NULL */
    bool has_taken_arena;

    uint32_t argument_count;
    struct report_argument arguments[];
};

/*
 * `is_open` is as in struct rewrite_report. NULL if it cannot be made. This and report_free() take
 * the store's lock themselves.
 */
struct report *report_new(const struct twin *twin, const struct call *call, uint32_t argument_count,
                          bool is_open);

/* Accepts NULL. */
void report_free(struct report *report);

/* The launch has been enqueued. */
void report_expect(struct report *report);

/* Logs what the kernel found. It calls no driver. */
void report_judge(struct report *report, const struct rewrite_report *content);

/* entries.c: the same for one of its entries. */
void report_log_entry(const struct report *report, const struct rewrite_entry *entry);

/* The counter of a miss of this kernel's. `reason` is a text. */
log_id report_miss(enum track_measure measure, log_id stack, log_id kernel, log_id reason);

#endif
