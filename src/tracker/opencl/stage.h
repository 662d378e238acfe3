/* SPDX-License-Identifier: MIT */
/*
 * A stage is a set of hooks that run around each call that has any of the stage's roles.
 * core/life.c lists the stages in order.
 */
#ifndef VGCL_TRACKER_OPENCL_STAGE_H
#define VGCL_TRACKER_OPENCL_STAGE_H

#include "tracker/opencl/call.h"

#define ALL_ROLES UINT64_MAX

struct stage {
    uint64_t roles;

    /* Optional: returns false to skip a function despite its roles. Called once per function. */
    bool (*wants)(enum entry_id id);

    /* Any may be NULL. None may hold a lock while it calls the driver. */
    void (*begin)(struct call *call);
    void (*commit)(struct call *call);
    void (*abort)(struct call *call);
};

/*
 * These stages keep the state of objects, kernels and the device memory ledger up to date, and log
 * what can be told from the calls alone.
 */
extern const struct stage references_stage, creations_stage, deferrals_stage, queries_stage,
    kernels_stage, drivers_stage, failures_stage, allocations_stage, demands_stage;

#endif
