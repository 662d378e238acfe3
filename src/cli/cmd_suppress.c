/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/publish.h"
#include "util/diag.h"
#include "util/outfile.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/*
 * Starts `out` with the file's own bytes, so that they stay exactly as they are. Its rules are
 * parsed into `existing`, which is NULL for a LeakSanitizer file.
 */
static bool read_existing(const char *path, struct supp_set *existing, GString *out, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize length = 0;

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if ((existing && !criteria_read_suppressions(existing, (const char *[]){path, NULL}, error)) ||
        !g_file_get_contents(path, &bytes, &length, error))
        return false;
    for (guint i = 0; existing && i < existing->problems->len; i++) {
        const struct supp_problem *problem =
            &g_array_index(existing->problems, struct supp_problem, i);
        if (problem->severity == SUPP_REPAIRED && problem->line_number == 1 &&
            !strstr(problem->message, "line break"))
            return fail(error, "%s:1: %s; mend it first, with 'vgcl merge'", path,
                        problem->message);
    }
    g_string_append_len(out, bytes, (gssize)length);
    if (length)
        g_string_append(out, bytes[length - 1] == '\n' ? "\n" : "\n\n");
    return true;
}

static bool write_rules(const struct analysis *analysis, struct supp_set *existing, GError **error)
{
    const struct options *options = analysis->options;
    struct generalise_options how = {options->clean, options->portable, options->lsan, existing};
    g_autoptr(GString) out = g_string_new(NULL);

    if (!options->lsan && analysis->report->sanitizer && !analysis->report->memcheck)
        return fail(error, "these are a sanitizer's logs, whose stacks Valgrind's rules would not "
                           "match; add --lsan");
    if (options->append &&
        !read_existing(options->output, options->lsan ? NULL : existing, out, error))
        return false;
    gsize kept = out->len;
    publish_make_suppressions(analysis, &how, out);
    bool nothing_to_add = kept && !strstr(out->str + kept, options->lsan ? "\nleak:" : "\n{\n");
    return nothing_to_add || outfile_write(options->output, out, error);
}

/*
 * Locks out other appending runs until the returned descriptor is closed. The file itself gets
 * replaced, so the lock is on its directory. Returns -1 if the directory cannot be locked.
 */
static int lock_directory_of(const char *path)
{
    g_autofree char *resolved = realpath(path, NULL);
    g_autofree char *directory = g_path_get_dirname(resolved ? resolved : path);
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0 && flock(fd, LOCK_EX) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static int suppress(const struct options *options, GError **error)
{
    if (options->append && !options->output) {
        fail(error, "--append needs -o FILE");
        return STATUS_USAGE;
    }
    struct analysis *analysis = analysis_of(options, (void *)options->operands, error);
    struct supp_set *existing = supp_set_new();
    int lock = analysis && options->append ? lock_directory_of(options->output) : -1;
    int status = STATUS_USAGE;

    if (analysis)
        publish_warnings(analysis->report);
    if (analysis && write_rules(analysis, existing, error))
        status = analysis->report->complete ? STATUS_OK : STATUS_INCOMPLETE;
    if (lock >= 0)
        close(lock);
    supp_set_free(existing);
    analysis_free(analysis);
    return status;
}

const struct command command_suppress = {
    .name = "suppress",
    .id = COMMAND_SUPPRESS,
    .operands = "LOG...",
    .summary = "write Valgrind suppressions for what is not yours",
    .description =
        "Writes a few rules that cover the driver's and the system's records in the logs,\n"
        "and that match none of yours.",
    .fewest_operands = 1,
    .most_operands = -1,
    .run = suppress,
};
