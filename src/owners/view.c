/* SPDX-License-Identifier: MIT */
/* Summarises a stack as a view, once its frames have their owners. */
#include "owners/classifier.h"

#include <string.h>

static int first_script_frame(const struct stack *stack)
{
    for (unsigned i = 0; i < stack->depth; i++)
        if (stack->frames[i]->script)
            return (int)i;
    return -1;
}

static int find_site(const struct view *view, const struct ownership *owners)
{
    int script = first_script_frame(view->stack);
    int fallback = script < 0 ? view->entry : script;
    bool improved = false;

    for (int i = view->entry; i >= 0 && i < (int)view->stack->depth; i++) {
        if (owners[i].role != ROLE_USER || (owners[i].traits & TRAIT_WRAPPER))
            continue;
        const struct frame *frame = view->stack->frames[i];
        /* A script's line is of more use than a module that has none. */
        if (improved || i < script ? frame->file != NULL
                                   : !frame_is_installed_library(frame, owners[i].traits))
            return i;
        if (i < script)
            continue;
        if (!improved)
            fallback = i;
        improved = true;
    }
    return fallback;
}

static bool is_entry(const struct view *view, enum role role)
{
    return role == ROLE_USER || (role == ROLE_RUNTIME && view->role != ROLE_RUNTIME);
}

static void note_inner_frame(struct view *view, const struct frame *frame,
                             const struct ownership *own)
{
    view->actor_traits |= own->traits;
    view->actor_depth += own->role != ROLE_TRACKER;
    view->tracked |= own->role == ROLE_TRACKER;
    if (own->role == ROLE_VENDOR && own->loader && !view->in_loader)
        view->under_loader |= !(own->traits & TRAIT_API);
    else if (own->role == ROLE_VENDOR && view->role == ROLE_VENDOR)
        view->vendor = own->name;
    /* For another API, only the function that the program called tells what it may have made. */
    if (own->role == ROLE_VENDOR && own->family) {
        view->api = own->traits & TRAIT_NEIGHBOURS_API ? rules_function_of(frame) : NULL;
        view->api_traits = own->traits & TRAIT_NEIGHBOURS_API ? own->traits | TRAIT_API : 0;
    }
    if (role_is_driver(own->role))
        view->family = own->family;
    const char *api = role_is_driver(own->role) && (own->traits & TRAIT_API) && frame->function
                          ? strstr(rules_function_of(frame), "cl")
                          : NULL;
    if (api) {
        view->api = api;
        view->api_traits = own->traits;
    }
}

static void find_actor(struct view *view, const struct ownership *owners)
{
    for (int i = 0; i < (int)view->stack->depth; i++) {
        if (owners[i].role == ROLE_SYSTEM) {
            view->leaf_traits |= owners[i].traits;
            view->callee = view->stack->frames[i]->function;
        } else if (owners[i].role == ROLE_TRACKER && view->callee &&
                   !(owners[i].traits & TRAIT_API)) {
            continue; /* the tracker only forwards the program's popen() or the like */
        } else if (owners[i].role == ROLE_NONE) {
            view->unloaded = true;
        } else {
            view->actor = i;
            view->family = owners[i].role == ROLE_USER ? NULL : owners[i].family;
            view->role = role_is_driver(owners[i].role) ? ROLE_VENDOR : owners[i].role;
            view->vendor = view->role == ROLE_USER ? NULL : owners[i].name;
            view->in_loader = owners[i].loader;
            return;
        }
    }
}

/*
 * Strips a runtime's frame of its file and line. The runtime calls OpenCL on behalf of a program
 * that the stack does not show, so the runtime's own source is not at fault.
 */
static const struct frame *without_source(const struct frame *frame)
{
    struct frame bare = *frame;

    bare.dir = bare.file = NULL;
    bare.line = 0;
    return frame_intern(&bare);
}

static struct view view_of(struct classifier *classifier, const struct stack *stack, bool of_call)
{
    const struct ownership *owners = classifier_resolve(classifier, stack);
    struct view view = {.stack = stack, .actor = -1, .entry = -1, .role = ROLE_SYSTEM, .cut = true};

    find_actor(&view, owners);
    for (int i = view.actor; i >= 0 && i < (int)stack->depth && view.entry < 0; i++) {
        if (is_entry(&view, owners[i].role) || (of_call && owners[i].role == ROLE_RUNTIME))
            view.entry = i;
        else
            note_inner_frame(&view, stack->frames[i], &owners[i]);
    }
    view.api = intern(view.api);
    /* Drivers of other APIs initialise lazily, inside whichever call comes first. */
    if (view.family && (view.actor_traits & TRAIT_ONCE))
        view.actor_traits |= TRAIT_STARTUP;

    int site = find_site(&view, owners);
    view.site_index = site;
    view.site = site < 0 ? NULL : stack->frames[site];
    if (of_call && view.entry >= 0 && owners[view.entry].role == ROLE_RUNTIME)
        view.interpreter = without_source(stack->frames[view.entry]);
    if (of_call && site >= 0 && owners[site].role == ROLE_RUNTIME)
        view.site = without_source(view.site);
    for (unsigned i = 0; i < stack->depth; i++)
        view.cut &= !(owners[i].traits & TRAIT_ROOT);
    return view;
}

struct view classifier_view(struct classifier *classifier, const struct stack *stack)
{
    return view_of(classifier, stack, false);
}

struct view classifier_view_call(struct classifier *classifier, const struct stack *stack)
{
    return view_of(classifier, stack, true);
}

bool view_makes_no_object(const struct view *view)
{
    return (view->api_traits & TRAIT_API) && !(view->api_traits & TRAIT_CREATES) &&
           (!view->family || view->entry >= 0);
}

const struct rule *classifier_ignoring(struct classifier *classifier, const struct view *view,
                                       enum object_type type)
{
    const struct rule *found = NULL;

    for (int i = 0; i < (int)view->stack->depth; i++) {
        const struct frame *frame = view->stack->frames[i];
        /* File and object patterns apply only up to the site. Otherwise a rule for main's file
         * would cover every object. */
        if (classifier_frame(classifier, frame).traits & TRAIT_IGNORED)
            found = rule_preferred(found, rules_ignoring(classifier_rules(classifier), frame, type,
                                                         i <= view->site_index));
    }
    return found;
}

bool view_is_drivers_own_work(const struct view *view)
{
    return view->actor_traits & (TRAIT_STARTUP | TRAIT_COMPILER);
}
