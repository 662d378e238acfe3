/* SPDX-License-Identifier: MIT */
/*
 * The stacks are written one after the other as frame numbers, and a suffix array over that text
 * finds where a run of a rule's lines occurs. supp_matches() then decides, on the few targets that
 * have the rule's rarest line or run.
 */
#include "supp/record_index.h"

#include "supp/frame_index.h"
#include "supp/name_index.h"
#include "util/array.h"

#include <stdlib.h>

/* Stands before each stack and after the last, so that a rule's start is a line like any other. */
#define BOUNDARY 0U

/* With this few places left, trying each is quicker than narrowing further. */
#define FEW_PLACES 4

#define LONGEST_RUN 32
#define RECENT_MATCHES 8
#define MOST_SIEVES 8

/* A part of the suffix array. */
struct range {
    guint low;
    guint high;
};

struct suffix {
    const guint *text;
    guint target;
};

struct record_index {
    GArray *targets;
    unsigned fewest_callers;
    struct frame_index *frames;
    GArray *text; /* of guint */
    /* Sorted by first number, and fully once `sorted` is set for that number. */
    struct suffix *suffixes;
    guint *starts; /* by number: where its suffixes start in `suffixes` */
    bool *sorted;
    uint64_t *signatures; /* by target: the union of bit_of() over its frames */
    guint *last_search;   /* by target: the number of the last search that tried it */
    guint searches;

    /* Targets that broad rules have matched. The next such rule will likely match one too. */
    guint recent[RECENT_MATCHES];
    guint broad_matches;
};

struct search {
    struct record_index *index;
    const struct supp_rule *rule;
    enum doubt doubt;
    GArray *found; /* NULL to stop at the first match */

    /* The smallest set of places found so far that every match must touch, and its size. */
    size_t places;
    struct line_frames line;
    GArray *ranges; /* of struct range; if set, it replaces `line` */

    /*
     * Where "..." separates common lines, many places are left. A sieve is the bits of the frames
     * that one line matches, so a matching target's signature shares a bit with every sieve.
     */
    uint64_t sieves[MOST_SIEVES];
    unsigned sieve_count;
};

GArray *supp_targets_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct supp_target));
}

void supp_targets_add(GArray *targets, const struct record *record, const struct stack *stack,
                      unsigned callers)
{
    struct supp_target target = {record, stack, callers};

    g_array_append_val(targets, target);
}

/* ---- Building */

static uint64_t bit_of(guint number)
{
    return UINT64_C(1) << number % 64;
}

/* Fills in `index->text`, and returns the greatest frame number in it. */
static guint write_text(struct record_index *index)
{
    const guint boundary = BOUNDARY;
    guint greatest = BOUNDARY;

    for (guint i = 0; i < index->targets->len; i++) {
        const struct supp_target *target = &g_array_index(index->targets, struct supp_target, i);
        index->fewest_callers = MIN(index->fewest_callers, target->callers);
        g_array_append_val(index->text, boundary);
        for (unsigned at = 0; at < target->stack->depth; at++) {
            guint number = frame_index_add(index->frames, target->stack->frames[at]);
            g_array_append_val(index->text, number);
            greatest = MAX(greatest, number);
            index->signatures[i] |= bit_of(number);
        }
    }
    return greatest;
}

static void group_suffixes(struct record_index *index, guint numbers)
{
    const guint *text = (void *)index->text->data;
    guint target = index->targets->len;

    index->suffixes = g_new0(struct suffix, index->text->len);
    index->starts = g_new0(guint, numbers + 1);
    index->sorted = g_new0(bool, numbers);
    for (guint at = 0; at < index->text->len; at++)
        index->starts[text[at]]++;
    for (guint number = 0; number < numbers; number++)
        index->starts[number + 1] += index->starts[number];
    for (guint at = index->text->len; at-- > 0; target -= text[at] == BOUNDARY)
        index->suffixes[--index->starts[text[at]]] = (struct suffix){text + at, target - 1};
}

