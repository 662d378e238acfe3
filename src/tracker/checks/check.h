/* SPDX-License-Identifier: MIT */
/* A check hears of each call that has one of its roles. To add one, list it in api/call.c too. */
#ifndef VGCL_TRACKER_CHECKS_CHECK_H
#define VGCL_TRACKER_CHECKS_CHECK_H

#include "tracker/api/call.h"

struct stage {
    uint32_t roles;

    /*
     * If not NULL, whether it wants those calls after all. It is
     * asked once for each entry point.
     */
    bool (*wants)(enum entry_id id);
    /* Any may be NULL. None may wait for the program, or hold a lock while it asks the driver. */
    void (*begin)(struct call *call);
    void (*commit)(struct call *call);
    void (*abort)(struct call *call);
};

extern const struct stage callbacks_stage, late_releases_stage, references_stage, creations_stage,
    mappings_stage, freed_mappings_stage, queries_stage, drivers_stage, extensions_stage,
    kernels_stage, failures_stage, launches_stage, arguments_stage, extents_stage, in_flight_stage;

/* Whether a callback has been given the object that this call makes, and has counted it. */
bool callbacks_have_created(struct call *call);
void callbacks_after_fork(void);

/* The program has fetched a function that the table does not have. */
void extensions_note_unknown(const char *name, log_id stack);

/* Lets go of all that is known, without looking at it. */
void mappings_reset(void);
void launches_reset(void);
void extents_reset(void);

#endif
