/* SPDX-License-Identifier: MIT */
#include "tracker/checks/pieces.h"

#include "tracker/base/mode.h"
#include "tracker/log/log.h"
#include "tracker/shadow/report.h"
#include "tracker/state/store.h"

#define LARGEST_STACK (UINT64_C(8) << 20)

static struct range_tree placed[WATCH_KINDS]; /* by kind */
static struct range_tree busy[2];             /* busy pieces, indexed by `is_written` */
static struct range_tree unsettled;           /* the set of ranges that may need marking */
static struct registry read_often;            /* stacks whose sources are read too often to hide */
static uint64_t last_reported; /* the serial of the watch last reported, to avoid repeats */

struct piece *pieces_next(enum watch_kind kind, const struct piece *previous, struct range range)
{
    return CONTAINER_OF(range_tree_next(&placed[kind], previous ? &previous->placed : NULL, range),
                        struct piece, placed);
}

void watch_miss(struct watch *watch, const char *cause)
{
    if (!watch->has_missed)
        log_count(log_counter((struct track_subject){.measure = TRACK_UNWATCHED,
                                                     .stack = watch->stack,
                                                     .detail = log_text(cause)}),
                  1, 0);
    watch->has_missed = true;
}

static void leave_busy(struct piece *piece)
{
    if (!piece->is_busy)
        return;
    piece->is_busy = false;
    range_tree_remove(&busy[piece->watched.is_written], &piece->busy);
    if (piece->watched.kind <= WATCH_SOURCE || watches_overlap(range_of(&piece->placed)))
        range_set_add(&unsettled, range_of(&piece->placed));
}

void piece_unplace(struct piece *piece)
{
    struct range range = range_of(&piece->placed);

    if (!piece->is_placed)
        return;
    piece->is_placed = false;
    range_tree_remove(&placed[piece->watched.kind], &piece->placed);
    if (piece->watched.kind == WATCH_DESTINATION && pieces_next(WATCH_SOURCE, NULL, range))
        range_set_add(&unsettled, range);
}

void piece_free(struct piece *piece)
{
    piece_unplace(piece);
    leave_busy(piece);
    list_remove(&piece->link);
    store_free(piece, sizeof *piece);
}

static void unplace_within(struct range range, bool only_maps)
{
    for (enum watch_kind kind = 0; kind <= WATCH_SOURCE; kind++)
        for (struct piece *piece = pieces_next(kind, NULL, range), *next; piece; piece = next) {
            next = pieces_next(kind, piece, range);
            if (!only_maps || piece->watched.is_map)
                piece_unplace(piece);
        }
}

/* ---- Lifting marks, which is when their memory is checked */

static void report(struct mark_label label, enum track_measure measure, uint64_t address)
{
    struct track_subject subject = {.measure = measure, .stack = label.stack};

    if (label.kind == MARK_UNMAPPED || label.serial == last_reported)
        return;
    last_reported = label.serial;
    if (measure == TRACK_HOST_MEMORY_GONE)
        report_gone(subject, label.call, address);
    else
        log_count_fault(subject, label.call);
}

static void judge(const struct mark_outcome *outcome)
{
    enum mark_fate fate = outcome->fate;

    if (fate == MARK_GONE)
        report(outcome->label, TRACK_HOST_MEMORY_GONE, outcome->range.start);
    else if (fate == MARK_CHANGED || fate == MARK_OVERWRITTEN)
        report(outcome->label, TRACK_SOURCE_CHANGED, 0);
    else if (fate == MARK_READ_OFTEN)
        registry_put(&read_often, key_of(outcome->label.stack), &read_often);
    if (fate == MARK_GONE || fate == MARK_OVERWRITTEN)
        unplace_within(outcome->range, false);
}

static void lift(struct range range, bool only_hidden)
{
    for (struct mark_outcome outcome;
         !range_is_empty((outcome = marks_lift_first(range, only_hidden)).range);) {
        range_set_add(&unsettled, outcome.range);
        judge(&outcome);
        range.start = outcome.range.end;
    }
}

static void enter_busy(struct piece *piece)
{
    if (piece->is_busy)
        return;
    piece->is_busy = true;
    range_tree_add(&busy[piece->watched.is_written], &piece->busy, range_of(&piece->placed));
    lift(range_of(&piece->placed), !piece->watched.is_written);
}

/* ---- Setting marks */

bool pieces_can_hide(enum watch_kind kind)
{
    return mode.under_valgrind ? kind <= WATCH_SOURCE
                               : mode.under_asan && kind == WATCH_DESTINATION;
}

static struct mark_label label_of(const struct piece *piece)
{
    return (struct mark_label){(enum mark_kind)piece->watched.kind, piece->watch->stack,
                               piece->watch->serial, piece->on_stack, piece->watch->call};
}

/*
 * Shortens `part` so that the first overlapping node other than `own` covers all of it or none.
 * Returns the node if it covers `part`, or else NULL.
 */
static const struct range_node *cut_at(const struct range_tree *tree, const struct range_node *own,
                                       struct range *part)
{
    const struct range_node *node = range_tree_first(tree, *part);

