/* SPDX-License-Identifier: MIT */
#include "model/log.h"

#include "util/array.h"

static void object_site_free(void *data)
{
    struct object_site *site = data;
    g_ptr_array_unref(site->retains);
    g_array_unref(site->samples);
    g_free(site);
}

struct log *log_new(void)
{
    struct log *log = g_new0(struct log, 1);
    log->records = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    log->objects = g_ptr_array_new_with_free_func(object_site_free);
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
    g_ptr_array_unref(log->objects);
    g_array_unref(log->drivers);
    g_array_unref(log->samples);
    g_ptr_array_unref(log->warnings);
    g_ptr_array_unref(log->unwatched);
    g_ptr_array_unref(log->saved_rules);
    g_ptr_array_unref(log->saved_suppressions);
    g_free(log);
}

struct object_site *log_add_objects(struct log *log)
{
    struct object_site *site = g_new0(struct object_site, 1);
    site->retains = g_ptr_array_new();
    site->samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    g_ptr_array_add(log->objects, site);
    return site;
}

void drivers_add(GArray *drivers, const char *object, const char *platform, const char *version)
{
    struct driver driver = {intern(object), intern(platform), intern(version)};
    unsigned at = 0;

    for (; at < drivers->len; at++) {
        int order = g_strcmp0(g_array_index(drivers, struct driver, at).object, object);
        if (order == 0)
            return;
        if (order > 0)
            break;
    }
    g_array_insert_val(drivers, at, driver);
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
