/* SPDX-License-Identifier: MIT */
/* Strings, symbols and the syntax of text logs. */
#include "input/memcheck/text_syntax.h"
#include "model/symbol.h"
#include "unit.h"
#include "util/text.h"

TEST(control_characters_become_visible)
{
    g_autoptr(GString) out = g_string_new(NULL);

    text_append_visible(out, "a\033[2J\n\xe9");
    assert_string_equal(out->str, "a\\x1b[2J\\x0a\xc3\xa9");
}

TEST(numbers_have_separators)
{
    const char *cursor = "1,369, and more";

    assert_int_equal(text_read_number(&cursor), 1369);
    assert_string_equal(cursor, ", and more");
    assert_string_equal(text_count(1234567).text, "1,234,567");
    assert_string_equal(text_size(1).text, "1 byte");
    assert_string_equal(text_size(12288).text, "12 KiB");
}

TEST(plain_names_survive_optimisation)
{
    static const char *const pairs[][2] = {
        {"step.constprop.0", "step"},
        {"ns::Pool<int>::take(char const*) const", "take"},
        {"void fill<std::pair<int, int> >(int) [clone .isra.0]", "fill"},
        {"(anonymous namespace)::load(int)", "load"},
        {"Queue::operator<<(int)", "operator"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *name = symbol_plain_name(pairs[i][0]);
        assert_string_equal(name, pairs[i][1]);
    }
}

TEST(frames_may_have_spaces_and_parentheses)
{
    char with_line[] = "by 0x1F: f(int (*)(char)) const (my dir/a (2).cpp:12)";
    char with_object[] = "at 0x20: ??? (within /opt/a b/libx.so)";
    const struct frame *frame = text_parse_frame(with_line);

    assert_string_equal(frame->name, "f(int (*)(char)) const");
    assert_string_equal(frame->file, "a (2).cpp");
    assert_int_equal(frame->line, 12);
    frame = text_parse_frame(with_object);
    assert_null(frame->name);
    assert_string_equal(frame->object, "/opt/a b/libx.so");
}

int run_text_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_become_visible),
        cmocka_unit_test(numbers_have_separators),
        cmocka_unit_test(plain_names_survive_optimisation),
        cmocka_unit_test(frames_may_have_spaces_and_parentheses),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
