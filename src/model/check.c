/* SPDX-License-Identifier: MIT */
#include "model/check.h"

static const struct check_words words[CHECK_COUNT] = {
#define CHECK(id, name, by_default, subject, cure) {name, subject, cure},
#include "tracker/checks.def"
};

const struct check_words *check_words(enum check check)
{
    return &words[check];
}

enum check check_named(const char *name)
{
    enum check check = 0;

    while (check < CHECK_COUNT && g_strcmp0(words[check].name, name) != 0)
        check++;
    return check;
}

const char *check_state_name(enum check_state state)
{
    static const char *const names[] = {"off", "partial", "complete"};

    return names[state];
}
