/* SPDX-License-Identifier: MIT */
/* What the passes learn of a whole program: its functions, where pointers flow, and its sites. */
#ifndef VGCL_REWRITER_PROGRAM_H
#define VGCL_REWRITER_PROGRAM_H

#include "rewriter/tree.h"

/* A variable, parameter or result that holds pointers, and what is done through it. */
struct flow {
    GPtrArray *sources; /* the flows whose pointers it may be given */
    bool is_parameter;  /* so each source is its value in some call; otherwise in doubt */
    unsigned uses;      /* of enum rewrite_use */
};

struct function {
    const char *name;
    unsigned number;
    bool is_kernel;
    bool is_called;
    bool is_live;                  /* some kernel may run it */
    const struct node *definition; /* NULL if the driver provides it */
    const struct unit *unit;       /* which has that */
    GPtrArray *parameters;         /* of struct flow */
    struct flow *result;

    GHashTable *callees; /* a set of struct function */
    GPtrArray *gaps;     /* a text for each access that is not checked */
    bool looks_up;       /* it has a pointer whose origin is not known */
    bool has_sub_groups;
    bool synchronises; /* it has a call that all of a group's work-items must reach */

    /* For the unwritten and race checks. */
    GPtrArray *barriers; /* its calls that a whole work-group must reach, in order */
    GPtrArray *guesses;  /* the variables whose values its atomic exchanges compare */
    bool has_sure_barrier;
    bool may_lack_some; /* only some of a group's work-items may call it */
    bool has_votes;     /* or anything else that needs a slot's header */
    bool has_sub_group_barriers;
    bool has_fence;
    bool has_signal;     /* it acts on an atomic's result or a volatile value */
    unsigned local_size; /* of a kernel's variables */
    unsigned local_uses;
};

struct program {
    GHashTable *by_usr;
    GPtrArray *functions;
    GPtrArray *flows;
    GString *numbered; /* the fields of its sites and arrays */
    GHashTable *numbers;
    unsigned site_count;
    unsigned array_count;
    bool is_open; /* a pointer from memory may lead to something that no table has */

    unsigned bypass_count;
    bool has_atomics;
    bool has_copies; /* asynchronous ones */
    bool has_sub_group_barriers;
};

/* Lists the functions of these units' trees, and who calls whom. */
struct program *program_new(const GPtrArray *units, const GPtrArray *roots);

/* The function that is declared or called there, if the program defines it; otherwise NULL. */
struct function *program_function(const struct program *program, const struct node *node);

/* The function and all that it may call, in the order of the program. */
GPtrArray *program_reach(const struct program *program, const struct function *function);

/* The live functions, each after all that it calls, in a new array. */
GPtrArray *program_callees_first(const struct program *program);

/* Whether the statement has a call that all of a group's work-items must reach. */
bool program_synchronises(const struct program *program, const struct node *node);

/* Each finds or gives the number by which a report refers to the thing. */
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

/* Whether a value of this shape has a range that goes with it. */
static inline bool has_range(const struct node *node)
{
    return node->shape == SHAPE_POINTER || node->shape == SHAPE_IMAGE ||
           node->shape == SHAPE_SAMPLER;
}

#endif
