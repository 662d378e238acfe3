/* SPDX-License-Identifier: MIT */
#include "tracker/api/call.h"

#include "tracker/api/process.h"
#include "tracker/base/lock.h"
#include "tracker/checks/check.h"
#include "tracker/log/thread.h"
#include "tracker/stack/stack.h"

#include <errno.h>
#include <string.h>
#include <valgrind/valgrind.h>

/* In the order in which they are told of each step. */
static const struct stage *const checks[] = {
    &callbacks_stage, &freed_mappings_stage, &references_stage,    &creations_stage,
    &mappings_stage,  &queries_stage,        &drivers_stage,       &extensions_stage,
    &kernels_stage,   &failures_stage,       &launches_stage,      &arguments_stage,
    &extents_stage,   &in_flight_stage,      &late_releases_stage,
};

typedef void step(struct call *call);

/* What is worked out once for each entry point. The lists of steps end with NULL. */
static struct plan {
    bool ready;
    uint8_t positions[ROLES];
    step *begin[LENGTH(checks) + 1];
    step *commit[LENGTH(checks) + 1];
    step *abort[LENGTH(checks) + 1];
} plans[ENTRY_COUNT];

static PER_THREAD struct call_mark innermost;
static PER_THREAD bool is_asking;

static void add_step(step **steps, step *added)
{
    while (*steps)
        steps++;
    *steps = added;
}

__attribute__((noinline)) static void make_plan(struct plan *plan, const struct entry_point *entry)
{
    main_lock();
    if (!plan->ready) {
        *plan = (struct plan){0};
        memset(plan->positions, (int)entry->count, sizeof plan->positions);
        for (unsigned i = entry->count; i-- > 0;)
            plan->positions[entry->parameters[i].role] = (uint8_t)i;
        for (size_t i = 0; i < LENGTH(checks); i++)
            if ((checks[i]->roles & entry->roles) &&
                (!checks[i]->wants || checks[i]->wants((enum entry_id)(entry - entry_points)))) {
                add_step(plan->begin, checks[i]->begin);
                add_step(plan->commit, checks[i]->commit);
                add_step(plan->abort, checks[i]->abort);
            }
        __atomic_store_n(&plan->ready, true, __ATOMIC_RELEASE);
    }
    main_unlock();
}

static void take_steps(step *const *steps, struct call *call)
{
    while (*steps)
        (*steps++)(call);
}

/* The program's mistakes are for the driver to trip over, not for the tracker. */
__attribute__((cold, noinline)) static void set_memcheck_quiet(bool quiet)
{
    if (quiet)
        VALGRIND_DISABLE_ERROR_REPORTING;
    else
        VALGRIND_ENABLE_ERROR_REPORTING;
}

static void set_quiet(bool quiet)
{
    if (process.under_valgrind)
        set_memcheck_quiet(quiet);
}

static struct call_mark mark_of(const struct call *call)
{
    return (struct call_mark){call->entry, call->binding->target, ~call->arguments[0]};
}

/* A call that came in by a symbol meets the tracker again as a layer, and must count once. */
static bool is_passing_through(struct call_mark mark)
{
    return mark.entry == innermost.entry && mark.target != innermost.target &&
           mark.first_argument == innermost.first_argument;
}

static void push(struct call *call, struct call_mark mark, log_id *open_call, log_id stack)
{
    call->open_call = open_call;
    call->forks = process.forks;
    call->outer = innermost;
    call->outer_stack = *open_call;
    innermost = mark;
    *open_call = stack;
}

__attribute__((noinline)) static bool follow(struct call *call, enum entry_id id, const void *frame)
{
    struct plan *plan = &plans[id];
    int *error_number = &errno;
    int program_errno = *error_number;
    struct thread *thread = thread_self();

    if (!__atomic_load_n(&plan->ready, __ATOMIC_ACQUIRE))
        make_plan(plan, call->entry);
    if (thread) {
        call->plan = plan;
        call->positions = plan->positions;
        call->error_number = error_number;
        call->stack = stack_take(call->entry->name, frame, &thread->recent);
        call->status = 0;
        call->must_confirm_release = false;
        call->callback = NULL;
        call->undefined_size = call->shortage.size = 0;
        push(call, mark_of(call), thread->open_call, call->stack);

        unsigned status_at = call_position(call, ROLE_STATUS_OUT);
        if (status_at < call->entry->count && !call->arguments[status_at])
            call->arguments[status_at] = (uintptr_t)&call->status;
        take_steps(plan->begin, call);
    }
    *error_number = program_errno;
    return thread != NULL;
}

bool call_begin(struct call *call, enum entry_id id, const struct binding *binding,
                uint64_t *arguments, const void *frame)
{
    if (is_asking || (!process.attached && !process_attach()))
        return false;
    call->entry = &entry_points[id];
    call->binding = binding;
    call->arguments = arguments;

    set_quiet(true);
    bool followed = !is_passing_through(mark_of(call)) && follow(call, id, frame);
    set_quiet(false);
    return followed;
}

static void end(struct call *call)
{
    const int32_t *status = as_pointer(call_argument(call, ROLE_STATUS_OUT));
    enum role result = call->entry->result.role;

    if (result == ROLE_STATUS || status)
        call->status = status ? *status : (int32_t)call->result;
    /* A link that fails may still return a program, which has to be released. */
    call->succeeded =
        result == ROLE_STATUS ? call->status == 0 : result == ROLE_PLAIN || call->result != 0;
    take_steps(call->succeeded ? call->plan->commit : call->plan->abort, call);
}

void call_end(struct call *call)
{
    int program_errno = *call->error_number;

    set_quiet(true);
    /* A child that was forked during the call does not answer for it. */
    call->succeeded = false;
    if (call->forks == process.forks)
        end(call);
    call_resume(call);
    set_quiet(false);
    *call->error_number = program_errno;
}

bool call_is_open(void)
{
    return innermost.entry != NULL;
}

void call_set_asking(bool asking)
{
    is_asking = asking;
}

void call_swap_mark(struct call_mark *mark)
{
    struct call_mark outer = innermost;

    innermost = *mark;
    *mark = outer;
}

void call_suspend(struct call *saved)
{
    saved->stack = 0;
    /* A driver's own thread is in no call, and need not be given an entry for that. */
    push(saved, (struct call_mark){0}, own_thread ? own_thread->open_call : &saved->stack, 0);
}

void call_resume(const struct call *saved)
{
    innermost = saved->outer;
    *saved->open_call = saved->outer_stack;
}
