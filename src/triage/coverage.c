/* SPDX-License-Identifier: MIT */
/* Decides whether each check covered each process. Without evidence that it did, there is a gap. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/text.h"

#include <paths.h>

/* What the decision needs to know of the other processes and of the findings. */
struct surroundings {
    /* The set of runs where Memcheck saw OpenCL in use; the key NULL stands for plain logs. */
    GHashTable *opencl_under_memcheck;
    GHashTable *parents;         /* a set of struct process */
    uint64_t errors_before_exit; /* of all processes */
    /* The set of trackings with live objects that are not ignored. */
    GHashTable *with_live_objects;
};

static void note_unlisted(struct process *process, unsigned leak_kinds,
                          const struct surroundings *around)
{
    const struct memcheck_log *log = &process->memcheck;
    uint64_t errors = log->unlisted_errors;

    if (log->hides_losses && (leak_kinds & LEAK_DEFINITE))
        coverage_note(&process->host_memory, GAP_HIDDEN_LEAKS, NULL);
    if (log->diverts_losses && leak_kinds)
        coverage_note(&process->host_memory, GAP_DIVERTED_LEAKS, NULL);
    for (unsigned bit = 0; bit < LEAK_KIND_COUNT; bit++) {
        enum leak_kind kind = (enum leak_kind)(1U << bit);
        uint64_t blocks = log->unlisted_blocks[bit];
        /* Nearly every driver leaves possible losses, so those alone do not fail a plain log. */
        if (blocks && (leak_kinds & kind))
            coverage_note(&process->host_memory,
                          kind == LEAK_POSSIBLE ? GAP_LEAKS_NOT_SHOWN : GAP_UNLISTED_LEAKS,
                          intern_printf("%s block%s, %s", text_count(blocks).text,
                                        text_plural(blocks), leak_kind_name(kind)));
        /* Valgrind counts these leak kinds as errors, even if the user did not ask for them. */
        else if (kind == LEAK_DEFINITE || kind == LEAK_POSSIBLE)
            errors -= MIN(errors, blocks);
    }
    /* A fork's summary also counts the errors that its ancestors' logs list. */
    if (process->forked)
        errors -= MIN(errors, around->errors_before_exit - log->errors_before_exit);
    if (errors)
        coverage_note(&process->host_memory, GAP_UNLISTED_ERRORS, text_count(errors).text);
}

/* The gap of a process whose log is unfinished, and which no logged exec continues. */
static enum gap gap_of_open_log(const struct process *process, const struct rules *rules,
                                const struct surroundings *around)
{
    const struct run *run = process->run;
    bool called_opencl = process->tracking && process->uses_opencl;

    if (process->memcheck.reached_exit || called_opencl)
        return GAP_LOG_STOPS_EARLY;
    if (process->executed && rules_is_tool(rules, process->executed))
        return GAP_NOT_FOLLOWED;
    if (process->executed && run->trace_children)
        return GAP_CHILD_NOT_STARTED;
    if (process_is_main(process))
        return GAP_LOG_STOPS_EARLY;
    if (process->is_tool && (process->forked || run->tracker))
        return GAP_NOT_FOLLOWED;
    /* The exec within system() and popen() is the C library's own, and is not announced. */
    if (process->forked && rules_is_tool(rules, _PATH_BSHELL))
        return GAP_NOT_FOLLOWED;
    /* Where exec would have been followed, the process was killed. */
    if (!process->forked || (run && run->trace_children && run->tracker))
        return GAP_LOG_STOPS_EARLY;
    if (!run || run->tracker || g_hash_table_contains(around->opencl_under_memcheck, run))
        return GAP_NOT_FOLLOWED;
    return GAP_MAYBE_OUTSIDE_MEMCHECK;
}

static enum gap gap_of_missing_log(const struct process *process)
{
    const struct tracking *tracking = process->tracking;

    if (process->run->sanitizer)
        return process->uses_opencl ? GAP_NOT_SANITIZED : GAP_NONE;
    if (!process->run->memcheck)
        return GAP_NO_MEMCHECK;
    if (tracking && process->run->tracked_as_one && !tracking->exited)
        return GAP_NONE;
    if (tracking && !tracking->under_valgrind && !process->run->tracked_as_one)
        return process->uses_opencl ? GAP_OUTSIDE_MEMCHECK : GAP_NOT_FOLLOWED;
    return tracking || process_is_main(process) ? GAP_LOG_MISSING : GAP_NOT_FOLLOWED;
}

static enum gap gap_of_sanitizer(const struct process *process)
{
    const struct sanitizing *sanitizer = process->tracking ? &process->tracking->sanitizer : NULL;

    if (!sanitizer)
        return GAP_NONE;
    if (sanitizer->accesses && !sanitizer->leaks)
        return GAP_SANITIZER_NO_LEAKS;
    if (!sanitizer->reached_exit)
        return process->uses_opencl || process_is_main(process) ? GAP_SANITIZER_SKIPPED
                                                                : GAP_SANITIZER_CHILD_SKIPPED;
    if (!sanitizer->accesses && process->uses_opencl && !sanitizer->leaks)
        return GAP_SANITIZER_HIDDEN;
    return sanitizer->leaks && !sanitizer->accesses ? GAP_SANITIZER_ONLY_LEAKS : GAP_NONE;
}

