/* SPDX-License-Identifier: MIT */
#include "tracker/core/extensions.h"

#include "tracker/core/wrappers.h"
#include "tracker/log/log.h"

#include <string.h>

/* By OpenCL's naming conventions, such functions neither create nor release an object. */
static bool is_harmless(const char *name)
{
    static const char *const prefixes[] = {"clGet", "clSet", "clIcd", "clLog", "clUnload"};

    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

void extensions_note_unknown(const char *name, log_id stack)
{
    if (!is_harmless(name))
        log_count(log_counter((struct track_subject){.measure = TRACK_UNKNOWN_EXTENSION,
                                                     .stack = stack,
                                                     .detail = log_text(name)}),
                  1, 0);
}

static void commit(struct call *call)
{
    const char *name = as_pointer(call_argument(call, ROLE_FUNCTION_NAME));
    enum entry_id id = name ? entry_point_named(name) : ENTRY_COUNT;
    struct binding binding = {(any_function)as_pointer(call->result), call->binding->loader};

    if (id < ENTRY_COUNT)
        call->result = (uintptr_t)binding_wrap(id, &binding);
    else if (name)
        extensions_note_unknown(name, call->stack);
}

const struct stage extensions_stage = {
    .roles = ROLE_BIT(ROLE_FUNCTION),
    .commit = commit,
};
