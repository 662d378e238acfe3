/* SPDX-License-Identifier: MIT */
#include "owners/classifier.h"

#include "util/array.h"
#include "util/text.h"

#include <string.h>

/* Where a text log names no object, two addresses this close are taken to be in one library. */
#define SAME_LIBRARY_DISTANCE (UINT64_C(1) << 20)
/* The C library's mapping extends further than this on each side of its code. */
#define SAME_SYSTEM_LIBRARY_DISTANCE (UINT64_C(1) << 16)

struct known_frame {
    struct ownership ownership;
    bool known;
};

struct classifier {
    struct rules *rules;
    GArray *frames;   /* of struct known_frame, by frame index */
    GArray *resolved; /* of struct ownership */
    GPtrArray *drivers;
    GPtrArray *unlisted_drivers; /* objects that no rule knows, yet that act as drivers */
    GPtrArray *runtimes; /* names of the runtimes whose internal work shows in an executable */
    const char *program; /* the runtime that every process runs, or NULL */
    bool opencl;         /* some frame belongs to an OpenCL driver or loader */
    const char *some_driver;
};

struct ownership classifier_frame(struct classifier *classifier, const struct frame *frame)
{
    if (frame->index >= classifier->frames->len)
        g_array_set_size(classifier->frames, frame->index + 1);
    struct known_frame *entry =
        &g_array_index(classifier->frames, struct known_frame, frame->index);
    if (!entry->known)
        *entry = (struct known_frame){rules_match(classifier->rules, frame), true};

    struct ownership ownership = entry->ownership;
    if (ownership.in_program && (ownership.traits & TRAIT_INTERNAL))
        array_add_once(classifier->runtimes, ownership.name);
    if (ownership.in_program && !g_ptr_array_find(classifier->runtimes, ownership.name, NULL))
        return (struct ownership){.traits = ownership.traits};
    if (!ownership.role && !frame->object && frame_is_in_executable(frame) &&
        g_ptr_array_find(classifier->runtimes, classifier->program, NULL))
        return (struct ownership){
            .role = ROLE_RUNTIME, .traits = ownership.traits, .name = classifier->program};
    /* One library may serve several APIs. */
    if ((!ownership.role || ownership.role == ROLE_OTHER_API) &&
        classifier->unlisted_drivers->len &&
        g_ptr_array_find(classifier->unlisted_drivers, frame->object, NULL)) {
        ownership.name = ownership.role ? ownership.name : classifier->some_driver;
        ownership.role = ROLE_VENDOR;
        ownership.family = NULL;
    }
    return ownership;
}

static void survey(struct classifier *classifier, const struct stack *stack)
{
    for (unsigned i = 0; stack && i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        if (frame->index < classifier->frames->len &&
            g_array_index(classifier->frames, struct known_frame, frame->index).known)
            continue;
        struct ownership ownership = classifier_frame(classifier, frame);
        if ((!ownership.role || ownership.role == ROLE_OTHER_API) && frame->object &&
            g_strcmp0(frame->name, "clIcdGetPlatformIDsKHR") == 0)
            array_add_once(classifier->unlisted_drivers, frame->object);
        else if (ownership.role != ROLE_VENDOR)
            continue;
        classifier->opencl = true;
        if (frame->object && !ownership.loader && classifier->drivers->len < 64)
            array_add_once(classifier->drivers, frame->object);
    }
}

/*
 * Returns the runtime that every process's command runs, or NULL. A text log shows no object for an
 * interpreter that has debug information, but it does name the command.
 */
static const char *runtime_of_all(struct rules *rules, const GPtrArray *processes)
{
    const char *found = NULL;

    FOR_EACH(const struct process, process, processes) {
        struct ownership own = rules_match_command(rules, process->command);
        /* A process without a banner looks like a fork, but under -q it may be another program. */
        if (process->forked && !process->memcheck.reached_exit &&
            !process->memcheck.errors_before_exit)
            continue;
        if (own.role != ROLE_RUNTIME || (found && found != own.name))
            return NULL;
        found = own.name;
    }
    return found;
}

struct classifier *classifier_new(struct rules *rules, const struct log *log)
{
    struct classifier *classifier = g_new0(struct classifier, 1);

    classifier->rules = rules;
    classifier->frames = g_array_new(FALSE, TRUE, sizeof(struct known_frame));
    classifier->resolved = g_array_new(FALSE, FALSE, sizeof(struct ownership));
    classifier->drivers = g_ptr_array_new();
    classifier->unlisted_drivers = g_ptr_array_new();
    classifier->runtimes = g_ptr_array_new();
    classifier->some_driver = intern("driver");

