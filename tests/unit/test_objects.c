/* SPDX-License-Identifier: MIT */
/* The tracker's state machine, seen through the counters of a real log. */
#include "input/tracker/track_file.h"
#include "input/tracker/track_log.h"
#include "tracker/base/lock.h"
#include "tracker/opencl/prototype.h"
#include "tracker/state/memory.h"
#include "tracker/state/objects.h"
#include "tracker/state/store.h"
#include "unit.h"
#include "util/directory.h"

#include <pthread.h>
#include <stdlib.h>

/* Any numbers will do for stacks. */
enum { CREATE = 8, RETAIN = 16, RELEASE = 24, USE = 32, OTHER = 40 };

static const struct handle buffer = {TYPE_MEM, 0x1000};
static const struct handle context = {TYPE_CONTEXT, 0x2000};
static const struct handle queue = {TYPE_QUEUE, 0x3000};
static const struct handle event = {TYPE_EVENT, 0x4000};

static int open_log(void **directory)
{
    *directory = directory_make_temporary(NULL);
    setenv(TRACK_DIRECTORY_VARIABLE, *directory, 1);
    log_file_configure();
    log_file_open();
    objects_reset();
    return log_file_header() == NULL;
}

static int remove_log(void **directory)
{
    log_forget();
    directory_remove(*directory);
    g_free(*directory);
    return 0;
}

/* The sum of the counters of this measure and stack, as vgcl reads them from the file. */
static uint64_t counted(void **directory, enum track_measure measure, log_id stack)
{
    g_autoptr(GPtrArray) paths = directory_list(*directory, "", TRACK_SUFFIX, NULL);
    struct track_file *file = track_file_load(paths->pdata[0], NULL);
    const struct track_counter *counter;
    uint64_t sum = 0;

    for (uint64_t at = 0; (counter = track_file_next(file, &at, TRACK_COUNTER));)
        if (counter->subject.measure == measure && counter->subject.stack == stack)
            sum += track_alive(counter);
    track_file_free(file);
    return sum;
}

#define EXPECT(measure, stack, count) assert_int_equal(counted(state, measure, stack), count)

static void release(struct handle handle)
{
    if (objects_release(handle, RELEASE).must_confirm)
        objects_confirm_release(handle);
}

TEST(calls_are_tallied_only_while_the_object_lives)
{
    objects_create(buffer, 64, CREATE);
    objects_retain(buffer, RETAIN);
    objects_retain(buffer, RETAIN);
    release(buffer);
    EXPECT(TRACK_RETAINS, RETAIN, 2);
    EXPECT(TRACK_RELEASES, RELEASE, 1);
    release(buffer);
    EXPECT(TRACK_LIVE, CREATE, 1);
    release(buffer);
    EXPECT(TRACK_LIVE, CREATE, 0);
    EXPECT(TRACK_RETAINS, RETAIN, 0);
    EXPECT(TRACK_RELEASES, RELEASE, 0);
}

TEST(objects_of_one_stack_may_differ_in_size)
{
    const struct handle small = {TYPE_MEM, 0x5000};
    const struct handle large = {TYPE_MEM, 0x6000};
    g_autoptr(GHashTable) series = g_hash_table_new(g_str_hash, g_str_equal);

    log_flag(TRACK_ATTACHED);
    objects_create(buffer, 64, CREATE);
    objects_create(small, 1, CREATE);
    objects_create(large, 1000, CREATE);
    release(buffer);

    g_autoptr(GPtrArray) trackings = track_log_read(*state, series);
    const struct tracking *tracking = trackings->pdata[0];
    assert_int_equal(((struct object_record *)tracking->objects->pdata[0])->bytes, 1001);
}

TEST(a_release_that_fails_changes_no_count)
{
    objects_create(buffer, 64, CREATE);
    objects_retain(buffer, RETAIN);
    for (uint64_t released = 0; released < 2; released++) {
        objects_release(buffer, OTHER);
        objects_undo_release(buffer, OTHER);
        EXPECT(TRACK_LIVE, CREATE, 1);
        EXPECT(TRACK_RETAINS, RETAIN, 1);
        EXPECT(TRACK_RELEASES, OTHER, 0);
        EXPECT(TRACK_RELEASES, RELEASE, released);
        release(buffer);
    }
    EXPECT(TRACK_LIVE, CREATE, 0);
    EXPECT(TRACK_OVER_RELEASED, RELEASE, 0);
}

