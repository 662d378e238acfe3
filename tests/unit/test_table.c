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

int run_table_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_model_and_shrinks)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
