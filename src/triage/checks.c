/* SPDX-License-Identifier: MIT */
/* Reports, for each check, whether it ran and what it could not watch. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

#define MOST_NOTED_MISSES 10

struct account {
    struct check_result *result;
    GHashTable *positions; /* a key for a site and a cause -> its position in `missed`, plus 1 */
    bool ran;              /* in some process */
    bool broke_promise;    /* the user named the check, and it missed something */
};

static void add_miss(struct account *account, struct miss miss)
{
    GArray *missed = account->result->missed;
    uint64_t key = hash_text(frame_place(miss.site), miss.cause);
    guint position = GPOINTER_TO_UINT(keyed_get(account->positions, key));

    if (position)
        g_array_index(missed, struct miss, position - 1).count += miss.count;
    else
        keyed_put(account->positions, key, GUINT_TO_POINTER(g_array_append_val(missed, miss)->len));
}

static void add_missed_process(struct account *account, const char *cause)
{
    if (cause)
        add_miss(account, (struct miss){NULL, intern(cause), 1});
}

static bool has_shadow(const struct process *process)
{
    const struct tracking *tracking = process->tracking;

    return tracking ? tracking->under_valgrind || tracking->sanitizer.accesses
                    : process->run->memcheck || process->run->sanitizer;
}

static bool ran_in(const struct process *process, enum check check)
{
    const struct run *run = process->run;

    if (check == CHECK_HOST)
        return process->host_memory.gap != GAP_NO_MEMCHECK;
    return run && run->tracker &&
           (track_checks_in_force(run->checks, has_shadow(process)) & CHECK_BIT(check));
}

/*
 * Whether a miss makes the report incomplete. For most checks it does only if the user named the
 * check. An unchecked kernel would be a false pass, so it always does, unless a rule waives it.
 */
static bool miss_is_fatal(const struct triage *triage, const struct process *process,
                          enum check check, const struct diagnostic *miss)
{
    if (!(CHECK_BIT(check) & CHECKS_OF_KERNELS))
        return process->run->named_checks & CHECK_BIT(check);
    g_autoptr(GPtrArray) waivers = rules_facts(
        classifier_rules(policy_for(triage, process->run)->classifier), FACT_UNCHECKED_KERNEL);
    FOR_EACH(const char, glob, waivers)
        if (g_pattern_match_simple(glob, miss->text ? miss->text : ""))
            return false;
    return true;
}

static void add_diagnosed_misses(const struct triage *triage, const struct process *process,
                                 enum check check, struct account *account)
{
    const GArray *diagnostics = process->tracking->diagnostics;
    struct classifier *classifier = policy_for(triage, process->run)->classifier;

    for (guint i = 0; i < diagnostics->len; i++) {
        const struct diagnostic *diagnostic = &g_array_index(diagnostics, struct diagnostic, i);
        const struct diagnosis_row *row = diagnosis_row(diagnostic->diagnosis);
        /* The other kernel checks miss whatever the bounds check misses, but only it logs that. */
        bool is_inherited = row->check == CHECK_BOUNDS && (CHECK_BIT(check) & CHECKS_WITH_SHADOWS);
        if (row->nature != DIAGNOSIS_IS_MISS || (row->check != check && !is_inherited))
            continue;
        add_miss(account, (struct miss){classifier_view_call(classifier, diagnostic->stack).site,
                                        diagnostic_sentence(diagnostic), diagnostic->count});
        account->broke_promise |=
            !is_inherited && miss_is_fatal(triage, process, check, diagnostic);
    }
}

static void add_process(const struct triage *triage, const struct process *process,
                        enum check check, struct account *account)
{
    bool ran = ran_in(process, check);

    account->ran |= ran;
    if (check == CHECK_HOST ? process->is_tool : !process->uses_opencl)
        return;
    if (!ran) {
        add_missed_process(account, "the check was off in this process");
        return;
    }
    add_missed_process(
        account, coverage_reason(check == CHECK_HOST ? &process->host_memory : &process->objects));
    if (check == CHECK_IN_FLIGHT && !has_shadow(process))
        add_missed_process(account, "without Valgrind or AddressSanitizer, it finds only a source "
                                    "that changes");
    if (process->tracking)
        add_diagnosed_misses(triage, process, check, account);
}

