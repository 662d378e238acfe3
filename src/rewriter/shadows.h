/* SPDX-License-Identifier: MIT */
/*
 * The statements by which the unwritten and race checks hear of an access. Each is a macro that
 * vanishes while its check is off, so one rewritten source serves every choice of checks.
 */
#ifndef VGCL_REWRITER_SHADOWS_H
#define VGCL_REWRITER_SHADOWS_H

#include "rewriter/emit.h"

/* Some bytes, once their address has been found to be in range. */
struct touch {
    const struct node *node; /* that accesses them */
    const struct value *origin;
    const char *pointer;
    CXType type;      /* that the pointer points to */
    CXType element;   /* that an index counts */
    const char *size; /* NULL for one of that type */
    unsigned uses;
};

/* ---- shadows.c */

/* Whether the place may lie in memory that has a shadow. */
bool is_shadowed(struct node *place);
bool points_to_shadowed(const struct node *pointer);

/* `value` is the address of what is stored, or NULL if that is not known. */
const char *shadow_read(struct scope *scope, struct touch touch);
const char *shadow_write(struct scope *scope, struct touch touch, const char *value);

/* For an assignment from one structure in memory to another. */
const char *shadow_copy(struct scope *scope, struct touch to, struct touch from);

/* `role` is an expression for one of those in races.cl. */
const char *shadow_atomic(struct scope *scope, struct touch touch, const char *role);

/* For one element of an asynchronous copy. */
const char *shadow_async_copy(struct scope *scope, struct touch to, struct touch from,
                              unsigned channel);

/* The components of a vector that the expression around it selects, in order. */
struct lanes {
    unsigned count; /* 0 if they are not known, or the place is no vector or is used whole */
    unsigned char index[16];
};

struct lanes lanes_of(const struct scope *scope, const struct node *place);

/* Without the fourth component that a vector of three has room for. */
long long used_size(CXType type);

/* ---- members.c. A private structure remembers which members were unwritten where it was read. */

/* Declares the hidden variables for that. */
void declare_origins(struct scope *scope, struct node *body);

/* Each gives a statement or "": for the read or the write of a structure at the vgcl_place `at`. */
const char *keep_origin(struct scope *scope, const struct node *source, const char *at);
const char *carry_origin(const struct node *target, const char *at);

/* Likewise, for an assignment of a private structure. */
const char *copy_origin(struct scope *scope, struct node *target, struct node *source);

/* A statement to follow a store to such a structure or its member; or "". */
const char *set_member(const struct scope *scope, struct node *store);

/* Each wraps the text of a read or a store, if that is of such a structure's member. */
const char *with_member_read(struct scope *scope, struct node *place, const char *text);
const char *with_member_store(struct scope *scope, struct node *store, const char *text);

#endif
