/* SPDX-License-Identifier: MIT */
#include "model/kind.h"

#include "model/frame.h"
#include "util/embedded.h"

#include <string.h>

/* Each kind's name, or the prefix that all its names share. */
static const char *const names[] = {
    [KIND_OTHER] = "Unknown",
    [KIND_LEAK] = "Leak_",
    [KIND_INVALID_READ] = "InvalidRead",
    [KIND_INVALID_WRITE] = "InvalidWrite",
    [KIND_UNINITIALISED] = "Uninit",
    [KIND_CLIENT_CHECK] = "ClientCheck",
    [KIND_FATAL_SIGNAL] = "FatalSignal",
    [KIND_UNRELEASED_OBJECT] = "UnreleasedObject",
    [KIND_UNMAPPED_REGION] = "UnmappedRegion",
    [KIND_LIVE_OBJECT] = "LiveObject",
    [KIND_OBJECT_GROWTH] = "ObjectGrowth",
    [KIND_OVER_RELEASE] = "OverRelease",
    [KIND_USE_AFTER_RELEASE] = "UseAfterRelease",
    [KIND_HOST_MEMORY_IN_USE] = "HostMemoryInUse",
    [KIND_USE_AFTER_UNMAP] = "UseAfterUnmap",
    [KIND_KERNEL_OVERRUN] = "KernelOverrun",
    [KIND_DEVICE_MEMORY_BUDGET] = "DeviceMemoryBudget",
};

enum kind kind_parse(const char *name)
{
    for (unsigned kind = 0; kind < G_N_ELEMENTS(names); kind++)
        if (g_str_has_prefix(name, names[kind]))
            return (enum kind)kind;
    return KIND_OTHER;
}

const char *kind_name(enum kind kind)
{
    return names[kind];
}

/* ---- kinds.txt. An entry is "# ", its names on one line, and paragraphs. */

static char **read_entries(void)
{
    return g_strsplit(embedded_kinds_txt + strlen("# "), "\n# ", -1);
}

static char **names_of(const char *entry)
{
    g_autofree char *heading = g_strndup(entry, strcspn(entry, "\n"));

    return g_strsplit(heading, " ", -1);
}

char *kind_list(void)
{
    g_auto(GStrv) entries = read_entries();
    GString *list = g_string_new(NULL);

    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) own = names_of(*entry);
        for (char **name = own; *name; name++)
            g_string_append_printf(list, "%s\n", *name);
    }
    return g_string_free(list, FALSE);
}

char *kind_explain(const char *wanted)
{
    g_auto(GStrv) entries = read_entries();

    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) own = names_of(*entry);
        for (char **name = own; *name; name++)
            if (g_ascii_strcasecmp(*name, wanted) == 0)
                return g_strchomp(g_strdup(*entry));
    }
    return NULL;
}

const char *kind_help(const char *name)
{
    g_autofree char *entry = kind_explain(name);

    if (!entry)
        return "Memcheck reported this error. Its manual explains each kind.";
    g_auto(GStrv) paragraphs = g_strsplit(entry, "\n\n", -1);
    g_autofree char *help = g_strjoin(" ", paragraphs[1], paragraphs[2], NULL);
    return intern(g_strdelimit(help, "\n", ' '));
}
