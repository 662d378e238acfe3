/* SPDX-License-Identifier: MIT */
/*
 * Emits the instrumented source of a function. Pointers keep their types. Each pointer variable
 * gets a hidden variable for its *range*: the bounds of the memory that the pointer came from. Each
 * expression is emitted together with an expression for its range. A *place* is an lvalue.
 */
#ifndef VGCL_REWRITER_EMIT_H
#define VGCL_REWRITER_EMIT_H

#include "rewriter/program.h"

/*
 * These enclose a statement expression. OPEN avoids a leading parenthesis, which after a cast to a
 * vector type would be parsed as a vector literal.
 */
#define OPEN " __extension__ ({ "
#define CLOSE "; })"

#define NULL_RANGE "VGCL_NULL"

/* The uses to assume for a pointer that the rewriter loses track of. */
#define ANY_USES (REWRITE_READS | REWRITE_MAY_WRITE | REWRITE_BY_BYTE)

struct scope {
    struct program *program;
    const struct unit *unit;
    struct function *function; /* NULL between functions */
    GString *ranges;           /* declares the function's hidden variables */
    unsigned names;            /* number of hidden names generated so far */
    bool is_plain;             /* emit no checks, as the code will not be evaluated */
    bool has_slot;             /* the function is a kernel that must release an arena slot */
};

/* An instrumented expression. */
struct value {
    const char *text;

    /*
     * An expression for the range of a pointer, an image or a sampler; for a place, the range that
     * the place must lie in. It is valid only after `text` has been evaluated. NULL if unknown.
     */
    const char *range;
    struct flow *flow; /* or NULL */
    bool is_null;      /* the constant 0, which is a null pointer only if it is not wrapped */
    bool is_proven;    /* a place that cannot be out of range */
};

/* ---- emit.c */

const char *text_of(const struct scope *scope, const struct node *node);

/* Builds a copy of a node's text with some descendants replaced, which must be in source order. */
struct splice {
    const struct scope *scope;
    GString *text;
    unsigned at;
};

struct splice splice_begin(const struct scope *scope, const struct node *node);
void splice_replace(struct splice *splice, const struct node *part, const char *text);
const char *splice_end(struct splice *splice, const struct node *node);

/* Returns the node's text with the descendant `part` replaced by `text`. */
const char *with_part(const struct scope *scope, const struct node *node, const struct node *part,
                      const char *text);

/* Returns an operator's text with its operands replaced. `right` may be NULL. */
const char *with_operands(const struct scope *scope, const struct node *node, const char *left,
                          const char *right);

/* Returns the node's text without checks, for a context that is not evaluated, such as sizeof. */
const char *plain(struct scope *scope, struct node *node);

/* Return a __typeof__ for the type of the node's value, and for the type of its address. */
const char *value_type(struct scope *scope, struct node *node);
const char *address_type(struct scope *scope, struct node *node);

/* `condition ? text : zero`, of the node's type. */
const char *or_zero(struct scope *scope, struct node *node, const char *condition,
                    const char *text);

const char *new_name(struct scope *scope);

/* Declares a hidden variable for a range, and returns its name. */
const char *new_range(struct scope *scope);

unsigned site_at(const struct scope *scope, const struct node *node, struct rewrite_site site);

/* Records that the function makes an unchecked access at the node. `what` describes the access. */
void add_gap(const struct scope *scope, const struct node *node, const char *what);

/* ---- pointers.c */

struct value emit_value(struct scope *scope, struct node *node);

/*
 * Emits an lvalue without reading or writing it. With `is_accessed`, the caller promises to access
 * only the lvalue's own bytes, rather than to keep its address.
 */
struct value emit_place(struct scope *scope, struct node *node, bool is_accessed);

/* Returns an expression for the value's range. An unknown range is looked up at run time. */
const char *range_of(const struct scope *scope, const struct value *value);

/* Returns the value's text, extended to copy its range to `target`, except for a null constant. */
const char *keeping_range(struct scope *scope, struct node *node, const struct value *value,
                          const char *target);

/*
 * Emits a value that is stored to memory, where a pointer has no range variable. The pointer's
 * range goes into the work-item's table instead.
 */
const char *emit_escaping(struct scope *scope, struct node *node);

/* Returns the name of the hidden range variable of a variable or parameter, or NULL if none. */
const char *range_variable(const struct node *declaration);

/*
 * Returns an expression for the range of the variable's own storage, or NULL if its type is
 * incomplete.
 */
const char *range_of_variable(const struct scope *scope, const struct node *declaration);

/* ---- intervals.c */

struct interval interval_of(struct node *node);

/* ---- accesses.c */

/* Whether the place is in a packed structure, and so may be less aligned than its type. */
bool is_packed(struct node *place);

struct value emit_read(struct scope *scope, struct node *place);

struct value emit_component(struct scope *scope, struct node *node);

/*
 * Emits the checked index of a subscript into `whole`, which is a vector, a row (see rows.h) or
 * an array that has no address. An index that is out of range is reported and becomes 0.
 */
const char *emit_index(struct scope *scope, struct node *subscript, struct node *whole);

/* Emits an assignment or an update, unless its target is a variable with a range variable. */
struct value emit_store(struct scope *scope, struct node *node);

/*
 * An access of `size` bytes at `pointer`, which must lie in the range of `origin`. emit_check()
 * returns an expression that reports a bad access, and is true if the access is to be made.
 */
struct check {
    const struct value *origin;
    const char *pointer;
    const char *size;
    const char *alignment;
    unsigned uses;
    CXType element;
};

const char *emit_check(const struct scope *scope, const struct node *node, struct check check);

/* Returns the REGION_NO_READ and REGION_NO_WRITE flags that forbid these uses. */
unsigned forbidding(unsigned uses);

/* ---- calls.c, built_ins.c and images.c */

struct value emit_call(struct scope *scope, struct node *call);
struct value emit_built_in(struct scope *scope, struct node *call);

/* A built-in function's argument. `text` is safe to evaluate more than once. */
struct argument {
    struct node *node;
    struct value value;
    const char *text;
};

/*
 * For a built-in whose first argument is an image: returns the condition under which to make the
 * call. If the call cannot be checked, records a gap and returns NULL.
 */
const char *check_image_call(struct scope *scope, const struct node *call,
                             const struct argument *arguments, unsigned count);

/* ---- statements.c and loops.c */

/* Emit any node: a statement, a declaration, or an expression whose range is not needed. */
const char *emit_node(struct scope *scope, struct node *node);
const char *emit_children(struct scope *scope, struct node *node);
const char *emit_loop(struct scope *scope, struct node *loop);

/* ---- functions.c */

/* Splices in a declaration of a program's function, with its hidden parameters and any body. */
void splice_function(struct scope *scope, struct splice *splice, struct node *declaration);

/* Emits the whole unit except for the prologue, which is known only once all units are emitted. */
const char *emit_unit(struct program *program, const struct unit *unit, struct node *root);

/* ---- kernels.c */

bool is_local_parameter(const struct node *node);
bool kernel_takes_slot(const struct program *program, const struct function *kernel);

/* The statements that a kernel's body starts with, and the attribute that goes before it. */
const char *emit_kernel_start(const struct scope *scope, const struct node *definition);
const char *kernel_attribute(const struct program *program, const struct function *kernel);

/* Call these two only after all units have been emitted. */
void kernel_describe(const struct program *program, const struct function *kernel,
                     struct rewrite_kernel *description);
const char *emit_prologue(const struct program *program, const struct unit *unit);

#endif
