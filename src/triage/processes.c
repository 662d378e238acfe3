/* SPDX-License-Identifier: MIT */
/* Tells which processes used OpenCL, and which are only tools that the program started. */
#include "triage/judgement.h"

#include "util/array.h"

/* Deeper chains of forks come only from logs whose pids form a cycle. */
#define MOST_GENERATIONS 64

static bool is_driver(struct ownership ownership)
{
    return ownership.role == ROLE_VENDOR && !ownership.loader;
}

/*
 * Users also declare a library to be a vendor's just to silence it, so such a library counts as a
 * driver only when OpenCL called it.
 */
static bool has_drivers_frame(struct classifier *classifier, const struct stack *stack)
{
    bool users_vendor = false;

    for (unsigned i = 0; stack && i < stack->depth; i++) {
        struct ownership own = classifier_frame(classifier, stack->frames[i]);
        if ((is_driver(own) && !own.by_user) ||
            (users_vendor && (own.loader || (own.traits & TRAIT_API))))
            return true;
        users_vendor |= is_driver(own);
    }
    return false;
}

static bool shows_a_driver(struct classifier *classifier, const struct record *record)
{
    for (unsigned i = 0; i < record->detail_count; i++)
        if (has_drivers_frame(classifier, record->details[i].stack))
            return true;
    return has_drivers_frame(classifier, record->stack);
}

static void mark_by_records(const struct triage *triage)
{
    g_autoptr(GHashTable) marked = g_hash_table_new(NULL, NULL);

    FOR_EACH(const struct record, record, triage->log->records) {
        const struct process_list *at = record->processes;
        if (g_hash_table_contains(marked, at) ||
            !shows_a_driver(policy_for(triage, at->process->run)->classifier, record))
            continue;
        for (; at && g_hash_table_add(marked, (void *)at); at = at->rest)
            at->process->uses_opencl = true;
    }
}

static bool tracker_saw_opencl(struct classifier *classifier, const struct tracking *tracking)
{
    FOR_EACH(const char, library, tracking->libraries)
        if (is_driver(rules_match_object(classifier_rules(classifier), library)))
            return true;
    return tracking->saw_calls;
}

unsigned program_traits(struct classifier *classifier, const struct process *process)
{
    return rules_match_command(classifier_rules(classifier), process->command).traits;
}

/* Whether a process left Memcheck by executing a program that the rules list as a tool. */
static bool became_a_tool(struct classifier *classifier, const struct process *process)
{
    struct rules *rules = classifier_rules(classifier);
    bool by_driver = process->forked && process->parent && process->parent->uses_opencl;

    if (process->memcheck.reached_exit || process->ending == ENDING_EXEC || process->tracking)
        return false;
    /* Without the tracker nothing names the program, and drivers fork to run their linkers. */
    if (!process->executed)
        return by_driver &&
               (!process->run || !process->run->tracker || process->run->tracked_as_one);
    return rules_is_tool(rules, process->executed) &&
           (by_driver || (rules_match_object(rules, process->executed).traits & TRAIT_INSTALLED));
}

static bool is_tool(struct classifier *classifier, const struct process *process)
{
    if (became_a_tool(classifier, process))
        return true;
    for (unsigned i = 0;
         i < MOST_GENERATIONS && process->forked && process->parent && !process->uses_opencl; i++)
        process = process->parent;
    if (!process->run || process->forked || process->uses_opencl || process_is_main(process))
        return false;
    return program_traits(classifier, process) & TRAIT_INSTALLED;
}

/*
 * A saved run of version 1 does not say in which process the tracker saw calls. But OpenCL leaves
 * the loader's frames in Memcheck's log, so without any the calls were made outside Memcheck.
 */
static void note_version_1_escape(const struct triage *triage, const struct run *run)
{
    struct classifier *classifier = policy_for(triage, run)->classifier;

    FOR_EACH(const struct record, record, triage->log->records) {
        bool in_run = false;
        for (const struct process_list *at = record->processes; at; at = at->rest)
            in_run |= at->process->run == run;
        for (unsigned i = 0; in_run && i < record->stack->depth; i++)
            if (classifier_frame(classifier, record->stack->frames[i]).role == ROLE_VENDOR)
                return;
    }
    FOR_EACH(struct process, process, triage->log->processes)
        if (process->run == run && process->memcheck.finished && process->tracking &&
            process->tracking->saw_calls)
            coverage_note(&process->host_memory, GAP_OUTSIDE_MEMCHECK, "or a child did");
}

void classify_processes(const struct triage *triage)
{
    mark_by_records(triage);
    FOR_EACH(const struct run, run, triage->log->runs)
        if (run->tracked_as_one)
            note_version_1_escape(triage, run);
    FOR_EACH(struct process, process, triage->log->processes)
        if (process->tracking)
            process->uses_opencl |=
                tracker_saw_opencl(policy_for(triage, process->run)->classifier, process->tracking);
    FOR_EACH(struct process, process, triage->log->processes)
        process->is_tool = is_tool(policy_for(triage, process->run)->classifier, process);
}
