/* SPDX-License-Identifier: MIT */
#include "input/logs.h"

#include "input/memcheck/text_log.h"
#include "input/memcheck/xml_log.h"
#include "input/memcheck/xml_split.h"
#include "input/saved_run.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_THREADS 8

struct job {
    char *path;
    bool named; /* by the user, rather than found in a directory */
    bool found;
    GError *error;
};

struct batch {
    struct log *log;
    GPtrArray *jobs;
    GHashTable *seen; /* "DEVICE:INODE", so that no file counts twice */
    bool any_saved_run;

    struct collector *collector;
    gint next_job;
    GAsyncQueue *done;
};

static void job_free(void *data)
{
    struct job *job = data;
    g_clear_error(&job->error);
    g_free(job->path);
    g_free(job);
}

static bool starts_as_xml(const struct source *source)
{
    const char *start = source->data + strspn(source->data, " \t\r\n");
    return g_str_has_prefix(start, "<?xml") || g_str_has_prefix(start, "<!DOCTYPE") ||
           xml_is_tag(start, "valgrindoutput") || xml_is_tag(start, "error");
}

static void read_file(struct job *job, struct collector *collector)
{
    struct source *source = source_open(job->path, &job->error);

    if (!source)
        return;
    /* A process killed at its start leaves a log that is empty or barely begun. */
    bool stub = !source_need(source, 64) &&
                (source->length ? starts_as_xml(source)
                                : !job->named && g_str_has_suffix(job->path, ".xml"));
    if (job->named && !source->length && !source->cut)
        fail(&source->error, "%s: the log is empty; did Valgrind run, and without -q?",
             source->name);

    if (!starts_as_xml(source))
        job->found = text_log_read(source, collector);
    if (source->length && !source->error)
        job->found |= xml_log_read(source, collector);
    if ((source->cut && (job->found || job->named)) || (stub && !job->found)) {
        collector_damage(collector, source,
                         source->cut ? "the gzip data is cut short or corrupt"
                                     : "the log stops before it has begun");
        job->found = true;
    }
    if (job->named && !job->found)
        fail(&source->error, "%s: not a Memcheck log, in XML or in text", source->name);
    source_close(source, &job->error);
}

static void *work(void *data)
{
    struct batch *batch = data;

    for (guint i; (i = (guint)g_atomic_int_add(&batch->next_job, 1)) < batch->jobs->len;) {
        read_file(batch->jobs->pdata[i], batch->collector);
        g_async_queue_push(batch->done, batch->jobs->pdata[i]);
    }
    return NULL;
}

static void run_jobs(struct batch *batch)
{
    guint count = MIN(MIN(g_get_num_processors(), MOST_THREADS), batch->jobs->len);
    GThread *threads[MOST_THREADS];
    gint64 next_display = g_get_monotonic_time() + G_USEC_PER_SEC;
    bool displayed = false;

    for (guint i = 0; i < count; i++)
        threads[i] = g_thread_new("reader", work, batch);
    for (guint done = 0; done < batch->jobs->len;) {
        done += g_async_queue_timeout_pop(batch->done, G_USEC_PER_SEC / 4) != NULL;
        if (g_get_monotonic_time() >= next_display && isatty(STDERR_FILENO)) {
            fprintf(stderr, "\r\033[Kvgcl: reading file %u of %u, %s so far",
                    MIN(done + 1, batch->jobs->len), batch->jobs->len,
                    text_size(source_bytes_read()).text);
            next_display = g_get_monotonic_time() + G_USEC_PER_SEC / 5;
            displayed = true;
        }
    }
    if (displayed)
        fputs("\r\033[K", stderr);
    for (guint i = 0; i < count; i++)
        g_thread_join(threads[i]);
}

static bool add_path(struct batch *batch, const char *path, bool named, GError **error);

static bool add_directory(struct batch *batch, const char *path, GError **error)
{
    bool saved = saved_run_is(path);
    g_autoptr(GError) unreadable = NULL;
    g_autoptr(GPtrArray) members =
        directory_list(path, saved ? SAVED_LOG_PREFIX : "", "", &unreadable);

    if (unreadable)
        return fail(error, "%s", unreadable->message);
    if (saved && !saved_run_read(path, batch->log, error))
        return false;
    batch->any_saved_run |= saved;
    FOR_EACH(const char, member, members)
        if (!add_path(batch, member, false, error))
            return false;
    return true;
}

static bool add_path(struct batch *batch, const char *path, bool named, GError **error)
{
    struct stat status = {0};

    if (strcmp(path, "-") != 0 && stat(path, &status) != 0)
        return !named || fail_errno(error, path);
    if (!g_hash_table_add(batch->seen, g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
                                                       (uintmax_t)status.st_ino)))
        return true;
    if (S_ISDIR(status.st_mode))
        return (!named && g_file_test(path, G_FILE_TEST_IS_SYMLINK)) ||
               add_directory(batch, path, error);
    if (named || S_ISREG(status.st_mode)) {
        struct job job = {.path = g_strdup(path), .named = named};
        g_ptr_array_add(batch->jobs, g_memdup2(&job, sizeof job));
    }
    return true;
}

static bool read_batch(struct batch *batch, const char *const *paths, GError **error)
{
    for (const char *const *path = paths; *path; path++)
        if (!add_path(batch, *path, true, error))
            return false;

    const char *command = batch->log->command;
    batch->collector = collector_new(batch->log);
    run_jobs(batch);
    collector_finish(batch->collector);
    if (command)
        batch->log->command = command;

    bool found = batch->any_saved_run;
    FOR_EACH(struct job, job, batch->jobs) {
        if (job->error)
            return fail(error, "%s", job->error->message);
        found |= job->found;
    }
    return found || fail(error, "%s: no Memcheck logs in this directory", paths[0]);
}

struct log *logs_read(const char *const *paths, GError **error)
{
    struct batch batch = {
        .log = log_new(),
        .jobs = g_ptr_array_new_with_free_func(job_free),
        .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .done = g_async_queue_new(),
    };

    if (!read_batch(&batch, paths, error))
        g_clear_pointer(&batch.log, log_free);
    g_ptr_array_unref(batch.jobs);
    g_hash_table_unref(batch.seen);
    g_async_queue_unref(batch.done);
    return batch.log;
}
