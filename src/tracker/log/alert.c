/* SPDX-License-Identifier: MIT */
#include "tracker/log/alert.h"

static PER_THREAD bool has_new_fault;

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

void alert_if_noted(void)
{
    if (!has_new_fault)
        return;
    has_new_fault = false;
    vgcl_debug_stop();
}
