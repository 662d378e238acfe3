/* SPDX-License-Identifier: MIT */
#include "tracker/checks/ask.h"

#include "tracker/api/process.h"
#include "tracker/guard/guard.h"

bool ask(const struct call *call, enum question question, uintptr_t handle, uint32_t property,
         size_t size, void *answer)
{
    typedef int32_t get_info(uintptr_t, uint32_t, size_t, void *, size_t *);
    get_info *function = (get_info *)call->binding->loader.functions[question];

    call_set_asking(true);
    bool answered = function && function(handle, property, size, answer, NULL) == 0;
    call_set_asking(false);
    if (answered && question == ASK_MEM && process.guard)
        guard_correct_answer(handle, property, answer);
    return answered;
}

void ask_to_wait(const struct call *call, uintptr_t event)
{
    typedef int32_t wait_for_events(uint32_t, const uintptr_t *);
    wait_for_events *function = (wait_for_events *)call->binding->loader.functions[ASK_WAIT];

    call_set_asking(true);
    if (function)
        function(1, &event);
    call_set_asking(false);
}

uintptr_t ask_for_function(const struct call *call, uintptr_t platform, const char *name)
{
    typedef uintptr_t get_address(uintptr_t, const char *);
    get_address *function = (get_address *)call->binding->loader.functions[ASK_EXTENSION];

    call_set_asking(true);
    uintptr_t address = function ? function(platform, name) : 0;
    call_set_asking(false);
    return address;
}
