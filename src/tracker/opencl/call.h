/* SPDX-License-Identifier: MIT */
/* One OpenCL call. It begins, and then commits or aborts, and each stage hears of that. */
#ifndef VGCL_TRACKER_OPENCL_CALL_H
#define VGCL_TRACKER_OPENCL_CALL_H

#include "tracker/opencl/binding.h"
#include "tracker/state/operation.h"

/* What a thread knows of its innermost call. It has no pointer to it, as longjmp() may leave it. */
struct call_mark {
    const struct entry_point *entry;
    any_function target;
    uint64_t first_argument; /* flipped, so that it keeps no lost block reachable */
};

struct call {
    const struct entry_point *entry;
    const uint8_t *positions; /* for call_position() */
    const struct binding *binding;
    uint64_t *arguments; /* a stage may change them as the call begins */
    log_id stack;

    /* Once it has ended. A stage may change the result. */
    uint64_t result;
    int32_t status;
    bool succeeded;

    /* What stages keep from its beginning to its end. */
    bool awaits_callback;
    bool must_confirm_release;
    bool is_counted;    /* a callback has been given the object that it makes, and counted that */
    bool is_decoded;    /* into `operation`, of which only the complaints are set otherwise */
    uint8_t deferred;   /* as in objects.h, of the buffer that it makes or releases; or 0 */
    uint32_t count_out; /* these three stand in where the program did not ask for them */
    size_t size_out;
    uintptr_t event_out;
    struct callback *callback;
    struct errand *new_errand;
    struct list errands;
    struct operation operation;

    /* For core/life.c and call.c. */
    const struct plan *plan;
    int *error_number;
    unsigned forks;
    struct call_mark outer;
    log_id *open_call;
    log_id outer_stack;
};

/* Whether the call came in by a symbol, and now meets the tracker again as a layer. */
bool call_is_passing_through(const struct call *call);

/* Makes it the thread's innermost call, until call_resume(). `open_call` shows that in the log. */
void call_enter(struct call *call, log_id *open_call);

/* Whether this thread is inside a call that is being followed. */
bool call_is_open(void);

/* Around a call that the tracker makes itself: that one is not followed, but a callback's are. */
void call_swap_mark(struct call_mark *mark);

/* Around a callback, in which the program makes calls of its own. Uses the last fields. */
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

/* That parameter's argument, or 0. */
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

/* The event that the call has given the program, or 0. */
static inline uintptr_t call_programs_event(const struct call *call)
{
    uint64_t place = call_argument(call, ROLE_NEW_OUT);

    if (!place || place == (uintptr_t)&call->event_out)
        return 0;
    return call_element(call, call_position(call, ROLE_NEW_OUT), 0);
}

#endif
