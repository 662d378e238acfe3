/* SPDX-License-Identifier: MIT */
#include "input/logs.h"

#include "input/join.h"
#include "input/walk.h"
#include "util/array.h"
#include "util/text.h"

#include <stdio.h>
#include <unistd.h>

#define MOST_THREADS 8

struct batch {
    const GPtrArray *files; /* of struct input_file */
    struct collector *collector;
    gint next;
    GAsyncQueue *done;
};

static void *work(void *data)
{
    struct batch *batch = data;

    for (guint i; (i = (guint)g_atomic_int_add(&batch->next, 1)) < batch->files->len;) {
        readers_read(batch->files->pdata[i], batch->collector);
        g_async_queue_push(batch->done, batch->files->pdata[i]);
    }
    return NULL;
}

static void read_files(struct batch *batch)
{
    guint count = MIN(MIN(g_get_num_processors(), MOST_THREADS), batch->files->len);
    GThread *threads[MOST_THREADS];
    gint64 next_display = g_get_monotonic_time() + G_USEC_PER_SEC;
    bool displayed = false;

    for (guint i = 0; i < count; i++)
        threads[i] = g_thread_new("reader", work, batch);
    for (guint done = 0; done < batch->files->len;) {
        done += g_async_queue_timeout_pop(batch->done, G_USEC_PER_SEC / 4) != NULL;
        if (g_get_monotonic_time() >= next_display && isatty(STDERR_FILENO)) {
            fprintf(stderr, "\r\033[Kvgcl: reading file %u of %u, %s so far",
                    MIN(done + 1, batch->files->len), batch->files->len,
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

static bool read_paths(struct walk *walk, struct log *log, const char *const *paths, GError **error)
{
    for (const char *const *path = paths; *path; path++)
        if (!walk_add(walk, *path, error))
            return false;

    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    struct batch batch = {walk_files(walk), collector_new(log), 0, done};
    read_files(&batch);
    collector_finish(batch.collector);
    if (!walk_check(walk, error))
        return false;
    join_processes(log);
    array_sort_distinct(log->damage);
    array_sort_distinct(log->skipped);
    array_sort_distinct(log->used_suppressions);
    return true;
}

struct log *logs_read(const char *const *paths, GError **error)
{
    struct log *log = log_new();
    struct walk *walk = walk_new(log);
    bool read = read_paths(walk, log, paths, error);

    walk_free(walk);
    if (!read)
        g_clear_pointer(&log, log_free);
    return log;
}
