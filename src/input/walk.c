/* SPDX-License-Identifier: MIT */
#include "input/walk.h"

#include "input/tracker/track_log.h"
#include "store/saved_run.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"

#include <string.h>
#include <sys/stat.h>

/* A directory that the user named, and the range of files that came from it. */
struct named_directory {
    const char *path;
    guint first_file;
    guint end_file;
};

struct walk {
    struct log *log;
    GPtrArray *files;
    GArray *directories; /* of struct named_directory, if it holds no saved run */
    GHashTable *seen;    /* a set of "DEVICE:INODE" */
    unsigned repeats;    /* number of files and directories met more than once */
};

static void input_file_free(void *data)
{
    struct input_file *file = data;

    g_clear_error(&file->error);
    g_free(file->path);
    g_free(file);
}

struct walk *walk_new(struct log *log)
{
    struct walk *walk = g_new0(struct walk, 1);

    walk->log = log;
    walk->files = g_ptr_array_new_with_free_func(input_file_free);
    walk->directories = g_array_new(FALSE, FALSE, sizeof(struct named_directory));
    walk->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return walk;
}

void walk_free(struct walk *walk)
{
    if (!walk)
        return;
    g_ptr_array_unref(walk->files);
    g_array_unref(walk->directories);
    g_hash_table_unref(walk->seen);
    g_free(walk);
}

static bool is_new(struct walk *walk, const struct stat *status)
{
    bool added = g_hash_table_add(walk->seen, g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev,
                                                              (uintmax_t)status->st_ino));

    walk->repeats += !added;
    return added;
}

static void add_file(struct walk *walk, const char *path, bool named, const struct run *run)
{
    struct input_file file = {.path = g_strdup(path), .named = named, .run = run};

    g_ptr_array_add(walk->files, g_memdup2(&file, sizeof file));
}

static bool add_run(struct walk *walk, const char *directory, GError **error)
{
    g_autoptr(GPtrArray) logs = saved_run_logs(directory);
    struct run *run = saved_run_read(directory, walk->log, error);
    struct stat status;

    if (!run)
        return false;
    if (!run->finished)
        run_add_trackings(run, track_log_read(directory, run->series));
    log_add_run(walk->log, run);
    FOR_EACH(const char, path, logs)
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && is_new(walk, &status))
            add_file(walk, path, false, run);
    return true;
}

static bool is_empty_directory(const char *path)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);

    return listing && !g_dir_read_name(listing);
}

static void note_lost_run(struct walk *walk, const char *directory)
{
    log_note_damage(walk->log,
                    "%s/" SAVED_RUN
                    ": missing from the saved run; restore it, or make the run again",
                    directory);
}

/* An empty directory beside saved runs is taken for a run that never began or lost every file. */
static void note_empty_runs(struct walk *walk, const GPtrArray *members)
{
    bool among_runs = false;

    FOR_EACH(const char, member, members)
        among_runs = among_runs || saved_run_is(member);
    FOR_EACH(const char, member, members)
        if (among_runs && is_empty_directory(member))
            note_lost_run(walk, member);
}

static void note_skipped(const struct walk *walk, const char *path, const char *why)
{
    g_ptr_array_add(walk->log->skipped, (void *)intern_printf("%s (%s)", path, why));
}

static void note_hidden_directories(const struct walk *walk, const char *directory)
{
    g_autoptr(GPtrArray) hidden = directory_list(directory, ".", "", NULL);

    FOR_EACH(const char, path, hidden)
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            note_skipped(walk, path, "hidden");
}

static bool add_directory(struct walk *walk, const char *path, GError **error);

static bool add_member(struct walk *walk, const char *path, GError **error)
{
    bool link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    struct stat status;

    if (stat(path, &status) != 0) {
        if (link && (g_str_has_suffix(path, ".xml") || g_str_has_suffix(path, ".log")))
            log_note_damage(walk->log, "%s: a link to nothing", path);
        return true;
    }
    /* A link to a directory may lead anywhere, so it is followed only to a run. */
    if (S_ISDIR(status.st_mode) && (!link || saved_run_is(path) || saved_run_left_traces(path)))
        return !is_new(walk, &status) || add_directory(walk, path, error);
    if (S_ISDIR(status.st_mode))
        note_skipped(walk, path, "a link to a directory");
    if (S_ISREG(status.st_mode) && is_new(walk, &status))
        add_file(walk, path, false, NULL);
    return true;
}

static bool add_directory(struct walk *walk, const char *path, GError **error)
{
    g_autoptr(GError) unreadable = NULL;
    g_autoptr(GPtrArray) members = directory_list(path, "", "", &unreadable);

    if (unreadable)
        return fail(error, "%s", unreadable->message);
    if (saved_run_is(path))
        return add_run(walk, path, error);
    if (saved_run_left_traces(path))
        note_lost_run(walk, path);
    note_empty_runs(walk, members);
    note_hidden_directories(walk, path);
    FOR_EACH(const char, member, members)
        if (!add_member(walk, member, error))
            return false;
    return true;
}

bool walk_add(struct walk *walk, const char *path, GError **error)
{
    struct stat status = {0};
    struct named_directory directory = {intern(path), walk->files->len, 0};
    guint other_yield = walk->log->runs->len + walk->log->damage->len + walk->repeats;

    if (strcmp(path, "-") != 0 && stat(path, &status) != 0)
        return fail_errno(error, path);
    if (!is_new(walk, &status))
        return true;
    if (!S_ISDIR(status.st_mode)) {
        add_file(walk, path, true, NULL);
        return true;
    }
    if (!add_directory(walk, path, error))
        return false;
    directory.end_file = walk->files->len;
    if (other_yield == walk->log->runs->len + walk->log->damage->len + walk->repeats)
        g_array_append_val(walk->directories, directory);
    return true;
}

const GPtrArray *walk_files(const struct walk *walk)
{
    return walk->files;
}

static bool has_log(const struct walk *walk, guint first, guint end)
{
    for (guint i = first; i < end; i++)
        if (((const struct input_file *)walk->files->pdata[i])->found)
            return true;
    return false;
}

bool walk_check(const struct walk *walk, GError **error)
{
    const char *const nothing = "no Memcheck logs in this directory";
    bool any = walk->log->runs->len || walk->log->damage->len || has_log(walk, 0, walk->files->len);

    FOR_EACH(const struct input_file, file, walk->files) {
        if (file->error)
            return fail(error, "%s", file->error->message);
        if (file->skipped)
            note_skipped(walk, file->path, file->skipped);
    }
    for (guint i = 0; i < walk->directories->len; i++) {
        const struct named_directory *directory =
            &g_array_index(walk->directories, struct named_directory, i);
        if (!any)
            return fail(error, "%s: %s", directory->path, nothing);
        if (!has_log(walk, directory->first_file, directory->end_file))
            log_note_damage(walk->log, "%s: %s", directory->path, nothing);
    }
    return any || fail(error, "no Memcheck logs in these directories");
}
