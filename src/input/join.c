/* SPDX-License-Identifier: MIT */
#include "input/join.h"

#include "model/process_index.h"
#include "util/array.h"

static struct process *add_process(struct log *log, struct process_index *index,
                                   const struct run *run, uint64_t pid)
{
    struct process *process = process_new(run, pid);

    g_ptr_array_add(log->processes, process);
    process_index_add(index, process);
    return process;
}

/*
 * Adds a process for each tracking that no Memcheck log refers to. Such a process ran outside
 * Memcheck, or its log is lost.
 */
static void add_tracked(struct log *log, struct process_index *index)
{
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);

    FOR_EACH(const struct process, process, log->processes)
        g_hash_table_add(claimed, (void *)process->tracking);
    FOR_EACH(const struct run, run, log->runs) {
        FOR_EACH(const struct tracking, tracking, run->trackings) {
            if (g_hash_table_contains(claimed, tracking) ||
                (run->tracked_as_one && tracking->exited))
                continue;
            struct process *process = add_process(log, index, run, tracking->pid);
            process->parent_pid = tracking->parent_pid;
            process->command = tracking->command;
            process->tracking = tracking;
            process->ending = tracking->exited ? ENDING_EXIT : ENDING_UNKNOWN;
        }
    }
}

static void link_parents(const struct log *log, const struct process_index *index)
{
    FOR_EACH(struct process, process, log->processes) {
        const GPtrArray *parents = process_index_find(index, process->run, process->parent_pid);
        /* If the parent's pid ran several programs, prefer the one with the fork's command. */
        FOR_EACH(const struct process, parent, parents)
            if (parent->pid != process->pid &&
                (!process->parent || parent->command == process->command))
                process->parent = parent;
    }
}

/* Whether `later` can only be a program that `earlier` went on to execute. */
static bool is_successor(const struct process *earlier, const struct process *later)
{
    if (later == earlier || later->forked)
        return false;
    /* Logs outside a saved run may come from several containers, which reuse pids. */
    if (!earlier->run)
        return later->memcheck.file == earlier->memcheck.file && later->memcheck.finished &&
               later->parent_pid == earlier->parent_pid && later->command && earlier->command &&
               later->command != earlier->command;
    if (earlier->tracking && later->tracking)
        return later->tracking->started > earlier->tracking->started;
    if (!later->memcheck.file)
        return earlier->memcheck.file && later->tracking && !later->tracking->under_valgrind;
    return earlier->forked || later->memcheck.reached_exit ||
           (later->tracking && !earlier->tracking);
}

static void follow_exec(const struct log *log, const struct process_index *index)
{
    FOR_EACH(struct process, process, log->processes) {
        const GPtrArray *namesakes = process_index_find(index, process->run, process->pid);
        for (guint i = 0; process->ending == ENDING_UNKNOWN && i < namesakes->len; i++)
            if (is_successor(process, namesakes->pdata[i]))
                process->ending = ENDING_EXEC;
    }
}

static void note_execs(const struct log *log, const struct process_index *index)
{
    FOR_EACH(const struct process, exec, log->execs) {
        const GPtrArray *namesakes = process_index_find(index, exec->run, exec->pid);
        /* A child of posix_spawn() has no chance to log its own exec. */
        FOR_EACH(struct process, process, namesakes)
            if (process->ending == ENDING_UNKNOWN && process->forked && !process->executed)
                process->executed = exec->executed;
    }
}

/*
 * Returns the last process with the witnessed pid, or NULL. A version 1 saved run gives no pid, so
 * there the main process is taken.
 */
static struct process *find_witnessed(const struct log *log, const struct process_index *index,
                                      const struct process *witnessed)
{
    bool by_pid = !witnessed->run->tracked_as_one;
    const GPtrArray *candidates =
        by_pid ? process_index_find(index, witnessed->run, witnessed->pid) : log->processes;
    struct process *last = NULL;

    FOR_EACH(struct process, process, candidates)
        if (process->run == witnessed->run && process->ending != ENDING_EXEC &&
            (by_pid || (process->memcheck.file && process_is_main(process))))
            last = process;
    return last;
}

static void add_witnessed(struct log *log, struct process_index *index,
                          const struct process *witnessed)
{
    const struct run *run = witnessed->run;
    struct process *process = find_witnessed(log, index, witnessed);

    if (!process) {
        process = add_process(log, index, run, witnessed->pid);
        process->parent_pid = witnessed->parent_pid;
    }
    if (!process->command)
        process->command = witnessed->command;
    if (run->tracked_as_one)
        process->tracking = run->trackings->pdata[0];
    /* A sanitizer exits with the same status for every fatal error, so its log knows better. */
    if (witnessed->ending != ENDING_UNKNOWN && !process->memcheck.aborted) {
        process->ending = witnessed->ending;
        process->status = witnessed->status;
    }
    if (witnessed->signal && !process->memcheck.aborted)
        process->signal = witnessed->signal;
    /* If Valgrind gives up as an executed program starts, that log looks like the log of the fork
     * before the exec. So every process of this pid with no known ending gets the gap. */
    const GPtrArray *namesakes = process_index_find(index, run, witnessed->pid);
    FOR_EACH(struct process, namesake, namesakes)
        if (namesake->ending == ENDING_UNKNOWN)
            coverage_note(&namesake->host_memory, witnessed->host_memory.gap,
                          witnessed->host_memory.detail);
    coverage_note(&process->host_memory, witnessed->host_memory.gap, witnessed->host_memory.detail);
    coverage_note(&process->objects, witnessed->objects.gap, witnessed->objects.detail);
}

void join_processes(struct log *log)
{
    /* Threads read the files in no fixed order. */
    g_ptr_array_sort(log->processes, process_order);
    struct process_index *index = process_index_new(log->processes);

    add_tracked(log, index);
    link_parents(log, index);
    follow_exec(log, index);
    note_execs(log, index);
    FOR_EACH(const struct run, run, log->runs)
        FOR_EACH(const struct process, witnessed, run->witnessed)
            add_witnessed(log, index, witnessed);
    g_ptr_array_sort(log->processes, process_order);
    process_index_free(index);
}