    if (!log)
        return classifier;
    classifier->program = runtime_of_all(rules, log->processes);
    for (guint i = 0; i < log->drivers->len; i++) {
        const char *object = g_array_index(log->drivers, struct driver, i).object;
        array_add_once(classifier->unlisted_drivers, object);
        array_add_once(classifier->drivers, object);
        classifier->opencl = true;
    }
    FOR_EACH(const struct record, record, log->records) {
        survey(classifier, record->stack);
        for (unsigned i = 0; i < record->detail_count; i++)
            survey(classifier, record->details[i].stack);
    }
    array_sort_texts(classifier->drivers);
    return classifier;
}

struct classifier *classifier_new_like(const struct classifier *model, struct rules *rules)
{
    struct classifier *classifier = classifier_new(rules, NULL);

    g_ptr_array_extend(classifier->unlisted_drivers, model->unlisted_drivers, NULL, NULL);
    g_ptr_array_extend(classifier->runtimes, model->runtimes, NULL, NULL);
    classifier->program = model->program;
    classifier->opencl = model->opencl;
    return classifier;
}

void classifier_free(struct classifier *classifier)
{
    if (!classifier)
        return;
    g_array_unref(classifier->frames);
    g_array_unref(classifier->resolved);
    g_ptr_array_unref(classifier->drivers);
    g_ptr_array_unref(classifier->unlisted_drivers);
    g_ptr_array_unref(classifier->runtimes);
    g_free(classifier);
}

struct rules *classifier_rules(const struct classifier *classifier)
{
    return classifier->rules;
}

const GPtrArray *classifier_drivers(const struct classifier *classifier)
{
    return classifier->drivers;
}

/* The nearest outer frame whose owner is known and is not the system, and the state of its call. */
struct caller {
    struct ownership ownership;
    const struct frame *frame;
    bool compiling;            /* the caller is a compiler library, which makes no callbacks */
    bool monolith;             /* the caller is in a very large driver, and makes no callbacks */
    bool loading;              /* the caller is loading a library, whose constructors now run */
    const struct frame *users; /* the nearest frame of the user's, or NULL */
};

static uint64_t distance(const struct frame *a, const struct frame *b)
{
    return MAX(a->ip, b->ip) - MIN(a->ip, b->ip);
}

static bool adjoins(const struct frame *a, const struct frame *b)
{
    return b && distance(a, b) < SAME_LIBRARY_DISTANCE;
}

static void inherit(const struct caller *caller, struct ownership *own)
{
    own->role = role_is_driver(caller->ownership.role) ? ROLE_VENDOR : caller->ownership.role;
    own->family = caller->ownership.family;
    if (!own->name || !caller->ownership.loader) {
        own->name = caller->ownership.name;
        own->loader = caller->ownership.loader;
    }
    if (own->role == ROLE_USER)
        own->traits |= TRAIT_WRAPPER;
}

/*
 * Guesses whether a frame that no rule knows is in its caller's library. A text log shows no object
 * beside a line number, so a library's inner functions cannot be told for sure.
 */
static bool is_callers_code(const struct frame *frame, unsigned traits, const struct caller *caller)
{
    if (frame->object || !caller->frame || caller->ownership.role == ROLE_USER)
        return false;
    if ((traits & TRAIT_WRAPPER) || frame->script)
        return traits & TRAIT_WRAPPER;
    if (caller->compiling && caller->ownership.role == ROLE_VENDOR)
        return true;
    /* A tail call leaves no frame of the function that called the program back. */
    if (caller->monolith && !frame_is_in_executable(frame) && !adjoins(frame, caller->users))
        return true;
    /* Programs link directly to toolkits and other APIs' libraries, so the program's code is near
     * and may be called back. Only a shared source file is proof. */
    if ((caller->ownership.traits & TRAIT_CALLS_BACK) ||
        (caller->ownership.family && (caller->frame->object || caller->ownership.loader)))
        return frame->file && frame->file == caller->frame->file;
    /* The program's libraries load beside the loader and OpenMP, so nearness is no proof there. */
    return !caller->ownership.loader && adjoins(frame, caller->frame) &&
           (caller->ownership.role == ROLE_VENDOR || !caller->frame->object) &&
           !strstr(frame->name ? frame->name : "", "omp_");
}

bool frame_is_installed_library(const struct frame *frame, unsigned traits)
{
    return !frame->file && frame->object && strstr(text_base_name(frame->object), ".so") &&
           (traits & TRAIT_INSTALLED);
}

/*
 * A library that a driver loads is the driver's. A runtime may load the user's own libraries, so
 * only installed libraries count as the runtime's.
 */
