/* SPDX-License-Identifier: MIT */
#include "tracker/checks/kernels.h"

#include "tracker/base/key.h"
#include "tracker/base/lock.h"
#include "tracker/base/table.h"
#include "tracker/checks/ask.h"
#include "tracker/checks/check.h"
#include "tracker/checks/objects.h"
#include "tracker/log/log.h"

#include <CL/cl.h>

struct kernel {
    uint64_t key;
    uint32_t end; /* of the indices that have had a memory object */
    log_id name;
};

/* Its key is made from its kernel's and its index. */
struct argument {
    uint64_t key;
    uintptr_t flipped_handle;
    uint32_t serial;
    log_id created;
};

static struct quick_lock lock;
static struct table kernels;
static struct table arguments;

static bool take_lock(void)
{
    if (quick_lock(&lock))
        return true;
    log_flag(TRACK_INTERRUPTED);
    return false;
}

static uint64_t argument_key(uintptr_t kernel, uint32_t index)
{
    return key_add(key_of(kernel), index);
}

/* An argument with no serial is removed. The caller holds the lock. */
static void store(uintptr_t kernel, uint32_t index, struct argument argument)
{
    struct argument *slot = table_find(&arguments, argument.key = argument_key(kernel, index));

    if (!argument.serial) {
        if (slot)
            table_remove(&arguments, slot);
        return;
    }
    struct kernel *owner = table_insert(&kernels, key_of(kernel));
    if (!owner || (!slot && !(slot = table_insert(&arguments, argument.key)))) {
        log_flag(TRACK_OVERFLOWED);
        return;
    }
    *slot = argument;
    if (owner->end <= index)
        owner->end = index + 1;
}

static uint32_t end_of(uintptr_t kernel)
{
    const struct kernel *found = table_find(&kernels, key_of(kernel));

    return found ? found->end : 0;
}

/* Finds the kernel's first memory object at or after *index. Returns false if there is none. */
static bool next_argument(uintptr_t kernel, uint32_t *index, struct argument *argument)
{
    const struct argument *found = NULL;

    if (!take_lock())
        return false;
    for (uint32_t end = end_of(kernel);
         *index < end && !(found = table_find(&arguments, argument_key(kernel, *index)));)
        ++*index;
    if (found)
        *argument = *found;
    quick_unlock(&lock);
    return found != NULL;
}

static void set(uintptr_t kernel, uint32_t index, struct argument argument)
{
    if (take_lock()) {
        store(kernel, index, argument);
        quick_unlock(&lock);
    }
}

static void forget(uintptr_t kernel)
{
    if (!take_lock())
        return;
    for (uint32_t index = end_of(kernel); index-- > 0;)
        store(kernel, index, (struct argument){0});
    struct kernel *found = table_find(&kernels, key_of(kernel));
    if (found)
        table_remove(&kernels, found);
    quick_unlock(&lock);
}

static struct handle handle_of(const struct argument *argument)
{
    return (struct handle){TYPE_MEM, ~argument->flipped_handle};
}

unsigned kernels_buffers(uintptr_t kernel, struct kernel_buffer *out, unsigned room)
{
    struct argument argument;
    unsigned count = 0;

    for (uint32_t index = 0; count < room && next_argument(kernel, &index, &argument); index++) {
        struct object_facts facts = objects_describe(handle_of(&argument));
        if (facts.alive && facts.serial == argument.serial)
            out[count++] = (struct kernel_buffer){index, ~argument.flipped_handle};
    }
    return count;
}

log_id kernels_name(const struct call *call, uintptr_t kernel)
{
    char name[512] = "";
    log_id id = 0;

    if (take_lock()) {
        const struct kernel *found = table_find(&kernels, key_of(kernel));
        id = found ? found->name : 0;
        quick_unlock(&lock);
    }
    if (id || !ask(call, ASK_KERNEL, kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name))
        return id;
    id = log_text(name);
    if (take_lock()) {
        struct kernel *found = table_insert(&kernels, key_of(kernel));
        if (found)
            found->name = id;
        quick_unlock(&lock);
    }
    return id;
}

/* A kernel holds no reference to its arguments, so the program has to, up to the launch. */
static void use_arguments(const struct call *call, uintptr_t kernel)
{
    struct argument argument;

    for (uint32_t index = 0; next_argument(kernel, &index, &argument); index++) {
        if (objects_describe(handle_of(&argument)).serial == argument.serial) {
            objects_use(handle_of(&argument), call->stack);
            continue;
        }
        /* Its handle has gone to another object since, which the kernel will get instead. */
        log_count(log_counter((struct track_subject){.measure = TRACK_USED_AFTER_RELEASE,
                                                     .object_type = TYPE_MEM,
                                                     .stack = call->stack,
                                                     .created = argument.created}),
                  1, 0);
        set(kernel, index, (struct argument){0});
    }
}

static void begin(struct call *call)
{
    if (call_argument(call, ROLE_LAUNCHED))
        use_arguments(call, (uintptr_t)call_argument(call, ROLE_LAUNCHED));
    /* After the call, another thread may have a new kernel with this handle. */
    else if (call_id(call) == ENTRY_clReleaseKernel &&
             !objects_describe((struct handle){TYPE_KERNEL, (uintptr_t)call->arguments[0]}).alive)
        forget((uintptr_t)call->arguments[0]);
}

static void set_argument(const struct call *call)
{
    struct argument argument = {0};

    if (call_argument(call, ROLE_ARGUMENT) && call_argument(call, ROLE_SIZE) == sizeof(cl_mem)) {
        uintptr_t value = call_element(call, call_position(call, ROLE_ARGUMENT), 0);
        struct object_facts facts = objects_describe((struct handle){TYPE_MEM, value});
        argument = (struct argument){0, ~value, facts.alive ? facts.serial : 0, facts.created};
    }
    set((uintptr_t)call->arguments[0], (uint32_t)call_argument(call, ROLE_ARGUMENT_INDEX),
        argument);
}

static void commit(struct call *call)
{
    struct argument argument;

    if (call->entry->roles & ROLE_BIT(ROLE_ARGUMENT_INDEX))
        set_argument(call);
    for (uint32_t index = 0; call_id(call) == ENTRY_clCloneKernel &&
                             next_argument((uintptr_t)call->arguments[0], &index, &argument);
         index++)
        set((uintptr_t)call->result, index, argument);
}

void kernels_reset(void)
{
    lock = (struct quick_lock){0};
    kernels = (struct table){.slot_size = sizeof(struct kernel)};
    arguments = (struct table){.slot_size = sizeof(struct argument)};
}

static bool wants(enum entry_id id)
{
    return id == ENTRY_clReleaseKernel || id == ENTRY_clCloneKernel ||
           (entry_points[id].roles & (ROLE_BIT(ROLE_ARGUMENT_INDEX) | ROLE_BIT(ROLE_LAUNCHED)));
}

const struct stage kernels_stage = {.roles = ~0U, .wants = wants, .begin = begin, .commit = commit};
