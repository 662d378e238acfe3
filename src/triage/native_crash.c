/* SPDX-License-Identifier: MIT */
/* Makes a finding of a crash that no Memcheck log shows, from the calls that were open. */
#include "triage/judgement.h"

#include "util/array.h"

static int by_stack(gconstpointer a, gconstpointer b)
{
    return stack_compare(((const struct open_call *)a)->stack,
                         ((const struct open_call *)b)->stack);
}

/* Returns a new array of struct open_call, in order. */
static GArray *open_calls_of(const struct process *process)
{
    GArray *calls = process->tracking ? g_array_copy(process->tracking->open_calls)
                                      : g_array_new(FALSE, FALSE, sizeof(struct open_call));

    g_array_sort(calls, by_stack);
    return calls;
}

void describe_native_crash(const struct triage *triage, const struct judgement *lead)
{
    const struct process *process = lead->crashed;
    g_autoptr(GArray) calls = open_calls_of(process);
    const struct open_call *first = calls->len ? &g_array_index(calls, struct open_call, 0) : NULL;
    struct finding *finding = lead->finding;

    finding_set_kind(finding, KIND_FATAL_SIGNAL);
    finding->identity.fault_class = CLASS_CRASH;
    finding->tally.count = members_of(triage, finding)->len;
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
    finding->api = first ? first->api : NULL;
    finding->site = lead->site;
    show_stack(lead, lead->view.stack);
    for (guint i = 1; first && i < calls->len; i++) {
        const struct open_call *other = first + i;
        if (other->stack != other[-1].stack)
            show_related(lead, RELATION_ALTERNATIVE,
                         intern_printf("or in %s, which another thread was in", other->api),
                         other->stack);
    }
}

static void add_crash(const struct triage *triage, const struct process *process)
{
    g_autoptr(GArray) calls = open_calls_of(process);
    struct judgement *crash = judgement_add(
        triage, (struct judgement){.crashed = process, .tracking = process->tracking},
        calls->len ? g_array_index(calls, struct open_call, 0).stack : stack_intern(NULL, 0));

    propose_edge(crash, (struct edge){
                            EDGE_SAME_LINE,
                            hub_at(triage, key_of_command(crash->site, "a crash"), VERDICT_SUSPECT),
                            WORDING_CRASH});
    /* After one release too many, the driver may trip over the handle in any later call. */
    FOR_EACH(struct judgement, misuse, triage->misuses)
        if (misuse->tracking == process->tracking)
            propose(crash, EDGE_STALE_HANDLE, misuse);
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

void judge_native_crashes(const struct triage *triage)
{
    g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);

    FOR_EACH(const struct process, process, triage->log->processes) {
        if (is_native(process) && process_is_main(process) &&
            (process->status > 0 || signal_is_crash(process->signal)))
            g_hash_table_add(failed, (void *)process->run);
        if (process->memcheck.aborted)
            g_hash_table_add(explained, (void *)process->run);
    }
    /*
     * Only a parent knows what ended its child, and a signal handler may turn a crash into an exit.
     * So in a failed run, a process that ended inside a call counts as crashed.
     */
    FOR_EACH(const struct process, process, triage->log->processes) {
        if (ended_in_a_call(process) && g_hash_table_contains(failed, process->run)) {
            add_crash(triage, process);
            g_hash_table_add(explained, (void *)process->run);
        }
    }
    /* A wrapper such as timeout(1) dies of its child's signal, which is not a second crash. */
    FOR_EACH(const struct process, process, triage->log->processes)
        if (is_native(process) && signal_is_crash(process->signal) &&
            (process->tracking || !g_hash_table_contains(explained, process->run)))
            add_crash(triage, process);
}
