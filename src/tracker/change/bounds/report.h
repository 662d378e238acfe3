/* SPDX-License-Identifier: MIT */
/*
 * The buffer in which one launch of a twin records its faults, and what it takes to log them. From
 * the launch until it is read, the log counts the kernel as unchecked.
 */
#ifndef VGCL_TRACKER_CHANGE_BOUNDS_REPORT_H
#define VGCL_TRACKER_CHANGE_BOUNDS_REPORT_H

#include "tracker/change/bounds/twins.h"

struct report {
    struct rewriting *rewriting;
    uintptr_t flipped_buffer;
    bool is_reusable; /* it is as empty as a new one */

    log_id stack;
    log_id kernel;
    log_id signature;
    log_id unread; /* the counter */
    uint64_t offset[3];
    uint64_t size[3];
    uint32_t dimensions;

    uint32_t argument_count;
    log_id created[]; /* for each argument that has memory */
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

/* The counters of launches that were not checked at all, and not in full. `reason` is a text. */
log_id report_unchecked(log_id stack, log_id kernel, log_id reason);
log_id report_partly_checked(log_id stack, log_id kernel, log_id reason);

#endif
