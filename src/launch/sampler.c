/* SPDX-License-Identifier: MIT */
#include "launch/sampler.h"

#include "input/tracker/track_file.h"
#include "util/array.h"
#include "util/directory.h"
#include "util/text.h"

#include <string.h>
#include <unistd.h>

#define FIRST_INTERVAL 0.1
#define MOST_SAMPLES 128

/* A program that creates no OpenCL object for this long may still be loading its data. */
#define LOADING_SECONDS 1

struct sampler *sampler_new(struct run *run)
{
    struct sampler sampler = {.run = run, .interval = FIRST_INTERVAL};

    return g_memdup2(&sampler, sizeof sampler);
}

void sampler_free(struct sampler *sampler)
{
    g_free(sampler);
}

static uint64_t resident_bytes(uint64_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%" G_GUINT64_FORMAT "/statm", pid);
    g_autofree char *text = NULL;
    const char *field = g_file_get_contents(path, &text, NULL, NULL) ? strchr(text, ' ') : NULL;

    if (!field)
        return 0;
    field++;
    return text_read_number(&field) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static void sample_objects(struct sampler *sampler, const char *path, const struct track_file *file,
                           double seconds)
{
    const struct track_counter *counter;

    for (uint64_t at = 0; (counter = track_file_next(file, &at, TRACK_COUNTER));) {
        g_autofree char *name = track_file_counter_name(path, at);
        GArray *samples = g_hash_table_lookup(sampler->run->series, name);
        /* Most sites never have more than one object, and need no history. */
        if (!samples && counter->subject.measure == TRACK_LIVE && track_alive(counter) > 1) {
            samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
            g_hash_table_insert(sampler->run->series, g_steal_pointer(&name), samples);
        }
        if (samples)
            g_array_append_vals(samples, &(struct sample){seconds, track_alive(counter)}, 1);
    }
}

static void count_creations(const struct track_file *file, uint64_t *programs, uint64_t *objects)
{
    const struct track_counter *counter;

    for (uint64_t at = 0; file && (counter = track_file_next(file, &at, TRACK_COUNTER));) {
        if (counter->subject.measure != TRACK_LIVE)
            continue;
        *objects += counter->count;
        *programs += counter->subject.object_type == TYPE_PROGRAM ? counter->count : 0;
    }
}

static bool is_building(const struct track_file *file)
{
    const struct track_thread *thread;

    for (uint64_t at = 0; (thread = track_file_next(file, &at, TRACK_THREAD));) {
        const struct track_stack *call = track_file_entry(file, thread->open_call, TRACK_STACK);
        const char *api = call ? track_file_text(file, call->api) : NULL;
        if (api && g_str_has_suffix(api, "Program"))
            return true;
    }
    return false;
}

/* Keeps every other sample, counting from the newest, so all series keep the same moments. */
static void thin(G_GNUC_UNUSED void *name, void *array, G_GNUC_UNUSED void *data)
{
    GArray *samples = array;
    guint kept = 0;

    for (guint i = (samples->len + 1) % 2; i < samples->len; i += 2)
        g_array_index(samples, struct sample, kept++) = g_array_index(samples, struct sample, i);
    g_array_set_size(samples, kept);
}

void sampler_take(struct sampler *sampler, pid_t main_pid, double seconds)
{
    g_autoptr(GPtrArray) paths = directory_list(sampler->run->directory, "", TRACK_SUFFIX, NULL);
    struct sample resident = {seconds, resident_bytes((uint64_t)main_pid)};
    uint64_t programs = 0;
    uint64_t objects = 0;
    bool building = false;

    FOR_EACH(const char, path, paths) {
        struct track_file *file = track_file_load(path, NULL);
        uint64_t own = file ? resident_bytes(file->header.pid) : 0;
        if (own)
            sample_objects(sampler, path, file, seconds);
        if (own && file->header.pid != (uint64_t)main_pid)
            resident.value += own;
        count_creations(file, &programs, &objects);
        building |= own && is_building(file);
        track_file_free(file);
    }
    if (objects != sampler->objects)
        sampler->last_creation = seconds;
    sampler->objects = objects;
    if (building || programs > sampler->programs ||
        seconds - sampler->last_creation > LOADING_SECONDS)
        sampler->run->last_build = seconds;
    sampler->programs = programs;
    if (resident.value)
        g_array_append_val(sampler->run->resident, resident);
    if (sampler->run->resident->len >= MOST_SAMPLES) {
        thin(NULL, sampler->run->resident, NULL);
        g_hash_table_foreach(sampler->run->series, thin, NULL);
        sampler->interval *= 2;
    }
}