struct record_index *record_index_new(GArray *targets)
{
    struct record_index *index = g_new0(struct record_index, 1);

    index->targets = g_array_ref(targets);
    index->fewest_callers = G_MAXUINT;
    index->frames = frame_index_new();
    index->text = g_array_new(TRUE, FALSE, sizeof(guint));
    index->signatures = g_new0(uint64_t, targets->len);
    index->last_search = g_new0(guint, targets->len);
    group_suffixes(index, write_text(index) + 1);
    return index;
}

void record_index_free(struct record_index *index)
{
    if (!index)
        return;
    g_free(index->last_search);
    g_free(index->signatures);
    g_free(index->sorted);
    g_free(index->starts);
    g_free(index->suffixes);
    g_array_unref(index->text);
    frame_index_free(index->frames);
    g_array_unref(index->targets);
    g_free(index);
}

static int by_text(const void *left, const void *right)
{
    const guint *a = ((const struct suffix *)left)->text;
    const guint *b = ((const struct suffix *)right)->text;
    unsigned at = 1;

    while (at < LONGEST_RUN && a[at] == b[at] && a[at] != BOUNDARY)
        at++;
    return COMPARE(a[at], b[at]);
}

static struct range range_of(const struct record_index *index, guint number)
{
    return (struct range){index->starts[number], index->starts[number + 1]};
}

static struct range sorted_range_of(struct record_index *index, guint number)
{
    struct range range = range_of(index, number);

    if (!index->sorted[number])
        qsort(index->suffixes + range.low, range.high - range.low, sizeof(struct suffix), by_text);
    index->sorted[number] = true;
    return range;
}

/* ---- Narrowing */

/* Follows a run of lines through the suffix array, for as long as that is cheaper than trying. */
struct walk {
    struct record_index *index;
    GArray *ranges; /* of struct range: the suffixes in each share `length` numbers */
    unsigned length;
    size_t steps_left;
};

static guint first_suffix_from(const struct walk *walk, struct range range, guint number)
{
    while (range.low < range.high) {
        guint middle = range.low + (range.high - range.low) / 2;
        if (walk->index->suffixes[middle].text[walk->length] < number)
            range.low = middle + 1;
        else
            range.high = middle;
    }
    return range.low;
}

