/* SPDX-License-Identifier: MIT */
/* The stage for calls that set a kernel's arguments, or launch, clone or release a kernel. */
#include "tracker/state/kernels.h"
#include "tracker/base/mode.h"
#include "tracker/opencl/declarations.h"
#include "tracker/opencl/stage.h"
#include "tracker/state/objects.h"

#include <valgrind/memcheck.h>

static bool builds(enum entry_id id)
{
    return id == ENTRY_clBuildProgram || entry_points[id].result.type == TYPE_PROGRAM;
}

static void begin(struct call *call)
{
    uintptr_t kernel = (uintptr_t)call->arguments[0];
    uintptr_t launched = (uintptr_t)call_argument(call, ROLE_LAUNCHED);

    if (launched) {
        declarations_learn(&call->binding->loader, launched);
        kernels_use_arguments(launched, call->stack);
    } else if (builds(call_id(call))) {
        declarations_expire();
    } else if (call_has_role(call, ROLE_RELEASED) &&
               !objects_describe((struct handle){TYPE_KERNEL, kernel}).alive) {
        /* After the call, another thread may have a new kernel with this handle. */
        kernels_forget(kernel);
    }
}

static struct kernel_argument argument_of(const struct call *call)
{
    struct kernel_argument argument = {(uint32_t)call_argument(call, ROLE_ARGUMENT_INDEX),
                                       call_has_role(call, ROLE_POINTER_ARGUMENT), 0, 0};
    const void *bytes = as_pointer(call_argument(call, ROLE_ARGUMENT));

    if (argument.is_pointer && mode.has_model)
        argument.value = (uintptr_t)call_argument(call, ROLE_POINTER_ARGUMENT);
    if (call_argument(call, ROLE_ARGUMENT) && call_argument(call, ROLE_SIZE) == sizeof(void *))
        argument.value = call_element(call, call_position(call, ROLE_ARGUMENT), 0);
    if (bytes)
        argument.digest = key_add_bytes(0, bytes, (size_t)call_argument(call, ROLE_SIZE));
    /* A structure's padding would make Memcheck treat the digest as uninitialised. */
    if (mode.under_valgrind)
        VALGRIND_MAKE_MEM_DEFINED(&argument.digest, sizeof argument.digest);
    return argument;
}

static void widen(uintptr_t kernel)
{
    struct kernel_facts facts = kernels_facts(kernel);

    facts.reaches_blocks = true;
    kernels_set_facts(kernel, facts);
}

static void commit(struct call *call)
{
    uintptr_t kernel = (uintptr_t)call->arguments[0];

    if (call_has_role(call, ROLE_ARGUMENT_INDEX))
        kernels_set_argument(kernel, argument_of(call));
    else if (call_has_trait(call, TRAIT_WIDENS_KERNEL))
        widen(kernel);
    else if (call_id(call) == ENTRY_clCloneKernel)
        kernels_clone(kernel, (uintptr_t)call->result);
}

static bool wants(enum entry_id id)
{
    return entry_released_type(id) == TYPE_KERNEL || id == ENTRY_clCloneKernel || builds(id) ||
           (entry_traits[id] & TRAIT_WIDENS_KERNEL) ||
           (entry_points[id].roles & (ROLE_BIT(ROLE_ARGUMENT_INDEX) | ROLE_BIT(ROLE_LAUNCHED)));
}

const struct stage kernels_stage = {
    .roles = ALL_ROLES, .wants = wants, .begin = begin, .commit = commit};
