/* SPDX-License-Identifier: MIT */
#include "tracker/shadow/marks.h"

#include "tracker/base/list.h"
#include "tracker/base/mode.h"
#include "tracker/log/log.h"
#include "tracker/shadow/contents.h"
#include "tracker/shadow/sanitizer.h"
#include "tracker/shadow/shadow.h"
#include "tracker/state/store.h"

#include <string.h>
#include <sys/mman.h>
#include <valgrind/memcheck.h>

/* Memcheck treats an aligned load that is partly hidden as a load of uninitialised bytes. */
#define WIDEST_LOAD UINT64_C(32)

#define PAGE UINT64_C(4096)
#define LONGEST_NAME 80

/* Each read of a hidden source costs as much as an error. */
#define MANY_READS 10000

/*
 * Hidden memory looks the same to Memcheck after it is freed. An anchor is a nearby address whose
 * state does show the free.
 */
struct anchor {
    enum {
        ANCHOR_NONE,
        ANCHOR_BLOCK,     /* the start of the mark's heap block */
        ANCHOR_NEIGHBOUR, /* an addressable byte before the mark, in the same block or frame */
    } kind;
    uint64_t flipped_address;
};

struct mark {
    struct range_node node;
    struct mark_label label;
    uint32_t lead;  /* the bytes at its start that are not hidden, which may be all */
    uint32_t trail; /* likewise at its end */
    struct anchor anchor;
    unsigned long name; /* Memcheck's handle for the block description */
    unsigned errors;    /* Memcheck's count of errors when the mark was set */
    uint64_t open_sum;  /* of the bytes that are not hidden */
    uint64_t hidden_sum;
};

static struct range_tree marks;

static struct mark *next_mark(const struct mark *previous, struct range range)
{
    return CONTAINER_OF(range_tree_next(&marks, previous ? &previous->node : NULL, range),
                        struct mark, node);
}

static struct range hidden_part(const struct mark *mark)
{
    struct range range = range_of(&mark->node);

    return (struct range){range.start + mark->lead, range.end - mark->trail};
}

static struct mark *next_hiding(const struct mark *previous, struct range range)
{
    struct mark *mark = next_mark(previous, range);

    while (mark && range_is_empty(range_intersection(hidden_part(mark), range)))
        mark = next_mark(mark, range);
    return mark;
}

static struct mark *mark_hiding(uint64_t address)
{
    return next_hiding(NULL, range_at(address, 1));
}

/* ---- What vgcl is told of an error in a mark */

static log_id counter_of(const struct mark_label *label)
{
    return log_counter((struct track_subject){.measure = TRACK_MARKED, .stack = label->stack});
}

static void write_name(const struct mark *mark, char name[LONGEST_NAME])
{
    static const char *const names[] = {
        [MARK_DESTINATION] = TRACK_DESTINATION_BLOCK TRACK_BLOCK_COUNTER,
        [MARK_UNMAPPED] = TRACK_UNMAPPED_BLOCK TRACK_BLOCK_COUNTER,
        [MARK_SOURCE] = TRACK_SOURCE_BLOCK TRACK_BLOCK_COUNTER,
    };
    char digits[sizeof "4294967295"] = "";
    char *first = &digits[sizeof digits - 1];

    /* Under Valgrind, snprintf() would take longer than the rest of the marking. */
    for (log_id id = counter_of(&mark->label); id || !*first; id /= 10)
        *--first = (char)('0' + id % 10);
    stpcpy(stpcpy(name, names[mark->label.kind]), first);
}

static void explain_error(uintptr_t address)
{
    char name[LONGEST_NAME];
    bool is_locked = store_lock_unlogged();
    const struct mark *mark = is_locked ? mark_hiding(address) : NULL;

    if (mark && !sanitizer_has_reclaimed(address)) {
        write_name(mark, name);
        sanitizer_print(TRACK_BLOCK_MARKER, name);
    }
    if (is_locked)
        store_unlock();
}

/* ---- Setting a mark */

/*
 * Leaves the edges of a source unhidden, since the program may load an edge together with the
 * memory next to it, at any alignment.
 */
static void spare_edges(struct mark *mark, struct range range)
{
    struct range hidden = range;

    if (marks_is_live(range.start - 1))
        hidden.start = (range.start + 2 * WIDEST_LOAD - 2) / WIDEST_LOAD * WIDEST_LOAD;
    if (range.end % WIDEST_LOAD && marks_is_live(range.end))
        hidden.end = range.end / WIDEST_LOAD * WIDEST_LOAD;
    if (range_is_empty(hidden))
        hidden = (struct range){range.end, range.end};
    mark->lead = (uint32_t)(hidden.start - range.start);
    mark->trail = (uint32_t)(range.end - hidden.end);
}

static struct anchor find_anchor(uint64_t start)
{
    const struct mark *neighbour = mark_hiding(start - 1);

    if (neighbour)
        return neighbour->anchor;
    if (shadow_is_addressable(start - 1))
        return (struct anchor){ANCHOR_NEIGHBOUR, ~(start - 1)};
    return (struct anchor){shadow_block_size(start) ? ANCHOR_BLOCK : ANCHOR_NONE, ~start};
}

