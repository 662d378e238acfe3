/* SPDX-License-Identifier: MIT */
#include "tracker/log/alert.h"

static PER_THREAD bool has_new_fault;
static bool is_handed_over;

__attribute__((noinline)) void vgcl_debug_stop(void)
{
    /* The compiler would drop the calls of an empty function. */
    __asm__ volatile("" ::: "memory");
}

void alert_note_counter(enum track_measure measure)
{
    static const bool is_fault[TRACK_MEASURES] = {
        [TRACK_OVER_RELEASED] = true,
        [TRACK_USED_AFTER_RELEASE] = true,
#define FAULT(id, ...) [TRACK_##id] = true,
#define SUSPECT(id, ...) [TRACK_##id] = true,
#include "tracker/checks.def"
    };

    if (mode.is_debugged && is_fault[measure])
        has_new_fault = true;
}

void alert_hand_over(void)
{
    if (has_new_fault)
        __atomic_store_n(&is_handed_over, true, __ATOMIC_RELEASE);
    has_new_fault = false;
}

void alert_if_noted(void)
{
    if (!__atomic_exchange_n(&is_handed_over, false, __ATOMIC_ACQUIRE) && !has_new_fault)
        return;
    has_new_fault = false;
    vgcl_debug_stop();
}
