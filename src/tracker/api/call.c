/* SPDX-License-Identifier: MIT */
#include "tracker/api/call.h"

#include "tracker/api/process.h"
#include "tracker/checks/check.h"
#include "tracker/log/thread.h"
#include "tracker/stack/stack.h"

#include <errno.h>
#include <valgrind/valgrind.h>

/* In the order in which they are told of each step. */
static const struct check *const checks[] = {
    &callbacks_check, &references_check, &creations_check,  &mappings_check,
    &queries_check,   &drivers_check,    &extensions_check,
};

static PER_THREAD struct call_mark innermost;
static PER_THREAD bool is_asking;

/* Returns errno, for leave(). The program's mistakes are for the driver to trip over, not us. */
static int enter(void)
{
    if (process.under_valgrind)
        VALGRIND_DISABLE_ERROR_REPORTING;
    return errno;
}

static void leave(int program_errno)
{
    if (process.under_valgrind)
        VALGRIND_ENABLE_ERROR_REPORTING;
    errno = program_errno;
}

/* A call that came in by a symbol meets the tracker again as a layer, and must count once. */
static bool is_passing_through(const struct call_mark *mark)
{
    return mark->entry == innermost.entry && mark->target != innermost.target &&
           mark->first_argument == innermost.first_argument;
}

static void push(struct call *call, struct call_mark mark, log_id stack)
{
    log_id *open_call = thread_open_call();

    call->forks = process.forks;
    call->outer = innermost;
    call->outer_stack = *open_call;
    innermost = mark;
    *open_call = stack;
}

static void begin(struct call *call)
{
    unsigned status_at = call_position(call, ROLE_STATUS_OUT);

    if (status_at < call->entry->count && !call->arguments[status_at])
        call->arguments[status_at] = (uintptr_t)&call->status;
    for (size_t i = 0; i < LENGTH(checks); i++)
        if ((checks[i]->roles & call->entry->roles) && checks[i]->begin)
            checks[i]->begin(call);
}

bool call_begin(struct call *call, enum entry_id id, const struct binding *binding,
                uint64_t *arguments, const void *frame)
{
    const struct entry_point *entry = &entry_points[id];
    struct call_mark mark = {entry, binding->target, key_of(arguments[0])};

    if (is_asking || (!process.attached && !process_attach()))
        return false;

    int program_errno = enter();
    bool followed = !is_passing_through(&mark);
    if (followed) {
        call->entry = entry;
        call->binding = binding;
        call->arguments = arguments;
        call->stack = stack_take(entry->name, frame);
        call->status = 0;
        call->must_confirm_release = false;
        call->callback = NULL;
        push(call, mark, call->stack);
        begin(call);
    }
    leave(program_errno);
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
    for (size_t i = 0; i < LENGTH(checks); i++) {
        void (*step)(struct call *) = call->succeeded ? checks[i]->commit : checks[i]->abort;
        if ((checks[i]->roles & call->entry->roles) && step)
            step(call);
    }
}

void call_end(struct call *call)
{
    int program_errno = enter();

    /* A child that was forked during the call does not answer for it. */
    call->succeeded = false;
    if (call->forks == process.forks)
        end(call);
    call_resume(call);
    leave(program_errno);
}

bool call_is_open(void)
{
    return innermost.entry != NULL;
}

void call_set_asking(bool asking)
{
    is_asking = asking;
}

void call_suspend(struct call *saved)
{
    push(saved, (struct call_mark){0}, 0);
}

void call_resume(const struct call *saved)
{
    innermost = saved->outer;
    if (saved->forks == process.forks)
        *thread_open_call() = saved->outer_stack;
}
