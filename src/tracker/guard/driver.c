/* SPDX-License-Identifier: MIT */
#include "tracker/guard/driver.h"

#include "tracker/api/process.h"
#include "tracker/api/signature.h"

#include <valgrind/valgrind.h>

#define AS_INDEXED(word, n) (PICK_C_TYPE word) end[-(n)] /* NOLINT(bugprone-macro-parentheses) */

/* Each calls a function of its entry point's type, with the arguments that lie before `end`. */
#define CALL(name, result, ...)                                                      \
    static uint64_t invoke_##name(any_function target, const uint64_t *end)          \
    {                                                                                \
        typedef C_TYPE(result) function(PARAMETERS(__VA_ARGS__));                    \
        return (uint64_t)((function *)target)(EACH(AS_INDEXED, COMMA, __VA_ARGS__)); \
    }
#include "tracker/api/entry_points.def"

static uint64_t (*const invokers[ENTRY_COUNT])(any_function, const uint64_t *) = {
#define CALL(name, ...) invoke_##name,
#include "tracker/api/entry_points.def"
};

void driver_set_quiet(bool quiet)
{
    if (process.under_valgrind && quiet)
        VALGRIND_DISABLE_ERROR_REPORTING;
    else if (process.under_valgrind)
        VALGRIND_ENABLE_ERROR_REPORTING;
}

static uint64_t invoke(enum entry_id id, any_function target, const uint64_t *arguments, bool loud)
{
    struct call_mark mark = {&entry_points[id], target, ~arguments[0]};

    call_swap_mark(&mark);
    if (loud)
        driver_set_quiet(false);
    uint64_t result = invokers[id](target, arguments + entry_points[id].count);
    if (loud)
        driver_set_quiet(true);
    call_swap_mark(&mark);
    return result;
}

uint64_t driver_forward(const struct request *request)
{
    return invoke(call_id(request->call), request->call->binding->target, request->arguments, true);
}

uint64_t driver_call(const struct loader *loader, enum question question, const uint64_t *arguments)
{
    enum entry_id id = question_entries[question];
    bool may_call_back = question == ASK_FLUSH || question == ASK_RELEASE_MEM ||
                         question == ASK_RELEASE_QUEUE || question == ASK_SET_STATUS;

    if (loader->functions[question])
        return invoke(id, loader->functions[question], arguments, may_call_back);
    return entry_points[id].result.role == ROLE_STATUS ? (uint64_t)CL_INVALID_OPERATION : 0;
}

bool driver_ask(const struct loader *loader, enum question question, uintptr_t handle,
                uint32_t property, size_t size, void *answer)
{
    return DRIVER(loader, question, handle, property, size, (uintptr_t)answer, 0) == CL_SUCCESS;
}

cl_int driver_status(const struct loader *loader, uintptr_t event)
{
    cl_int status = CL_INVALID_EVENT;

    driver_ask(loader, ASK_EVENT, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status);
    return status;
}
