/* SPDX-License-Identifier: MIT */
#include "tracker/core/track.h"

#include "tracker/change/guard/guard.h"
#include "tracker/core/life.h"
#include "tracker/shadow/report.h"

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
        report_undefined(&call.operation);                                                    \
        call.result = mode.is_guarded                                                         \
                          ? guard_call(&call)                                                 \
                          : (uint64_t)((function *)binding->target)(STORED(__VA_ARGS__));     \
        call_end(&call);                                                                      \
        report_host_overrun(&call.operation);                                                 \
        return (C_TYPE(returned))call.result;                                                 \
    }
#include "tracker/opencl/entry_points.def"
