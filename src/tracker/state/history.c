/* SPDX-License-Identifier: MIT */
#include "tracker/state/history.h"

#include "tracker/state/store.h"

/* Each search adds SHARE records to a budget. What it does not use is left for later searches. */
#define SHARE 32
#define FIRST_CREDIT (UINT64_C(1) << 22)

/* With each new record, this many old records are checked, and freed if they are over. */
#define SWEPT 2

#define KIND(kind) (1U << TOUCH_##kind)

struct record {
    struct touch touch;
    struct command *command;
    struct history *history;
    uint64_t moment;
    struct link in_all;
    struct link in_history;
    struct range_node in_tree;

    /*
     * A ring, from older to newer, of the records of one access by one queue. `series` maps `key`
     * to the newest.
     */
    uint64_t key;
    struct record *older;
    struct record *newer;
};

struct history {
    struct command *last;        /* a command that happens after all the others here, or NULL */
    struct record *kernel_write; /* the latest, or NULL */

    /*
     * Records move from `fresh` into the trees only when a search needs them, which never happens
     * with a single in-order queue.
     */
    struct list fresh;
    struct list indexed;
    struct range_tree trees[TOUCH_FREE];
};

static struct list records;
static struct registry series;
static uint64_t last_moment;
static uint64_t credit;

uint64_t history_now(void)
{
    return ++last_moment;
}

/* ---- Which touches conflict */

static bool is_same_range(struct range a, struct range b)
{
    return a.start == b.start && a.end == b.end;
}

/* On entry, `bytes` is the first overlap of the two touches. */
static enum evidence transfer_with_kernel(const struct touch *transfer, const struct touch *kernel,
                                          struct range *bytes)
{
    struct range argument = extent_span(&kernel->extent);

    if (transfer->is_of_image && is_same_range(extent_span(&transfer->extent), argument))
        *bytes = argument;
    if (!is_same_range(*bytes, argument))
        return EVIDENCE_NONE;
    if (touch_may_write(transfer) || kernel->kind == TOUCH_KERNEL_WRITE)
        return EVIDENCE_SURE;
    return touch_may_write(kernel) ? EVIDENCE_IF_KERNEL_WRITES : EVIDENCE_NONE;
}

/* Kernels often divide one buffer between them, by their offsets or by their arguments' values. */
static bool kernels_conflict(const struct touch *old, const struct touch *new)
{
    if (!is_same_range(extent_span(&old->extent), extent_span(&new->extent)))
        return false;
    if (touch_may_write(old) && !touch_may_write(new) && new->has_one_writer)
        return true;
    if (old->shape != new->shape)
        return false;
    if (old->kind == new->kind)
        return old->kind == TOUCH_KERNEL_WRITE && old->values == new->values;
    return old->kind != TOUCH_KERNEL_MAY_WRITE && new->kind != TOUCH_KERNEL_MAY_WRITE;
}

enum evidence touches_conflict(const struct touch *old, const struct touch *new,
                               struct range *bytes)
{
    if (!touch_may_write(old) && !touch_may_write(new))
        return EVIDENCE_NONE;
    if (range_is_empty(*bytes = extent_first_overlap(&old->extent, &new->extent)))
        return EVIDENCE_NONE;
    if (touch_is_kernels(old) && touch_is_kernels(new))
        return kernels_conflict(old, new) ? EVIDENCE_IF_KERNELS_OVERLAP : EVIDENCE_NONE;
    if (new->kind == TOUCH_FREE || touch_is_kernels(old) == touch_is_kernels(new))
        return EVIDENCE_SURE;
    return touch_is_kernels(old) ? transfer_with_kernel(new, old, bytes)
                                 : transfer_with_kernel(old, new, bytes);
}

/*
 * The kinds of record that may conflict with the touch, as bits. history_search() compares two
 * writing kernels separately, through `kernel_write`.
 */
static unsigned rivals_of(const struct touch *touch)
{
    const unsigned transfers = KIND(READ) | KIND(WRITE);

    switch (touch->kind) {
    case TOUCH_READ:
        return KIND(WRITE) | KIND(KERNEL_MAY_WRITE) | KIND(KERNEL_WRITE);
    case TOUCH_KERNEL_READ:
        return KIND(WRITE) | KIND(KERNEL_WRITE) |
               (touch->has_one_writer ? KIND(KERNEL_MAY_WRITE) : 0);
    case TOUCH_KERNEL_MAY_WRITE:
        return transfers;
    case TOUCH_KERNEL_WRITE:
        return transfers | KIND(KERNEL_READ);
    default:
        return KIND(FREE) - 1;
    }
}

/*
 * The range by which a touch is indexed. A kernel needs only its argument's first byte, since any
 * conflicting touch includes that byte.
 */
static struct range place_of(const struct touch *touch)
{
    struct range span = extent_span(&touch->extent);

    return touch_is_kernels(touch) ? range_at(span.start, 1) : span;
}

/* ---- Records */

static void leave_ring(struct record *record)
{
    record->older->newer = record->newer;
    record->newer->older = record->older;
    if (registry_get(&series, record->key) == record)
        registry_put(&series, record->key, record->older == record ? NULL : record->older);
}

static void forget(struct record *record)
{
    struct history *history = record->history;

    if (record->in_history.list == &history->indexed)
        range_tree_remove(&history->trees[record->touch.kind], &record->in_tree);
    if (history->kernel_write == record)
        history->kernel_write = NULL;
    list_remove(&record->in_history);
    list_remove(&record->in_all);
    leave_ring(record);
    command_drop(record->command);
    store_free(record, sizeof *record);
}

