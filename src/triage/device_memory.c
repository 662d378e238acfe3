/* SPDX-License-Identifier: MIT */
/* Sums device memory by the line that a user would change, and checks peaks against the budget. */
#include "triage/judgement.h"

#include "triage/helpers.h"
#include "util/array.h"
#include "util/keyed.h"
#include "util/text.h"

#define MOST_SHOWN_LINES 3

/* One process's use of a device. */
struct use {
    const struct process *process;
    const struct pool *pool;
};

struct placer {
    const struct triage *triage;
    const struct policy *policy;
    struct helpers *helpers;
};

static const struct frame *find_site(const struct placer *placer, const struct stack *stack)
{
    const struct judgement caller = {.policy = placer->policy,
                                     .bindings = placer->triage->bindings};

    return helpers_find_requester(placer->helpers, &caller, stack);
}

static void sum_by_line(const struct placer *placer, const struct pool *pool, struct pool *sum)
{
    g_autoptr(GHashTable) lines = keyed_new(NULL);

    FOR_EACH(const struct holding, holding, pool->holdings)
        helpers_learn_allocation(placer->helpers, placer->policy->classifier, holding->stack,
                                 holding->releases);
    if (pool->shortage.api) {
        helpers_learn_allocation(placer->helpers, placer->policy->classifier, pool->shortage.stack,
                                 NULL);
        sum->shortage.site = find_site(placer, pool->shortage.stack);
    }
    FOR_EACH(const struct holding, holding, pool->holdings) {
        const struct frame *site = find_site(placer, holding->stack);
        struct holding *line = keyed_get(lines, frame_exact_place(site));
        if (!line)
            keyed_put(lines, frame_exact_place(site), line = pool_add_holding(sum));
        /* The stack that held most at the peak represents the line. */
        if (!line->api || holding->figures[FIGURE_PEAK].bytes > line->figures[FIGURE_PEAK].bytes) {
            line->stack = holding->stack;
            line->api = holding->api;
        }
        line->site = site;
        holding_add(line, holding);
    }
}

static void add_finding(const struct placer *placer, const struct use *use, const struct pool *pool)
{
    g_autoptr(GPtrArray) lines = pool_rank(pool, FIGURE_PEAK);
    struct judgement judgement = {.policy = placer->policy, .finding = finding_new()};
    struct finding *finding = judgement.finding;
    uint64_t budget = placer->policy->device_budget;
    bool look_alike = strcmp(text_size(pool->peak).text, text_size(budget).text) == 0;

    finding_set_kind(finding, KIND_DEVICE_MEMORY_BUDGET);
    finding->verdict = VERDICT_USER;
    finding->identity.fault_class = "budget";
    finding->tally = (struct tally){.count = 1, .bytes = pool->peak};
    finding->summary =
        intern_printf("device memory peaked at %s, over the budget of %s%s%s",
                      text_size(pool->peak).text, text_size(budget).text, look_alike ? " by " : "",
                      look_alike ? text_size(pool->peak - budget).text : "");
    finding->reason = intern_printf("This line held most at the peak on %s.", pool->name);
    finding->advice = "release memory sooner or allocate less, or raise --max-device-memory";
    g_ptr_array_add(finding->evidence.trackings, (void *)use->process->tracking);
    for (guint i = 0; i < MIN(lines->len, MOST_SHOWN_LINES); i++) {
        const struct holding *line = lines->pdata[i];
        struct short_text size = text_size(line->figures[FIGURE_PEAK].bytes);
        if (i) {
            show_related(&judgement, RELATION_CREATION,
                         intern_printf("another %s came from %s", size.text, line->api),
                         line->stack);
            continue;
        }
        finding->site = line->site;
        finding->api = line->api;
        finding->summary = intern_printf("%s; %s came from here", finding->summary, size.text);
        show_stack(&judgement, line->stack);
    }
    g_ptr_array_add(placer->triage->report->findings, finding);
}

static bool is_over_budget(const struct triage *triage, const struct use *use)
{
    uint64_t budget = policy_for(triage, use->process->run)->device_budget;

    return budget && use->pool->peak > budget;
}

/* When memory runs out, the driver may abort or the system may kill the process. */
static bool has_run_out(const struct use *use)
{
    const char *signal = use->process->signal;

    return use->pool->shortage.is_refused ||
           (use->pool->shortage.is_pending &&
            (g_strcmp0(signal, "SIGABRT") == 0 || g_strcmp0(signal, "SIGKILL") == 0));
}

/*
 * `blamed` is the set of lines that have a budget finding. A line gets one, for its highest peak.
 */
static void add_use(const struct triage *triage, const struct use *use, GPtrArray *pools,
                    GHashTable *blamed)
{
    struct placer placer = {triage, policy_for(triage, use->process->run), helpers_new()};
    struct pool *sum = pools_add(pools, use->pool);

    sum->command = use->process->command;
    sum_by_line(&placer, use->pool, sum);
    if (sum->shortage.is_pending && !has_run_out(use))
        sum->shortage = (struct shortage){0};
    g_autoptr(GPtrArray) lines = pool_rank(sum, FIGURE_PEAK);
    const struct holding *largest = lines->len ? lines->pdata[0] : NULL;
    if (is_over_budget(triage, use) &&
        keyed_put(blamed, frame_place(largest ? largest->site : NULL), sum))
        add_finding(&placer, use, sum);
    helpers_free(placer.helpers);
}

static int by_peak(gconstpointer left, gconstpointer right)
{
    return COMPARE(((const struct use *)right)->pool->peak, ((const struct use *)left)->pool->peak);
}

/*
 * Adds the pool to `claimed` and returns true, unless a pool of the same device is there already.
 */
static bool claim(GPtrArray *claimed, const struct pool *pool)
{
    if (pools_find(claimed, pool))
        return false;
    g_ptr_array_add(claimed, (void *)pool);
    return true;
}

/*
 * Lists for each device the process with the highest peak, and the highest that ran out of memory.
 */
void summarise_device_memory(const struct triage *triage)
{
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(struct use));
    g_autoptr(GPtrArray) highest = g_ptr_array_new();
    g_autoptr(GPtrArray) refused = g_ptr_array_new();
    g_autoptr(GPtrArray) unlisted = pools_new();
    g_autoptr(GHashTable) blamed = keyed_new(NULL);

    FOR_EACH(const struct process, process, triage->log->processes)
        for (guint i = 0; process->tracking && i < process->tracking->pools->len; i++)
            g_array_append_vals(uses, &(struct use){process, process->tracking->pools->pdata[i]},
                                1);
    g_array_sort(uses, by_peak);
    for (guint i = 0; i < uses->len; i++) {
        const struct use *use = &g_array_index(uses, struct use, i);
        bool is_highest = claim(highest, use->pool);
        bool is_refused = has_run_out(use) && claim(refused, use->pool);
        if (is_highest || is_refused)
            add_use(triage, use, triage->report->pools, blamed);
        else if (is_over_budget(triage, use))
            add_use(triage, use, unlisted, blamed);
    }
}

void check_budget_coverage(const struct triage *triage)
{
    struct report *report = triage->report;

    FOR_EACH(const struct process, process, triage->log->processes) {
        if (!policy_for(triage, process->run)->device_budget)
            continue;
        report->has_device_budget = true;
        if (!process->uses_opencl || (process->tracking && process->tracking->counts_memory))
            continue;
        array_add_once(report->warnings,
                       intern("--max-device-memory was not checked, as device memory was not "
                              "counted; 'vgcl run' counts it, unless --no-track is given"));
        report->complete = false;
    }
}
