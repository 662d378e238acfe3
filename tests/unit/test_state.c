/* SPDX-License-Identifier: MIT */
/* The model of the device, without a driver, against naive models on seeded random input. */
#include "tracker/state/memory.h"
#include "tracker/state/objects.h"
#include "tracker/state/store.h"
#include "unit.h"

#include <glib.h>
#include <string.h>

#define SEEDS 300
#define STEPS 120
#define QUEUES 4
#define SPACE 200

static int reset(void **state)
{
    (void)state;
    objects_reset();
    store_reset();
    order_reset();
    memory_reset();
    return 0;
}

static unsigned below(GRand *chance, unsigned limit)
{
    return (unsigned)g_rand_int_range(chance, 0, (gint32)limit);
}

/* ---- Ranges and extents */

static struct range random_range(GRand *chance)
{
    return range_at(below(chance, SPACE - 20), 1 + below(chance, 19));
}

static struct range naive_first_gap(const bool *covered, struct range range)
{
    while (range.start < range.end && covered[range.start])
        range.start++;
    uint64_t end = range.start;
    while (end < range.end && !covered[end])
        end++;
    return (struct range){range.start, end};
}

static void expect_range(struct range got, struct range wanted)
{
    assert_int_equal(range_size(got), range_size(wanted));
    assert_true(range_is_empty(got) || got.start == wanted.start);
}

TEST(tree_finds_every_overlap_in_order)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        struct range_node nodes[30];
        bool present[G_N_ELEMENTS(nodes)] = {false};
        struct range_tree tree = {0};

        for (int step = 0; step < STEPS; step++) {
            unsigned chosen = below(chance, G_N_ELEMENTS(nodes));
            struct range asked = random_range(chance);
            bool covered[SPACE] = {false};
            uint64_t start = 0;
            int overlaps = 0;

            if ((present[chosen] = !present[chosen]))
                range_tree_add(&tree, &nodes[chosen], random_range(chance));
            else
                range_tree_remove(&tree, &nodes[chosen]);
            for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
                if (present[i]) {
                    struct range range = range_of(&nodes[i]);
                    memset(covered + range.start, true, range_size(range));
                    overlaps += !range_is_empty(range_intersection(range, asked));
                }
            for (struct range_node *node = NULL; (node = range_tree_next(&tree, node, asked));) {
                assert_true(present[node - nodes] && range_of(node).start >= start);
                start = range_of(node).start;
                overlaps--;
            }
            assert_int_equal(overlaps, 0);
            expect_range(range_tree_first_gap(&tree, asked), naive_first_gap(covered, asked));
        }
    }
}

TEST(written_bytes_are_those_of_every_row)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        struct view *view =
            memory_add(1, &(struct view){.size = SPACE}, &(struct allocation){.size = SPACE}, 0);
        bool covered[SPACE] = {false};

        for (int step = 0; step < 20; step++) {
            uint64_t origin[] = {below(chance, 9), below(chance, 3), below(chance, 2)};
            uint64_t region[] = {1 + below(chance, 6), 1 + below(chance, 3), 1 + below(chance, 3)};
            uint64_t row = region[0] + below(chance, 3);
            uint64_t slice = row * (region[1] + below(chance, 2));
            uint64_t base = below(chance, 50);
            struct extent extent = extent_of_box(base, origin, region, row, slice);
            struct range asked = random_range(chance);

            for (uint64_t z = origin[2]; z < origin[2] + region[2]; z++)
                for (uint64_t y = origin[1]; y < origin[1] + region[1]; y++)
                    memset(covered + base + z * slice + y * row + origin[0], true, region[0]);
            allocation_add_written(view->allocation, &extent);
            expect_range(allocation_first_unwritten(view->allocation, asked),
                         naive_first_gap(covered, asked));
        }
        assert_int_equal(memory_release(view), 1);
        assert_int_equal(store_bytes(), 0);
    }
}

TEST(extent_that_would_wrap_is_empty)
{
    const uint64_t origin[3] = {0};
    struct extent huge = extent_of_box(8, origin, (uint64_t[]){8, UINT64_MAX / 2, 4}, 16, 0);
    struct extent tight = extent_of_box(8, origin, (uint64_t[]){8, 3, 4}, 0, 0);

    assert_true(range_is_empty(extent_span(&huge)));
    assert_int_equal(extent_row_count(&tight), 1);
    expect_range(extent_span(&tight), range_at(8, 96));
}

