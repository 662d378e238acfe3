/* SPDX-License-Identifier: MIT */
#include "tracker/state/kernels.h"

#include "tracker/base/key.h"
#include "tracker/base/lock.h"
#include "tracker/base/table.h"
#include "tracker/log/log.h"
#include "tracker/state/objects.h"

struct kernel {
    uint64_t key;
    uint32_t end; /* one more than the highest index that has been set */
    struct kernel_facts facts;
};

/* `key` is made from the kernel's key and the argument's index. */
struct argument {
    uint64_t key;
    uintptr_t flipped_handle; /* 0 if the argument is not memory */
    uint64_t digest;          /* non-zero exactly if the argument is not memory */
    uint32_t serial;          /* 0 for a pointer */
    log_id created;
};

static struct quick_lock lock;
static struct table kernels;
static struct table arguments;

static uint64_t argument_key(uintptr_t kernel, uint32_t index)
{
    return key_add(key_of(kernel), index);
}

/* Storing a zeroed argument removes the entry. The caller holds the lock. */
static void store(uintptr_t kernel, uint32_t index, struct argument argument)
{
    struct argument *slot = table_find(&arguments, argument.key = argument_key(kernel, index));

    if (!argument.flipped_handle && !argument.digest) {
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

static const struct argument *find(uintptr_t kernel, uint32_t index, bool only_memory)
{
    const struct argument *found = table_find(&arguments, argument_key(kernel, index));

    return found && (found->flipped_handle || !only_memory) ? found : NULL;
}

/* Finds the kernel's first argument at or after *index. Returns false if there is none. */
static bool next_argument(uintptr_t kernel, uint32_t *index, bool only_memory,
                          struct argument *argument)
{
    const struct argument *found = NULL;

    if (!lock_or_flag(&lock))
        return false;
    for (uint32_t end = end_of(kernel);
         *index < end && !(found = find(kernel, *index, only_memory));)
        ++*index;
    if (found)
        *argument = *found;
    quick_unlock(&lock);
    return found != NULL;
}

static void set(uintptr_t kernel, uint32_t index, struct argument argument)
{
    if (lock_or_flag(&lock)) {
        store(kernel, index, argument);
        quick_unlock(&lock);
    }
}

void kernels_forget(uintptr_t kernel)
{
    if (!lock_or_flag(&lock))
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

void kernels_set_argument(uintptr_t kernel, struct kernel_argument argument)
{
    struct object_facts facts = {0};

    if (!argument.is_pointer)
        facts = objects_describe((struct handle){TYPE_MEM, argument.value});
    bool is_memory = argument.is_pointer ? argument.value != 0 : facts.alive && facts.serial;
    set(kernel, argument.index,
        (struct argument){0, is_memory ? ~argument.value : 0,
                          is_memory ? 0 : key_of(argument.digest), facts.serial, facts.created});
}

bool kernels_next_argument(uintptr_t kernel, struct kernel_argument *found)
{
    struct argument argument;

    for (; next_argument(kernel, &found->index, true, &argument); found->index++) {
        struct object_facts facts = {.alive = true};
        if (argument.serial)
            facts = objects_describe(handle_of(&argument));
        found->is_pointer = !argument.serial;
        found->value = ~argument.flipped_handle;
        if (facts.alive && facts.serial == argument.serial)
            return true;
    }
    return false;
}

uint32_t kernels_first_unset(uintptr_t kernel)
{
    struct argument argument;
    uint32_t unset = 0;

    for (uint32_t index = 0; next_argument(kernel, &index, false, &argument) && index == unset;)
        index = ++unset;
    return unset;
}

uint64_t kernels_digest(uintptr_t kernel)
{
    struct argument argument;
    uint64_t digest = 0;

    for (uint32_t index = 0; next_argument(kernel, &index, false, &argument); index++)
        if (argument.digest)
            digest = key_add(digest, argument.digest);
    return digest;
}

log_id signature_intern(const struct signature *signature)
{
    return log_intern(TRACK_SIGNATURE, signature,
                      offsetof(struct signature, declarations) +
                          signature->count * sizeof *signature->declarations);
}

struct declaration signature_at(log_id id, uint32_t index)
{
    const struct signature *signature = id ? log_content(id) : NULL;

    return signature && index < signature->count ? signature->declarations[index]
                                                 : (struct declaration){0};
}

struct kernel_facts kernels_facts(uintptr_t kernel)
{
    struct kernel_facts facts = {0};

    if (lock_or_flag(&lock)) {
        const struct kernel *found = table_find(&kernels, key_of(kernel));
        facts = found ? found->facts : facts;
        quick_unlock(&lock);
    }
    return facts;
}

void kernels_set_facts(uintptr_t kernel, struct kernel_facts facts)
{
    if (!lock_or_flag(&lock))
        return;
    struct kernel *found = table_insert(&kernels, key_of(kernel));
    if (found)
        found->facts = facts;
    else
        log_flag(TRACK_OVERFLOWED);
    quick_unlock(&lock);
}

void kernels_use_arguments(uintptr_t kernel, log_id stack)
{
    struct argument argument;

    for (uint32_t index = 0; next_argument(kernel, &index, true, &argument); index++) {
        if (!argument.serial)
            continue;
        struct object_facts facts = objects_use_memory(handle_of(&argument).value);
        if (facts.serial == argument.serial) {
            if (!facts.alive)
                objects_use_as_argument(handle_of(&argument), stack, kernels_facts(kernel).name,
                                        index);
            continue;
        }
        /* The handle has since been reused for another object, which the kernel gets instead. */
        log_count_fault((struct track_subject){.measure = TRACK_USED_AFTER_RELEASE,
                                               .object_type = TYPE_MEM,
                                               .stack = stack,
                                               .created = argument.created,
                                               .detail = kernels_facts(kernel).name,
                                               .number = (int32_t)index},
                        log_calls(stack));
        set(kernel, index, (struct argument){.digest = 1});
    }
}

void kernels_clone(uintptr_t kernel, uintptr_t clone)
{
    struct argument argument;

    for (uint32_t index = 0; next_argument(kernel, &index, false, &argument); index++)
        set(clone, index, argument);
    kernels_set_facts(clone, kernels_facts(kernel));
}

void kernels_reset(void)
{
    lock = (struct quick_lock){0};
    kernels = (struct table){.slot_size = sizeof(struct kernel)};
    arguments = (struct table){.slot_size = sizeof(struct argument)};
}
