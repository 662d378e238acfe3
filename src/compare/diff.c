/* SPDX-License-Identifier: MIT */
#include "compare/diff.h"

#include "compare/peaks.h"
#include "compare/recognise.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

/* Threads and timing make any run's count vary by a block or two. */
#define WOBBLE_BLOCKS 2
/* A driver's lists of its cache files differ by a few small blocks. */
#define WOBBLE_BYTES 4096

/* Whether the finding is memory held by a tracked object, and so is compared with that object. */
static bool is_folded(const struct finding *finding)
{
    return finding->holder && finding->holder->object_type;
}

static void measure_sizes(struct finding *finding, const struct finding *older,
                          const struct finding *newer)
{
    static const struct finding nothing;
    const struct finding *old = older ? older : &nothing;
    const struct finding *new = newer ? newer : &nothing;

    finding->diff.before = old->tally;
    finding->diff.after = new->tally;
    /* The older report had this finding under other lines, so only its count there is known. */
    if (!older && finding->match.is_known) {
        finding->diff.before = new->tally;
        finding->diff.before.count = finding->match.known.count;
        finding->diff.before.bytes =
            new->tally.bytes / MAX(new->tally.count, 1) * finding->match.known.count;
        return;
    }
    if (!finding->object_type)
        return;
    /*
     * On a CPU the driver's memory includes the buffers, so it grows at least as much as they do.
     */
    bool included =
        new->held.tally.bytes + old->tally.bytes >= old->held.tally.bytes + new->tally.bytes;
    finding->diff.before.bytes = old->held.tally.bytes + (included ? 0 : old->tally.bytes);
    finding->diff.after.bytes = new->held.tally.bytes + (included ? 0 : new->tally.bytes);
    finding->diff.before.bytes = MAX(finding->diff.before.bytes, old->tally.bytes);
    finding->diff.after.bytes = MAX(finding->diff.after.bytes, new->tally.bytes);
}

static bool gains_blocks(const struct tally *before, const struct tally *after,
                         uint64_t more_iterations)
{
    return after->count > before->count + WOBBLE_BLOCKS ||
           (more_iterations && after->count >= before->count + more_iterations);
}

static bool gains_memory(const struct tally *before, const struct tally *after,
                         uint64_t more_iterations)
{
    if (gains_blocks(before, after, more_iterations))
        return after->bytes > before->bytes;
    /* An array that is reallocated grows without gaining a block. */
    return after->count == before->count && after->bytes > before->bytes + before->bytes / 2 &&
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

/* The memory allocated by one call stack, in each run. */
struct path {
    uint64_t hash;
    struct tally before;
    struct tally after;
};

static struct path *path_of(GHashTable *paths, const struct record *record)
{
    uint64_t hash = path_through_code(record);
    struct path *path = g_hash_table_lookup(paths, &hash);

    if (!path) {
        path = g_memdup2(&(struct path){.hash = hash}, sizeof *path);
        g_hash_table_add(paths, path);
    }
    return path;
}

/* Returns a record of the call stack that gains most memory, or NULL if no single stack gains. */
static const struct record *find_growing_record(const struct finding *finding,
                                                uint64_t more_iterations,
                                                struct classifier *classifier)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    const struct record *best = NULL;
    uint64_t most = 0;

    FOR_EACH(const struct record, record, finding->evidence.records)
        tally_add(&path_of(paths, record)->after, &record->tally);
    if (finding->match.partner)
        FOR_EACH(const struct record, record, finding->match.partner->evidence.records)
            tally_add(&path_of(paths, record)->before, &record->tally);
    FOR_EACH(const struct record, record, finding->evidence.records) {
        const struct path *path = path_of(paths, record);
        if (!gains_memory(&path->before, &path->after, more_iterations) ||
            path->after.bytes - path->before.bytes <= most)
            continue;
        /* Only a run with a cold kernel cache goes down most of the compiler's paths. */
        struct view view = classifier_view(classifier, record->stack);
        if (more_iterations && !path->before.count && (view.actor_traits & TRAIT_COMPILER))
            continue;
        best = record;
        most = path->after.bytes - path->before.bytes;
    }
    return best;
}

static bool has_grown(struct finding *finding, uint64_t more_iterations,
                      struct classifier *classifier)
{
    const struct tally *before = &finding->diff.before;
    const struct tally *after = &finding->diff.after;