TEST(view_lasts_as_long_as_its_children)
{
    struct view *whole =
        memory_add(1, &(struct view){.size = 64}, &(struct allocation){.size = 64}, 0);
    struct view *part = memory_add(2, &(struct view){.parent = whole, .size = 8}, NULL, 0);
    struct extent host = extent_of_range(range_at(4096, 8));
    struct map *map = memory_map_region(2, part, &host);

    assert_int_equal(memory_release(whole), 0);
    assert_ptr_equal(memory_find(1), whole);
    assert_ptr_equal(memory_next_map(NULL, range_at(4100, 1)), map);
    assert_int_equal(memory_release(part), 2);
    assert_null(memory_find(1));
    assert_null(memory_next_map(NULL, ALL_MEMORY));
    memory_unmap(memory_find_map(2, 4096));
    assert_int_equal(store_bytes(), 0);
}

/* ---- The order of commands. The naive model keeps every command, and all that precedes it. */

struct naive {
    struct follower follower; /* the first member */
    unsigned queue;
    bool is_gate;
    bool is_barrier;
    bool is_released; /* so that nothing refers to it, and the model may forget it */
    bool is_open;     /* of a gate */
    enum progress reached;
    enum progress heard;
    bool before[STEPS];
};

static struct naive items[STEPS];
static unsigned item_count;

static bool is_out_of_order(unsigned queue)
{
    return queue % 2;
}

static uintptr_t handle_of(unsigned index)
{
    return 1000 + index;
}

static void hear(struct follower *follower)
{
    struct naive *item = (struct naive *)follower;

    assert_true(follower->command->progress > item->heard);
    item->heard = follower->command->progress;
    for (unsigned i = 0; item->heard >= COMMAND_FINISHED && i < item_count; i++)
        if (item->before[i] && !items[i].is_gate && !items[i].is_released)
            assert_true(items[i].heard >= item->heard);
}

static void follow_item(struct naive *item, unsigned earlier)
{
    item->before[earlier] = true;
    for (unsigned i = 0; i < item_count; i++)
        item->before[i] |= items[earlier].before[i];
}

static bool is_held(const struct naive *item)
{
    for (unsigned i = 0; i < item_count; i++)
        if (item->before[i] && items[i].is_gate && !items[i].is_open)
            return true;
    return false;
}

static void enqueue(GRand *chance)
{
    struct naive *item = &items[item_count];
    enum fence fence = below(chance, 4) ? FENCE_NONE : FENCE_MARKER + below(chance, 2);
    uintptr_t events[3];
    size_t count = 0;

    *item = (struct naive){.queue = below(chance, QUEUES), .is_barrier = fence == FENCE_BARRIER};
    for (unsigned tries = below(chance, 4); item_count && tries; tries--) {
        unsigned waited = below(chance, item_count);
        if (items[waited].is_released)
            continue;
        events[count++] = handle_of(waited);
        follow_item(item, waited);
    }
    for (unsigned i = 0; i < item_count; i++)
        if (!items[i].is_gate && items[i].queue == item->queue &&
            (!is_out_of_order(item->queue) || items[i].is_barrier || (fence && !count)))
            follow_item(item, i);

    struct command *command = order_draft(item->queue + 1, fence, events, count);
    command_follow(command, &item->follower, hear);
    order_add_event(handle_of(item_count++), command);
    order_submit(command);
    command_drop(command);
}

static void reach(struct naive *item, enum level level)
{
    enum progress progress = level == LEVEL_OVER ? COMMAND_OVER : COMMAND_FINISHED;

    for (unsigned i = 0; i < item_count; i++)
        if ((item->before[i] || &items[i] == item) && items[i].reached < progress)
            items[i].reached = progress;
    order_reach(item->follower.command, level);
}

static void release(unsigned index)
{
    if (!items[index].is_gate && !items[index].is_released)
        command_unfollow(&items[index].follower);
    items[index].is_released = true;
    order_remove_event(handle_of(index));
}

