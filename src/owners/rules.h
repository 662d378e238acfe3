/* SPDX-License-Identifier: MIT */
/* A list of rules, which gives a frame its role and traits. The first owner that matches wins. */
#ifndef VGCL_OWNERS_RULES_H
#define VGCL_OWNERS_RULES_H

#include "model/frame.h"
#include "model/object_type.h"
#include "owners/rule.h"

struct rules;

/* Starts with the built-in rules. */
struct rules *rules_new(void);
/* The owners as they were for references of version 1, with what was added to `rules`. */
struct rules *rules_new_of_version_1(const struct rules *rules);
void rules_free(struct rules *rules);

/* The user's rules go ahead of the built-in ones. Errors name the file and line, or `origin`. */
bool rules_add_file(struct rules *rules, const char *path, GError **error);
bool rules_add_line(struct rules *rules, const char *line, const char *origin, GError **error);
void rules_add_users_of(struct rules *rules, const struct rules *other);

/* Each makes objects a driver's if no other rule knows them: one by its path, or every library. */
void rules_add_driver(struct rules *rules, const char *object);
void rules_take_unknown_libraries_for_drivers(struct rules *rules);

/* Appends the user's rules as one rules file, or nothing if there are none. */
void rules_write_users(const struct rules *rules, GString *out);

/* The interned values of all facts of one sort, in a new array. */
GPtrArray *rules_facts(const struct rules *rules, enum fact fact);

/* Whether the program at this path is one of the tools. */
bool rules_is_tool(const struct rules *rules, const char *path);

/* Whether some rule gives this interned name to a driver. */
bool rules_know_vendor(const struct rules *rules, const char *name);

/* The interned name that rules see, or NULL. It lacks the offset that macOS's sanitizers append. */
const char *rules_function_of(const struct frame *frame);

/* Matches each distinct string once, until a rule is added. */
struct ownership rules_match(struct rules *rules, const struct frame *frame);
struct ownership rules_match_object(struct rules *rules, const char *path);

/* The same for the program of a command line, which may be NULL. */
struct ownership rules_match_command(struct rules *rules, const char *command);

/*
 * The first ignore rule for the type that matches the frame's function, or with `by_place` its file
 * or object too; or NULL. The user's come first. TYPE_NONE finds only rules that name no type.
 */
const struct rule *rules_ignoring(struct rules *rules, const struct frame *frame,
                                  enum object_type type, bool by_place);

/* Fails if a pattern took too long, which makes all results since unusable. */
bool rules_check(const struct rules *rules, GError **error);

/* The interned name of the kernel that a frame is in, if a kernel rule's group gives it. */
const char *rules_kernel_name(const struct rules *rules, const struct frame *frame);

#endif