    if (node && node == own)
        node = range_tree_next(tree, node, *part);
    if (!node)
        return NULL;
    bool covers = range_of(node).start <= part->start;
    part->end = covers ? range_intersection(range_of(node), *part).end : range_of(node).start;
    return covers ? node : NULL;
}

static const struct piece *cut_at_busy(struct range *part, const struct piece *own, bool is_written)
{
    return CONTAINER_OF(cut_at(&busy[is_written], &own->busy, part), struct piece, busy);
}

/* Whether the piece is busy, but only until the call that enqueues its command returns. */
static bool is_busy_briefly(const struct piece *piece)
{
    enum progress progress = watch_progress(piece->watch);

    return piece->is_busy && (progress == COMMAND_DRAFT ||
                              (progress == COMMAND_RUNNING && piece->watch->must_finish));
}

static enum mark_style style_of(const struct piece *piece, bool has_reader)
{
    if (piece->watched.kind != WATCH_SOURCE && piece->is_busy)
        return MARK_IN_USE;
    if (piece->watched.kind != WATCH_SOURCE)
        return watch_progress(piece->watch) < COMMAND_FINISHED ? MARK_UNWRITTEN : MARK_HIDDEN;
    return pieces_can_hide(WATCH_SOURCE) && !has_reader && !piece->is_busy &&
                   !registry_get(&read_often, key_of(piece->watch->stack))
               ? MARK_HIDDEN
               : MARK_SUMMED;
}

/*
 * Marks a prefix of `part`, which has no marks yet. Returns the end of the prefix, or RANGE_LIMIT
 * if the memory is gone.
 */
static uint64_t mark_part(struct piece *piece, struct range part)
{
    part = range_intersection(part, range_at(part.start / MARK_STRIDE * MARK_STRIDE, MARK_STRIDE));
    /* A destination takes priority over a source, even while it cannot be marked. */
    if (piece->watched.kind == WATCH_SOURCE && pieces_can_hide(WATCH_DESTINATION) &&
        cut_at(&placed[WATCH_DESTINATION], NULL, &part))
        return part.end;
    const struct piece *writer = cut_at_busy(&part, piece, true);
    const struct piece *reader = writer ? NULL : cut_at_busy(&part, piece, false);
    const struct piece *blocker = writer || piece->watched.kind == WATCH_SOURCE ? writer : reader;

    if (blocker) {
        if (!is_busy_briefly(blocker) && piece->watched.kind != WATCH_UNMAPPED)
            watch_miss(piece->watch, "another command that had not finished could also touch it");
        return part.end;
    }
    enum mark_result result = marks_add(part, label_of(piece), style_of(piece, reader != NULL));
    if (result == MARK_INCOMPLETE)
        watch_miss(piece->watch, piece->watched.kind == WATCH_SOURCE
                                     ? "it could not be read"
                                     : "AddressSanitizer cannot guard its last few bytes");
    if (result != MARK_ABSENT)
        return part.end;
    report(label_of(piece), TRACK_HOST_MEMORY_GONE, part.start);
    return RANGE_LIMIT;
}

/*
 * Whether the piece can be marked now. Under Valgrind, the destination of an overdue command is
 * hidden anyway, since the driver's own accesses only cost time. AddressSanitizer would write a
 * whole report for each access.
 */
static bool is_ready(struct piece *piece)
{
    enum watch_kind kind = piece->watched.kind;

    if (kind == WATCH_UNMAPPED)
        return watch_progress(piece->watch) >= COMMAND_FINISHED;
    if (is_busy_briefly(piece) || (kind == WATCH_DESTINATION && !pieces_can_hide(kind)))
        return false;
    if (kind == WATCH_SOURCE || !piece->is_busy || mode.under_valgrind)
        return true;
    watch_miss(piece->watch,
               piece->watched.is_contested && watch_progress(piece->watch) == COMMAND_HELD
                   ? "earlier commands could still be using the buffer"
                   : "its command did not finish in time");
    return false;
}

static void mark_piece(struct piece *piece, struct range range)
{
    range = range_intersection(range, range_of(&piece->placed));
    for (struct range gap; !range_is_empty(gap = marks_first_gap(range));)
        range.start = mark_part(piece, gap);
}

static const struct range_node *cover_of(const struct range_tree *tree, struct range range)
{
    struct range part = range;
    const struct range_node *node = cut_at(tree, NULL, &part);

    return part.end == range.end ? node : NULL;
}

static bool is_taken_briefly(struct range range, bool is_written)
{
    const struct piece *piece =
        CONTAINER_OF(cover_of(&busy[is_written], range), struct piece, busy);

    return piece && is_busy_briefly(piece);
}

/* Whether, for now, more pieces of this kind can yield neither a mark nor a miss in the range. */
static bool is_closed(enum watch_kind kind, struct range range)
{
    if (is_taken_briefly(range, true))
        return true;
    if (kind == WATCH_SOURCE)
        return pieces_can_hide(WATCH_DESTINATION) && cover_of(&placed[WATCH_DESTINATION], range);
    return !pieces_can_hide(kind) || is_taken_briefly(range, false);
}

