/* SPDX-License-Identifier: MIT */
#include "model/log.h"

#include "util/array.h"

struct log *log_new(void)
{
    struct log *log = g_new0(struct log, 1);
    log->records = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    log->trackings = g_ptr_array_new_with_free_func((GDestroyNotify)tracking_free);
    log->objects = g_ptr_array_new();
    log->drivers = g_array_new(FALSE, FALSE, sizeof(struct driver));
    log->samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    log->warnings = g_ptr_array_new();
    log->unwatched = g_ptr_array_new();
    log->saved_rules = g_ptr_array_new();
    log->saved_suppressions = g_ptr_array_new();
    log->complete = true;
    return log;
}

void log_free(struct log *log)
{
    if (!log)
        return;
    g_ptr_array_unref(log->records);
    g_ptr_array_unref(log->trackings);
    g_ptr_array_unref(log->objects);
    g_array_unref(log->drivers);
    g_array_unref(log->samples);
    g_ptr_array_unref(log->warnings);
    g_ptr_array_unref(log->unwatched);
    g_ptr_array_unref(log->saved_rules);
    g_ptr_array_unref(log->saved_suppressions);
    g_free(log);
}

void log_add_trackings(struct log *log, GPtrArray *trackings)
{
    FOR_EACH(const struct tracking, tracking, trackings) {
        g_ptr_array_extend(log->objects, tracking->objects, NULL, NULL);
        g_ptr_array_extend(log->unwatched, tracking->libraries, NULL, NULL);
        log->attached |= tracking->saw_calls;
        for (guint i = 0; i < tracking->drivers->len; i++) {
            const struct driver *driver = &g_array_index(tracking->drivers, struct driver, i);
            drivers_add(log->drivers, driver->object, driver->platform, driver->version);
        }
        if (tracking->coverage.gap == GAP_TRACKER_OVERFLOWED ||
            tracking->coverage.gap == GAP_TRACKER_LOG_DAMAGED)
            log_incomplete(log, "%s", coverage_reason(&tracking->coverage));
    }
    g_ptr_array_extend_and_steal(log->trackings, trackings);
}

void log_incomplete(struct log *log, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_ptr_array_add(log->warnings, (void *)intern(text));
    log->complete = false;
}
