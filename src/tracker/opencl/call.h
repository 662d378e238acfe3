/* SPDX-License-Identifier: MIT */
/*
 * One intercepted OpenCL call. The stages (see stage.h) run as the call begins, and again when it
 * commits (succeeds) or aborts (fails).
 */
#ifndef VGCL_TRACKER_OPENCL_CALL_H
#define VGCL_TRACKER_OPENCL_CALL_H

#include "tracker/opencl/binding.h"
#include "tracker/state/operation.h"

/*
 * Identifies a thread's innermost call. The thread keeps this copy and no pointer to the struct
 * call, which would dangle if the program left the call by longjmp().
 */
struct call_mark {
    const struct entry_point *entry;
    any_function target;
    uint64_t first_argument; /* bits inverted, so that it keeps no lost block reachable */
};

struct call {
    const struct entry_point *entry;
    const uint8_t *positions; /* for call_position() */
    const struct binding *binding;
    uint64_t *arguments; /* a stage may change them as the call begins */
    log_id stack;

    /* Set once the driver has returned. A stage may change the result. */
    uint64_t result;
    int32_t status;
    bool succeeded;

    /* State that the stages keep from the beginning of the call to its end. */
    bool awaits_callback;
    bool runs_callback; /* the driver would drop the callback, so the tracker runs it */
    bool must_confirm_release;
    bool is_counted;    /* a callback received the new object, and has already counted it */
    bool is_decoded;    /* `operation` is filled in; if false, only its `complaints` are set */
    uint8_t deferred;   /* DEFERRED bits (objects.h) of the buffer created or released, or 0 */
    uint32_t count_out; /* these three replace output parameters that the program left NULL */
    size_t size_out;
    uintptr_t event_out;
    struct callback *callback;
    struct early_wait *new_early_wait;
    struct list early_waits;
    struct operation operation;

    /* For core/life.c and call.c. */
    const struct plan *plan;
    int *error_number;
    unsigned forks;
    struct call_mark outer;
    log_id *open_call;
    log_id outer_stack;
};

/*
 * Whether the tracker is already following this call: it entered by an exported symbol, and now
 * reaches the tracker a second time as an OpenCL layer.
 */
bool call_is_passing_through(const struct call *call);

/*
 * Makes `call` the thread's innermost call, until call_resume(). Stores its stack in `*open_call`,
 * the thread's slot in the log, which shows the call in progress if the process dies.
 */
void call_enter(struct call *call, log_id *open_call);

/* Whether this thread is inside a call that is being followed. */
bool call_is_open(void);

/*
 * Swaps `*mark` with the thread's innermost mark. Used before and after each of the tracker's own
 * calls, so that the call is not followed but calls from a callback inside it are.
 */
void call_swap_mark(struct call_mark *mark);

/*
 * call_suspend() takes the thread out of its current call while a callback of the program's runs.
 * call_resume() undoes call_suspend() or call_enter(). `saved` need not be initialised.
 */
void call_suspend(struct call *saved);
void call_resume(const struct call *saved);

static inline enum entry_id call_id(const struct call *call)
{
    return (enum entry_id)(call->entry - entry_points);
}

static inline bool call_has_trait(const struct call *call, unsigned traits)
{
    return entry_traits[call_id(call)] & traits;
}

static inline bool call_has_role(const struct call *call, enum role role)
{
    return call->entry->roles & ROLE_BIT(role);
}

/* The position of the first parameter with this role; entry->count if there is none. */
static inline unsigned call_position(const struct call *call, enum role role)
{
    return call->positions[role];
}

/* The argument of the first parameter with this role, or 0 if there is none. */
static inline uint64_t call_argument(const struct call *call, enum role role)
{
    unsigned i = call_position(call, role);
    return i < call->entry->count ? call->arguments[i] : 0;
}

/* The length of the list at this position; 0 if it is NULL. */
static inline size_t call_list_length(const struct call *call, unsigned position)
{
    if (!call->arguments[position])
        return 0;
    while (call->entry->parameters[position].role != ROLE_COUNT)
        position--;
    return (size_t)call->arguments[position];
}

/* An element of the array of handles at this position, which need not be aligned. */
static inline uintptr_t call_element(const struct call *call, unsigned position, size_t index)
{
    uintptr_t value;

    __builtin_memcpy(&value, as_pointer(call->arguments[position] + index * sizeof value),
                     sizeof value);
    return value;
}

/* The event that the call has returned to the program, or 0 if the program asked for none. */
static inline uintptr_t call_programs_event(const struct call *call)
{
    uint64_t place = call_argument(call, ROLE_NEW_OUT);

    if (!place || place == (uintptr_t)&call->event_out)
        return 0;
    return call_element(call, call_position(call, ROLE_NEW_OUT), 0);
}

#endif
