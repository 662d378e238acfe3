/* SPDX-License-Identifier: MIT */
#include "triage/trend.h"

#define PARTS 5
#define FEWEST_SAMPLES (2 * PARTS)

/* What the lowest value must gain from one part of the run to the next. */
#define OBJECTS_STEP 2
#define MEMORY_STEP (128 << 10)

/*
 * The run up to its peak is split into parts, and the first is left out as warming up. Comparing
 * the lowest values of the others sees through batches that come and go.
 */
static struct trend trend_of(const GArray *array, uint64_t least_step)
{
    const struct sample *samples = (const void *)array->data;
    struct trend trend = {0};
    struct sample floors[PARTS];
    guint end = 0;

    for (guint i = 0; i < array->len; i++) {
        if (samples[i].value >= trend.peak) {
            trend.peak = samples[i].value;
            end = i + 1;
        }
    }
    if (end < FEWEST_SAMPLES || end < array->len - array->len / 3)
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
    return trend_of(samples, OBJECTS_STEP);
}

struct trend trend_of_memory(const GArray *samples)
{
    return trend_of(samples, MEMORY_STEP);
}
