/* SPDX-License-Identifier: MIT */
#include "model/run.h"

#include "util/array.h"

struct run *run_new(const char *directory)
{
    struct run *run = g_new0(struct run, 1);

    run->directory = intern(directory);
    run->settings = g_ptr_array_new();
    run->witnessed = g_ptr_array_new_with_free_func(g_free);
    run->trackings = g_ptr_array_new_with_free_func((GDestroyNotify)tracking_free);
    run->resident = g_array_new(FALSE, FALSE, sizeof(struct sample));
    run->series =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return run;
}

void run_free(struct run *run)
{
    if (!run)
        return;
    g_ptr_array_unref(run->settings);
    g_ptr_array_unref(run->witnessed);
    g_ptr_array_unref(run->trackings);
    g_array_unref(run->resident);
    g_hash_table_unref(run->series);
    g_free(run);
}

void run_add_trackings(struct run *run, GPtrArray *trackings)
{
    bool saw_calls = false;
    bool left_objects = false;

    g_ptr_array_extend_and_steal(run->trackings, trackings);
    FOR_EACH(struct tracking, tracking, run->trackings) {
        tracking->run = run;
        saw_calls |= tracking->saw_calls;
        left_objects |= tracking_left_objects(tracking);
    }
    run->released_all = saw_calls && !left_objects;
}

uint64_t run_settings_key(const struct run *run)
{
    return run ? run->settings_key : 0;
}
