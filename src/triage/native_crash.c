/* SPDX-License-Identifier: MIT */
/* Makes a finding of a crash that no Memcheck log shows, from the calls that were open. */
#include "triage/judgement.h"

#include "util/array.h"

static int by_stack(gconstpointer a, gconstpointer b)
{
    return stack_compare(((const struct open_call *)a)->stack,
                         ((const struct open_call *)b)->stack);
}

/* After one release too many, the driver may trip over the handle in any later call or thread. */
static struct finding *find_misuse(const struct triage *triage, const struct tracking *tracking)
{
    FOR_EACH(const struct object_group, misuse, triage->misuses)
        if (g_hash_table_contains(misuse->origins, tracking))
            return misuse->finding;
    return NULL;
}

static struct finding *begin_finding(const struct process *process, struct classifier *classifier,
                                     const GArray *calls)
{
    const struct open_call *first = calls->len ? &g_array_index(calls, struct open_call, 0) : NULL;
    struct finding *finding = finding_new();

    finding->verdict = VERDICT_SUSPECT;
    finding_set_kind(finding, KIND_FATAL_SIGNAL);
    finding->identity.fault_class = CLASS_CRASH;
    finding->summary = intern_printf("%s%s%s%s", process->signal ? "Crash by " : "A process died",
                                     process->signal ? process->signal : "",
                                     first ? " during " : "", first ? first->api : "");
    finding->reason = first ? "This call was in progress. The cause may be what it was given or, "
                              "with threads, other code."
                            : "The program crashed while no OpenCL call was in progress.";
    finding->advice = first ? "check the call's handles and pointers, or run without --native to "
                              "see the faulting access"
                            : "run without --native to see where";
    if (process_is_sanitized(process))
        finding->advice = "add handle_abort=1:handle_sigill=1 to ASAN_OPTIONS to see where";
    if (!first)
        return finding;
    finding->api = first->api;
    finding->site = classifier_view_call(classifier, first->stack).site;
    finding_set_stack(finding, classifier_own(classifier, first->stack));
    for (guint i = 1; i < calls->len; i++) {
        const struct open_call *other = &g_array_index(calls, struct open_call, i);
        if (other->stack != other[-1].stack)
            finding_add_context(finding, RELATION_ALTERNATIVE,
                                intern_printf("or in %s, which another thread was in", other->api),
                                classifier_own(classifier, other->stack));
    }
    return finding;
}

/* `known` maps a place to its finding, since ranks crash alike. */
static void add_crash(const struct triage *triage, const struct process *process, GHashTable *known)
{
    struct classifier *classifier = policy_for(triage, process->run)->classifier;
    g_autoptr(GArray) calls = process->tracking
                                  ? g_array_copy(process->tracking->open_calls)
                                  : g_array_new(FALSE, FALSE, sizeof(struct open_call));
    struct finding *misuse = find_misuse(triage, process->tracking);

    if (misuse) {
        finding_add_crash(misuse, process->signal ? process->signal : "an unknown signal");
        return;
    }
    g_array_sort(calls, by_stack);
    uint64_t place =
        calls->len ? frame_place(classifier_view_call(
                                     classifier, g_array_index(calls, struct open_call, 0).stack)
                                     .site)
                   : 0;
    struct finding *finding = g_hash_table_lookup(known, &place);
    if (!finding) {
        finding = begin_finding(process, classifier, calls);
        g_hash_table_insert(known, g_memdup2(&place, sizeof place), finding);
        g_ptr_array_add(triage->report->findings, finding);
    }
    finding->tally.count++;
    if (process->tracking)
        g_ptr_array_add(finding->evidence.trackings, (void *)process->tracking);
}

bool ended_in_a_call(const struct process *process)
{
    return process->tracking && !process->tracking->exited && process->tracking->open_calls->len &&
           !process->signal && !process->tracking->sanitizer.died && process->run->finished &&
           (process->ending == ENDING_UNKNOWN || process->ending == ENDING_EXIT);
}

static bool is_native(const struct process *process)
{
    return process->run && !process->run->memcheck && !process->memcheck.aborted;
}

void find_native_crashes(const struct triage *triage)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);

    FOR_EACH(const struct process, process, triage->log->processes) {
        if (is_native(process) && process_is_main(process) &&
            (process->status > 0 || signal_is_crash(process->signal)))
            g_hash_table_add(failed, (void *)process->run);
        if (process->memcheck.aborted)
            g_hash_table_add(explained, (void *)process->run);
    }
    /* Only its parent knows what ended a child, and a handler may turn a crash into an exit. */
    FOR_EACH(const struct process, process, triage->log->processes) {
        if (ended_in_a_call(process) && g_hash_table_contains(failed, process->run)) {
            add_crash(triage, process, known);
            g_hash_table_add(explained, (void *)process->run);
        }
    }
    /* A wrapper such as timeout(1) dies as its child did. */
    FOR_EACH(const struct process, process, triage->log->processes)
        if (is_native(process) && signal_is_crash(process->signal) &&
            (process->tracking || !g_hash_table_contains(explained, process->run)))
            add_crash(triage, process, known);
}