static int by_place(gconstpointer left, gconstpointer right)
{
    const struct miss *a = left;
    const struct miss *b = right;

    ORDER_BY(frame_compare(a->site, b->site));
    return g_strcmp0(a->cause, b->cause);
}

/* The gaps of whole processes have their own notes and warnings. */
static void note_misses(struct report *report, enum check check, GHashTable *noted)
{
    const GArray *missed = report->checks[check].missed;
    unsigned lines = 0;

    for (guint i = 0; i < missed->len; i++) {
        const struct miss *miss = &g_array_index(missed, struct miss, i);
        g_autofree char *location = frame_location(miss->site);
        if (miss->site && keyed_put(noted, hash_text(frame_place(miss->site), miss->cause), NULL) &&
            lines++ < MOST_NOTED_MISSES)
            report_note(report, "%s: %s", location, miss->cause);
    }
    if (lines > MOST_NOTED_MISSES)
        report_note(report, "the %s check missed something on %u more lines, which the JSON lists",
                    check_words(check)->name, lines - MOST_NOTED_MISSES);
}

static void summarise_check(const struct triage *triage, enum check check, GHashTable *noted)
{
    struct report *report = triage->report;
    struct check_result *result = &report->checks[check];
    g_autoptr(GHashTable) positions = keyed_new(NULL);
    struct account account = {result, positions, false, false};

    FOR_EACH(const struct process, process, triage->log->processes)
        add_process(triage, process, check, &account);
    for (guint i = 0; check == CHECK_HOST && i < triage->masked->len; i++) {
        struct miss miss = g_array_index(triage->masked, struct miss, i);
        add_miss(&account, miss);
        if (!miss.site)
            report_note(report, "%s", miss.cause);
    }
    if (!account.ran) {
        g_array_set_size(result->missed, 0);
        return;
    }
    result->state = result->missed->len ? CHECK_STATE_PARTIAL : CHECK_STATE_COMPLETE;
    g_array_sort(result->missed, by_place);
    note_misses(report, check, noted);
    if (account.broke_promise) {
        g_ptr_array_add(
            report->warnings,
            (void *)intern_printf("--check=%s was asked for, but missed what the notes "
                                  "above name%s",
                                  check_words(check)->name,
                                  CHECK_BIT(check) & CHECKS_OF_KERNELS
                                      ? "; the rule 'unchecked-kernel NAME' waives a kernel"
                                      : ""));
        report->complete = false;
    }
}

static bool lists_losses(const struct triage *triage, const struct process *process)
{
    enum gap gap = process->host_memory.gap;

    return (policy_for(triage, process->run)->leak_kinds & LEAK_DEFINITE) &&
           gap != GAP_NO_LEAK_CHECK && gap != GAP_SANITIZER_NO_LEAKS && gap != GAP_HIDDEN_LEAKS &&
           gap != GAP_DIVERTED_LEAKS && gap != GAP_UNLISTED_LEAKS;
}

void summarise_checks(const struct triage *triage)
{
    struct report *report = triage->report;
    g_autoptr(GHashTable) noted = keyed_new(NULL);

    for (enum check check = 0; check < CHECK_COUNT; check++)
        summarise_check(triage, check, noted);
    report->all_released &= report->checks[CHECK_OBJECTS].state != CHECK_STATE_OFF;
    report->lists_losses = report->guard = report->in_flight = true;
    FOR_EACH(const struct process, process, triage->log->processes) {
        const struct run *run = process->run;
        report->lists_losses &= lists_losses(triage, process);
        report->guard &= run && (run->checks.on & CHECK_BIT(CHECK_GUARD));
        report->in_flight &= run && !(run->checks.off & CHECK_BIT(CHECK_IN_FLIGHT));
    }
}
