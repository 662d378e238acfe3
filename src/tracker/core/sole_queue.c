/* SPDX-License-Identifier: MIT */
#include "tracker/core/sole_queue.h"

#include "tracker/base/mode.h"
#include "tracker/checks/pairs.h"

#include <stdatomic.h>

#define ALWAYS_MODELLED 4096

static unsigned commands;
static atomic_bool skips_commands;
static atomic_bool has_no_events; /* in the model */
static atomic_bool has_gap;       /* a command was skipped since the last decoded call */
static atomic_bool is_unfinished; /* a skipped command may be unfinished */

static bool get(const atomic_bool *flag)
{
    return atomic_load_explicit(flag, memory_order_relaxed);
}

/* Writes only on a change, which is rare, so that threads can share the cache line. */
static void set(atomic_bool *flag, bool value)
{
    if (get(flag) != value)
        atomic_store_explicit(flag, value, memory_order_relaxed);
}

static bool drains_queue(const struct call *call)
{
    return call_argument(call, ROLE_BLOCKING) || call_has_trait(call, TRAIT_FINISHES);
}

bool sole_queue_skips(const struct call *call)
{
    const uint64_t needed = ROLE_BIT(ROLE_MAPPED) | ROLE_BIT(ROLE_UNMAPPED);

    if (!get(&skips_commands) || (call->entry->roles & needed))
        return false;
    if (call->entry->parameters[0].type == TYPE_EVENT || call_id(call) == ENTRY_clWaitForEvents)
        return get(&has_no_events);
    if (!call_has_trait(call, TRAIT_FINISHES) && !entry_is_command(call_id(call)))
        return false;
    set(&has_gap, true);
    set(&is_unfinished, !drains_queue(call));
    return true;
}

/* The skipped calls may have told the program that any earlier command is complete. */
void sole_queue_begin(struct call *call)
{
    if (!get(&has_gap))
        return;
    set(&has_gap, false);
    order_skip_commands();
    call->operation.follows_gap = true;
}

void sole_queue_end(const struct call *call)
{
    if (!mode.is_lean || !mode.has_model || (mode.chosen & ~CHECK_BIT(CHECK_OBJECTS)))
        return;
    bool is_sole = order_has_sole_queue();

    if (call->succeeded && get(&is_unfinished) && (!is_sole || drains_queue(call))) {
        if (!is_sole)
            pair_miss(call->stack, "to save time, the commands of the only queue so far were not "
                                   "followed; --check=order follows them all");
        set(&is_unfinished, false);
    }
    commands += call->operation.command && commands < ALWAYS_MODELLED;
    set(&has_no_events, !order_has_events());
    set(&skips_commands, commands == ALWAYS_MODELLED && is_sole && !order_may_stall() &&
                             !memory_has_maps() && !memory_has_blocks());
}

void sole_queue_reset(void)
{
    commands = 0;
    skips_commands = has_gap = is_unfinished = false;
}
