/* SPDX-License-Identifier: MIT */
#include "tracker/api/track.h"

#include "tracker/api/call.h"
#include "tracker/api/process.h"
#include "tracker/guard/guard.h"
#include "tracker/host/arguments.h"

#define CALL(name, returned, ...)                                                             \
    __attribute__((noinline)) C_TYPE(returned)                                                \
        track_##name(PARAMETERS(__VA_ARGS__), const struct binding *binding)                  \
    {                                                                                         \
        typedef C_TYPE(returned) function(PARAMETERS(__VA_ARGS__));                           \
        uint64_t arguments[] = {NAMES(__VA_ARGS__)};                                          \
        struct call call;                                                                     \
                                                                                              \
        if (!call_begin(&call, ENTRY_##name, binding, arguments, __builtin_frame_address(0))) \
            return ((function *)binding->target)(STORED(__VA_ARGS__));                        \
        arguments_report_undefined(&call);                                                    \
        call.result = process.guard                                                           \
                          ? guard_call(&call)                                                 \
                          : (uint64_t)((function *)binding->target)(STORED(__VA_ARGS__));     \
        call_end(&call);                                                                      \
        arguments_report_short(&call);                                                        \
        return (C_TYPE(returned))call.result;                                                 \
    }
#include "tracker/api/entry_points.def"