static bool sum_open_parts(const struct mark *mark, uint64_t *sum)
{
    struct range range = range_of(&mark->node);
    struct range hidden = hidden_part(mark);
    uint64_t of_trail = 0;
    bool is_defined;

    *sum = 0;
    if ((mark->lead &&
         !contents_sum((struct range){range.start, hidden.start}, sum, &is_defined)) ||
        (mark->trail &&
         !contents_sum((struct range){hidden.end, range.end}, &of_trail, &is_defined)))
        return false;
    *sum = key_add(*sum, of_trail);
    return true;
}

static void hide_from_memcheck(struct mark *mark, enum mark_style style)
{
    struct range range = range_of(&mark->node);
    struct range hidden = hidden_part(mark);
    char name[LONGEST_NAME];
    bool is_defined = true;

    if (style == MARK_HIDDEN)
        contents_sum(hidden, &mark->hidden_sum, &is_defined);
    if (!is_defined)
        contents_save_bits(hidden);
    mark->anchor = find_anchor(hidden.start);
    mark->errors = VALGRIND_COUNT_ERRORS;
    /*
     * Memcheck describes an access by its first byte, and the driver's access may start before the
     * mark.
     */
    if (style == MARK_IN_USE &&
        !shadow_find_fault(range_at(range.start - WIDEST_LOAD, WIDEST_LOAD)))
        range.start -= WIDEST_LOAD;
    write_name(mark, name);
    mark->name = VALGRIND_CREATE_BLOCK(range.start, range_size(range), name);
    VALGRIND_MAKE_MEM_NOACCESS(hidden.start, range_size(hidden));
}

static bool has_both_ends(struct range range)
{
    return shadow_is_addressable(range.start) && shadow_is_addressable(range.end - 1);
}

static enum mark_result hide(struct mark *mark, enum mark_style style)
{
    log_count(counter_of(&mark->label), 1, 0);
    if (mode.under_valgrind) {
        hide_from_memcheck(mark, style);
        return MARK_SET;
    }
    sanitizer_explain_errors(explain_error);
    return sanitizer_poison(hidden_part(mark)) ? MARK_SET : MARK_INCOMPLETE;
}

enum mark_result marks_add(struct range range, struct mark_label label, enum mark_style style)
{
    bool is_there = mode.under_asan ? !sanitizer_has_reclaimed(range.start)
                                    : !mode.under_valgrind || has_both_ends(range);
    struct mark *mark = is_there ? store_new(sizeof *mark) : NULL;

    if (!mark)
        return is_there ? MARK_INCOMPLETE : MARK_ABSENT;
    mark->label = label;
    if (style == MARK_SUMMED)
        mark->lead = (uint32_t)range_size(range);
    else if (label.kind == MARK_SOURCE)
        spare_edges(mark, range);
    range_tree_add(&marks, &mark->node, range);
    if (label.kind == MARK_SOURCE && !sum_open_parts(mark, &mark->open_sum)) {
        range_tree_remove(&marks, &mark->node);
        store_free(mark, sizeof *mark);
        return MARK_INCOMPLETE;
    }
    return range_is_empty(hidden_part(mark)) ? MARK_SET : hide(mark, style);
}

/* ---- Lifting a mark */

static const struct mark *mark_on_anchor(struct anchor anchor)
{
    return anchor.kind == ANCHOR_NEIGHBOUR ? mark_hiding(~anchor.flipped_address) : NULL;
}

/* A later mark may hide the neighbour, and then the anchor of that mark serves for both. */
static struct anchor resolve_anchor(struct mark *mark)
{
    struct anchor anchor = mark->anchor;

    for (const struct mark *next; (next = mark_on_anchor(anchor));)
        anchor = next->anchor;
    for (struct mark *next; mark; mark = next) {
        next = (struct mark *)mark_on_anchor(mark->anchor);
        mark->anchor = anchor;
    }
    return anchor;
}

static bool is_mapped(uint64_t address)
{
    unsigned char is_resident;

    return mincore(as_pointer(address / PAGE * PAGE), 1, &is_resident) == 0;
}

/*
 * Whether the mark's memory has been freed. Across a page boundary, the neighbour may be in another
 * mapping, which can be unmapped on its own.
 */
static bool has_lost_anchor(struct mark *mark)
{
    struct anchor anchor = resolve_anchor(mark);
    uint64_t address = ~anchor.flipped_address;
    uint64_t start = hidden_part(mark).start;

    if (anchor.kind == ANCHOR_BLOCK)
        return !shadow_block_size(address);
    if (anchor.kind == ANCHOR_NEIGHBOUR && address / PAGE == start / PAGE)
        return !shadow_is_addressable(address);
    return !is_mapped(start) || (anchor.kind == ANCHOR_NEIGHBOUR &&
                                 !shadow_is_addressable(address) && is_mapped(address));
}

/*
 * Makes the hidden bytes addressable again. If they already are, the mark was wiped: by a new heap
 * block or stack frame in its place, or by a system call, which also causes a Memcheck error.
 */
