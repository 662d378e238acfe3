/* SPDX-License-Identifier: MIT */
#include "model/log.h"

#include "util/array.h"

struct log *log_new(void)
{
    struct log *log = g_new0(struct log, 1);

    log->records = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    log->processes = g_ptr_array_new_with_free_func(g_free);
    log->runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    log->lists = g_ptr_array_new_with_free_func(g_free);
    log->drivers = g_array_new(FALSE, FALSE, sizeof(struct driver));
    log->execs = g_ptr_array_new_with_free_func(g_free);
    log->damage = g_ptr_array_new();
    log->skipped = g_ptr_array_new();
    log->used_suppressions = g_ptr_array_new();
    return log;
}

void log_free(struct log *log)
{
    if (!log)
        return;
    g_ptr_array_unref(log->records);
    g_ptr_array_unref(log->processes);
    g_ptr_array_unref(log->runs);
    g_ptr_array_unref(log->lists);
    g_array_unref(log->drivers);
    g_ptr_array_unref(log->damage);
    g_ptr_array_unref(log->skipped);
    g_ptr_array_unref(log->used_suppressions);
    g_ptr_array_unref(log->execs);
    g_free(log);
}

void log_add_run(struct log *log, struct run *run)
{
    g_ptr_array_add(log->runs, run);
    FOR_EACH(const struct tracking, tracking, run->trackings) {
        for (guint i = 0; i < tracking->drivers->len; i++) {
            const struct driver *driver = &g_array_index(tracking->drivers, struct driver, i);
            drivers_add(log->drivers, driver->object, driver->platform, driver->version);
        }
    }
}

void log_note_damage(struct log *log, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_ptr_array_add(log->damage, (void *)intern(text));
}

bool log_has_memcheck(const struct log *log)
{
    FOR_EACH(const struct process, process, log->processes)
        if (process->memcheck.file && !process->memcheck.by_sanitizer)
            return true;
    return false;
}
