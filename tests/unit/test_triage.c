/* SPDX-License-Identifier: MIT */
/* Telling growth from warming up and from batches. */
#include "model/log.h"
#include "triage/trend.h"
#include "unit.h"

static double rate_of(uint64_t (*count_at)(uint64_t second))
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct sample));

    for (uint64_t second = 0; second < 100; second++)
        g_array_append_vals(samples, &(struct sample){(double)second, count_at(second)}, 1);
    return trend_of_objects(samples).per_minute;
}

static uint64_t steady(uint64_t second)
{
    return 2 * second;
}

static uint64_t warming_up(uint64_t second)
{
    return MIN(second, 30) * 10;
}

static uint64_t batches(uint64_t second)
{
    return second % 10 * 50;
}

static uint64_t batches_that_leak(uint64_t second)
{
    return batches(second) + steady(second);
}

TEST(only_steady_growth_counts)
{
    assert_float_equal(rate_of(steady), 120, 1);
    assert_float_equal(rate_of(batches_that_leak), 120, 1);
    assert_float_equal(rate_of(warming_up), 0, 0.01);
    assert_float_equal(rate_of(batches), 0, 0.01);
}

int run_triage_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_steady_growth_counts)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
