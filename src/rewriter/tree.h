/* SPDX-License-Identifier: MIT */
/* A unit's syntax tree, with what libclang does not tell: parents, operators and their roles. */
#ifndef VGCL_REWRITER_TREE_H
#define VGCL_REWRITER_TREE_H

#include "rewriter/unit.h"

#include <clang-c/Index.h>

/* The expressions that the passes tell apart. */
enum form {
    FORM_OTHER,
    FORM_TRANSPARENT, /* parentheses, or an implicit conversion */
    FORM_CAST,
    FORM_NAME,
    FORM_LITERAL_OBJECT, /* a string, or a compound literal */
    FORM_SUBSCRIPT,
    FORM_DEREFERENCE,
    FORM_ARROW,
    FORM_DOT,
    FORM_COMPONENT, /* of a vector, by name or by index */
    FORM_ADDRESS,
    FORM_ASSIGNMENT,
    FORM_UPDATE, /* a compound assignment, an increment or a decrement */
    FORM_BINARY,
    FORM_CONDITIONAL,
    FORM_CALL,
    FORM_UNEVALUATED,
};

/* Of a type. */
enum shape {
    SHAPE_OTHER,
    SHAPE_VOID,
    SHAPE_INTEGER,
    SHAPE_FLOAT,
    SHAPE_VECTOR,
    SHAPE_RECORD,
    SHAPE_ARRAY,
    SHAPE_POINTER,
    SHAPE_IMAGE,
    SHAPE_SAMPLER,
    SHAPE_OPAQUE, /* an event, a pipe or the like */
};

/* As Clang numbers them. */
enum space { SPACE_GLOBAL = 1, SPACE_LOCAL, SPACE_CONSTANT, SPACE_PRIVATE, SPACE_GENERIC };

/* Both ends are included. None is negative. */
struct interval {
    bool is_known;
    int64_t low;
    int64_t high;
};

struct node {
    CXCursor cursor;
    enum CXCursorKind kind;
    CXType type; /* canonical */
    enum form form;
    enum shape shape;
    unsigned begin; /* in the unit's text */
    unsigned end;
    char operator[4];

    struct node *parent;
    GPtrArray *children;      /* of an expression: only those that are expressions or statements */
    struct node *declaration; /* of a name: the variable or parameter, or NULL */
    struct node *initialiser; /* of a variable, or NULL */

    /* Of a variable or a parameter. */
    bool is_automatic;
    bool is_address_taken;
    struct flow *flow;
    struct interval values; /* of a counter, while its loop's body is being written */
    bool is_varying;        /* its value may differ within a work-group */
    bool has_origin;        /* it is a structure that is read from memory with a shadow */
    unsigned local_offset;  /* in the local memory that a slot covers */

    /* Set by the passes. */
    bool is_covered;           /* it has been wrapped, or needs no check */
    unsigned foresights;       /* how many checks ahead of it stand for its own */
    struct branch *branch;     /* of a condition or a jump, or NULL */
    const char *bypass_checks; /* of a barrier, or NULL */
};

/* Refuses a unit that Clang finds an error in. */
struct node *tree_parse(struct unit *unit, const struct device *device);

static inline struct node *child(const struct node *node, unsigned index)
{
    return index < node->children->len ? node->children->pdata[index] : NULL;
}

static inline struct node *last_child(const struct node *node)
{
    return child(node, node->children->len - 1);
}

/* What is inside any parentheses and implicit conversions. */
struct node *stripped(struct node *node);

/* The vector that an expression is a component of, through any parentheses; or else itself. */
struct node *whole_vector(struct node *node);

/* Of a subscript: the pointer or array, and the index. C allows them in either order. */
struct node *subscript_base(const struct node *node);
struct node *subscript_index(const struct node *node);

/* Whether the expression, or one inside it, satisfies the test. Unevaluated ones do not count. */
bool node_contains(const struct node *node, bool (*test)(const struct node *));

/* Whether it designates memory that a pointer or an index leads to. */
bool node_is_indirection(const struct node *node);
bool node_is_place(const struct node *node);
bool node_is_loop(const struct node *node);

/* Whether it is a call, an assignment or an update. */
bool node_may_write(const struct node *node);

/* Whether nothing uses the expression's value. */
bool node_is_whole_statement(const struct node *node);

/* Whether it is the other node, or a descendant. */
bool node_is_within(const struct node *node, const struct node *whole);

/* What is done to a place: bits of enum rewrite_use, or 0 if it is not accessed as a whole. */
unsigned node_uses(const struct node *place);

/* The variable that a place or a pointer is reached from, or NULL. */
struct node *root_variable(struct node *node);

/* Whether it is an integer constant, and if so its value. */
bool node_constant(const struct node *node, int64_t *value);

/* The name of a declaration, or of what an expression refers to or calls. */
const char *node_name(const struct node *node);

/* What a pointer or an array has, and its address space. */
CXType node_pointee(const struct node *node);

/* Takes over a string of libclang's. */
const char *from_clang(CXString string);

#endif
