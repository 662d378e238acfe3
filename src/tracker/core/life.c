/* SPDX-License-Identifier: MIT */
#include "tracker/core/life.h"

#include "tracker/base/lock.h"
#include "tracker/change/callbacks.h"
#include "tracker/change/owed.h"
#include "tracker/change/schedule.h"
#include "tracker/change/twins/programs.h"
#include "tracker/change/twins/twins.h"
#include "tracker/core/debug.h"
#include "tracker/core/extensions.h"
#include "tracker/core/operations.h"
#include "tracker/core/process.h"
#include "tracker/log/alert.h"
#include "tracker/stack/stack.h"
#include "tracker/stack/thread.h"

#include <errno.h>
#include <string.h>

/* The stages, in the order in which they run at each step of a call. */
static const struct stage *const stages[] = {
    &callbacks_stage,   &references_stage, &creations_stage, &deferrals_stage,
    &allocations_stage, &demands_stage,    &queries_stage,   &drivers_stage,
    &extensions_stage,  &kernels_stage,    &programs_stage,  &twins_stage,
    &failures_stage,    &operations_stage, &schedule_stage,  &owed_stage,
};

typedef void step(struct call *call);

/*
 * Computed once for each entry point: the position of the parameter with each role, and the steps
 * to run. The lists of steps end with NULL.
 */
static struct plan {
    bool ready;
    uint8_t positions[ROLES];
    step *begin[LENGTH(stages) + 1];
    step *commit[LENGTH(stages) + 1];
    step *abort[LENGTH(stages) + 1];
} plans[ENTRY_COUNT];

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
        for (size_t i = 0; i < LENGTH(stages); i++)
            if ((stages[i]->roles & entry->roles) &&
                (!stages[i]->wants || stages[i]->wants((enum entry_id)(entry - entry_points)))) {
                add_step(plan->begin, stages[i]->begin);
                add_step(plan->commit, stages[i]->commit);
                add_step(plan->abort, stages[i]->abort);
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
        log_count_call(call->stack);
        call->status = 0;
        call->must_confirm_release = call->is_counted = call->is_decoded = false;
        call->deferred = 0;
        call->callback = NULL;
        call->operation.complaints = (struct complaints){0};
        call_enter(call, thread->open_call);

        unsigned status_at = call_position(call, ROLE_STATUS_OUT);
        if (status_at < call->entry->count && !call->arguments[status_at])
            call->arguments[status_at] = (uintptr_t)&call->status;
        take_steps(plan->begin, call);
        /* Alert now, since the process may not survive the driver's call. */
        alert_debugger();
    }
    *error_number = program_errno;
    return thread != NULL;
}

bool call_begin(struct call *call, enum entry_id id, const struct binding *binding,
                uint64_t *arguments, const void *frame)
{
    if (!mode.attached) {
        if (!process_attach())
            return false;
        debug_before_first_call();
    }
    call->entry = &entry_points[id];
    call->binding = binding;
    call->arguments = arguments;

    mode_set_quiet(true);
    bool followed = !call_is_passing_through(call) && follow(call, id, frame);
    mode_set_quiet(false);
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

    mode_set_quiet(true);
    /* A child that was forked during the call does not count the call. */
    call->succeeded = false;
    if (call->forks == mode.forks)
        end(call);
    call_resume(call);
    alert_debugger();
    mode_set_quiet(false);
    *call->error_number = program_errno;
}