    if (finding->object_type)
        return gains_blocks(before, after, more_iterations);
    if (!finding_is_of_memory(finding) || !gains_memory(before, after, more_iterations))
        return false;
    if (finding->verdict > VERDICT_HELD && after->bytes - before->bytes < WOBBLE_BYTES &&
        2 * (after->count - before->count) < more_iterations && after->count > before->count)
        return false;
    /* A JSON report has no records. */
    if (!classifier || (finding->match.partner && !finding->match.partner->evidence.records->len))
        return true;

    const struct record *record = find_growing_record(finding, more_iterations, classifier);
    if (!record)
        return finding->verdict <= VERDICT_HELD;
    /* A finding shows its largest record, which may be a one-time cost. */
    finding_set_stack(finding, classifier_own(classifier, record->stack));
    finding->api = classifier_view(classifier, record->stack).api;
    return true;
}

static void compare(struct finding *finding, const uint64_t iterations[2],
                    struct classifier *classifier)
{
    measure_sizes(finding, finding->match.partner, finding);
    if (is_folded(finding))
        return;
    finding->diff.one_time_bytes = finding->diff.after.bytes;
    if (has_grown(finding, iterations[1] - iterations[0], classifier)) {
        finding->diff.change = CHANGE_GROWN;
        if (iterations[1])
            measure_rate(finding, iterations);
    }
    if (finding_selected(finding, VERDICTS_OF_THE_USER) && !finding->match.is_known)
        finding->diff.change = CHANGE_NEW;
}

static bool is_growing_in_driver(const struct finding *finding)
{
    return finding->diff.change && finding->diff.after.count > finding->diff.before.count &&
           finding->vendor && finding->verdict >= VERDICT_SUSPECT &&
           finding->verdict <= VERDICT_VENDOR && finding_is_of_memory(finding) && finding->site;
}

/*
 * The key under which a growing finding may be shown below a leader. A suspect may lead any finding
 * of the same driver, and held memory only those in the same function.
 */
static uint64_t reach_of(const struct finding *finding, enum verdict leader)
{
    return hash_text(hash_text(leader, finding->vendor),
                     leader == VERDICT_HELD ? finding->site->function : NULL);
}

/* Commands allocate for an object after its creation, so the first line is the likely cause. */
static void link_followers(const struct report *report)
{
    g_autoptr(GHashTable) leaders = keyed_new(NULL);

    FOR_EACH(const struct finding, leader, report->findings) {
        if (!is_growing_in_driver(leader) || leader->verdict > VERDICT_HELD)
            continue;
        const struct finding *first = keyed_get(leaders, reach_of(leader, leader->verdict));
        if (!first || leader->site->line < first->site->line)
            keyed_put(leaders, reach_of(leader, leader->verdict), leader);
    }
    FOR_EACH(struct finding, follower, report->findings) {
        if (!is_growing_in_driver(follower) || follower->verdict == VERDICT_SUSPECT)
            continue;
        const struct finding *suspect = keyed_get(leaders, reach_of(follower, VERDICT_SUSPECT));
        const struct finding *held = keyed_get(leaders, reach_of(follower, VERDICT_HELD));
        if (follower->holder && follower->holder->diff.change)
            follower->cause.lead = follower->holder;
        else if (suspect)
            follower->cause.lead = suspect;
        else if (held && held->site->line < follower->site->line)
            follower->cause.lead = held;
    }
}

static void move_fixed(struct report *older, struct report *newer)
{
    unsigned unchecked = 0;
    gsize count = 0;
    g_autofree struct finding **findings = (void *)g_ptr_array_steal(older->findings, &count);

    for (gsize i = 0; i < count; i++) {
        struct finding *finding = findings[i];
        bool fixed = !finding->match.partner && !finding->match.is_known &&
                     finding_selected(finding, VERDICTS_OF_THE_USER);
        if (fixed && !report_looked_for(newer, older, finding)) {
            fixed = false;
            unchecked++;
        }
        if (fixed) {
            finding->diff.change = CHANGE_FIXED;
            measure_sizes(finding, finding, NULL);
        }
        g_ptr_array_add(fixed ? newer->findings : older->findings, finding);
    }
    if (unchecked)
        report_note(newer,
                    "%u of the old findings may still be there, as the new run does not show the "
                    "check that found them",
                    unchecked);
}

void diff_reports(struct report *older, struct report *newer, const uint64_t iterations[2],
                  struct classifier *classifier)
{
    recognise(older->findings, newer->findings, older->tracked);
    FOR_EACH(struct finding, finding, newer->findings)
        compare(finding, iterations, classifier);
    if (!newer->tracked)
        link_followers(newer);
    move_fixed(older, newer);
    compare_peaks(older, newer);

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
