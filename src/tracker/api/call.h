/* SPDX-License-Identifier: MIT */
/* One OpenCL call. It begins, and then commits or aborts; checks/check.h has what follows. */
#ifndef VGCL_TRACKER_API_CALL_H
#define VGCL_TRACKER_API_CALL_H

#include "tracker/api/binding.h"
#include "tracker/log_format.h"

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
    uint64_t *arguments; /* a check may change them as the call begins */
    log_id stack;

    /* Once it has ended. A check may change the result. */
    uint64_t result;
    int32_t status;
    bool succeeded;

    /* What checks keep from its beginning to its end. */
    bool awaits_callback;
    bool must_confirm_release;
    uint32_t count_out; /* these two stand in where the program did not ask for them */
    size_t size_out;
    struct callback *callback;
    size_t unmapped_size; /* for an unmap, if no other map of the program's overlaps; or else 0 */

    /* What Memcheck is to report, if the size is not 0. */
    const void *undefined;
    size_t undefined_size;
    struct shortage {
        uintptr_t start;
        size_t size;
        bool is_past_block; /* of shared memory, whose end Memcheck does not know */
    } shortage;

    /* For call.c. */
    const struct plan *plan;
    int *error_number;
    unsigned forks;
    struct call_mark outer;
    log_id *open_call;
    log_id outer_stack;
};

/*
 * Returns false if the call is not to be followed, and then it needs no end. `frame` is as for
 * stack_take(). Neither function changes errno.
 */
bool call_begin(struct call *call, enum entry_id id, const struct binding *binding,
                uint64_t *arguments, const void *frame);
void call_end(struct call *call);

/* Whether this thread is inside a call that is being followed. */
bool call_is_open(void);

/* Around the tracker's own questions to a loader, which may come back to it as calls. */
void call_set_asking(bool asking);

/* Around a call that the tracker makes itself: that one is not followed, but a callback's are. */
void call_swap_mark(struct call_mark *mark);

/* Around a callback, in which the program makes calls of its own. Uses the fields for call.c. */
void call_suspend(struct call *saved);
void call_resume(const struct call *saved);

static inline enum entry_id call_id(const struct call *call)
{
    return (enum entry_id)(call->entry - entry_points);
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

#endif
