/* SPDX-License-Identifier: MIT */
/* Decides, for each process, whether each check covered it. Only evidence leaves no gap. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/text.h"

/* What the decision needs to know of the other processes and of the findings. */
struct surroundings {
    GHashTable *opencl_under_memcheck; /* the runs, or NULL for plain logs, that show it */
    GHashTable *with_live_objects;     /* trackings, where no ignore rule covers them */
};

static void note_unlisted(struct process *process, unsigned leak_kinds)
{
    const struct memcheck_log *log = &process->memcheck;
    uint64_t definite = log->unlisted_definite_blocks;
    uint64_t errors = log->unlisted_errors;

    if (definite && (leak_kinds & LEAK_DEFINITE))
        coverage_note(
            &process->host_memory, GAP_UNLISTED_LEAKS,
            intern_printf("%s block%s", text_count(definite).text, text_plural(definite)));
    /* A hidden loss is one of those errors, and the user may not want that kind. */
    if (!(leak_kinds & LEAK_DEFINITE))
        errors -= MIN(errors, definite);
    if (!(leak_kinds & LEAK_POSSIBLE))
        errors -= MIN(errors, log->unlisted_possible_blocks);
    /* A fork's summary also counts its parent's errors, which only the parent's log lists. */
    if (errors && (!process->forked || process_is_main(process)))
        coverage_note(&process->host_memory, GAP_UNLISTED_ERRORS, text_count(errors).text);
    if (log->unlisted_possible_blocks && (leak_kinds & LEAK_POSSIBLE))
        coverage_note(&process->host_memory, GAP_LEAKS_NOT_SHOWN, NULL);
}

/* The gap of a process whose log has no end, and which no other process continues. */
static enum gap gap_of_open_log(const struct process *process, const struct surroundings *around)
{
    const struct run *run = process->run;
    bool tracker_vouches = run && run->tracker && !(process->tracking && process->uses_opencl);

    if (process->memcheck.reached_exit || process_is_main(process))
        return GAP_LOG_STOPS_EARLY;
    if (!process->forked)
        return tracker_vouches && process->is_tool ? GAP_NOT_FOLLOWED : GAP_LOG_STOPS_EARLY;
    if (!run || tracker_vouches)
        return GAP_NOT_FOLLOWED;
    if (run->tracker)
        return GAP_LOG_STOPS_EARLY;
    /* Drivers fork to run their linkers. If no driver was seen, the work was done elsewhere. */
    return g_hash_table_contains(around->opencl_under_memcheck, run) ? GAP_NOT_FOLLOWED
                                                                     : GAP_MAYBE_OUTSIDE_MEMCHECK;
}

static enum gap gap_of_missing_log(const struct process *process)
{
    const struct tracking *tracking = process->tracking;

    if (!process->run->memcheck)
        return GAP_NO_MEMCHECK;
    if (tracking && process->run->tracked_as_one && !tracking->exited)
        return GAP_NONE;
    if (tracking && !tracking->under_valgrind && !process->run->tracked_as_one)
        return process->uses_opencl ? GAP_OUTSIDE_MEMCHECK : GAP_NOT_FOLLOWED;
    return tracking || process_is_main(process) ? GAP_LOG_MISSING : GAP_NOT_FOLLOWED;
}

static void settle_host_memory(struct process *process, unsigned leak_kinds,
                               const struct surroundings *around)
{
    if (!process->memcheck.file) {
        coverage_note(&process->host_memory, gap_of_missing_log(process), NULL);
        return;
    }
    if (!process->memcheck.finished && process->ending != ENDING_EXEC)
        coverage_note(&process->host_memory, gap_of_open_log(process, around), NULL);
    note_unlisted(process, leak_kinds);
}

/* Only its parent knows whether such a process crashed there. */
static const char *last_call(const struct tracking *tracking)
{
    if (!tracking->open_calls->len)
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
    if (g_hash_table_contains(around->with_live_objects, tracking))
        coverage_note(&process->objects, process->signal ? GAP_STOPPED : GAP_ENDED_ABRUPTLY,
                      process->signal ? process->signal : last_call(tracking));
}

/* What keeps both checks from reaching the process's end. */
static enum gap gap_of_ending(const struct process *process)
{
    const struct run *run = process->run;
    bool ended = process->ending == ENDING_EXIT || process->ending == ENDING_SIGNAL ||
                 process->ending == ENDING_EXEC;

    if (run && !run->finished && !ended)
        return GAP_STILL_RUNNING;
    if (process->ending == ENDING_RUNNING)
        return GAP_OUTLIVED;
    if (process->ending != ENDING_SIGNAL || process->memcheck.crashed)
        return GAP_NONE;
    /* Programs stop their helpers, and Memcheck checks those all the same. But only the tracker can
     * then tell an unreleased object. */
    bool hides_objects = process->uses_opencl && !process->forked && !process->tracking;
    return process_is_main(process) || hides_objects ? GAP_STOPPED : GAP_NONE;
}

static void settle_ending(struct process *process)
{
    const struct run *run = process->run;
    enum gap gap = process->host_memory.gap == GAP_VALGRIND_FAILED ? GAP_VALGRIND_FAILED
                                                                   : gap_of_ending(process);
    const char *detail = gap == GAP_VALGRIND_FAILED ? process->host_memory.detail : process->signal;

    if (!run || run->memcheck)
        coverage_note(&process->host_memory, gap, detail);
    if (run && run->tracker)
        coverage_note(&process->objects, gap, detail);
}

void settle_coverage(const struct triage *triage)
{
    g_autoptr(GHashTable) opencl_under_memcheck = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) with_live_objects = g_hash_table_new(NULL, NULL);
    const struct surroundings around = {opencl_under_memcheck, with_live_objects};

    FOR_EACH(const struct process, process, triage->log->processes)
        if (process->uses_opencl && process->memcheck.file)
            g_hash_table_add(opencl_under_memcheck, (void *)process->run);
    FOR_EACH(const struct finding, live, triage->report->live)
        FOR_EACH(const struct object_record, objects, live->evidence.objects)
            if (live->verdict != VERDICT_SUPPRESSED)
                g_hash_table_add(with_live_objects, (void *)objects->tracking);
    /* The first gap that is noted stays, so causes come before their effects. */
    FOR_EACH(struct process, process, triage->log->processes) {
        settle_ending(process);
        settle_host_memory(process, policy_for(triage, process->run)->leak_kinds, &around);
        settle_objects(process, &around);
    }
}
