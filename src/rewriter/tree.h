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

/* The categories of type that the passes tell apart. */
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

/* Address spaces, as Clang numbers them. */
enum space { SPACE_GLOBAL = 1, SPACE_LOCAL, SPACE_CONSTANT, SPACE_PRIVATE, SPACE_GENERIC };

/* The values that an integer may have. Both ends are included, and neither is negative. */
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
    struct interval values; /* of a loop counter, while the loop's body is being emitted */
    bool is_varying;        /* its value may differ within a work-group */
    bool has_origin;        /* it is a structure copied from shadowed memory; see members.c */
    unsigned local_offset;  /* of a __local variable, within its slot's shadow */

    /* Set by the passes. */
    bool is_covered;           /* it has been instrumented, or needs no check */
    bool is_updated;           /* a volatile place whose value is read, changed and stored again */
    unsigned hoisted_checks;   /* number of hoisted checks that replace its own */
    struct branch *branch;     /* divergence checks of a condition or a jump, or NULL */
    const char *bypass_checks; /* the checks to run before a barrier, or NULL */
};

/* Returns the root of the unit's tree. Calls refuse() if Clang finds an error. */
struct node *tree_parse(struct unit *unit, const struct device *device);

static inline struct node *child(const struct node *node, unsigned index)
{
    return index < node->children->len ? node->children->pdata[index] : NULL;
}

static inline struct node *last_child(const struct node *node)
{
    return child(node, node->children->len - 1);
}

/* Returns the expression inside any parentheses and implicit conversions. */
struct node *stripped(struct node *node);

/* Returns the vector of which the expression is a component, or else the stripped expression. */
struct node *whole_vector(struct node *node);

/* Return a subscript's pointer or array, and its index. C allows them in either order. */
struct node *subscript_base(const struct node *node);
struct node *subscript_index(const struct node *node);

/* Whether the expression, or one inside it, satisfies the test. Unevaluated ones do not count. */
bool node_contains(const struct node *node, bool (*test)(const struct node *));

/* Whether the node is `a[i]`, `*p` or `p->member`. */
bool node_is_indirection(const struct node *node);
bool node_is_place(const struct node *node);
bool node_is_loop(const struct node *node);

/* Whether the node is a call, an assignment or an update. */
bool node_may_write(const struct node *node);

/* Whether nothing uses the expression's value. */
bool node_is_whole_statement(const struct node *node);

/* Whether `node` is `whole` or a descendant of `whole`. */
bool node_is_within(const struct node *node, const struct node *whole);

/* Returns how a place is accessed, as bits of enum rewrite_use; 0 if not accessed as a whole. */
unsigned node_uses(const struct node *place);

/* The variable that a place or a pointer is reached from, or NULL. */
struct node *root_variable(struct node *node);

/* Whether the node is an integer constant. If so, sets *value. */
bool node_constant(const struct node *node, int64_t *value);

/* The name of a declaration, or of what an expression refers to or calls. */
const char *node_name(const struct node *node);

/* Returns the type of a pointer's target or of an array's elements, with its address space. */
CXType node_pointee(const struct node *node);

/* Disposes of a libclang string and returns an interned copy, which is never NULL. */
const char *from_clang(CXString string);

#endif
