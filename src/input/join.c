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

/* Those that Memcheck's logs have not claimed ran outside it, or their logs are lost. */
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
        /* Of the programs that the parent ran, a fork's is the one with its command. */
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
    /* Logs of no run may be of several containers, where one pid is many processes. */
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
        /* posix_spawn() gives the fork no chance to say so itself. */
        FOR_EACH(struct process, process, namesakes)
            if (process->ending == ENDING_UNKNOWN && process->forked && !process->executed)
                process->executed = exec->executed;
    }
}

/* The last program that a pid ran. Version 1 of a saved run does not give its program's pid. */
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
    /* A sanitizer gives every fatal error the same status. */
    if (witnessed->ending != ENDING_UNKNOWN && !process->memcheck.aborted) {
        process->ending = witnessed->ending;
        process->status = witnessed->status;
    }
    if (witnessed->signal && !process->memcheck.aborted)
        process->signal = witnessed->signal;
    /* A program that Valgrind gave up on at its start has a log like that of the fork before it. */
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
    /* Threads have read the files in any order. */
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
