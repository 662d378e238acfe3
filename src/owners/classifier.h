/* SPDX-License-Identifier: MIT */
/* Decides who owns each frame in the context of its stack, and summarises a stack as a view. */
#ifndef VGCL_OWNERS_CLASSIFIER_H
#define VGCL_OWNERS_CLASSIFIER_H

#include "model/report.h"
#include "owners/rules.h"

/* The summary of a stack. Indices are into the stack, and -1 where there is no such frame. */
struct view {
    const struct stack *stack;

    /* The innermost frame that is not the system's. The stack is attributed to its owner. */
    int actor;
    enum role role; /* USER, VENDOR, KERNEL, RUNTIME, or SYSTEM if there is no actor */
    const char *vendor;
    const char *family; /* the API by which the actor was reached; NULL for OpenCL and for none */

    int entry;                /* the program's frame that called the actor, or the actor itself */
    int site_index;           /* index of `site` */
    const struct frame *site; /* the line that a fix would go on; NULL if none */
    /* If a language runtime made the call: its frame, without file or line. */
    const struct frame *interpreter;
    const char *callee; /* the system's function that the actor called, or NULL */

    unsigned leaf_traits;  /* traits of the system frames that the actor called */
    unsigned actor_traits; /* traits of the frames from the actor up to the entry */
    unsigned actor_depth;  /* number of those frames, not counting the tracker's */

    const char *api; /* the OpenCL or family function called, if the stack shows it */
    unsigned api_traits;
    bool tracked;   /* that call went through the tracker */
    bool in_loader; /* the actor is the ICD loader */
    /* The actor was called by a loader's internal function, not an entry point. */
    bool under_loader;
    bool cut;      /* the stack ends before its thread's first function */
    bool unloaded; /* the actor called code of which the log knows nothing */
};

struct classifier;

/*
 * The rules are borrowed. `log` may be NULL; otherwise it tells which drivers are present,
 * including drivers that no rule knows.
 */
struct classifier *classifier_new(struct rules *rules, const struct log *log);
/* Returns a classifier that knows the same drivers as `model`, but uses other rules. */
struct classifier *classifier_new_like(const struct classifier *model, struct rules *rules);
void classifier_free(struct classifier *classifier);

/*
 * Returns the ownership of each frame, in an array that is valid until the next call. Helpers take
 * their caller's role. Only frames about which the log says nothing keep ROLE_NONE.
 */
const struct ownership *classifier_resolve(struct classifier *classifier,
                                           const struct stack *stack);

struct rules *classifier_rules(const struct classifier *classifier);

/* Returns what the rules say of a frame by itself, regardless of its callers. */
struct ownership classifier_frame(struct classifier *classifier, const struct frame *frame);

/*
 * Whether the frame is in a stripped library of the distribution, with no line for the user to fix.
 */
bool frame_is_installed_library(const struct frame *frame, unsigned traits);

struct view classifier_view(struct classifier *classifier, const struct stack *stack);

/*
 * Like classifier_view(), for the tracker's stack of an OpenCL call. A language runtime that made
 * the call is treated as the program.
 */
struct view classifier_view_call(struct classifier *classifier, const struct stack *stack);

/* Whether the stack shows an API call, and that call leaves the program nothing to release. */
bool view_makes_no_object(const struct view *view);

/* Whether the driver was starting up or compiling, rather than working on a user's object. */
bool view_is_drivers_own_work(const struct view *view);

/* The ignore rule that covers objects of this type from the viewed call, or NULL. Borrowed. */
const struct rule *classifier_ignoring(struct classifier *classifier, const struct view *view,
                                       enum object_type type);

/* A new array of struct owned_frame, without the tracker's frames. The stack may be NULL. */
GArray *classifier_own(struct classifier *classifier, const struct stack *stack);

/* The interned paths of the drivers' main objects in the log. The array is borrowed. */
const GPtrArray *classifier_drivers(const struct classifier *classifier);

#endif