/* Thousands of held commands may share one array, so the search stops as soon as it can. */
static void mark_range(struct range range)
{
    for (enum watch_kind kind = 0; kind <= WATCH_SOURCE; kind++)
        for (struct piece *piece = NULL; (piece = pieces_next(kind, piece, range));) {
            if (is_ready(piece))
                mark_piece(piece, range);
            if (range_is_empty(marks_first_gap(range)))
                return;
            if (is_closed(kind, range))
                break;
        }
}

void watches_settle(void)
{
    while (unsettled.root)
        mark_range(range_set_take(&unsettled));
}

/* ---- The life of a piece */

bool watches_overlap(struct range range)
{
    return pieces_next(WATCH_DESTINATION, NULL, range) || pieces_next(WATCH_SOURCE, NULL, range);
}

static bool needs_finish(const struct piece *piece)
{
    struct range range = range_of(&piece->placed);

    if (pieces_can_hide(piece->watched.kind) ||
        (piece->watched.kind == WATCH_SOURCE && range_tree_first(&busy[true], range)))
        return true;
    return (pieces_can_hide(WATCH_DESTINATION) && pieces_next(WATCH_DESTINATION, NULL, range)) ||
           ((pieces_can_hide(WATCH_SOURCE) || piece->watched.is_written) &&
            pieces_next(WATCH_SOURCE, NULL, range));
}

static bool is_at_work(const struct piece *piece)
{
    enum progress progress = watch_progress(piece->watch);

    return progress == COMMAND_HELD ? piece->watched.is_contested : progress < COMMAND_FINISHED;
}

void piece_add(struct watch *watch, struct range range, struct watched watched)
{
    struct piece *piece = store_new(sizeof *piece);

    if (!piece)
        return;
    piece->watch = watch;
    piece->watched = watched;
    piece->on_stack = range.start - (uintptr_t)__builtin_frame_address(0) < LARGEST_STACK;
    range_node_set(&piece->placed, range);
    list_append(&watch->pieces, &piece->link);
    watch->must_finish |= needs_finish(piece);
    if (is_at_work(piece))
        enter_busy(piece);
    store_keep_alive();
}

void piece_place(struct piece *piece)
{
    struct range range = range_of(&piece->placed);

    range_tree_add(&placed[piece->watched.kind], &piece->placed, range);
    piece->is_placed = true;
    /* A briefly busy piece is queued for marking later, by piece_update(). */
    if (piece->watched.kind <= WATCH_SOURCE && !is_busy_briefly(piece))
        range_set_add(&unsettled, range);
}

void piece_update(struct piece *piece)
{
    if (is_at_work(piece))
        enter_busy(piece);
    else
        leave_busy(piece);
    if (piece->is_busy && piece->is_placed && !is_busy_briefly(piece))
        range_set_add(&unsettled, range_of(&piece->placed));
}

void piece_end(struct piece *piece)
{
    struct range range = range_of(&piece->placed);
    struct watched watched = piece->watched;

    if (piece->is_placed && watched.kind <= WATCH_SOURCE)
        lift(range, false);
    /* Memory that had no mark must still be allocated. */
    if (piece->is_placed && mode.shadowed && watched.kind != WATCH_ALIAS &&
        !marks_is_live(range.start)) {
        if (watched.kind == WATCH_BACKING)
            report_gone((struct track_subject){.measure = TRACK_BACKING_GONE,
                                               .stack = piece->watch->stack,
                                               .created = watched.created},
                        piece->watch->call, range.start);
        else
            report(label_of(piece), TRACK_HOST_MEMORY_GONE, range.start);
    }
    piece_free(piece);
}

void pieces_check(struct range range)
{
    lift(range, false);
}

void watches_end_within(struct range range, bool only_maps)
{
    lift(range, false);
    unplace_within(range, only_maps);
}

/*
 * Skips stack memory: at exit, a local array of main() cannot be told from an array that went out
 * of scope too early.
 */
void watches_end_at_exit(void)
{
    for (struct mark_outcome outcome;
         !range_is_empty((outcome = marks_lift_first(ALL_MEMORY, false)).range);)
        if (!outcome.label.on_stack)
            judge(&outcome);
    unplace_within(ALL_MEMORY, false);
    for (struct piece *piece; (piece = pieces_next(WATCH_BACKING, NULL, ALL_MEMORY));)
        piece_unplace(piece);
}

void watches_lift_silently(void)
{
    for (struct range range = ALL_MEMORY; !range_is_empty(range);) {
        struct range lifted = marks_lift_first(range, true).range;
        range.start = range_is_empty(lifted) ? range.end : lifted.end;
    }
}

void pieces_reset(void)
{
    for (enum watch_kind kind = 0; kind < WATCH_KINDS; kind++)
        placed[kind] = (struct range_tree){0};
    busy[false] = busy[true] = unsettled = (struct range_tree){0};
    read_often = (struct registry){0};
    marks_reset();
}
