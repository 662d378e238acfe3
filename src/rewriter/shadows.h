/* SPDX-License-Identifier: MIT */
/*
 * Emits the hooks that tell the unwritten and race checks of an access. Each hook is a macro that
 * expands to nothing while its check is off, so one rewritten source serves every choice of checks.
 */
#ifndef VGCL_REWRITER_SHADOWS_H
#define VGCL_REWRITER_SHADOWS_H

#include "rewriter/emit.h"

/* An access that has passed its bounds check. */
struct touch {
    const struct node *node; /* the expression that makes the access */
    const struct value *origin;
    const char *pointer;
    CXType type;      /* the type that `pointer` points to */
    CXType element;   /* the type in whose units a report gives the index */
    const char *size; /* an expression for the bytes accessed; NULL for the size of `type` */
    unsigned uses;
};

/* ---- shadows.c */

/* Whether the place may lie in memory that has a shadow. */
bool is_shadowed(struct node *place);
bool points_to_shadowed(const struct node *pointer);

/* Return the hooks of an access. `value` is the address of the stored value, or NULL if unknown. */
const char *shadow_read(struct scope *scope, struct touch touch);
const char *shadow_write(struct scope *scope, struct touch touch, const char *value);

/* For an assignment from one structure in memory to another. */
const char *shadow_copy(struct scope *scope, struct touch to, struct touch from);

/* `role` is an expression for one of the VGCL_ATOMIC_* roles in races.cl. */
const char *shadow_atomic(struct scope *scope, struct touch touch, const char *role);

/* For one element of an asynchronous copy. */
const char *shadow_async_copy(struct scope *scope, struct touch to, struct touch from,
                              unsigned channel);

/* The components that a swizzle or an index selects from a vector, in order. */
struct lanes {
    unsigned count; /* 0 if they are not known, or the place is no vector or is used whole */
    unsigned char index[16];
};

struct lanes lanes_of(const struct scope *scope, const struct node *place);

/* Returns the type's size, less the padding of a three-component vector. */
long long used_size(CXType type);

/*
 * ---- members.c. When a structure is copied from shadowed memory to a private variable, a hidden
 * *origin* records which of its bytes were unwritten.
 */

/* Declares the origins of the private structures in a function's body. */
void declare_origins(struct scope *scope, struct node *body);

/*
 * Each returns a statement, or "". For a structure that is read from the vgcl_place `at`,
 * keep_origin() sets the origin. For one that is written there, carry_origin() copies the origin to
 * the shadow.
 */
const char *keep_origin(struct scope *scope, const struct node *source, const char *at);
const char *carry_origin(const struct node *target, const char *at);

/*
 * For a copy of a private structure whose origin cannot go with it: returns a statement that
 * reports a miss if any member is unwritten. Otherwise returns "".
 */
const char *copy_origin(struct scope *scope, struct node *target, struct node *source);

/* Returns a statement that marks the store's target as written in its origin, or "" if none. */
const char *set_member(const struct scope *scope, struct node *store);

/* Each adds the origin's hooks to a read or a store of a member, if its structure has an origin. */
const char *with_member_read(struct scope *scope, struct node *place, const char *text);
const char *with_member_store(struct scope *scope, struct node *store, const char *text);

#endif
