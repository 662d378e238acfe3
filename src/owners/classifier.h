/* SPDX-License-Identifier: MIT */
/* Gives frames their owners in the context of a stack, and sums a stack up. */
#ifndef VGCL_OWNERS_CLASSIFIER_H
#define VGCL_OWNERS_CLASSIFIER_H

#include "model/report.h"
#include "owners/rules.h"

/* Indices are into the stack, and -1 where there is no such frame. */
struct view {
    const struct stack *stack;

    /* The innermost frame that is not the system's: whose code this is. */
    int actor;
    enum role role; /* USER, VENDOR, KERNEL, RUNTIME, or SYSTEM if there is no actor */
    const char *vendor;
    const char *family; /* the API by which the actor was reached; NULL for OpenCL and for none */

    int entry;                       /* where the program called into the actor, or is the actor */
    int site_index;                  /* of the site */
    const struct frame *site;        /* the line that a fix would go on; NULL if none */
    const struct frame *interpreter; /* for a call by a runtime: its frame, without source */
    const char *callee;              /* the system's function that the actor called, or NULL */

    unsigned leaf_traits;  /* of the system's frames inside the actor */
    unsigned actor_traits; /* of the frames from the actor up to the entry */
    unsigned actor_depth;  /* how many of those there are, the tracker's aside */

    const char *api; /* the call of OpenCL or of the family, if it shows */
    unsigned api_traits;
    bool tracked;      /* that call went through the tracker */
    bool in_loader;    /* the actor is the ICD loader */
    bool under_loader; /* a loader's own function, as opposed to an entry point, called the actor */
    bool cut;          /* the stack ends before its thread's first function */
    bool unloaded;     /* code of which the log knows nothing lies inside the actor */
};

struct classifier;

/* The rules are borrowed. The log, if there is one, tells which drivers are present, and adds
 * unknown ones. */
struct classifier *classifier_new(struct rules *rules, const struct log *log);
/* One that knows of the same drivers, but has other rules. */
struct classifier *classifier_new_like(const struct classifier *model, struct rules *rules);
void classifier_free(struct classifier *classifier);

/*
 * The ownership of each frame, valid until the next call. Helpers have their caller's role, and
 * ROLE_NONE is left only for frames about which the log says nothing.
 */
const struct ownership *classifier_resolve(struct classifier *classifier,
                                           const struct stack *stack);

struct rules *classifier_rules(const struct classifier *classifier);

/* What the rules alone say of a frame. */
struct ownership classifier_frame(struct classifier *classifier, const struct frame *frame);

/* A library that the distribution installed and stripped has no line for the user to fix. */
bool frame_is_installed_library(const struct frame *frame, unsigned traits);

struct view classifier_view(struct classifier *classifier, const struct stack *stack);

/* For the tracker's stack of an OpenCL call, where a language runtime stands for the program. */
struct view classifier_view_call(struct classifier *classifier, const struct stack *stack);

/* Whether the call shows, and is one that leaves the program nothing to release. */
bool view_makes_no_object(const struct view *view);

/* The ignore rule that covers objects of this type from the viewed call, or NULL. Borrowed. */
const struct rule *classifier_ignoring(struct classifier *classifier, const struct view *view,
                                       enum object_type type);

/* A new array of struct owned_frame, without the tracker's frames. The stack may be NULL. */
GArray *classifier_own(struct classifier *classifier, const struct stack *stack);

/* The interned paths of the drivers' main objects in the log. The array is borrowed. */
const GPtrArray *classifier_drivers(const struct classifier *classifier);

#endif