static void take_step(GRand *chance)
{
    unsigned choice = item_count ? below(chance, 20) : 0;
    unsigned index = item_count ? below(chance, item_count) : 0;
    struct naive *item = &items[index];

    if (choice < 10) {
        enqueue(chance);
    } else if (choice == 10) {
        items[item_count] = (struct naive){.is_gate = true};
        order_add_user_event(handle_of(item_count++));
    } else if (item->is_gate) {
        item->is_open = true;
        order_set_user_event(handle_of(index), false);
    } else if (choice < 16) {
        release(index);
    } else if (!item->is_released && !is_held(item)) {
        reach(item, choice < 18 ? LEVEL_FINISHED : LEVEL_OVER);
    }
}

static void compare_with_naive(void)
{
    for (const struct naive *item = items; item < items + item_count; item++) {
        const struct command *command = item->follower.command;
        if (!command)
            continue;
        enum progress open = is_held(item) ? COMMAND_HELD : COMMAND_RUNNING;
        assert_int_equal(command->progress, item->reached ? item->reached : open);
        assert_int_equal(item->heard, command->progress);
        for (unsigned i = 0; i < item_count; i++)
            if (items[i].follower.command)
                assert_int_equal(command_is_before(items[i].follower.command, command),
                                 item->before[i] || items[i].reached == COMMAND_OVER);
    }
}

static void end_items(void)
{
    for (unsigned i = 0; i < item_count; i++) {
        order_set_user_event(handle_of(i), false);
        release(i);
    }
    for (unsigned queue = 0; queue < QUEUES; queue++)
        order_remove_queue(queue + 1);
    assert_int_equal(store_bytes(), 0);
    assert_false(order_may_stall());
}

TEST(order_agrees_with_the_naive_model)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);

        item_count = 0;
        for (unsigned queue = 0; queue < QUEUES; queue++)
            order_add_queue(queue + 1,
                            (struct queue_facts){.is_out_of_order = is_out_of_order(queue)});
        for (int step = 0; step < STEPS; step++) {
            take_step(chance);
            compare_with_naive();
        }
        end_items();
    }
}

static struct command *submitted(uintptr_t queue, uintptr_t waited, uintptr_t event)
{
    struct command *command = order_draft(queue, FENCE_NONE, &waited, waited != 0);

    order_submit(command);
    order_add_event(event, command);
    command_drop(command);
    return command;
}

TEST(failed_user_event_cancels_only_what_waits_for_it)
{
    order_add_queue(1, (struct queue_facts){.is_out_of_order = true});
    order_add_user_event(10);
    order_add_user_event(11);
    const struct command *first = submitted(1, 10, 20);
    const struct command *other = submitted(1, 11, 21);
    const struct command *second = submitted(1, 20, 22);

    order_set_user_event(10, true);
    assert_int_equal(first->progress, COMMAND_OVER);
    assert_int_equal(second->progress, COMMAND_OVER);
    assert_int_equal(submitted(1, 22, 23)->progress, COMMAND_OVER);
    assert_int_equal(other->progress, COMMAND_HELD);
}

TEST(command_that_awaits_the_host_is_a_doubt_until_it_finishes)
{
    struct command *native = order_draft(1, FENCE_NONE, NULL, 0);

    native->awaits_host = true;
    order_submit(native);
    order_add_event(10, native);
    assert_true(command_may_stall(submitted(2, 10, 11)));
    assert_false(command_may_stall(submitted(3, 0, 12)));
    order_reach(order_command_of(11), LEVEL_FINISHED);
    assert_false(order_may_stall());
}

/* The program never waits, and each command follows one of another queue. */
TEST(memory_does_not_grow_with_the_run)
{
    struct view *view =
        memory_add(1, &(struct view){.size = 64}, &(struct allocation){.size = 64}, 0);
    size_t early = 0;

    for (unsigned queue = 0; queue < QUEUES; queue++)
        order_add_queue(queue + 1, (struct queue_facts){.is_out_of_order = is_out_of_order(queue)});
    for (uintptr_t event = 100; event < 100000; event++) {
        view_add_use(view, submitted(1 + event % QUEUES, event % 3 ? event - 1 : 0, event));
        order_remove_event(event - 1);
        if (event < 1000)
            early = MAX(early, store_bytes());
        assert_true(store_bytes() <= early);
    }
}

/* ---- Conflicts. The naive model keeps each command's bytes. */

static struct naive_touch {
    struct touch touch;
    bool bytes[SPACE];
    bool is_recorded;
    bool is_visited;
} touches[STEPS];

