/* SPDX-License-Identifier: MIT */
#include "tracker/opencl/call.h"

#include "tracker/base/mode.h"
#include "tracker/stack/thread.h"

static PER_THREAD struct call_mark innermost;

static struct call_mark mark_of(const struct call *call)
{
    return (struct call_mark){call->entry, call->binding->target, ~call->arguments[0]};
}

bool call_is_passing_through(const struct call *call)
{
    return call->entry == innermost.entry && mark_of(call).target != innermost.target &&
           mark_of(call).first_argument == innermost.first_argument;
}

static void push(struct call *call, struct call_mark mark, log_id *open_call)
{
    call->open_call = open_call;
    call->forks = mode.forks;
    call->outer = innermost;
    call->outer_stack = *open_call;
    innermost = mark;
    *open_call = call->stack;
}

void call_enter(struct call *call, log_id *open_call)
{
    push(call, mark_of(call), open_call);
}

bool call_is_open(void)
{
    return innermost.entry != NULL;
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
    /* A thread of the driver's is in no call, so it need not be given a slot in the log. */
    push(saved, (struct call_mark){0}, own_thread ? own_thread->open_call : &saved->stack);
}

void call_resume(const struct call *saved)
{
    innermost = saved->outer;
    *saved->open_call = saved->outer_stack;
}
