/* SPDX-License-Identifier: MIT */
#include "model/kind.h"

#include "model/diagnosis.h"

static const struct {
    const char *name; /* or how all its names start */
    const char *help;
} kinds[] = {
    [KIND_OTHER] = {"Unknown", "Memcheck reported this error. Its manual explains each kind."},
    [KIND_LEAK] = {"Leak_",
                   "Host memory was not freed. Free it or, if the driver allocated it under a call "
                   "that creates an OpenCL object, release that object."},
    [KIND_INVALID_READ] =
        {"InvalidRead",
         "Memory was read outside a live block. Check pointers, sizes and lifetimes."},
    [KIND_INVALID_WRITE] =
        {"InvalidWrite",
         "Memory was written outside a live block. Check pointers, sizes and lifetimes."},
    [KIND_UNINITIALISED] = {"Uninit", "A value was used before it was initialised."},
    [KIND_CLIENT_CHECK] = {"ClientCheck",
                           "Memcheck reported this error. Its manual explains each kind."},
    [KIND_FATAL_SIGNAL] = {"FatalSignal", "The program crashed."},
    [KIND_UNRELEASED_OBJECT] = {"UnreleasedObject",
                                "An OpenCL object still had a reference at exit. Each creation and "
                                "each retain needs one release."},
    [KIND_UNMAPPED_REGION] = {"UnmappedRegion",
                              "A mapped region was never unmapped. Each map needs one unmap."},
    [KIND_LIVE_OBJECT] = {"LiveObject",
                          "OpenCL objects were alive when the program was last seen."},
    [KIND_OBJECT_GROWTH] = {"ObjectGrowth",
                            "OpenCL objects piled up for as long as the program ran. Release each "
                            "when it is no longer needed."},
    [KIND_OVER_RELEASE] =
        {"OverRelease",
         "An OpenCL object was released more often than it was created and retained."},
    [KIND_USE_AFTER_RELEASE] = {"UseAfterRelease",
                                "An OpenCL handle was used after its last release."},
    [KIND_HOST_MEMORY_IN_USE] = {"HostMemoryInUse",
                                 "Host memory was touched or freed while OpenCL could still use "
                                 "it. Wait for the command first."},
    [KIND_USE_AFTER_UNMAP] = {"UseAfterUnmap", "A mapped region was used after its unmap."},
    [KIND_KERNEL_OVERRUN] = {"KernelOverrun",
                             "A kernel went outside a buffer. Check its indices against the "
                             "buffer's size, and the global work size."},
    [KIND_DEVICE_MEMORY_BUDGET] =
        {"DeviceMemoryBudget",
         "The program held more device memory at once than --max-device-memory allows. Release "
         "memory sooner, or allocate less."},
};

enum kind kind_parse(const char *name)
{
    for (unsigned kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        if (g_str_has_prefix(name, kinds[kind].name))
            return (enum kind)kind;
    return KIND_OTHER;
}

const char *kind_name(enum kind kind)
{
    return kinds[kind].name;
}

const char *kind_help(const char *name)
{
    enum kind kind = kind_parse(name);
    const struct diagnosis_row *row = kind == KIND_OTHER ? diagnosis_of_kind(name) : NULL;

    return row ? intern_printf("%s To fix it, %s.", row->reason, row->advice) : kinds[kind].help;
}