static enum mark_fate show_to_memcheck(struct mark *mark)
{
    struct range hidden = hidden_part(mark);
    int wiped_ends = shadow_is_addressable(hidden.start) + shadow_is_addressable(hidden.end - 1);
    bool is_live = !has_lost_anchor(mark);

    /* A system call that writes to one end of the mark wipes only that end. */
    if (is_live && (!wiped_ends || (wiped_ends == 1 && !mark->label.on_stack)))
        contents_restore_bits(hidden);
    else
        contents_set_saved_bits(hidden, true);
    /* Discard the name last, since a driver's thread may hit the mark until it has gone. */
    (void)VALGRIND_DISCARD(mark->name);
    if (is_live && !wiped_ends)
        return MARK_INTACT;
    return is_live && !mark->label.on_stack && VALGRIND_COUNT_ERRORS != mark->errors
               ? MARK_OVERWRITTEN
               : MARK_GONE;
}

static enum mark_fate show(struct mark *mark)
{
    struct range range = range_of(&mark->node);
    bool is_hidden = !range_is_empty(hidden_part(mark));

    if (mode.under_valgrind && is_hidden)
        return show_to_memcheck(mark);
    if (mode.under_valgrind)
        return has_both_ends(range) ? MARK_INTACT : MARK_GONE;
    if (mode.under_asan &&
        (sanitizer_has_reclaimed(range.start) || sanitizer_has_reclaimed(range.end - 1)))
        return MARK_GONE;
    if (is_hidden)
        sanitizer_unpoison(range);
    return MARK_INTACT;
}

/* Any access to hidden bytes is a Memcheck error, so they are summed again only after an error. */
static void compare_source(const struct mark *mark, struct mark_outcome *outcome)
{
    struct range hidden = hidden_part(mark);
    unsigned errors = range_is_empty(hidden) ? 0 : VALGRIND_COUNT_ERRORS - mark->errors;
    uint64_t hidden_sum = mark->hidden_sum;
    uint64_t open_sum;
    bool is_defined;

    if (errors)
        contents_sum(hidden, &hidden_sum, &is_defined);
    if (!sum_open_parts(mark, &open_sum))
        outcome->fate = MARK_GONE;
    else if (open_sum != mark->open_sum || hidden_sum != mark->hidden_sum)
        outcome->fate = MARK_CHANGED;
    else if (errors > MANY_READS)
        outcome->fate = MARK_READ_OFTEN;
}

struct mark_outcome marks_lift_first(struct range range, bool only_hidden)
{
    struct mark *mark = only_hidden ? next_hiding(NULL, range) : next_mark(NULL, range);

    if (!mark)
        return (struct mark_outcome){0};
    struct mark_outcome outcome = {range_of(&mark->node), mark->label, show(mark)};
    if (outcome.fate == MARK_INTACT && mark->label.kind == MARK_SOURCE)
        compare_source(mark, &outcome);
    range_tree_remove(&marks, &mark->node);
    store_free(mark, sizeof *mark);
    return outcome;
}

/* ---- Seeing past the marks */

struct range marks_first_gap(struct range range)
{
    return range_tree_first_gap(&marks, range);
}

bool marks_forbid_reading(struct range range)
{
    const struct mark *mark = next_hiding(NULL, range);

    while (mark && mark->label.kind == MARK_SOURCE)
        mark = next_hiding(mark, range);
    return mark != NULL;
}

bool marks_is_live(uint64_t address)
{
    return shadow_is_addressable(address) || mark_hiding(address);
}

/* Removes and returns the longest prefix of *range that is all hidden, or all not hidden. */
static struct range take_part(struct range *range, bool *is_hidden)
{
    const struct mark *mark = next_hiding(NULL, *range);
    struct range hidden = mark ? range_intersection(hidden_part(mark), *range)
                               : (struct range){range->end, range->end};
    struct range part = {range->start, hidden.start};

    if ((*is_hidden = range_is_empty(part)))
        part = hidden;
    range->start = part.end;
    return part;
}

uint64_t marks_find_fault(struct range range)
{
    uint64_t fault = 0;

    /* Memcheck's own search looks at one byte at a time. */
    if (range_size(range) >= PAGE && shadow_is_within_block(range))
        return 0;
    for (bool is_hidden; !fault && !range_is_empty(range);) {
        struct range part = take_part(&range, &is_hidden);
        fault = is_hidden ? 0 : shadow_find_fault(part);
        store_keep_alive();
    }
    return fault;
}

void marks_set_defined(struct range range, bool is_defined)
{
    for (bool is_hidden; !range_is_empty(range);) {
        struct range part = take_part(&range, &is_hidden);
        if (is_hidden)
            contents_set_saved_bits(part, is_defined);
        else if (!has_both_ends(part))
            continue;
        else if (is_defined)
            VALGRIND_MAKE_MEM_DEFINED(part.start, range_size(part));
        else
            VALGRIND_MAKE_MEM_UNDEFINED(part.start, range_size(part));
    }
}

void marks_reset(void)
{
    marks = (struct range_tree){0};
    contents_reset();
}
