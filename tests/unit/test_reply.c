/* SPDX-License-Identifier: MIT */
/* The tracker's reading of what the rewriter sends. */
#include "tracker/change/twins/reply.h"
#include "unit.h"

#include <string.h>

static bool accepts(enum rewrite_tag tag, size_t size, char filling)
{
    struct message reply = {0};

    memset(message_reserve(&reply, tag, size), filling, size);
    bool is_sound = reply_is_sound(&reply);
    message_clear(&reply);
    return is_sound;
}

TEST(a_field_must_hold_its_structure)
{
    assert_true(accepts(REWRITE_KERNEL, sizeof(struct rewrite_kernel), 0));
    assert_false(accepts(REWRITE_KERNEL, sizeof(struct rewrite_kernel) - 1, 0));
    assert_true(accepts(REWRITE_PARAMETER, sizeof(struct rewrite_parameter), 0));
    assert_false(accepts(REWRITE_PARAMETER, sizeof(struct rewrite_parameter) - 1, 0));
    assert_false(accepts(REWRITE_PARAMETER, sizeof(struct rewrite_parameter), 1));
    assert_true(accepts(REWRITE_SITE, sizeof(struct rewrite_site) + 2, 0));
    assert_false(accepts(REWRITE_SITE, sizeof(struct rewrite_site) + 20, 'x'));
}

TEST(a_cut_field_spoils_the_reply)
{
    struct message reply = {0};

    message_add(&reply, REWRITE_GAP, "inline assembly");
    assert_true(reply_is_sound(&reply));
    while (--reply.size)
        assert_false(reply_is_sound(&reply));
    message_clear(&reply);
}

int run_reply_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_must_hold_its_structure),
        cmocka_unit_test(a_cut_field_spoils_the_reply),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