static bool is_callers_dependency(const struct frame *frame, unsigned traits,
                                  const struct caller *caller)
{
    return caller->loading &&
           (role_is_driver(caller->ownership.role) ||
            (caller->ownership.role == ROLE_RUNTIME && frame_is_installed_library(frame, traits)));
}

/*
 * Decides for a helper with no known caller, as in a thread or a truncated stack. The helper is
 * taken to work for a driver if any driver could have called it.
 */
static bool serves_a_driver(const struct classifier *classifier, const struct ownership *helper)
{
    return classifier->opencl || (helper->traits & TRAIT_COMPILER) ||
           rules_know_vendor(classifier->rules, helper->name);
}

/* What a library of another API does for a driver is that driver's work. */
static void resolve_neighbour(const struct caller *caller, struct ownership *own)
{
    if (role_is_driver(caller->ownership.role) &&
        (own->role == ROLE_RUNTIME || !caller->ownership.family)) {
        own->loader = false;
        inherit(caller, own);
    } else if (own->role == ROLE_OTHER_API) {
        own->role = ROLE_VENDOR;
        own->family =
            role_is_driver(caller->ownership.role) ? caller->ownership.family : own->family;
    } else if ((own->traits & TRAIT_OFFSETS) && caller->ownership.role == ROLE_RUNTIME &&
               caller->ownership.name != own->name) {
        own->traits |= TRAIT_INTERNAL;
    }
}

/*
 * Whether a function of the program's merely has a name like those of another API's library. A
 * program calls only a library's entry points, so any other function that it calls is its own.
 */
static bool is_programs_namesake(const struct frame *frame, const struct ownership *own,
                                 const struct caller *caller)
{
    return own->role == ROLE_OTHER_API && !own->by_user && !frame->object && frame->line &&
           caller->ownership.role == ROLE_USER &&
           !(own->traits & (TRAIT_NEIGHBOURS_API | TRAIT_STARTUP | TRAIT_MONOLITH));
}

static void resolve_frame(const struct classifier *classifier, const struct frame *frame,
                          const struct caller *caller, struct ownership *own)
{
    bool by_driver = role_is_driver(caller->ownership.role);

    if (is_programs_namesake(frame, own, caller)) {
        *own = (struct ownership){.role = ROLE_USER};
    } else if (own->role == ROLE_OTHER_API || (own->role == ROLE_RUNTIME && own->family)) {
        resolve_neighbour(caller, own);
    } else if (own->role == ROLE_HELPER && !caller->frame) {
        own->role = serves_a_driver(classifier, own) ? ROLE_VENDOR : ROLE_RUNTIME;
    } else if (own->role == ROLE_HELPER) {
        inherit(caller, own);
    } else if (own->role == ROLE_SHARED) {
        *own = (struct ownership){.role = by_driver ? ROLE_VENDOR : ROLE_USER,
                                  .traits = own->traits,
                                  .name = caller->ownership.name,
                                  .family = caller->ownership.family,
                                  .loader = caller->ownership.loader};
    } else if (own->role == ROLE_NONE && (frame->object || frame->name || frame->file)) {
        if (is_callers_code(frame, own->traits, caller) ||
            is_callers_dependency(frame, own->traits, caller))
            inherit(caller, own);
        else
            own->role = ROLE_USER;
    }
}

/*
 * Whether the frame is a statically linked driver's entry point. Its name alone could be a function
 * of the program's, so the frame that it calls must be the driver's, in the same object.
 */
static bool is_entry_point(struct classifier *classifier, const struct stack *stack, unsigned at)
{
    const struct frame *frame = stack->frames[at];

    while (at-- > 0 && !frame->file) {
        enum role role = classifier_frame(classifier, stack->frames[at]).role;
        if (role != ROLE_SYSTEM)
            return role == ROLE_OTHER_API && stack->frames[at]->object == frame->object;
    }
    return false;
}

static bool is_monolith(const struct ownership *own)
{
    return (own->role == ROLE_OTHER_API || own->role == ROLE_VENDOR) &&
           (own->traits & TRAIT_MONOLITH);
}

/*
 * Whether a frame is the driver's because it calls an inner function of a monolith (a driver in one
 * very large library). After a tail call the program also seems to call such functions, so the
 * frame must have a name like the driver's, or lie next to its callee.
 */
