/* SPDX-License-Identifier: MIT */
/* A stage hears of each call that has one of its roles. core/life.c lists the stages. */
#ifndef VGCL_TRACKER_OPENCL_STAGE_H
#define VGCL_TRACKER_OPENCL_STAGE_H

#include "tracker/opencl/call.h"

#define ALL_ROLES UINT64_MAX

struct stage {
    uint64_t roles;

    /* If not NULL, whether it wants those calls after all. It is asked once for each function. */
    bool (*wants)(enum entry_id id);

    /* Any may be NULL. None may hold a lock while it calls the driver. */
    void (*begin)(struct call *call);
    void (*commit)(struct call *call);
    void (*abort)(struct call *call);
};

/* These keep the objects, the kernels and the ledger up to date, and log what the calls alone tell.
 */
extern const struct stage references_stage, creations_stage, deferrals_stage, queries_stage,
    kernels_stage, drivers_stage, failures_stage, allocations_stage, demands_stage;

#endif
