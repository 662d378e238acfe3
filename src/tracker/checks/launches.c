/* SPDX-License-Identifier: MIT */
/*
 * Under Valgrind: which lines launch which kernels on which buffers. A CPU driver runs a kernel in
 * a thread of its own, so Memcheck's stack of a fault in it shows none of that.
 */
#include "tracker/checks/check.h"

#include "tracker/api/process.h"
#include "tracker/base/key.h"
#include "tracker/base/lock.h"
#include "tracker/base/table.h"
#include "tracker/checks/kernels.h"
#include "tracker/checks/objects.h"
#include "tracker/log/log.h"

#include <valgrind/valgrind.h>

#define MOST_RECENT 256

/* A driver may allocate a buffer's memory only then, and Memcheck knows the block by that stack. */
struct first_use {
    uint64_t key;
    uint32_t serial;
    log_id stack;
};

static struct quick_lock lock;
static struct table first_uses;

/* The counters of the launches since the program last waited, and Memcheck's errors before them. */
static log_id recent[MOST_RECENT];
static unsigned recent_count;
static unsigned errors_before;

static log_id note_use(const struct call *call, uintptr_t buffer, uint32_t serial)
{
    struct first_use *use = serial ? table_insert(&first_uses, key_of(buffer)) : NULL;

    if (use && use->serial != serial)
        *use = (struct first_use){use->key, serial, call->stack};
    return use ? use->stack : 0;
}

static void count_launch(struct track_subject subject)
{
    log_id counter = log_counter(subject);
    unsigned at = 0;

    log_count(counter, 1, 0);
    if (!recent_count)
        errors_before = VALGRIND_COUNT_ERRORS;
    while (at < recent_count && recent[at] != counter)
        at++;
    if (counter && at == recent_count && at < MOST_RECENT)
        recent[recent_count++] = counter;
}

__attribute__((noinline)) static void note_launch(const struct call *call, uintptr_t kernel)
{
    struct kernel_buffer buffers[MOST_CHECKED_BUFFERS];
    unsigned count = kernels_buffers(kernel, buffers, MOST_CHECKED_BUFFERS);
    bool known = objects_describe((struct handle){TYPE_KERNEL, kernel}).alive;
    struct track_subject launch = {.measure = TRACK_LAUNCH,
                                   .stack = call->stack,
                                   .detail = known ? kernels_name(call, kernel) : 0};

    if (!quick_lock(&lock))
        return;
    if (!count)
        count_launch(launch);
    for (unsigned i = 0; i < count; i++) {
        struct object_facts facts = objects_describe((struct handle){TYPE_MEM, buffers[i].handle});
        launch.created = facts.created;
        launch.released = note_use(call, buffers[i].handle, facts.serial);
        launch.number = (int32_t)buffers[i].index;
        count_launch(launch);
    }
    quick_unlock(&lock);
}

/* Before the call, as some drivers run the kernel inside it. */
static void begin(struct call *call)
{
    if (call_argument(call, ROLE_LAUNCHED)) {
        note_launch(call, (uintptr_t)call_argument(call, ROLE_LAUNCHED));
        return;
    }
    for (unsigned i = 0; i < call->entry->count; i++) {
        struct handle buffer = {TYPE_MEM, (uintptr_t)call->arguments[i]};
        if (call->entry->parameters[i].type != TYPE_MEM ||
            call->entry->parameters[i].role == ROLE_HANDLES || !quick_lock(&lock))
            continue;
        struct object_facts facts = objects_describe(buffer);
        struct first_use *use = table_find(&first_uses, key_of(buffer.value));
        if (call_id(call) != ENTRY_clReleaseMemObject)
            note_use(call, buffer.value, facts.serial);
        else if (use && !facts.alive)
            table_remove(&first_uses, use);
        quick_unlock(&lock);
    }
}

static void commit(struct call *call)
{
    enum entry_id id = call_id(call);

    if ((id != ENTRY_clFinish && id != ENTRY_clWaitForEvents &&
         !call_argument(call, ROLE_BLOCKING)) ||
        !quick_lock(&lock))
        return;
    bool had_errors = recent_count && VALGRIND_COUNT_ERRORS != errors_before;
    for (unsigned i = 0; had_errors && i < recent_count; i++)
        ((struct track_counter *)log_content(recent[i]))->bytes++;
    recent_count = 0;
    quick_unlock(&lock);
}

void launches_reset(void)
{
    lock = (struct quick_lock){0};
    first_uses = (struct table){.slot_size = sizeof(struct first_use)};
    recent_count = 0;
}

static bool wants(enum entry_id id)
{
    return process.under_valgrind && (id == ENTRY_clFinish || id == ENTRY_clReleaseMemObject ||
                                      (entry_points[id].roles & ROLE_BIT(ROLE_WAIT_LIST)));
}

const struct stage launches_stage = {
    .roles = ~0U, .wants = wants, .begin = begin, .commit = commit};
