/* SPDX-License-Identifier: MIT */
/* The tracker's hash table. */
#include "tracker/base/table.h"
#include "unit.h"

#include <glib.h>

#define KEYS 5000

TEST(agrees_with_a_model_and_shrinks)
{
    struct table table = {.slot_size = 2 * sizeof(uint64_t)};
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    gboolean present[KEYS] = {0};

    for (int step = 0; step < 40 * KEYS; step++) {
        uint64_t value = (uint64_t)g_rand_int_range(chance, 0, KEYS);
        uint64_t *slot = table_find(&table, key_of(value));
        assert_int_equal(slot && slot[1] == value, present[value]);
        if (slot)
            table_remove(&table, slot);
        else
            ((uint64_t *)table_insert(&table, key_of(value)))[1] = value;
        present[value] = !slot;
    }
    size_t full = table.capacity;
    for (uint64_t value = 0; value < KEYS; value++)
        if (present[value])
            table_remove(&table, table_find(&table, key_of(value)));
    assert_int_equal(table.used, 0);
    assert_true(table.capacity < full / 8);
    table_clear(&table);
}

static bool is_not_a_multiple(const void *slot, uint64_t divisor)
{
    return ((const uint64_t *)slot)[1] % divisor != 0;
}

TEST(removes_all_that_fit_and_no_other)
{
    for (uint64_t divisor = 1; divisor < 200; divisor += 9) {
        struct table table = {.slot_size = 2 * sizeof(uint64_t)};
        size_t listed = 0;

        for (uint64_t value = 1; value <= KEYS; value++)
            ((uint64_t *)table_insert(&table, key_add(divisor, value)))[1] = value;
        table_remove_if(&table, is_not_a_multiple, divisor);
        for (uint64_t value = 1; value <= KEYS; value++)
            assert_int_equal(table_find(&table, key_add(divisor, value)) != NULL,
                             value % divisor == 0);
        for (const void *slot = NULL; (slot = table_next(&table, slot));)
            listed++;
        assert_int_equal(listed, KEYS / divisor);
        assert_true(table.capacity <= 32 * listed);
        table_clear(&table);
    }
}

int run_table_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_model_and_shrinks),
                                       cmocka_unit_test(removes_all_that_fit_and_no_other)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
