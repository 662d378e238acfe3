/* SPDX-License-Identifier: MIT */
#include "model/tracking.h"

#include "util/array.h"

static void object_record_free(void *data)
{
    struct object_record *record = data;

    g_array_unref(record->samples);
    g_ptr_array_unref(record->last_releases);
    g_array_unref(record->retains);
    g_array_unref(record->releases);
    g_free(record);
}

struct tracking *tracking_new(void)
{
    struct tracking *tracking = g_new0(struct tracking, 1);

    tracking->objects = g_ptr_array_new_with_free_func(object_record_free);
    tracking->diagnostics = g_array_new(FALSE, FALSE, sizeof(struct diagnostic));
    tracking->open_calls = g_array_new(FALSE, FALSE, sizeof(struct open_call));
    tracking->drivers = g_array_new(FALSE, FALSE, sizeof(struct driver));
    tracking->pools = pools_new();
    tracking->libraries = g_ptr_array_new();
    return tracking;
}

void tracking_free(struct tracking *tracking)
{
    if (!tracking)
        return;
    g_ptr_array_unref(tracking->objects);
    g_array_unref(tracking->diagnostics);
    g_array_unref(tracking->open_calls);
    g_array_unref(tracking->drivers);
    g_ptr_array_unref(tracking->libraries);
    g_ptr_array_unref(tracking->pools);
    g_free(tracking);
}

struct object_record *tracking_add_objects(struct tracking *tracking)
{
    struct object_record *record = g_new0(struct object_record, 1);

    record->tracking = tracking;
    record->samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    record->last_releases = g_ptr_array_new();
    record->retains = g_array_new(FALSE, FALSE, sizeof(struct reference_count));
    record->releases = g_array_new(FALSE, FALSE, sizeof(struct reference_count));
    g_ptr_array_add(tracking->objects, record);
    return record;
}

bool tracking_left_objects(const struct tracking *tracking)
{
    FOR_EACH(const struct object_record, record, tracking->objects)
        if (record->state == OBJECT_ALIVE)
            return true;
    return tracking->coverage.gap != GAP_NONE;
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
