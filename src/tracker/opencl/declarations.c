/* SPDX-License-Identifier: MIT */
#include "tracker/opencl/declarations.h"

#include "tracker/base/mode.h"
#include "tracker/opencl/driver.h"
#include "tracker/state/objects.h"

#define LONGEST_NAME 512
#define REMEMBERED 1024

/*
 * Some programs create a kernel for each launch, so signatures are remembered by program and name.
 * A slot has the upper half of its key, and a signature in the lower.
 */
static uint64_t remembered[REMEMBERED];
static unsigned builds;

void declarations_expire(void)
{
    __atomic_fetch_add(&builds, 1, __ATOMIC_RELAXED);
}

__attribute__((noinline)) static log_id ask_for_name(const struct loader *loader, uintptr_t kernel)
{
    char name[LONGEST_NAME] = "";

    return driver_ask(loader, ASK_KERNEL, kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name)
               ? log_text(name)
               : 0;
}

static bool ask_of_argument(const struct loader *loader, uintptr_t kernel, uint32_t index,
                            uint32_t property, size_t size, void *answer)
{
    return DRIVER(loader, ASK_ARGUMENT, kernel, index, property, size, (uintptr_t)answer, 0) ==
           CL_SUCCESS;
}

/* Most drivers answer only for a program that was built with -cl-kernel-arg-info. */
static bool ask_for_declaration(const struct loader *loader, uintptr_t kernel, uint32_t index,
                                struct declaration *declaration)
{
    char name[LONGEST_NAME] = "";

    if (!ask_of_argument(loader, kernel, index, CL_KERNEL_ARG_NAME, sizeof name - 1, name))
        return false;
    declaration->name = *name ? log_text(name) : 0;
    return true;
}

__attribute__((noinline)) static log_id ask_for_signature(const struct loader *loader,
                                                          uintptr_t kernel)
{
    struct signature signature = {0};
    bool is_told = true;

    driver_ask(loader, ASK_KERNEL, kernel, CL_KERNEL_NUM_ARGS, sizeof signature.count,
               &signature.count);
    if (signature.count > MOST_DECLARATIONS)
        signature.count = MOST_DECLARATIONS;
    for (uint32_t i = 0; is_told && i < signature.count; i++)
        is_told = ask_for_declaration(loader, kernel, i, &signature.declarations[i]);
    return log_intern(TRACK_SIGNATURE, &signature,
                      offsetof(struct signature, declarations) +
                          signature.count * sizeof *signature.declarations);
}

static log_id signature_of(const struct loader *loader, uintptr_t kernel, log_id name)
{
    uintptr_t program = 0;

    driver_ask(loader, ASK_KERNEL, kernel, CL_KERNEL_PROGRAM, sizeof program, &program);
    uint64_t key = key_add(key_add(key_of(program), (uint64_t)mode.forks << 32 | name),
                           __atomic_load_n(&builds, __ATOMIC_RELAXED));
    uint64_t *slot = &remembered[key % REMEMBERED];
    uint64_t found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);

    if (!found || found >> 32 != key >> 32) {
        found = key >> 32 << 32 | ask_for_signature(loader, kernel);
        __atomic_store_n(slot, found, __ATOMIC_RELEASE);
    }
    return (log_id)found;
}

struct kernel_facts declarations_learn(const struct loader *loader, uintptr_t kernel)
{
    struct kernel_facts facts = kernels_facts(kernel);

    if (facts.name || !objects_describe((struct handle){TYPE_KERNEL, kernel}).alive ||
        !(facts.name = ask_for_name(loader, kernel)))
        return facts;
    facts.signature = signature_of(loader, kernel, facts.name);
    kernels_set_facts(kernel, facts);
    return facts;
}