TEST(a_refused_over_release_is_one_mistake_and_revives_nothing)
{
    objects_create(buffer, 64, CREATE);
    release(buffer);
    objects_release(buffer, RELEASE);
    objects_undo_release(buffer, RELEASE);
    objects_use(buffer, USE);
    EXPECT(TRACK_OVER_RELEASED, RELEASE, 1);
    EXPECT(TRACK_USED_AFTER_RELEASE, USE, 0);
    EXPECT(TRACK_LIVE, CREATE, 0);
}

TEST(a_value_may_be_reused_before_its_release_returns)
{
    objects_create(buffer, 64, CREATE);
    objects_retain(buffer, RETAIN);
    release(buffer);
    assert_true(objects_release(buffer, RELEASE).must_confirm);
    objects_create(buffer, 64, OTHER);
    objects_retain(buffer, OTHER);
    objects_confirm_release(buffer);
    EXPECT(TRACK_RETAINS, RETAIN, 0);
    EXPECT(TRACK_RETAINS, OTHER, 1);
    EXPECT(TRACK_LIVE, OTHER, 1);
}

TEST(a_query_excuses_use_for_as_long_as_its_subject_lives)
{
    objects_create(context, 0, CREATE);
    objects_create(queue, 0, CREATE);
    objects_create(event, 0, CREATE);
    release(context);
    release(queue);
    objects_borrow(queue, event);
    objects_borrow(context, queue);
    objects_use(context, USE);
    EXPECT(TRACK_USED_AFTER_RELEASE, USE, 0);
    release(event);
    objects_use(context, USE);
    EXPECT(TRACK_USED_AFTER_RELEASE, USE, 1);
}

TEST(short_lived_subjects_do_not_end_an_older_excuse)
{
    objects_create(context, 0, CREATE);
    objects_create(queue, 0, CREATE);
    release(context);
    objects_borrow(context, queue);
    for (int i = 0; i < 3; i++) {
        objects_create(buffer, 64, CREATE);
        objects_borrow(context, buffer);
        release(buffer);
    }
    objects_use(context, USE);
    EXPECT(TRACK_USED_AFTER_RELEASE, USE, 0);
}

TEST(a_query_before_the_last_release_excuses_nothing)
{
    objects_create(context, 0, CREATE);
    objects_create(queue, 0, CREATE);
    objects_borrow(context, queue);
    objects_use(context, OTHER);
    release(context);
    objects_use(context, USE);
    EXPECT(TRACK_USED_AFTER_RELEASE, USE, 1);
}

TEST(a_callback_excuses_use_only_while_it_runs)
{
    objects_create(event, 0, CREATE);
    release(event);
    objects_enter_callback(event);
    objects_use(event, OTHER);
    objects_leave_callback(event);
    objects_use(event, USE);
    EXPECT(TRACK_USED_AFTER_RELEASE, OTHER, 0);
    EXPECT(TRACK_USED_AFTER_RELEASE, USE, 1);
}

TEST(an_object_made_out_of_sight_is_never_misused)
{
    objects_retain(buffer, RETAIN);
    EXPECT(TRACK_LIVE, RETAIN, 1);
    release(buffer);
    objects_use(buffer, USE);
    release(buffer);
    EXPECT(TRACK_LIVE, RETAIN, 0);
    EXPECT(TRACK_USED_AFTER_RELEASE, USE, 0);
    EXPECT(TRACK_OVER_RELEASED, RELEASE, 0);
}

TEST(only_recent_releases_are_remembered_however_often_a_value_is_reused)
{
    objects_create(context, 0, CREATE);
    objects_create(queue, 0, CREATE);
    release(context);
    for (uintptr_t i = 0; i < 200000; i++) {
        objects_create((struct handle){TYPE_MEM, 0x10000 + i % 1000}, 0, CREATE);
        release((struct handle){TYPE_MEM, 0x10000 + i % 1000});
    }
    objects_use(context, USE);
    release(queue);
    for (uintptr_t i = 0; i < 200000; i++) {
        objects_create((struct handle){TYPE_MEM, 0x10000 + i}, 0, CREATE);
        release((struct handle){TYPE_MEM, 0x10000 + i});
    }
    objects_use(queue, OTHER);
    EXPECT(TRACK_USED_AFTER_RELEASE, USE, 1);
    EXPECT(TRACK_USED_AFTER_RELEASE, OTHER, 0);
}

static void *retain_from_many_stacks(void *unused)
{
    for (log_id i = 0; i < 5000; i++) {
        objects_retain(context, RETAIN);
        objects_release(context, OTHER + i);
    }
    return unused;
}

