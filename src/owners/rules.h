/* SPDX-License-Identifier: MIT */
/* A list of rules, which gives a frame its role and traits. The first owner that matches wins. */
#ifndef VGCL_OWNERS_RULES_H
#define VGCL_OWNERS_RULES_H

#include "model/frame.h"
#include "model/object_type.h"
#include "owners/rule.h"

struct rules;

/* Returns a new list that holds the built-in rules. */
struct rules *rules_new(void);
/*
 * Returns the built-in rules that version 1 references were hashed with, plus the user's rules and
 * the drivers that were added to `rules`.
 */
struct rules *rules_new_of_version_1(const struct rules *rules);
void rules_free(struct rules *rules);

/* The user's rules go ahead of the built-in ones. Errors name the file and line, or `origin`. */
bool rules_add_file(struct rules *rules, const char *path, GError **error);
bool rules_add_line(struct rules *rules, const char *line, const char *origin, GError **error);
void rules_add_users_of(struct rules *rules, const struct rules *other);

/*
 * Each marks objects that no other rule knows as a driver's: the object at this path, or every
 * shared library.
 */
void rules_add_driver(struct rules *rules, const char *object);
void rules_take_unknown_libraries_for_drivers(struct rules *rules);

/* Appends the user's rules as one rules file, or nothing if there are none. */
void rules_write_users(const struct rules *rules, GString *out);

/* The interned values of all facts of one sort, in a new array. */
GPtrArray *rules_facts(const struct rules *rules, enum fact fact);

/* Whether a `tool` rule matches the program at this path. */
bool rules_is_tool(const struct rules *rules, const char *path);

/* Whether some rule gives this interned name to a driver. */
bool rules_know_vendor(const struct rules *rules, const char *name);

/*
 * Returns the interned function name that rules are matched against, or NULL. The offset that
 * macOS's sanitizers append is removed.
 */
const char *rules_function_of(const struct frame *frame);

/* Returns what the rules say of a frame. Matches are cached by string until a rule is added. */
struct ownership rules_match(struct rules *rules, const struct frame *frame);
struct ownership rules_match_object(struct rules *rules, const char *path);

/* Like rules_match_object(), for the program of a command line. `command` may be NULL. */
struct ownership rules_match_command(struct rules *rules, const char *command);

/*
 * Returns the first ignore rule for the type that matches the frame's function or, with `by_place`,
 * its file or object too; or NULL. The user's rules come first. TYPE_NONE finds only rules that
 * name no type.
 */
const struct rule *rules_ignoring(struct rules *rules, const struct frame *frame,
                                  enum object_type type, bool by_place);

/* Fails if a user's pattern took too long, which makes every later result unusable. */
bool rules_check(const struct rules *rules, GError **error);

/*
 * Returns the interned name of the kernel that a frame is in, as captured by the group "kernel" of
 * a kernel rule's pattern; or NULL.
 */
const char *rules_kernel_name(const struct rules *rules, const struct frame *frame);

#endif
