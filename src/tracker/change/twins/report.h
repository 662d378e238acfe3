/* SPDX-License-Identifier: MIT */
/*
 * A report is the device buffer in which one launch of a twin records its faults, with the facts
 * needed to log them. From the launch until the report is read, the log counts the kernel as
 * unchecked.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_REPORT_H
#define VGCL_TRACKER_CHANGE_TWINS_REPORT_H

#include "tracker/change/twins/twins.h"

struct report_argument {
    unsigned kind; /* `kind` and `uses` are as in struct rewrite_parameter */
    unsigned uses;
    struct view *view;  /* only until the launch has been enqueued; or NULL */
    struct range range; /* of the view in its allocation, or of a local argument from 0 on */
    log_id created;
    struct rewrite_extent extent;
    uint32_t region;

    /* For shadows.c. */
    struct rewrite_shadow shadow;
    uint64_t first_cell;     /* where its allocation's cells start in the arena */
    struct written *written; /* a counted reference, or NULL */
    struct snapshot before;  /* its allocation's written bytes as the launch began */
    bool is_being_read;
    uint64_t erasures;
};

struct report {
    struct rewriting *rewriting;
    uintptr_t flipped_buffer;
    bool is_reusable; /* the buffer is as empty as a new one */
    bool has_gaps;    /* some accesses are not checked */

    uint64_t call; /* the call's ordinal among the calls with this stack */
    log_id stack;
    log_id kernel;
    log_id signature;
    log_id unread; /* the counter that shows the kernel as unchecked meanwhile */
    uint64_t offset[3];
    uint64_t size[3];
    uint64_t group_size[3]; /* 0 where the driver chooses */
    uint32_t dimensions;

    struct rewrite_plan plan;
    struct arena *arena; /* a counted reference, or NULL */
    bool has_taken_arena;

    uint32_t argument_count;
    struct report_argument arguments[];
};

/*
 * Returns a report for report_free(), or NULL on failure. `is_open` says that the kernel may reach
 * host memory outside any shared block. Both functions take the store's lock themselves.
 */
struct report *report_new(const struct twin *twin, const struct call *call, uint32_t argument_count,
                          bool is_open);

/* Accepts NULL. */
void report_free(struct report *report);

/* Call once the launch is enqueued. Counts the kernel as unchecked until report_judge(). */
void report_expect(struct report *report);

/* Logs what the kernel found. The caller holds the store's lock; the driver is not called. */
void report_judge(struct report *report, const struct rewrite_report *content);

/* ---- entries.c */

/* Logs one entry of the report. */
void report_log_entry(const struct report *report, const struct rewrite_entry *entry);

/* The counter for a miss in this kernel, not yet incremented. `reason` is a text in the log. */
log_id report_miss(enum track_measure measure, log_id stack, log_id kernel, log_id reason);

#endif
