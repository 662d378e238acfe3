/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/install.h"
#include "util/outfile.h"

static int paths(const struct options *options, GError **error)
{
    g_autofree char *directory = install_find_suppressions(error);
    g_autoptr(GString) out = g_string_new(NULL);

    if (!directory)
        return STATUS_USAGE;
    g_autoptr(GPtrArray) files = directory_list(directory, "", ".supp", NULL);
    if (options->operand_count)
        g_ptr_array_set_size(files, 0);
    for (char **name = options->operands; *name; name++)
        g_ptr_array_add(files, g_strdup_printf("%s/%s.supp", directory, *name));

    FOR_EACH(const char, file, files) {
        if (!g_file_test(file, G_FILE_TEST_IS_REGULAR)) {
            fail(error, "%s: no such file; 'vgcl paths' lists them all", file);
            return STATUS_USAGE;
        }
        g_string_append_printf(out, "%s%s\n", options->flags ? "--suppressions=" : "", file);
    }
    return outfile_write(NULL, out, error) ? STATUS_OK : STATUS_USAGE;
}

const struct command command_paths = {
    .name = "paths",
    .id = COMMAND_PATHS,
    .operands = "[NAME...]",
    .summary = "print the paths of the suppression files that come with vgcl",
    .description =
        "Prints the path of each installed suppression file, or of those named:\n"
        "loader, amd, intel, mesa, nvidia, oclgrind or pocl for OpenCL, and cuda, lavapipe,\n"
        "mesa-egl, nvidia-egl or valgrind-3.22/nvidia-egl for other APIs.",
    .most_operands = -1,
    .run = paths,
};
