/* SPDX-License-Identifier: MIT */
/* Telling growth from warming up and from batches, and choosing ignore rules. */
#include "model/log.h"
#include "owners/classifier.h"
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

TEST(an_ignore_rule_covers_only_its_types)
{
    const struct frame *frames[] = {
        frame_intern(&(struct frame){.object = "/lib/libOpenCL.so.1", .name = "clCreateKernel"}),
        frame_intern(&(struct frame){.object = "/opt/libacme.so", .name = "acme_open"}),
        frame_intern(&(struct frame){.object = "/opt/program", .name = "main"})};
    struct rules *rules = rules_new();

    assert_true(rules_add_line(rules, "ignore:cl_context,cl_kernel object libacme", "one", NULL));
    assert_true(rules_add_line(rules, "ignore:svm function ^main$", "two", NULL));
    assert_true(rules_add_line(rules, "ignore object /program$", "beyond the site", NULL));
    struct classifier *classifier = classifier_new(rules, NULL);
    struct view view = classifier_view_call(classifier, stack_intern(frames, 3));

    assert_string_equal(classifier_ignoring(classifier, &view, TYPE_KERNEL)->origin, "one");
    assert_string_equal(classifier_ignoring(classifier, &view, TYPE_SVM)->origin, "two");
    assert_null(classifier_ignoring(classifier, &view, TYPE_MEM));
    classifier_free(classifier);
    rules_free(rules);
}

int run_triage_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_steady_growth_counts),
                                       cmocka_unit_test(an_ignore_rule_covers_only_its_types)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
