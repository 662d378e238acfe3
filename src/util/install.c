/* SPDX-License-Identifier: MIT */
#include "util/install.h"

#include "install_dirs.h"
#include "util/diag.h"

#include <stdlib.h>

static char *resolve(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return realpath(path, NULL);
}

/* Looks in the build tree, then relative to bin/, then in the directory set by configure. */
static char *find(const char *built, const char *directory, const char *name, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(self ? self : BINDIR "/vgcl");
    g_autofree char *libtool = resolve(bin, "libtool");
    char *found = NULL;

    if (libtool)
        found = resolve(bin, built);
    if (!found && g_str_has_prefix(directory, PREFIX "/")) {
        g_autofree char *moved = g_build_filename(bin, "..", directory + sizeof PREFIX, NULL);
        found = resolve(moved, name);
    }
    if (!found)
        found = resolve(directory, name);
    if (!found)
        fail(error, "%s/%s is missing; reinstall vgcl", directory, name);
    return found;
}

char *install_find_tracker(GError **error)
{
    return find(".libs/libvgcl-track.so", PKGLIBDIR, "libvgcl-track.so", error);
}

char *install_find_workload(GError **error)
{
    return find("vgcl-workload", PKGLIBEXECDIR, "vgcl-workload", error);
}

char *install_find_rewriter(GError **error)
{
    return find("vgcl-rewrite", PKGLIBEXECDIR, "vgcl-rewrite", error);
}

char *install_find_suppressions(GError **error)
{
    return find("suppressions", PKGDATADIR, "suppressions", error);
}
