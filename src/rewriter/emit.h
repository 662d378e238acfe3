/* SPDX-License-Identifier: MIT */
/*
 * Writes a function again with its accesses checked. Pointers keep their types. Beside each pointer
 * variable lies a hidden one with its *range*, the memory that it came from, and each expression
 * is written together with one for its range.
 */
#ifndef VGCL_REWRITER_EMIT_H
#define VGCL_REWRITER_EMIT_H

#include "rewriter/program.h"

/* A wrapper starts with no parenthesis, which after a vector's type would begin a literal. */
#define OPEN " __extension__ ({ "
#define CLOSE "; })"

#define NULL_RANGE "VGCL_NULL"

/* What may be done through a pointer that is no longer followed. */
#define ANY_USES (REWRITE_READS | REWRITE_MAY_WRITE | REWRITE_BY_BYTE)

struct scope {
    struct program *program;
    const struct unit *unit;
    struct function *function; /* NULL between functions */
    GString *ranges;           /* declares the function's hidden variables */
    unsigned names;            /* how many have been made up */
    bool is_plain;             /* nothing that is being written will be evaluated */
    bool has_slot;             /* the function is a kernel that has to give one back */
};

/* An expression, written again. */
struct value {
    const char *text;

    /*
     * Once `text` has been evaluated, this is the range of a pointer, an image or a sampler, or
     * that which a place has to lie in. NULL if that is not known.
     */
    const char *range;
    struct flow *flow; /* or NULL */
    bool is_null;      /* a constant 0, which is a null pointer only while it stays as it is */
    bool is_proven;    /* a place that cannot be out of range */
};

/* ---- emit.c */

const char *text_of(const struct scope *scope, const struct node *node);

/* The node's text, with the texts of some of its descendants replaced. Those are in order. */
struct splice {
    const struct scope *scope;
    GString *text;
    unsigned at;
};

struct splice splice_begin(const struct scope *scope, const struct node *node);
void splice_replace(struct splice *splice, const struct node *part, const char *text);
const char *splice_end(struct splice *splice, const struct node *node);

/* The same for one descendant. */
const char *with_part(const struct scope *scope, const struct node *node, const struct node *part,
                      const char *text);

/* The same for both operands of a binary operator. */
const char *with_operands(const struct scope *scope, const struct node *node, const char *left,
                          const char *right);

/* The expression without checks, for a place where it is not evaluated. */
const char *plain(struct scope *scope, struct node *node);

/* Name the type of its value, and that of its address. */
const char *value_type(struct scope *scope, struct node *node);
const char *address_type(struct scope *scope, struct node *node);

/* `condition ? text : zero`, of the node's type. */
const char *or_zero(struct scope *scope, struct node *node, const char *condition,
                    const char *text);

const char *new_name(struct scope *scope);

/* Declares a hidden variable for a range. */
const char *new_range(struct scope *scope);

unsigned site_at(const struct scope *scope, const struct node *node, struct rewrite_site site);

/* Says that the function makes an access there which is not checked. */
void add_gap(const struct scope *scope, const struct node *node, const char *what);

/* ---- pointers.c */

struct value emit_value(struct scope *scope, struct node *node);

/* An lvalue, which is not accessed. `is_accessed` promises that only its own bytes will be. */
struct value emit_place(struct scope *scope, struct node *node, bool is_accessed);

/* The value's range, even if that has to be looked up. */
const char *range_of(const struct scope *scope, const struct value *value);

/* The value's text, which also copies its range to `target` unless the value is a null constant. */
const char *keeping_range(struct scope *scope, struct node *node, const struct value *value,
                          const char *target);

/* The text of a value that goes to memory, where no range can follow a pointer. */
const char *emit_escaping(struct scope *scope, struct node *node);

/* The hidden variable beside a variable or parameter, or NULL if it has none. */
const char *range_variable(const struct node *declaration);

/* That of a variable's own bytes. */
const char *range_of_variable(const struct scope *scope, const struct node *declaration);

/* ---- intervals.c */

struct interval interval_of(struct node *node);

/* ---- accesses.c */

/* Whether it is a member of a packed structure, and so less aligned than its type. */
bool is_packed(struct node *place);

struct value emit_read(struct scope *scope, struct node *place);

struct value emit_component(struct scope *scope, struct node *node);

/* A subscript's index into a vector, or into an array that has no address. A bad one becomes 0. */
const char *emit_index(struct scope *scope, struct node *subscript, struct node *whole);

/* An assignment or an update of anything but a variable that has a range variable. */
struct value emit_store(struct scope *scope, struct node *node);

/* An expression that says whether to make an access of `size` bytes at `pointer`. */
struct check {
    const struct value *origin;
    const char *pointer;
    const char *size;
    const char *alignment;
    unsigned uses;
    CXType element;
};

const char *emit_check(const struct scope *scope, const struct node *node, struct check check);

/* The flags of a region that forbid these uses. */
unsigned forbidding(unsigned uses);

/* ---- calls.c, built_ins.c and images.c */

struct value emit_call(struct scope *scope, struct node *call);
struct value emit_built_in(struct scope *scope, struct node *call);

/* A built-in function's argument. `text` may be used any number of times. */
struct argument {
    struct node *node;
    struct value value;
    const char *text;
};

/* The condition for making a call that has an image first, or NULL if it needs none. */
const char *check_image_call(struct scope *scope, const struct node *call,
                             const struct argument *arguments, unsigned count);

/* ---- statements.c and loops.c */

/* Any node: a statement, a declaration, or an expression that needs nothing special. */
const char *emit_node(struct scope *scope, struct node *node);
const char *emit_children(struct scope *scope, struct node *node);
const char *emit_loop(struct scope *scope, struct node *loop);

/* ---- functions.c */

/* A declaration of one of the program's functions, with its hidden parameters and any body. */
void splice_function(struct scope *scope, struct splice *splice, struct node *declaration);

/* The whole unit. It needs the prologue before it, which is known once all units are written. */
const char *emit_unit(struct program *program, const struct unit *unit, struct node *root);

/* ---- kernels.c */

bool is_local_parameter(const struct node *node);
bool kernel_takes_slot(const struct program *program, const struct function *kernel);

/* The statements that a kernel's body starts with, and the attribute that goes before it. */
const char *emit_kernel_start(const struct scope *scope, const struct node *definition);
const char *kernel_attribute(const struct program *program, const struct function *kernel);

/* Both need all units to have been written. */
void kernel_describe(const struct program *program, const struct function *kernel,
                     struct rewrite_kernel *description);
const char *emit_prologue(const struct program *program, const struct unit *unit);

#endif
