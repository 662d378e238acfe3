/* SPDX-License-Identifier: MIT */
#include "tracker/opencl/drivers.h"

#include "tracker/base/lock.h"
#include "tracker/opencl/driver.h"
#include "tracker/opencl/pools.h"
#include "tracker/opencl/stage.h"
#include "tracker/stack/module.h"

#include <CL/cl_icd.h>

#define LONGEST_TEXT 256

static bool uses_oclgrind;

bool drivers_drop_late_callbacks(void)
{
    return __atomic_load_n(&uses_oclgrind, __ATOMIC_RELAXED);
}

static log_id module_at(uintptr_t address)
{
    struct library library;

    main_lock();
    bool found = library_at(address, &library) && !library_is_tracker(&library);
    log_id module = found ? module_of(&library) : 0;
    main_unlock();
    return module;
}

static log_id ask_for_text(const struct call *call, enum own_call own_call, uintptr_t handle,
                           uint32_t property)
{
    char text[LONGEST_TEXT] = "";
    return driver_ask(&call->binding->loader, own_call, handle, property, sizeof text - 1, text)
               ? log_text(text)
               : 0;
}

static log_id module_of_driver(const struct call *call, uintptr_t platform)
{
    /* With no loader, the library that the program called is the driver. */
    if (!ask_for_text(call, ASK_PLATFORM, platform, CL_PLATFORM_ICD_SUFFIX_KHR))
        return module_at((uintptr_t)call->binding->target);

    /*
     * Try the dispatch table, then an extension function: an old driver cannot be asked for a
     * function's address, and a new driver may leave its table empty.
     */
    const cl_icd_dispatch *table = *(const cl_icd_dispatch *const *)as_pointer(platform);
    log_id module = table ? module_at((uintptr_t)table->clGetContextInfo) : 0;
    if (!module)
        module = module_at((uintptr_t)DRIVER(&call->binding->loader, ASK_EXTENSION, platform,
                                             (uintptr_t) "clIcdGetPlatformIDsKHR"));
    return module ? module : module_at((uintptr_t)table);
}

static uintptr_t first_device(const struct call *call)
{
    uintptr_t devices[MOST_DEVICES] = {0};

    if (call_argument(call, ROLE_HANDLES))
        return call_element(call, call_position(call, ROLE_HANDLES), 0);
    driver_ask(&call->binding->loader, ASK_CONTEXT, (uintptr_t)call->result, CL_CONTEXT_DEVICES,
               sizeof devices, devices);
    return devices[0];
}

static void commit(struct call *call)
{
    uintptr_t device = first_device(call);
    uintptr_t platform = 0;

    pool_learn(call, (uintptr_t)call->result);
    if (!device || !driver_ask(&call->binding->loader, ASK_DEVICE, device, CL_DEVICE_PLATFORM,
                               sizeof platform, &platform))
        return;
    uint64_t key = key_add(key_of(TRACK_DRIVER), platform);
    if (!platform || log_find(key))
        return;

    struct track_driver driver = {.module = module_of_driver(call, platform)};
    char name[LONGEST_TEXT] = "";
    if (driver_ask(&call->binding->loader, ASK_PLATFORM, platform, CL_PLATFORM_NAME,
                   sizeof name - 1, name))
        driver.platform = log_text(name);
    if (strcmp(name, "Oclgrind") == 0)
        __atomic_store_n(&uses_oclgrind, true, __ATOMIC_RELAXED);
    driver.version = ask_for_text(call, ASK_DEVICE, device, CL_DRIVER_VERSION);
    log_index_entry(key, log_intern(TRACK_DRIVER, &driver, sizeof driver));
}

static bool wants(enum entry_id id)
{
    return entry_points[id].result.type == TYPE_CONTEXT;
}

const struct stage drivers_stage = {
    .roles = ROLE_BIT(ROLE_NEW),
    .wants = wants,
    .commit = commit,
};
