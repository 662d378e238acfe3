/* SPDX-License-Identifier: MIT */
#include "triage/trend.h"

#define PARTS 5
#define FEWEST_SAMPLES (2 * PARTS)

/* What the lowest value must gain from one part of the run to the next. */
#define OBJECTS_STEP 2
#define MEMORY_STEP (128 << 10)

/* A shorter rise may be only the loading of libraries, or a kernel's first launch. */
#define SHORTEST_SLOPE_SECONDS 3
/*
 * Memory that rises for longer than this is worth a note, even
 * if kernels are built all the while.
 */
#define LONGEST_STEP_SECONDS 120

/*
 * The run up to its peak is split into parts, and the first is ignored as warm-up. Comparing the
 * lowest value of each other part ignores batches that come and go.
 */
static struct trend trend_of(const struct sample *samples, guint count, uint64_t least_step)
{
    struct trend trend = {0};
    struct sample floors[PARTS];
    guint end = 0;

    for (guint i = 0; i < count; i++) {
        if (samples[i].value >= trend.peak) {
            trend.peak = samples[i].value;
            end = i + 1;
        }
    }
    if (end < FEWEST_SAMPLES || end < count - count / 3)
        return trend;

    for (guint part = 1; part < PARTS; part++) {
        floors[part] = samples[end * part / PARTS];
        for (guint i = end * part / PARTS; i < end * (part + 1) / PARTS; i++)
            floors[part].value = MIN(floors[part].value, samples[i].value);
    }
    double rise = (double)floors[PARTS - 1].value - (double)floors[1].value;
    double seconds = floors[PARTS - 1].seconds - floors[1].seconds;
    for (guint part = 2; part < PARTS; part++) {
        double step = (double)floors[part].value - (double)floors[part - 1].value;
        if (step < (double)least_step || step < rise / 10)
            return trend;
    }
    trend.per_minute = seconds > 0.001 ? 60 * rise / seconds : 0;
    return trend;
}

struct trend trend_of_objects(const GArray *samples)
{
    return trend_of((const void *)samples->data, samples->len, OBJECTS_STEP);
}

struct trend trend_of_memory(const GArray *array, double last_build)
{
    const struct sample *samples = (const void *)array->data;
    guint first = 0;

    while (first < array->len && samples[first].seconds <= MIN(last_build, LONGEST_STEP_SECONDS))
        first++;
    if (first == array->len ||
        samples[array->len - 1].seconds - samples[first].seconds < SHORTEST_SLOPE_SECONDS)
        return (struct trend){0};
    return trend_of(samples + first, array->len - first, MEMORY_STEP);
}
