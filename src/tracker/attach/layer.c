/* SPDX-License-Identifier: MIT */
/* The tracker as an OpenCL layer. Each loader that loads the layer gets wrappers of its own. */
#include "tracker/attach/children.h"
#include "tracker/attach/loader.h"
#include "tracker/base/lock.h"
#include "tracker/base/memory.h"

#include <CL/cl_icd.h>
#include <string.h>

#define KNOWN_ENTRIES (sizeof(cl_icd_dispatch) / sizeof(any_function))

/* From cl_loader_layers, whose header some distributions lack. */
enum { LAYER_API_VERSION = 0x4240, LAYER_NAME, LAYER_VERSION_1 = 100 };

/* Each function's place in a dispatch table, plus one. */
static const uint16_t places[ENTRY_COUNT] = {
#define EXTENSION(...)
#define CALL(name, ...) [ENTRY_##name] = offsetof(cl_icd_dispatch, name) / sizeof(any_function) + 1,
#include "tracker/opencl/entry_points.def"
};

static any_function function_in(const cl_icd_dispatch *table, size_t count, enum entry_id id)
{
    any_function function = NULL;

    if (places[id] && places[id] <= count)
        memcpy(&function, (const char *)table + (places[id] - 1U) * sizeof function,
               sizeof function);
    return function;
}

/* Makes a permanent copy of the table. A loader that is opened again gets its previous copy. */
static const cl_icd_dispatch *keep_table(const any_function *functions)
{
    static any_function *last;

    if (!last || memcmp(last, functions, sizeof(cl_icd_dispatch)) != 0) {
        last = memory_keep(sizeof(cl_icd_dispatch));
        if (last)
            memcpy(last, functions, sizeof(cl_icd_dispatch));
    }
    return (const cl_icd_dispatch *)last;
}

static const cl_icd_dispatch *make_table(const cl_icd_dispatch *below, size_t count)
{
    static any_function functions[KNOWN_ENTRIES];
    struct binding binding;

    main_lock();
    memset(functions, 0, sizeof functions);
    memcpy(functions, below, count * sizeof *functions);
    for (enum own_call own_call = 0; own_call < OWN_CALLS; own_call++)
        binding.loader.functions[own_call] = function_in(below, count, own_call_entries[own_call]);
    for (enum entry_id id = 0; id < ENTRY_COUNT; id++)
        if ((binding.target = function_in(below, count, id)))
            functions[places[id] - 1] = binding_wrap(id, &binding);
    const cl_icd_dispatch *table = keep_table(functions);
    main_unlock();
    return table;
}

static cl_int start_layer(const void *loader, cl_uint count, const cl_icd_dispatch *below,
                          cl_uint *count_out, const cl_icd_dispatch **table_out)
{
    if (!below || !count_out || !table_out)
        return CL_INVALID_VALUE;
    children_mend_layer_list();
    *count_out = count < KNOWN_ENTRIES ? count : (cl_uint)KNOWN_ENTRIES;
    *table_out = make_table(below, *count_out);
    if (!*table_out)
        return CL_OUT_OF_HOST_MEMORY;
    loader_note((uintptr_t)loader, TRACK_LAYERED);
    return CL_SUCCESS;
}

EXPORTED cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                        cl_uint *num_entries_ret,
                                        const cl_icd_dispatch **layer_dispatch_ret)
{
    return start_layer(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                       layer_dispatch_ret);
}

EXPORTED cl_int CL_API_CALL clInitLayerWithProperties(cl_uint num_entries,
                                                      const cl_icd_dispatch *target_dispatch,
                                                      cl_uint *num_entries_ret,
                                                      const cl_icd_dispatch **layer_dispatch_ret,
                                                      const cl_ulong *properties)
{
    (void)properties;
    return start_layer(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                       layer_dispatch_ret);
}

EXPORTED cl_int CL_API_CALL clGetLayerInfo(cl_uint param_name, size_t param_value_size,
                                           void *param_value, size_t *param_value_size_ret)
{
    static const cl_uint version = LAYER_VERSION_1;
    static const char name[] = "vgcl";
    bool wants_name = param_name == LAYER_NAME;
    size_t size = wants_name ? sizeof name : sizeof version;

    if ((!wants_name && param_name != LAYER_API_VERSION) ||
        (param_value && param_value_size < size))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, wants_name ? (const void *)name : &version, size);
    if (param_value_size_ret)
        *param_value_size_ret = size;
    return CL_SUCCESS;
}
