/* SPDX-License-Identifier: MIT */
#include "triage/diff.h"

#include "triage/identity.h"
#include "util/array.h"
#include "util/hash.h"

/* Threads and timing move a block or two in or out of any run. */
#define WOBBLE_BLOCKS 2

static bool is_memory(const struct finding *finding)
{
    return finding->object_type || g_str_has_prefix(finding->kind, "Leak_");
}

/* The tracker knows what an object holds, so the two are one finding. */
static bool is_folded(const struct finding *finding)
{
    return finding->holder && finding->holder->object_type;
}

static struct tally size_of(const struct finding *finding)
{
    struct tally size = finding ? finding->tally : (struct tally){0};

    /* On a CPU the driver's memory includes the buffers themselves; on a GPU it does not. */
    if (finding && finding->object_type)
        size.bytes = MAX(size.bytes, finding->held.bytes);
    return size;
}

static bool has_grown(const struct finding *finding, uint64_t more_iterations)
{
    const struct tally *before = &finding->diff.before;
    const struct tally *after = &finding->diff.after;

    if (!is_memory(finding) || after->count < before->count)
        return false;
    uint64_t more = after->count - before->count;
    if (more > WOBBLE_BLOCKS || (more_iterations && more >= more_iterations))
        return finding->object_type || after->bytes > before->bytes;
    /* An array that is reallocated grows without gaining a block. */
    return !more && !finding->object_type && after->bytes > before->bytes + before->bytes / 2 &&
           after->bytes - before->bytes >= more_iterations;
}

static void measure_rate(struct finding *finding, const uint64_t iterations[2])
{
    const struct tally *before = &finding->diff.before;
    const struct tally *after = &finding->diff.after;
    double more = (double)(iterations[1] - iterations[0]);
    double rate = MAX(((double)after->bytes - (double)before->bytes) / more, 0);
    double one_time = (double)before->bytes - rate * (double)iterations[0];

    finding->diff.bytes_per_iteration = rate;
    finding->diff.count_per_iteration = (double)(after->count - before->count) / more;
    finding->diff.one_time_bytes = one_time > 0 ? (uint64_t)(one_time + 0.5) : 0;
}

static uint64_t path_through_code(const struct record *record)
{
    uint64_t hash = 0;

    for (unsigned i = 0; i < record->stack->depth; i++)
        hash = hash_number(hash, frame_place(record->stack->frames[i]));
    return hash;
}

static void count_bytes(GHashTable *gains, const struct finding *finding, double sign)
{
    FOR_EACH(const struct record, record, finding->members) {
        uint64_t path = path_through_code(record);
        double *gain = g_hash_table_lookup(gains, &path);
        if (!gain)
            g_hash_table_insert(gains, g_memdup2(&path, sizeof path), gain = g_new0(double, 1));
        *gain += sign * (double)record->tally.bytes;
    }
}

/* A finding shows its largest record, which may be a one-time cost. Show the one that gained most.
 */
static void show_growing_stack(struct finding *finding, struct classifier *classifier)
{
    g_autoptr(GHashTable) gains =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    const struct record *best = NULL;
    double most = 0;

    count_bytes(gains, finding, 1);
    if (finding->partner)
        count_bytes(gains, finding->partner, -1);
    FOR_EACH(const struct record, record, finding->members) {
        uint64_t path = path_through_code(record);
        double gain = *(double *)g_hash_table_lookup(gains, &path);
        if (gain > most) {
            best = record;
            most = gain;
        }
    }
    if (best) {
        g_array_unref(finding->stack);
        finding->stack = classifier_own(classifier, best->stack);
        finding->api = classifier_view(classifier, best->stack).api;
    }
}

static void compare(struct finding *finding, const uint64_t iterations[2],
                    struct classifier *classifier)
{
    finding->diff.before = size_of(finding->partner);
    finding->diff.after = size_of(finding);
    finding->diff.one_time_bytes = finding->diff.after.bytes;
    if (is_folded(finding))
        return;
    if (has_grown(finding, iterations[1] - iterations[0])) {
        finding->diff.change = CHANGE_GROWN;
        if (iterations[1])
            measure_rate(finding, iterations);
        if (classifier && !finding->object_type)
            show_growing_stack(finding, classifier);
    }
    if (!finding->partner && finding_selected(finding, VERDICTS_OF_THE_USER))
        finding->diff.change = CHANGE_NEW;
}

static bool is_growing_in_driver(const struct finding *finding)
{
    return finding->diff.change && finding->diff.after.count > finding->diff.before.count &&
           finding->vendor && finding->verdict >= VERDICT_SUSPECT &&
           finding->verdict <= VERDICT_VENDOR && is_memory(finding) && finding->site;
}

/* Commands allocate for an object after its creation, so the first line is the likely cause. */
static bool may_lead(const struct finding *leader, const struct finding *follower)
{
    if (leader == follower || !is_growing_in_driver(leader) || leader->vendor != follower->vendor)
        return false;
    if (leader->verdict == VERDICT_SUSPECT)
        return true;
    return leader->verdict == VERDICT_HELD && leader->site->function == follower->site->function &&
           leader->site->line < follower->site->line;
}

static void link_followers(const struct report *report)
{
    FOR_EACH(struct finding, follower, report->findings) {
        if (!is_growing_in_driver(follower) || follower->verdict == VERDICT_SUSPECT)
            continue;
        if (follower->holder && follower->holder->diff.change) {
            follower->diff.grows_with = follower->holder;
            continue;
        }
        FOR_EACH(const struct finding, leader, report->findings) {
            const struct finding *chosen = follower->diff.grows_with;
            if (may_lead(leader, follower) &&
                (!chosen ||
                 (chosen->verdict == leader->verdict && leader->site->line < chosen->site->line)))
                follower->diff.grows_with = leader;
        }
    }
}

static void move_fixed(struct report *older, struct report *newer)
{
    for (guint i = 0; i < older->findings->len;) {
        struct finding *finding = older->findings->pdata[i];
        if (finding->partner || !finding_selected(finding, VERDICTS_OF_THE_USER)) {
            i++;
            continue;
        }
        finding->diff.change = CHANGE_FIXED;
        finding->diff.before = size_of(finding);
        g_ptr_array_add(newer->findings, g_ptr_array_steal_index(older->findings, i));
    }
}

void diff_reports(struct report *older, struct report *newer, const uint64_t iterations[2],
                  struct classifier *classifier)
{
    identity_pair(older->findings, newer->findings);
    FOR_EACH(struct finding, finding, newer->findings)
        compare(finding, iterations, classifier);
    if (!newer->tracked)
        link_followers(newer);
    move_fixed(older, newer);

    newer->is_diff = true;
    newer->iterations[0] = iterations[0];
    newer->iterations[1] = iterations[1];
    newer->complete &= older->complete;
    newer->all_released &= older->all_released;
    FOR_EACH(const char, warning, older->warnings)
        array_add_once(newer->warnings, warning);
    if (older->tracked != newer->tracked)
        report_note(newer,
                    "only one of the runs was tracked, so their findings may differ for that");
}