TEST(threads_lose_no_count_as_the_log_grows)
{
    pthread_t threads[4];

    objects_create(context, 0, CREATE);
    for (size_t i = 0; i < LENGTH(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, retain_from_many_stacks, NULL), 0);
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    EXPECT(TRACK_RETAINS, RETAIN, 5000 * LENGTH(threads));
    EXPECT(TRACK_RELEASES, OTHER + 4999, LENGTH(threads));
    assert_int_equal(log_file_header()->flags & (TRACK_OVERFLOWED | TRACK_INTERRUPTED), 0);
}

TEST(a_thread_does_not_wait_for_its_own_lock)
{
    struct quick_lock lock = {0};

    assert_true(quick_lock(&lock));
    assert_false(quick_lock(&lock));
    quick_unlock(&lock);
    assert_true(quick_lock(&lock));
}

#define WITH_LOG(test) cmocka_unit_test_setup_teardown(test, open_log, remove_log)

TEST(deferred_buffer_enters_the_model_with_its_references)
{
    store_reset();
    memory_reset();
    objects_create_deferred(buffer, 64, CREATE, DEFERRED | DEFERRED_READ_ONLY);
    objects_retain(buffer, RETAIN);
    objects_retain(buffer, RETAIN);
    assert_true(objects_release(buffer, RELEASE).is_deferred);
    const struct view *view = memory_find(buffer.value);

    assert_true(view && view->size == 64 && view->is_read_only && view->references == 2);
    assert_false(objects_release(buffer, RELEASE).is_deferred);
}

/* A letter for each parameter's direction, and then its size. */
static void expect_prototype(const char *source, uint32_t count, const char *wanted)
{
    struct signature signature = {.count = count};
    g_autoptr(GString) got = g_string_new(NULL);

    prototype_read(source, "k", &signature);
    for (uint32_t i = 0; i < count; i++)
        g_string_append_printf(got, "%c%u ", "?io"[signature.declarations[i].direction],
                               signature.declarations[i].size);
    assert_string_equal(g_strchomp(got->str), wanted);
}

TEST(prototype_gives_directions_and_sizes)
{
    expect_prototype("void k(global const int *a, int *const b, __constant T c[], const uint n)", 4,
                     "i8 ?8 i8 ?4");
    expect_prototype("void k(image2d_t a, __write_only image3d_t b, OUT image2d_t c, float3 d)", 4,
                     "i8 o8 ?8 ?16");
    expect_prototype("void k(write_only pipe int p, local int *l, const pointer q) {}", 3,
                     "?8 ?0 ?0");
    expect_prototype("void __attribute__((a(1, 2))) k // c\n(/* const, */ int *a) {}", 1, "?8");
    expect_prototype("void kk(const int *a) { if (a) k(a); } void k(int *a) {}", 1, "?8");
    expect_prototype("#if A\nvoid k(int *a)\n#else\nvoid k(const int *a)\n#endif\n{}", 1, "i8");
    expect_prototype("void k(PARAMETERS, const int *a) {}", 3, "?0 ?0 ?0");
    expect_prototype("void k(const int *a /* [", 1, "?0");
}

int run_objects_tests(void)
{
    const struct CMUnitTest tests[] = {
        WITH_LOG(calls_are_tallied_only_while_the_object_lives),
        WITH_LOG(objects_of_one_stack_may_differ_in_size),
        WITH_LOG(a_release_that_fails_changes_no_count),
        WITH_LOG(a_refused_over_release_is_one_mistake_and_revives_nothing),
        WITH_LOG(a_value_may_be_reused_before_its_release_returns),
        WITH_LOG(a_query_excuses_use_for_as_long_as_its_subject_lives),
        WITH_LOG(short_lived_subjects_do_not_end_an_older_excuse),
        WITH_LOG(a_query_before_the_last_release_excuses_nothing),
        WITH_LOG(a_callback_excuses_use_only_while_it_runs),
        WITH_LOG(an_object_made_out_of_sight_is_never_misused),
        WITH_LOG(only_recent_releases_are_remembered_however_often_a_value_is_reused),
        WITH_LOG(threads_lose_no_count_as_the_log_grows),
        WITH_LOG(deferred_buffer_enters_the_model_with_its_references),
        WITH_LOG(prototype_gives_directions_and_sizes),
        cmocka_unit_test(a_thread_does_not_wait_for_its_own_lock),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