static void choose_touch(GRand *chance, struct naive_touch *naive)
{
    enum touch_kind kind = below(chance, TOUCH_FREE);
    uint64_t origin[3] = {UINT64_C(8) * below(chance, 6)};
    uint64_t region[] = {8 << below(chance, 3), 1, 1};
    uint64_t row = 0;
    uint64_t slice = 0;

    if (kind <= TOUCH_WRITE && below(chance, 2)) {
        origin[0] = below(chance, 40);
        region[0] = 1 + below(chance, 5);
        region[1] = 1 + below(chance, 4);
        region[2] = 1 + below(chance, 3);
        row = below(chance, 2) ? 8 : region[0] + below(chance, 4);
        slice = row * (region[1] + below(chance, 2));
    }
    *naive = (struct naive_touch){{.kind = kind,
                                   .extent = extent_of_box(0, origin, region, row, slice),
                                   .values = item_count,
                                   .argument = item_count - 1},
                                  .is_recorded = true};
    for (uint64_t z = 0; z < region[2]; z++)
        for (uint64_t y = 0; y < region[1]; y++)
            memset(naive->bytes + origin[0] + z * slice + y * row, true, region[0]);
}

static bool has_all_of(const struct naive_touch *a, const struct naive_touch *b)
{
    for (unsigned i = 0; i < SPACE; i++)
        if (b->bytes[i] && !a->bytes[i])
            return false;
    return true;
}

static bool naive_conflict(unsigned earlier)
{
    const struct naive_touch *a = &touches[earlier];
    const struct naive_touch *b = &touches[item_count - 1];
    bool overlaps = false;

    if (!a->is_recorded || items[item_count - 1].before[earlier] ||
        items[earlier].reached == COMMAND_OVER ||
        (!touch_may_write(&a->touch) && !touch_may_write(&b->touch)))
        return false;
    if (touch_is_kernels(&a->touch) && touch_is_kernels(&b->touch))
        return has_all_of(a, b) && has_all_of(b, a) &&
               MIN(a->touch.kind, b->touch.kind) == TOUCH_KERNEL_READ &&
               MAX(a->touch.kind, b->touch.kind) == TOUCH_KERNEL_WRITE;
    if (touch_is_kernels(&a->touch) || touch_is_kernels(&b->touch))
        return touch_is_kernels(&a->touch) ? has_all_of(b, a) : has_all_of(a, b);
    for (unsigned i = 0; i < SPACE; i++)
        overlaps |= a->bytes[i] && b->bytes[i];
    return overlaps;
}

static void visit(struct search *search, const struct conflict *conflict)
{
    unsigned earlier = conflict->touch.argument;

    (void)search;
    assert_true(naive_conflict(earlier));
    assert_true(touches[earlier].bytes[conflict->bytes.start] &&
                touches[item_count - 1].bytes[conflict->bytes.start]);
    touches[earlier].is_visited = true;
}

/* Returns how many conflicts there are. Each is visited, or else a command that follows it. */
static unsigned compare_conflicts(struct history *history)
{
    unsigned last = item_count - 1;
    unsigned conflicts = 0;

    for (unsigned i = 0; i < last; i++)
        touches[i].is_visited = false;
    assert_true(history_search(history, &touches[last].touch,
                               &(struct search){items[last].follower.command, UINT64_MAX, visit}));
    for (unsigned i = 0; i < last; i++) {
        bool is_covered = touches[i].is_visited;
        for (unsigned later = i; later < last; later++)
            is_covered |= touches[later].is_visited && items[later].before[i];
        assert_true(is_covered || !naive_conflict(i));
        conflicts += naive_conflict(i);
    }
    return conflicts;
}

TEST(conflicts_agree_with_the_naive_model)
{
    unsigned conflicts = 0;

    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        struct history *history = NULL;

        item_count = 0;
        memset(touches, 0, sizeof touches);
        for (unsigned queue = 0; queue < QUEUES; queue++)
            order_add_queue(queue + 1,
                            (struct queue_facts){.is_out_of_order = is_out_of_order(queue)});
        for (int step = 0; step < STEPS; step++) {
            unsigned next = item_count;
            take_step(chance);
            if (item_count == next || items[next].is_gate || is_held(&items[next]))
                continue;
            choose_touch(chance, &touches[next]);
            conflicts += compare_conflicts(history);
            history_record(&history, &touches[next].touch, items[next].follower.command);
        }
        history_free(history);
        end_items();
    }
    assert_true(conflicts > SEEDS);
}

