/* SPDX-License-Identifier: MIT */
/* Wildcards, covering and portable patterns. */
#include "supp/cover.h"
#include "supp/match.h"
#include "supp/parse.h"
#include "supp/portable.h"
#include "unit.h"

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
        cmocka_unit_test(patterns_pin_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