static void settle_host_memory(struct process *process, const struct policy *policy,
                               const struct surroundings *around)
{
    struct coverage *coverage = &process->host_memory;

    if (process_is_sanitized(process)) {
        coverage_note(coverage, gap_of_sanitizer(process), NULL);
        return;
    }
    if (!process->memcheck.file) {
        coverage_note(coverage, gap_of_missing_log(process), NULL);
        return;
    }
    if (process->ending == ENDING_EXEC && process->uses_opencl && !process->forked)
        coverage_note(coverage, GAP_EXEC_BEFORE_LEAK_CHECK, NULL);
    if (!process->memcheck.finished && process->ending != ENDING_EXEC)
        coverage_note(coverage,
                      gap_of_open_log(process, classifier_rules(policy->classifier), around),
                      process->executed);
    /* A text log need not show the forks at all. */
    if (!process->run && !process->forked && !g_hash_table_contains(around->parents, process) &&
        (program_traits(policy->classifier, process) & TRAIT_SHELL))
        coverage_note(coverage, GAP_NOT_FOLLOWED, "it is a shell");
    note_unlisted(process, policy->leak_kinds, around);
}

/*
 * Describes the call in which a process ended, or returns NULL. Only the parent knows whether the
 * process crashed there.
 */
static const char *last_call(const struct tracking *tracking)
{
    if (!tracking || !tracking->open_calls->len)
        return NULL;
    const struct open_call *call = &g_array_index(tracking->open_calls, struct open_call, 0);
    g_autofree char *location = frame_location(call->stack->depth ? call->stack->frames[0] : NULL);
    return intern_printf("it ended during %s at %s", call->api, location);
}

static void settle_objects(struct process *process, const struct surroundings *around)
{
    const struct run *run = process->run;
    const struct tracking *tracking = process->tracking;

    if (!run || !run->tracker) {
        coverage_note(&process->objects, GAP_NO_TRACKER, NULL);
        return;
    }
    if (tracking)
        coverage_note(&process->objects, tracking->coverage.gap, tracking->coverage.detail);
    /* A fork's records may show its parent's driver. */
    bool accountable = tracking || !process_shares_runs_objects(process);
    if (process->uses_opencl && accountable && !(tracking && tracking->saw_calls))
        coverage_note(&process->objects, GAP_NOT_ATTACHED, NULL);
    if (g_hash_table_contains(around->with_live_objects, tracking) ||
        (ended_in_a_call(process) && !tracking_left_objects(tracking)))
        coverage_note(&process->objects, process->signal ? GAP_STOPPED : GAP_ENDED_ABRUPTLY,
                      process->signal ? process->signal : last_call(tracking));
}

/* The gap, if any, that keeps both the host and object checks from reaching the process's end. */
static enum gap gap_of_ending(const struct process *process, struct classifier *classifier)
{
    const struct run *run = process->run;
    bool ended = process->ending == ENDING_EXIT || process->ending == ENDING_SIGNAL ||
                 process->ending == ENDING_EXEC;

    if (process->memcheck.aborted)
        return GAP_SANITIZER_ABORTED;
    if (run && !run->finished && !ended)
        return GAP_STILL_RUNNING;
    if (process->ending == ENDING_RUNNING)
        return program_traits(classifier, process) & TRAIT_IDLE ? GAP_NONE : GAP_OUTLIVED;
    if (process->ending != ENDING_SIGNAL || process->memcheck.crashed)
        return GAP_NONE;
    /*
     * Programs stop their helper processes, and Memcheck still checks those. But then only the
     * tracker can recognise an unreleased object.
     */
    bool hides_objects = process->uses_opencl && !process->forked && !process->tracking;
    return process_is_main(process) || hides_objects ? GAP_STOPPED : GAP_NONE;
}

static void settle_ending(struct process *process, struct classifier *classifier)
{
    const struct run *run = process->run;
    enum gap gap = process->host_memory.gap == GAP_VALGRIND_FAILED
                       ? GAP_VALGRIND_FAILED
                       : gap_of_ending(process, classifier);
    const char *detail = gap == GAP_VALGRIND_FAILED ? process->host_memory.detail : process->signal;

    if (!run || run->memcheck || process_is_sanitized(process))
        coverage_note(&process->host_memory, gap, detail);
    if (run && run->tracker)
        coverage_note(&process->objects, gap, detail);
}

void settle_coverage(const struct triage *triage)
{
    g_autoptr(GHashTable) opencl_under_memcheck = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) with_live_objects = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
    struct surroundings around = {opencl_under_memcheck, parents, 0, with_live_objects};

    FOR_EACH(const struct process, process, triage->log->processes) {
        if (process->uses_opencl && process->memcheck.file)
            g_hash_table_add(opencl_under_memcheck, (void *)process->run);
        g_hash_table_add(parents, (void *)process->parent);
        around.errors_before_exit += process->memcheck.errors_before_exit;
    }
    FOR_EACH(const struct finding, live, triage->report->live)
        FOR_EACH(const struct object_record, objects, live->evidence.objects)
            if (live->verdict != VERDICT_SUPPRESSED)
                g_hash_table_add(with_live_objects, (void *)objects->tracking);
    /* The first gap that is noted stays, so causes come before their effects. */
    FOR_EACH(struct process, process, triage->log->processes) {
        const struct policy *policy = policy_for(triage, process->run);
        settle_ending(process, policy->classifier);
        settle_host_memory(process, policy, &around);
        settle_objects(process, &around);
    }
}
