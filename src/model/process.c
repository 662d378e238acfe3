/* SPDX-License-Identifier: MIT */
#include "model/process.h"

#include "util/array.h"
#include "util/hash.h"

static const char *const ending_names[ENDING_COUNT] = {"unknown", "exit", "signal", "exec",
                                                       "running"};

struct process *process_new(const struct run *run, uint64_t pid)
{
    struct process process = {.run = run, .pid = pid, .status = STATUS_UNKNOWN};

    return g_memdup2(&process, sizeof process);
}

bool process_is_main(const struct process *process)
{
    if (process->run && process->run->pid)
        return process->pid == process->run->pid;
    /* The forks in a text log do not name their parent. */
    return !process->parent && !(process->forked && !process->parent_pid);
}

bool process_is_sanitized(const struct process *process)
{
    const struct tracking *tracking = process->tracking;

    return (tracking && (tracking->sanitizer.accesses || tracking->sanitizer.leaks)) ||
           process->memcheck.by_sanitizer ||
           (process->run && process->run->sanitizer && process_is_main(process));
}

bool process_was_stopped(const struct process *process)
{
    return process->ending == ENDING_SIGNAL || process->ending == ENDING_RUNNING;
}

bool process_shares_runs_objects(const struct process *process)
{
    return process->run && (process->forked || process->run->tracked_as_one);
}

bool process_released_all(const struct process *process)
{
    if (process_shares_runs_objects(process))
        return process->run->released_all;
    return process->tracking && process->tracking->saw_calls &&
           !tracking_left_objects(process->tracking);
}

uint64_t process_circumstances(const struct process *process)
{
    uint64_t hash = hash_number(run_settings_key(process->run), process_was_stopped(process));

    hash = hash_number(hash, process_released_all(process));
    hash = hash_number(hash, process->tracking != NULL);
    hash = hash_number(hash, process->memcheck.by_sanitizer);
    return hash_number(hash, process->memcheck.lists_indirect_losses);
}

static uint64_t start_of(const struct process *process)
{
    return process->tracking ? process->tracking->started : 0;
}

int process_order(gconstpointer left, gconstpointer right)
{
    const struct process *a = SORTED(left);
    const struct process *b = SORTED(right);

    ORDER_BY(g_strcmp0(a->run ? a->run->command : NULL, b->run ? b->run->command : NULL));
    ORDER_BY(COMPARE(process_is_main(b), process_is_main(a)));
    ORDER_BY(COMPARE(a->pid, b->pid));
    ORDER_BY(COMPARE(b->forked, a->forked));
    ORDER_BY(COMPARE(b->ending == ENDING_EXEC, a->ending == ENDING_EXEC));
    ORDER_BY(COMPARE(start_of(a), start_of(b)));
    ORDER_BY(g_strcmp0(a->command, b->command));
    ORDER_BY(g_strcmp0(a->memcheck.file, b->memcheck.file));
    return COMPARE(a->memcheck.last_line, b->memcheck.last_line);
}

bool signal_is_crash(const char *name)
{
    static const char *const crashes[] = {"SIGSEGV", "SIGBUS",  "SIGILL", "SIGFPE",
                                          "SIGABRT", "SIGTRAP", "SIGSYS", NULL};

    return name && g_strv_contains(crashes, name);
}

const char *ending_name(enum ending ending)
{
    return ending_names[ending];
}

enum ending ending_parse(const char *name)
{
    enum ending ending = ENDING_UNKNOWN;

    while (ending < ENDING_COUNT && g_strcmp0(name, ending_names[ending]) != 0)
        ending++;
    return ending;
}

bool process_lists_meet(const struct process_list *a, const struct process_list *b)
{
    while (a && b && a->position != b->position) {
        if (a->position > b->position)
            a = a->rest;
        else
            b = b->rest;
    }
    return a && b;
}