static guint first_number_from(const GArray *numbers, guint low, guint number)
{
    for (guint high = numbers->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(numbers, guint, middle) < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/*
 * Keeps the parts of a range whose next frame is one of `numbers`. Both are sorted, so each skips
 * ahead to the other's next value.
 */
static void split(struct walk *walk, struct range range, const GArray *numbers)
{
    for (guint i = 0; i < numbers->len && walk->steps_left; walk->steps_left--) {
        guint number = g_array_index(numbers, guint, i);
        struct range part = {first_suffix_from(walk, range, number),
                             first_suffix_from(walk, range, number + 1)};
        if (part.low < part.high)
            g_array_append_val(walk->ranges, part);
        if (part.high == range.high)
            return;
        range.low = part.high;
        i = first_number_from(numbers, i + 1, walk->index->suffixes[range.low].text[walk->length]);
    }
}

static void start_at(struct walk *walk, const GArray *numbers)
{
    for (guint i = 0; i < numbers->len && walk->steps_left; i++, walk->steps_left--) {
        struct range range = sorted_range_of(walk->index, g_array_index(numbers, guint, i));
        g_array_append_val(walk->ranges, range);
    }
}

static void step(struct walk *walk, struct line_frames line)
{
    g_autoptr(GArray) before = walk->ranges;

    walk->ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
    if (!walk->length) {
        start_at(walk, line.named->numbers);
        start_at(walk, line.unnamed->numbers);
    }
    for (guint i = 0; i < before->len; i++) {
        struct range range = g_array_index(before, struct range, i);
        split(walk, range, line.named->numbers);
        split(walk, range, line.unnamed->numbers);
    }
    walk->length++;
}

static size_t count_places(const GArray *ranges)
{
    size_t places = 0;

    for (guint i = 0; i < ranges->len; i++)
        places += g_array_index(ranges, struct range, i).high -
                  g_array_index(ranges, struct range, i).low;
    return places;
}

static struct line_frames frames_of(const struct search *search, unsigned line)
{
    return frame_index_search(search->index->frames, search->rule->frames[line], search->doubt);
}

/*
 * Narrows the search by the rule's lines `from` up to `to`. Returns the line to resume at, as a
 * line that matches too many frames ends the run early.
 */
static unsigned consider_run(struct search *search, unsigned from, unsigned to)
{
    struct walk walk = {search->index, g_array_new(FALSE, FALSE, sizeof(struct range)), from == 0,
                        search->places};

    if (from == 0) {
        struct range whole_stacks = sorted_range_of(search->index, BOUNDARY);
        g_array_append_val(walk.ranges, whole_stacks);
    }
    for (unsigned line = from; line < to && search->places > FEW_PLACES; line++) {
        step(&walk, frames_of(search, line));
        if (!walk.steps_left) {
            to = line + 1;
            break;
        }
        size_t places = count_places(walk.ranges);
        if (places < search->places) {
            search->places = places;
            g_clear_pointer(&search->ranges, g_array_unref);
            search->ranges = g_array_ref(walk.ranges);
        }
    }
    g_array_unref(walk.ranges);
    return to;
}

/* A src: line is matched against a frame further out than its own, if some are inlined. */
static bool keeps_its_place(const struct supp_line *line)
{
    return line->type == SUPP_FUN || line->type == SUPP_OBJ;
}

static void consider_runs(struct search *search, unsigned lines)
{
    for (unsigned from = 0, to; from < lines && search->places > FEW_PLACES;
         from = MAX(to, from + 1)) {
        for (to = from; to < MIN(lines, from + LONGEST_RUN); to++)
            if (!keeps_its_place(search->rule->frames[to]))
                break;
        if (to - from > (from ? 1 : 0))
            to = consider_run(search, from, to);
    }
}

static void consider_lines(struct search *search, unsigned lines, bool wild)
{
    for (unsigned i = 0; i < lines && search->places > FEW_PLACES; i++) {
        const struct supp_line *line = search->rule->frames[i];
        if (line->type == SUPP_DOTS || line->wild != wild)
            continue;
        struct line_frames frames = frames_of(search, i);
        if (frames.named->uses + frames.unnamed->uses < search->places) {
            search->places = frames.named->uses + frames.unnamed->uses;
            search->line = frames;
        }
    }
}

static void make_sieves(struct search *search, unsigned lines)
{
    for (unsigned i = 0; i < lines && search->sieve_count < MOST_SIEVES; i++) {
        if (!keeps_its_place(search->rule->frames[i]))
            continue;
        struct line_frames frames = frames_of(search, i);
        const GArray *numbers = frames.named->numbers;
        uint64_t sieve = 0;
        if (frames.unnamed->uses || numbers->len > 32)
            continue;
        for (guint at = 0; at < numbers->len; at++)
            sieve |= bit_of(g_array_index(numbers, guint, at));
        search->sieves[search->sieve_count++] = sieve;
    }
}

static bool passes_sieves(const struct search *search, guint position)
{
    bool passes = true;

    for (unsigned i = 0; i < search->sieve_count; i++)
        passes &= (search->index->signatures[position] & search->sieves[i]) != 0;
    return passes;
}

/* ---- Trying. Each function returns whether the search is over. */

static bool matches_target(const struct search *search, guint position)
{
    const struct supp_target *target =
        &g_array_index(search->index->targets, struct supp_target, position);

    return supp_matches(search->rule, target->record, target->stack, target->callers,
                        search->doubt);
}

static bool try_recent(const struct search *search)
{
    for (guint i = 0; i < MIN(search->index->broad_matches, RECENT_MATCHES); i++)
        if (matches_target(search, search->index->recent[i]))
            return true;
    return false;
}

static bool try_range(const struct search *search, struct range range)
{
    struct record_index *index = search->index;

    for (guint at = range.low; at < range.high; at++) {
        guint position = index->suffixes[at].target;
        if (!passes_sieves(search, position))
            continue;
        bool tried = index->last_search[position] == index->searches;
        index->last_search[position] = index->searches;
        if (tried || !matches_target(search, position))
            continue;
        if (search->places > FEW_PLACES)
            index->recent[index->broad_matches++ % RECENT_MATCHES] = position;
        if (!search->found)
            return true;
        g_array_append_val(search->found, position);
    }
    return false;
}

static bool try_frames(const struct search *search, const struct frame_set *set)
{
    for (guint i = 0; i < set->numbers->len; i++)
        if (try_range(search, range_of(search->index, g_array_index(set->numbers, guint, i))))
            return true;
    return false;
}

static bool try_ranges(const struct search *search, const GArray *ranges)
{
    for (guint i = 0; i < ranges->len; i++)
        if (try_range(search, g_array_index(ranges, struct range, i)))
            return true;
    return false;
}

static bool run_search(struct search *search)
{
    struct record_index *index = search->index;
    unsigned lines = MIN(search->rule->depth, index->fewest_callers);

    if (!search->rule->kind)
        return false;
    index->searches++;
    search->places = index->targets->len;
    consider_lines(search, lines, false);
    if (!search->found && search->places > FEW_PLACES && try_recent(search))
        return true;
    consider_lines(search, lines, true);
    consider_runs(search, lines);
    if (search->places > FEW_PLACES)
        make_sieves(search, lines);

    g_autoptr(GArray) ranges = search->ranges;
    if (ranges)
        return try_ranges(search, ranges);
    if (search->line.named)
        return try_frames(search, search->line.named) || try_frames(search, search->line.unnamed);
    return try_range(search, range_of(index, BOUNDARY));
}

bool record_index_any(struct record_index *index, const struct supp_rule *rule, enum doubt doubt)
{
    return run_search(&(struct search){.index = index, .rule = rule, .doubt = doubt});
}

GArray *record_index_all(struct record_index *index, const struct supp_rule *rule, enum doubt doubt)
{
    struct search search = {index, rule, doubt, .found = g_array_new(FALSE, FALSE, sizeof(guint))};

    run_search(&search);
    numbers_sort(search.found);
    return search.found;
}

/*
 * Tries the rules from `next` on against the targets that have no rule yet. Returns the next rule
 * to try, stopping early once so many matches hit targets already taken that a smaller index pays.
 */
static guint match_open_targets(const GPtrArray *rules, guint next, const GArray *targets,
                                enum doubt doubt, const struct supp_rule **first)
{
    g_autoptr(GArray) open = supp_targets_new();
    g_autoptr(GPtrArray) slots = g_ptr_array_new(); /* each open target's element of `first` */

    for (guint i = 0; i < targets->len; i++) {
        if (first[i])
            continue;
        g_ptr_array_add(slots, (void *)&first[i]);
        g_array_append_val(open, g_array_index(targets, struct supp_target, i));
    }
    struct record_index *index = record_index_new(open);
    for (size_t wasted = 0; next < rules->len && wasted <= index->text->len; next++) {
        g_autoptr(GArray) found = record_index_all(index, rules->pdata[next], doubt);
        for (guint i = 0; i < found->len; i++) {
            const struct supp_rule **rule = slots->pdata[g_array_index(found, guint, i)];
            wasted += *rule != NULL;
            *rule = *rule ? *rule : rules->pdata[next];
        }
    }
    record_index_free(index);
    return next;
}

const struct supp_rule **supp_first_matches(const GPtrArray *rules, const GArray *targets,
                                            enum doubt doubt)
{
    const struct supp_rule **first = g_new0(const struct supp_rule *, targets->len + 1);

    for (guint next = 0; next < rules->len;)
        next = match_open_targets(rules, next, targets, doubt, first);
    return first;
}
