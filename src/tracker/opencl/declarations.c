/* SPDX-License-Identifier: MIT */
#include "tracker/opencl/declarations.h"

#include "tracker/base/memory.h"
#include "tracker/base/mode.h"
#include "tracker/opencl/driver.h"
#include "tracker/opencl/prototype.h"
#include "tracker/state/objects.h"

#include <sys/mman.h>

#define LONGEST_NAME 512
#define REMEMBERED 1024

/*
 * Some programs create a kernel for each launch, so signatures are cached by program and name. A
 * slot holds the upper 32 bits of the key, with the signature's log_id in the lower 32.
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
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier access = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;

    if (!ask_of_argument(loader, kernel, index, CL_KERNEL_ARG_NAME, sizeof name - 1, name) ||
        !*name)
        return false;
    declaration->name = log_text(name);
    ask_of_argument(loader, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space);
    ask_of_argument(loader, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access);
    ask_of_argument(loader, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                    &qualifiers);
    if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT)
        declaration->size = sizeof(cl_mem);
    else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE &&
             ask_of_argument(loader, kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof name - 1, name))
        declaration->size = prototype_size_of(name);
    /* The kernels at the two ends of a pipe are meant to run at once. */
    if (qualifiers & CL_KERNEL_ARG_TYPE_PIPE)
        declaration->direction = DIRECTION_UNKNOWN;
    else if (access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        declaration->direction = DIRECTION_OUT;
    else if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY || space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
             ((qualifiers & CL_KERNEL_ARG_TYPE_CONST) && access != CL_KERNEL_ARG_ACCESS_READ_WRITE))
        declaration->direction = DIRECTION_IN;
    return true;
}

static void read_source(const struct loader *loader, uintptr_t program, log_id name,
                        struct signature *signature)
{
    size_t size = 0;

    DRIVER(loader, ASK_PROGRAM, program, CL_PROGRAM_SOURCE, 0, 0, (uintptr_t)&size);
    char *source = size > 1 ? memory_map(size + 1) : NULL;
    if (!source)
        return;
    if (driver_ask(loader, ASK_PROGRAM, program, CL_PROGRAM_SOURCE, size, source))
        prototype_read(source, log_content(name), signature);
    munmap(source, size + 1);
}

__attribute__((noinline)) static log_id
ask_for_signature(const struct loader *loader, uintptr_t program, uintptr_t kernel, log_id name)
{
    struct signature signature = {0};
    bool is_told = true;

    driver_ask(loader, ASK_KERNEL, kernel, CL_KERNEL_NUM_ARGS, sizeof signature.count,
               &signature.count);
    if (signature.count > MOST_DECLARATIONS)
        signature.count = MOST_DECLARATIONS;
    for (uint32_t i = 0; is_told && i < signature.count; i++)
        is_told = ask_for_declaration(loader, kernel, i, &signature.declarations[i]);
    if (!is_told && program)
        read_source(loader, program, name, &signature);
    return signature_intern(&signature);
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
        found = key >> 32 << 32 | ask_for_signature(loader, program, kernel, name);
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
