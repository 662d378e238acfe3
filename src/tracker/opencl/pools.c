/* SPDX-License-Identifier: MIT */
#include "tracker/opencl/pools.h"

#include "tracker/opencl/driver.h"
#include "tracker/state/objects.h"

#define DEEPEST_PARTITION 8
#define LONGEST_NAME 256

static uint64_t key_of_context(uintptr_t context)
{
    return key_add(key_add(key_of(TRACK_POOL), TYPE_CONTEXT), context);
}

/* A sub-device has no memory of its own. */
static uintptr_t root_of(const struct loader *loader, uintptr_t device)
{
    for (unsigned depth = 0; depth < DEEPEST_PARTITION &&
                             objects_describe((struct handle){TYPE_DEVICE, device}).created;
         depth++) {
        uintptr_t parent = 0;
        driver_ask(loader, ASK_DEVICE, device, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent);
        if (!parent)
            break;
        device = parent;
    }
    return device;
}

/* Replaces the devices by their distinct roots, and returns how many those are. */
static uint32_t find_roots(const struct loader *loader, uintptr_t *devices)
{
    uint32_t count = 0;

    for (size_t i = 0; i < MOST_DEVICES && devices[i]; i++) {
        uintptr_t root = root_of(loader, devices[i]);
        uint32_t at = 0;
        while (at < count && devices[at] != root)
            at++;
        if (at == count)
            devices[count++] = root;
    }
    return count;
}

static struct track_pool describe(const struct loader *loader, const uintptr_t *devices,
                                  uint32_t count)
{
    struct track_pool pool = {.devices = count};
    char name[LONGEST_NAME] = "";

    for (uint32_t i = 0; i < count; i++) {
        struct device_limits limits = driver_limits(loader, devices[i]);
        pool.capacity += limits.memory;
        pool.largest = limits.allocation > pool.largest ? limits.allocation : pool.largest;
    }
    if (count && driver_ask(loader, ASK_DEVICE, devices[0], CL_DEVICE_NAME, sizeof name - 1, name))
        pool.name = log_text(name);
    return pool;
}

log_id pool_learn(const struct call *call, uintptr_t context)
{
    const struct loader *loader = &call->binding->loader;
    unsigned list = call_position(call, ROLE_HANDLES);
    uintptr_t devices[MOST_DEVICES] = {0};
    uint64_t key = key_of(TRACK_POOL);

    if (list == call->entry->count)
        driver_ask(loader, ASK_CONTEXT, context, CL_CONTEXT_DEVICES, sizeof devices, devices);
    else
        for (size_t i = 0; i < call_list_length(call, list) && i < MOST_DEVICES; i++)
            devices[i] = call_element(call, list, i);
    uint32_t count = find_roots(loader, devices);
    for (uint32_t i = 0; i < count; i++)
        key ^= key_of(devices[i]);

    log_id id = log_find(key);
    if (!id) {
        struct track_pool pool = describe(loader, devices, count);
        id = log_append_once(key, TRACK_POOL, &pool, sizeof pool);
    }
    return pool_of_context(context) == id ? id : log_index_entry(key_of_context(context), id);
}

log_id pool_of_context(uintptr_t context)
{
    return log_find(key_of_context(context));
}

bool pool_has_shared_memory(const struct loader *loader, uintptr_t context, uint64_t flags)
{
    uintptr_t devices[MOST_DEVICES] = {0};
    cl_device_svm_capabilities has = 0;
    cl_device_svm_capabilities needs =
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
        (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
        (flags & CL_MEM_SVM_ATOMICS ? CL_DEVICE_SVM_ATOMICS : 0);

    return objects_describe((struct handle){TYPE_CONTEXT, context}).alive &&
           driver_ask(loader, ASK_CONTEXT, context, CL_CONTEXT_DEVICES, sizeof devices, devices) &&
           driver_ask(loader, ASK_DEVICE, devices[0], CL_DEVICE_SVM_CAPABILITIES, sizeof has,
                      &has) &&
           (has & needs) == needs;
}
