/* SPDX-License-Identifier: MIT */
#include "util/directory.h"

#include "util/array.h"

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

GPtrArray *directory_list(const char *directory, const char *prefix, const char *suffix,
                          GError **error)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if ((*name != '.' || *prefix == '.') && g_str_has_prefix(name, prefix) &&
            g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    array_sort_texts(paths);
    return paths;
}

char *directory_make_temporary(GError **error)
{
    g_autofree char *path = g_dir_make_tmp("vgcl-XXXXXX", error);
    return path ? g_canonicalize_filename(path, NULL) : NULL;
}

static bool is_top_of_repository(const char *directory)
{
    static const char *const marks[] = {".git", ".hg", ".jj", ".svn"};

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        g_autofree char *mark = g_build_filename(directory, marks[i], NULL);
        if (g_file_test(mark, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

char *directory_find_repository(void)
{
    char *directory = realpath(".", NULL);

    while (directory && !is_top_of_repository(directory)) {
        g_autofree char *child = directory;
        directory = strcmp(child, "/") == 0 ? NULL : g_path_get_dirname(child);
    }
    return directory;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
    remove(path);
    return 0;
}

void directory_remove(const char *directory)
{
    nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