static void count_conflict(struct search *search, const struct conflict *conflict)
{
    (void)search;
    touches[0].touch = conflict->touch;
    item_count++;
}

static void search_and_record(struct history **history, struct command *command,
                              enum touch_kind kind, struct range range)
{
    struct touch touch = {.kind = kind, .extent = extent_of_range(range)};

    assert_true(
        history_search(*history, &touch, &(struct search){command, UINT64_MAX, count_conflict}));
    history_record(history, &touch, command);
}

/* The program never waits. Two readers come between each pair of barriers. */
TEST(history_does_not_grow_with_the_run)
{
    struct history *history = NULL;
    size_t early = 0;

    item_count = 0;
    order_add_queue(1, (struct queue_facts){.is_out_of_order = true});
    for (unsigned i = 0; i < 30000; i++) {
        struct command *command = order_draft(1, i % 3 ? FENCE_NONE : FENCE_BARRIER, NULL, 0);
        order_submit(command);
        search_and_record(&history, command, i % 3 ? TOUCH_READ : TOUCH_WRITE, range_at(i % 7, 8));
        command_drop(command);
        early = i < 1000 ? MAX(early, store_bytes()) : early;
        assert_true(store_bytes() <= early);
    }
    assert_int_equal(item_count, 0);
}

TEST(one_tile_of_many_is_found_missing_from_a_wait_list)
{
    enum { TILES = 5000, MISSING = 1234 };
    struct history *history = NULL;
    uintptr_t events[TILES];

    item_count = 0;
    order_add_queue(1, (struct queue_facts){.is_out_of_order = true});
    for (uintptr_t i = 0; i < TILES; i++) {
        search_and_record(&history, submitted(1, 0, 100 + i), TOUCH_WRITE, range_at(4 * i, 4));
        events[i] = 100 + (i == MISSING ? 0 : i);
    }
    struct command *reader = order_draft(2, FENCE_NONE, events, TILES);
    order_submit(reader);
    search_and_record(&history, reader, TOUCH_READ, range_at(0, UINT64_C(4) * TILES));
    assert_false(reader->is_rounded);
    assert_int_equal(item_count, 1);
    assert_int_equal(extent_span(&touches[0].touch.extent).start, 4 * MISSING);
}

/* Each kernel waits for an upload and for the last kernel, and nothing waits for the downloads. */
TEST(clocks_stay_short_in_a_pipeline_whose_events_are_kept)
{
    order_add_queue(1, (struct queue_facts){.is_out_of_order = true});
    submitted(1, 0, 98);
    for (uintptr_t event = 100; event < 10000; event += 3) {
        submitted(1, 0, event);
        struct command *kernel = order_draft(1, FENCE_NONE, (uintptr_t[]){event, event - 2}, 2);
        order_submit(kernel);
        order_add_event(event + 1, kernel);
        submitted(1, event + 1, event + 2);
        assert_true(kernel->after->count < 200 && command_is_before(order_command_of(98), kernel));
    }
}

int run_state_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(tree_finds_every_overlap_in_order, reset),
        cmocka_unit_test_setup(written_bytes_are_those_of_every_row, reset),
        cmocka_unit_test_setup(extent_that_would_wrap_is_empty, reset),
        cmocka_unit_test_setup(view_lasts_as_long_as_its_children, reset),
        cmocka_unit_test_setup(order_agrees_with_the_naive_model, reset),
        cmocka_unit_test_setup(failed_user_event_cancels_only_what_waits_for_it, reset),
        cmocka_unit_test_setup(command_that_awaits_the_host_is_a_doubt_until_it_finishes, reset),
        cmocka_unit_test_setup(memory_does_not_grow_with_the_run, reset),
        cmocka_unit_test_setup(conflicts_agree_with_the_naive_model, reset),
        cmocka_unit_test_setup(history_does_not_grow_with_the_run, reset),
        cmocka_unit_test_setup(one_tile_of_many_is_found_missing_from_a_wait_list, reset),
        cmocka_unit_test_setup(clocks_stay_short_in_a_pipeline_whose_events_are_kept, reset),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
