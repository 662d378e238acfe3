/* SPDX-License-Identifier: MIT */
/* What the passes learn of a whole program: its functions, where pointers flow, and its sites. */
#ifndef VGCL_REWRITER_PROGRAM_H
#define VGCL_REWRITER_PROGRAM_H

#include "rewriter/tree.h"

/* A node of the data-flow graph: a variable, parameter or result that holds pointers. */
struct flow {
    GPtrArray *sources; /* the flows whose pointers may be assigned to this one */
    bool is_parameter;  /* so each source is surely its value in some call, not just possibly */
    unsigned uses;      /* what is done through the pointers: bits of enum rewrite_use */
};

struct function {
    const char *name;
    unsigned number;
    bool is_kernel;
    bool is_called;
    bool is_live;                  /* some kernel may run it */
    const struct node *definition; /* never NULL, as the driver's built-ins are not listed */
    const struct unit *unit;       /* the unit with the definition */
    GPtrArray *parameters;         /* of struct flow */
    struct flow *result;

    GHashTable *callees; /* a set of struct function */
    GPtrArray *gaps;     /* a text for each access that is not checked */
    bool looks_up;       /* it has a pointer whose range must be looked up at run time */
    bool has_sub_groups;
    bool synchronises; /* it has a call that all of a group's work-items must reach */

    /* For the unwritten and race checks. */
    GPtrArray *barriers; /* its calls that a whole work-group must reach, in order */
    GPtrArray *guesses;  /* variables that hold a compare-and-exchange's expected value */
    bool has_sure_barrier;
    bool may_be_divergent; /* it may be called by only some of a group's work-items */
    bool has_votes;        /* it has votes, bypasses or waits, which need a slot's header */
    bool has_sub_group_barriers;
    bool has_fence;
    bool has_signal;     /* it acts on an atomic's result or a volatile value */
    unsigned local_size; /* bytes in a kernel's __local variables */
    unsigned local_uses;
};

struct program {
    GHashTable *by_usr;
    GPtrArray *functions;
    GPtrArray *flows;
    GString *numbered; /* the reply's REWRITE_SITE and REWRITE_ARRAY fields */
    GHashTable *numbers;
    unsigned site_count;
    unsigned array_count;
    bool is_open; /* a pointer loaded from memory may point outside every known range */

    unsigned bypass_count;
    bool has_atomics;
    bool has_copies; /* some function makes an asynchronous copy */
    bool has_sub_group_barriers;
};

/* Builds the list of functions and the call graph from the units and their syntax trees. */
struct program *program_new(const GPtrArray *units, const GPtrArray *roots);

/* Returns the function that the node declares or calls, or NULL if the program lacks its body. */
struct function *program_function(const struct program *program, const struct node *node);

/* Returns a new array of the function and all that it may call, in the program's order. */
GPtrArray *program_reach(const struct program *program, const struct function *function);

/* The live functions, each after all that it calls, in a new array. */
GPtrArray *program_callees_first(const struct program *program);

/*
 * Whether the node has, or calls a function with, a call that all work-items of a group or a
 * sub-group must reach. Inline assembly counts as such a call.
 */
bool program_synchronises(const struct program *program, const struct node *node);

/* Each returns the number by which a report names a site or an array, assigning one if new. */
unsigned program_site(struct program *program, const struct unit *unit, const struct line *line,
                      const char *function, struct rewrite_site site);
unsigned program_array(struct program *program, const char *name);

struct flow *flow_new(struct program *program);

/* Both accept NULL. */
void flow_add_source(struct flow *flow, struct flow *source);
void flow_use(struct flow *flow, unsigned uses);

/* Once all units are rewritten: passes each flow's uses on to its sources. */
void program_settle_flows(const struct program *program);

/* The parameters of a function's declaration, in a new array. */
GPtrArray *parameters_of(const struct node *declaration);

/* Whether the node is of a type that carries a range. */
static inline bool has_range(const struct node *node)
{
    return node->shape == SHAPE_POINTER || node->shape == SHAPE_IMAGE ||
           node->shape == SHAPE_SAMPLER;
}

#endif