static bool calls_within_monolith(const struct frame *frame, const struct ownership *own,
                                  const struct frame *callee, const struct ownership *callees)
{
    if (!is_monolith(callees) || (callees->traits & TRAIT_NEIGHBOURS_API) || frame->object ||
        frame->script || frame_is_in_executable(frame))
        return false;
    if (own->role == ROLE_ENTRY || own->role == ROLE_OTHER_API)
        return own->name == callees->name && !own->loader;
    return !own->role && frame->file && adjoins(frame, callee);
}

/* Fills `matched` with what the rules say of each frame, given the frames that it calls. */
static void match_stack(struct classifier *classifier, const struct stack *stack,
                        struct ownership *matched)
{
    for (unsigned i = 0; i < stack->depth; i++) {
        struct ownership *own = &matched[i];
        *own = classifier_frame(classifier, stack->frames[i]);
        if (i > 0 && calls_within_monolith(stack->frames[i], own, stack->frames[i - 1], own - 1))
            *own = (struct ownership){.role = own[-1].role,
                                      .traits = own->traits | TRAIT_MONOLITH,
                                      .name = own[-1].name,
                                      .family = own->role ? own->family : own[-1].family};
        else if (own->role == ROLE_ENTRY && is_entry_point(classifier, stack, i))
            own->role = ROLE_OTHER_API;
        else if (own->role == ROLE_ENTRY)
            *own = (struct ownership){.traits = own->traits};
    }
}

/*
 * Guesses whether an unknown frame is in the C library, which has too many source files to list.
 * The library's internal work never calls the program's code.
 */
static bool is_inside_the_system(const struct frame *frame, const struct frame *outer,
                                 const struct ownership *outers)
{
    if (outers->role != ROLE_SYSTEM || frame->object || !frame->file || outer->object)
        return false;
    return frame->file == outer->file || ((outers->traits & TRAIT_INTERNAL) &&
                                          distance(frame, outer) < SAME_SYSTEM_LIBRARY_DISTANCE);
}

/* Resolves a frame, which then becomes the caller of those further in. */
static void step_inwards(const struct classifier *classifier, const struct frame *frame,
                         struct ownership *own, struct caller *caller)
{
    bool compiling =
        own->role == ROLE_HELPER ? own->traits & TRAIT_COMPILER : !own->role && caller->compiling;
    bool monolith = is_monolith(own) ||
                    (caller->monolith && (!own->role || own->name == caller->ownership.name));

    resolve_frame(classifier, frame, caller, own);
    if (own->role == ROLE_SYSTEM)
        caller->loading |= (own->traits & TRAIT_STARTUP) && caller->frame;
    else if (own->role == ROLE_USER)
        *caller = (struct caller){.ownership = *own, .frame = frame, .users = frame};
    else if (own->role != ROLE_NONE)
        *caller = (struct caller){.ownership = *own,
                                  .frame = frame,
                                  .compiling = compiling,
                                  .monolith = monolith && !(own->traits & TRAIT_CALLS_BACK),
                                  .loading = caller->loading,
                                  .users = caller->users};
}

const struct ownership *classifier_resolve(struct classifier *classifier, const struct stack *stack)
{
    struct caller caller = {0};

    g_array_set_size(classifier->resolved, stack->depth + 1);
    struct ownership *resolved = (void *)classifier->resolved->data;
    match_stack(classifier, stack, resolved);
    for (unsigned i = stack->depth; i-- > 0;) {
        struct ownership *own = &resolved[i];
        if (!own->role && i + 1 < stack->depth &&
            is_inside_the_system(stack->frames[i], stack->frames[i + 1], own + 1))
            *own = (struct ownership){.role = ROLE_SYSTEM,
                                      .traits = own->traits | (own[1].traits & TRAIT_INTERNAL)};
        step_inwards(classifier, stack->frames[i], own, &caller);
    }
    return resolved;
}

GArray *classifier_own(struct classifier *classifier, const struct stack *stack)
{
    GArray *owned = g_array_new(FALSE, FALSE, sizeof(struct owned_frame));
    const struct ownership *owners = stack ? classifier_resolve(classifier, stack) : NULL;

    for (unsigned i = 0; stack && i < stack->depth; i++) {
        enum role role = owners[i].role;
        struct owned_frame frame = {stack->frames[i], OWNER_SYSTEM,
                                    owners[i].name,   owners[i].traits & TRAIT_WRAPPER,
                                    owners[i].loader, role == ROLE_KERNEL};
        if (role == ROLE_USER) {
            frame.owner = OWNER_USER;
            frame.vendor = NULL;
        } else if (role == ROLE_VENDOR || role == ROLE_KERNEL) {
            frame.owner = OWNER_VENDOR;
        }
        if (role != ROLE_TRACKER)
            g_array_append_val(owned, frame);
    }
    return owned;
}