static struct record *first_in(const struct list *list)
{
    return CONTAINER_OF(list->first, struct record, in_history);
}

static bool is_over(const struct record *record)
{
    return record->command->progress == COMMAND_OVER;
}

static void sweep(void)
{
    for (int i = 0; i < SWEPT && records.first; i++) {
        struct record *record = CONTAINER_OF(records.first, struct record, in_all);
        list_remove(&record->in_all);
        if (is_over(record))
            forget(record);
        else
            list_append(&records, &record->in_all);
    }
}

static struct record *new_record(struct history *history, uint64_t key)
{
    sweep();
    struct record *record = store_new(sizeof *record);
    struct record *newest = registry_get(&series, key);

    if (!record || !registry_put(&series, key, record)) {
        store_free(record, sizeof *record);
        return NULL;
    }
    record->history = history;
    record->key = key;
    record->older = newest ? newest : record;
    record->newer = newest ? newest->newer : record;
    record->older->newer = record->newer->older = record;
    list_append(&records, &record->in_all);
    list_append(&history->fresh, &record->in_history);
    return record;
}

static uint64_t series_key(const struct history *history, const struct touch *touch,
                           const struct command *command)
{
    const struct extent *extent = &touch->extent;
    uint64_t key = key_add(key_of((uintptr_t)history + touch->kind), command->queue->id);

    key = key_add(key_add(key, extent->flipped_start), extent->width);
    return extent_row_count(extent) > 1 ? key_add_bytes(key, extent, sizeof *extent) : key;
}

/*
 * A command reuses the record of the same access by a command that happens before it: whatever
 * conflicts with the earlier command conflicts with the later too. So the records do not grow in a
 * program that never waits.
 */
static struct record *record_to_replace(uint64_t key, const struct command *command)
{
    struct record *newest = registry_get(&series, key);

    while (newest && newest->newer != newest && command_is_before(newest->newer->command, command))
        forget(newest->newer);
    return newest && (newest->command == command || command_is_before(newest->command, command))
               ? newest
               : NULL;
}

static bool follows_all(const struct history *history, const struct command *command)
{
    if (!history->fresh.first && !history->indexed.first)
        return true;
    if (!history->last || !command)
        return false;
    return history->last == command || command_is_before(history->last, command);
}

void history_record(struct history **place, const struct touch *touch, struct command *command)
{
    struct history *history = *place ? *place : (*place = store_new(sizeof *history));

    if (!history || !touch->extent.rows || touch->kind == TOUCH_FREE)
        return;
    struct command *last = follows_all(history, command) ? command_hold(command) : NULL;
    command_drop(history->last);
    history->last = last;

    uint64_t key = series_key(history, touch, command);
    struct record *record = record_to_replace(key, command);
    if (!record && !(record = new_record(history, key)))
        return;
    command_hold(command);
    command_drop(record->command);
    record->command = command;
    record->touch = *touch;
    record->moment = history_now();
    if (touch->kind == TOUCH_KERNEL_WRITE)
        history->kernel_write = record;
}

void history_free(struct history *history)
{
    if (!history)
        return;
    while (history->fresh.first)
        forget(first_in(&history->fresh));
    while (history->indexed.first)
        forget(first_in(&history->indexed));
    command_drop(history->last);
    store_free(history, sizeof *history);
}

/* ---- Searching */

static void index_fresh(struct history *history)
{
    for (struct record *record; (record = first_in(&history->fresh));) {
        if (is_over(record)) {
            forget(record);
            continue;
        }
        list_remove(&record->in_history);
        list_append(&history->indexed, &record->in_history);
        range_tree_add(&history->trees[record->touch.kind], &record->in_tree,
                       place_of(&record->touch));
    }
}

static void compare(const struct record *record, const struct touch *touch, struct search *search)
{
    struct range bytes;

    if (is_over(record) || record->moment > search->moment ||
        (search->command && command_is_before(record->command, search->command)))
        return;
    enum evidence evidence = touches_conflict(&record->touch, touch, &bytes);
    if (evidence)
        search->visit(search, &(struct conflict){evidence, bytes, record->command, record->touch});
}

static bool search_tree(const struct range_tree *tree, const struct touch *touch,
                        struct search *search)
{
    struct range place = place_of(touch);

    for (struct range_node *node = range_tree_first(tree, place), *next; node; node = next) {
        struct record *record = CONTAINER_OF(node, struct record, in_tree);
        next = range_tree_next(tree, node, place);
        if (is_over(record)) {
            forget(record);
            continue;
        }
        if (!credit)
            return false;
        credit--;
        compare(record, touch, search);
    }
    return true;
}

bool history_search(struct history *history, const struct touch *touch, struct search *search)
{
    unsigned rivals = rivals_of(touch);

    credit += SHARE;
    if (!history || follows_all(history, search->command))
        return true;
    index_fresh(history);
    if (touch->kind == TOUCH_KERNEL_WRITE && history->kernel_write)
        compare(history->kernel_write, touch, search);
    for (enum touch_kind kind = 0; kind < TOUCH_FREE; kind++)
        if ((rivals & 1U << kind) && history->trees[kind].root &&
            !search_tree(&history->trees[kind], touch, search))
            return false;
    return true;
}

void history_reset(void)
{
    records = (struct list){0};
    series = (struct registry){0};
    credit = FIRST_CREDIT;
}
