/* SPDX-License-Identifier: MIT */
/* Ownership rules: PCRE2 patterns that give a frame a role and traits. See vgcl-formats(5). */
#ifndef VGCL_OWNERS_RULES_H
#define VGCL_OWNERS_RULES_H

#include "model/frame.h"

enum role {
    ROLE_NONE, /* no rule matches */
    ROLE_USER,
    ROLE_VENDOR,
    ROLE_KERNEL, /* the user's kernel, as the driver compiled it */
    ROLE_HELPER, /* its caller's; its own vendor's if there is no caller */
    ROLE_SHARED, /* a driver's if a driver calls it; otherwise the user's */
    ROLE_SYSTEM,
    ROLE_RUNTIME,
    ROLE_TRACKER,
};

/* owners.rules explains each. */
enum trait {
    TRAIT_WRAPPER = 1 << 0,
    TRAIT_STARTUP = 1 << 1,
    TRAIT_COMPILER = 1 << 2,
    TRAIT_INTERNAL = 1 << 3,
    TRAIT_STRING = 1 << 4,
    TRAIT_ROOT = 1 << 5,
    TRAIT_API = 1 << 6,
    TRAIT_CREATES = 1 << 7,
    TRAIT_RELEASES = 1 << 8,
    TRAIT_TIDY = 1 << 9,
    TRAIT_IGNORED_FUNCTION = 1 << 10,
    TRAIT_IGNORED_PLACE = 1 << 11,
};

struct ownership {
    enum role role;
    unsigned traits;
    const char *name; /* of the vendor or runtime; interned */
};

struct rules;

/* Add the user's rules first and the built-in ones last, since the first owner wins. */
struct rules *rules_new(void);
void rules_free(struct rules *rules);

/* Each fails with a message that names the file and line, or `origin`. */
bool rules_add_file(struct rules *rules, const char *path, GError **error);
bool rules_add_line(struct rules *rules, const char *line, const char *origin, GError **error);

/* Also ends the user's rules, for rules_user_text(). */
void rules_add_built_in(struct rules *rules);

/* Makes the object at exactly this path a driver, unless an earlier rule says otherwise. */
void rules_add_driver(struct rules *rules, const char *object);

/* The user's rules as one rules file, for g_free(); NULL if there are none. */
char *rules_user_text(const struct rules *rules);

/* Matches each distinct string once. Rules must not be added after the first call. */
struct ownership rules_match(struct rules *rules, const struct frame *frame);

/* Fails if a pattern took too long, which makes all results since unusable. */
bool rules_check(const struct rules *rules, GError **error);

#endif
