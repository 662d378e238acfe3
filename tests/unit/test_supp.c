/* SPDX-License-Identifier: MIT */
/* Wildcards, covering, the index of records, and portable patterns. */
#include "supp/cover.h"
#include "supp/match.h"
#include "supp/name_index.h"
#include "supp/parse.h"
#include "supp/portable.h"
#include "supp/record_index.h"
#include "unit.h"
#include "util/array.h"

TEST(wildcards_are_valgrinds)
{
    g_autofree char *many = g_strnfill(5000, 'a');

    assert_true(supp_glob("*/lib?.so*", "/usr/lib/libz.so.1"));
    assert_false(supp_glob("lib", "libz"));
    assert_false(supp_glob("[a]", "a"));
    /* A matcher that backtracks would not return from this. */
    assert_false(supp_glob("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", many));
}

static bool covers(const char *wide, const char *narrow)
{
    struct supp_set *set = supp_set_new();
    g_autofree char *text =
        g_strdup_printf("{ a Memcheck:Leak %s } { b Memcheck:Leak %s } ", wide, narrow);

    supp_read_text(set, "test", g_strdelimit(text, " ", '\n'), strlen(text));
    assert_int_equal(set->rules->len, 2);
    bool result = supp_covers(set->rules->pdata[0], set->rules->pdata[1]);
    supp_set_free(set);
    return result;
}

TEST(covering_is_provable)
{
    assert_true(covers("fun:a", "fun:a fun:b"));
    assert_true(covers("... fun:b*", "fun:a ... fun:bc"));
    assert_true(covers("obj:*", "fun:a"));
    assert_false(covers("fun:a fun:b", "fun:a"));
    assert_false(covers("fun:a?", "fun:a*"));
    assert_false(covers("fun:a fun:b", "fun:a ... fun:b"));
    assert_false(covers("match-leak-kinds:definite fun:a", "fun:a"));
}

#define PICK(chance, ...)                           \
    (const char *[]){__VA_ARGS__}[g_rand_int_range( \
        chance, 0, (int)G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))]

/* Few enough names that rules often match, with all that a text log may lack. */
static const struct stack *random_stack(GRand *chance)
{
    const struct frame *frames[8];
    unsigned depth = (unsigned)g_rand_int_range(chance, 0, G_N_ELEMENTS(frames) + 1);

    for (unsigned i = 0; i < depth; i++)
        frames[i] = frame_intern(&(struct frame){
            .ip = (uint64_t)g_rand_int_range(chance, 1, 5),
            .name = PICK(chance, "alloc", "allocate_more", "begin", "_Z4stepv", "step()", NULL),
            .object = PICK(chance, "/lib/libone.so", "/lib/libtwo.so", NULL),
            .file = PICK(chance, "a.c", NULL),
            .line = (unsigned)g_rand_int_range(chance, 1, 3)});
    return stack_intern(frames, depth);
}

static void add_random_rule(struct supp_set *set, GRand *chance)
{
    g_autoptr(GString) text = g_string_new("{\nr\nMemcheck:Cond\n");

    for (int i = g_rand_int_range(chance, 1, 6); i > 0; i--) {
        const char *line = PICK(chance, "...", "...", "fun:alloc", "fun:begin", "fun:_Z4stepv",
                                "fun:???", "fun:*", "fun:_Z*", "obj:*", "obj:/lib/libone.so",
                                "obj:*two*", "src:a.c", "src:*.c:2", NULL);
        int cut = g_rand_int_range(chance, 0, 13);
        if (line)
            g_string_append_printf(text, "%s\n", line);
        else
            g_string_append_printf(text, "fun:%.*s*%s\n", cut, "allocate_more",
                                   &"allocate_more"[g_rand_int_range(chance, cut, 14)]);
    }
    g_string_append(text, "}\n");
    supp_read_text(set, "random", text->str, text->len);
}

/* Returns the number of matches. */
static guint compare_with_all_pairs(const GPtrArray *rules, GArray *targets, enum doubt doubt)
{
    struct record_index *index = record_index_new(targets);
    g_autofree const struct supp_rule **first = supp_first_matches(rules, targets, doubt);
    const struct supp_rule **expected = g_new0(const struct supp_rule *, targets->len);
    guint matches = 0;

    FOR_EACH(const struct supp_rule, rule, rules) {
        g_autoptr(GArray) found = record_index_all(index, rule, doubt);
        guint count = 0;
        for (guint i = 0; i < targets->len; i++) {
            const struct supp_target *target = &g_array_index(targets, struct supp_target, i);
            if (!supp_matches(rule, target->record, target->stack, target->callers, doubt))
                continue;
            assert_true(count < found->len && g_array_index(found, guint, count++) == i);
            expected[i] = expected[i] ? expected[i] : rule;
        }
        assert_int_equal(found->len, count);
        assert_int_equal(record_index_any(index, rule, doubt), count > 0);
        matches += count;
    }
    assert_memory_equal(first, expected, targets->len * sizeof(void *));
    g_free(expected);
    record_index_free(index);
    return matches;
}

TEST(the_index_finds_what_trying_all_pairs_does)
{
    const struct record record = {.rule_kind = intern("Cond")};

    for (unsigned callers = 3; callers <= DEFAULT_CALLERS; callers *= 2) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(callers);
        g_autoptr(GArray) targets = supp_targets_new();
        struct supp_set *set = supp_set_new();
        for (unsigned i = 0; i < 600; i++) {
            supp_targets_add(targets, &record, random_stack(chance), callers + i % 2);
            add_random_rule(set, chance);
        }
        guint sure = compare_with_all_pairs(set->rules, targets, DOUBT_IS_MISS);
        assert_true(sure > 0);
        assert_true(compare_with_all_pairs(set->rules, targets, DOUBT_IS_MATCH) > sure);
        supp_set_free(set);
    }
}

TEST(many_patterns_find_their_names)
{
    struct name_index *index = name_index_new();
    const guint count = 300;

    for (guint i = 0; i < count; i++)
        name_index_add(index, intern_printf("prefix_%u_suffix", i), i);
    for (guint i = 0; i <= count; i++) {
        g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint));
        name_index_search(index, intern_printf(i % 2 ? "*_%u_*" : "p?efix_%u_s*x", i), numbers);
        assert_int_equal(numbers->len, i < count);
        assert_true(!numbers->len || g_array_index(numbers, guint, 0) == i);
    }
    name_index_free(index);
}

TEST(patterns_pin_nothing)
{
    assert_string_equal(portable_object("/usr/lib/libpocl.so.2.10.0"), "obj:*/libpocl.so*");
    assert_string_equal(portable_object("/usr/lib/libLLVM-15.so.1"), "obj:*/libLLVM*.so*");
    assert_string_equal(portable_object("/lib/libc-2.31.so"), "obj:*/libc-*.so*");
    assert_string_equal(portable_function("step.isra.0"), "fun:step*");
}

int run_supp_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wildcards_are_valgrinds),
        cmocka_unit_test(covering_is_provable),
        cmocka_unit_test(the_index_finds_what_trying_all_pairs_does),
        cmocka_unit_test(many_patterns_find_their_names),
        cmocka_unit_test(patterns_pin_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
