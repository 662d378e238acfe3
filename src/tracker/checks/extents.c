/* SPDX-License-Identifier: MIT */
/* Under Valgrind or AddressSanitizer, checks that the memory given to a call is all addressable. */
#include "tracker/checks/observer.h"
#include "tracker/shadow/marks.h"

static void require_on_host(struct operation *operation, const struct access *access)
{
    struct range span = extent_span(&access->host);
    /* Memory that the call copies at once must not be a pending transfer's destination either. */
    bool is_early = access->kind == ACCESS_COPIED && marks_forbid_reading(span);
    uint64_t fault = range_is_empty(span) || is_early ? 0 : marks_find_fault(span);

    if (is_early)
        fault = span.start;
    if (fault)
        operation->complaints.overrun =
            (struct host_overrun){(uintptr_t)fault, (size_t)(span.end - fault), false};
}

/* A driver pads a block of shared memory, so its end is known only from the call that made it. */
static void require_within_block(struct operation *operation, const struct access *access)
{
    const struct allocation *block = access->view->allocation;
    struct range excess = {block->size, extent_span(&access->device).end};

    if (!range_is_empty(excess))
        operation->complaints.overrun = (struct host_overrun){
            (uintptr_t)extent_span(&block->host).end, range_size(excess), true};
}

/* Only a call that has succeeded has sizes that can be trusted. A map's memory is the driver's. */
static void after(struct operation *operation)
{
    if (!operation->has_succeeded || operation->kind == OPERATION_MAP)
        return;
    FOR_EACH_ACCESS(access, operation) {
        require_on_host(operation, access);
        if (access->view && allocation_is_block(access->view->allocation))
            require_within_block(operation, access);
    }
}

const struct observer extents_observer = {.after = after};
