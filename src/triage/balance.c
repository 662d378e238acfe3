/* SPDX-License-Identifier: MIT */
/*
 * A creation or a retain is a credit, and a release is a debit. Code mostly releases a reference in
 * the function that took it, so credits and debits are cancelled from the leaves of the call tree
 * to its root, and each function passes its remainder to its caller. The credits that reach the
 * root are the leak.
 */
#include "triage/balance.h"

#include "triage/bindings.h"
#include "triage/constructors.h"
#include "util/array.h"
#include "util/keyed.h"

/* Beyond this, the outermost frames of a stack are left out. */
#define DEEPEST_PATH 256

/* Keeps the sums of a damaged file from overflowing. */
#define MOST_CALLS (UINT64_C(1) << 40)

/* The calls from one stack. After cancelling, a credit may stand for any of several stacks. */
struct calls {
    uint64_t count;
    bool debit;
    bool creation;      /* this credit may be the creation's */
    bool or_creation;   /* the creation may be unmatched instead of this retain */
    bool wrapped;       /* made by bindings, not by the user's own line */
    bool doubtful;      /* not all of `retains` can be unmatched */
    const char *root;   /* the outermost function; interned */
    GPtrArray *retains; /* of struct frame: the retains that this credit may stand for */
    GPtrArray *stacks;  /* the stack of each of `retains` */
    GArray *path;       /* of frame_place() values, from the outermost frame to the user's line */
};

static void calls_free(void *data)
{
    struct calls *calls = data;

    g_ptr_array_unref(calls->retains);
    g_ptr_array_unref(calls->stacks);
    g_array_unref(calls->path);
    g_free(calls);
}

static struct calls *add_calls(GPtrArray *all, const struct judgement *objects,
                               const struct stack *stack, uint64_t count, const struct frame **site)
{
    struct view view = view_of_call(objects, stack);
    struct calls *calls = g_new0(struct calls, 1);
    unsigned innermost = 0;

    while (view.site && stack->frames[innermost] != view.site)
        innermost++;
    calls->count = MIN(count, MOST_CALLS);
    calls->wrapped = view.site && (int)innermost != view.entry;
    calls->root = stack->depth ? stack->frames[stack->depth - 1]->function : NULL;
    calls->retains = g_ptr_array_new();
    calls->stacks = g_ptr_array_new();
    calls->path = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = MIN(stack->depth, innermost + DEEPEST_PATH); i-- > innermost;) {
        uint64_t place = frame_place(stack->frames[i]);
        g_array_append_val(calls->path, place);
    }
    g_ptr_array_add(all, calls);
    *site = view.site;
    return calls;
}

static uint64_t step_of(const struct calls *calls, guint depth)
{
    return depth < calls->path->len ? g_array_index(calls->path, uint64_t, depth) : 0;
}

static int by_path(gconstpointer left, gconstpointer right)
{
    const struct calls *a = SORTED(left);
    const struct calls *b = SORTED(right);

    for (guint i = 0; i < MAX(a->path->len, b->path->len); i++)
        ORDER_BY(COMPARE(step_of(a, i), step_of(b, i)));
    return 0;
}

static uint64_t total(const GPtrArray *some, bool debits)
{
    uint64_t sum = 0;

    FOR_EACH(const struct calls, calls, some)
        sum += calls->debit == debits ? calls->count : 0;
    return sum;
}

/* Takes up to `amount` from the credits or the debits, in order. */
static void take(const GPtrArray *some, bool debits, uint64_t amount)
{
    FOR_EACH(struct calls, calls, some) {
        uint64_t taken = calls->debit == debits ? MIN(amount, calls->count) : 0;
        calls->count -= taken;
        amount -= taken;
    }
}

/*
 * When nothing shows which credits the debits cancel, merges the candidates into one doubtful
 * credit with the count `left`.
 */
static void keep_one_for_all(const GPtrArray *some, uint64_t left, bool creation)
{
    struct calls *kept = NULL;
    bool one_fits = false;

    FOR_EACH(const struct calls, calls, some)
        one_fits |= !calls->debit && calls->count == left;
    FOR_EACH(struct calls, calls, some) {
        bool candidate = !calls->debit && calls->count && (!one_fits || calls->count == left);
        calls->count = 0;
        if (candidate && kept) {
            g_ptr_array_extend(kept->retains, calls->retains, NULL, NULL);
            g_ptr_array_extend(kept->stacks, calls->stacks, NULL, NULL);
        } else if (candidate) {
            kept = calls;
        }
    }
    g_assert(kept);
    kept->count = left;
    kept->creation = creation;
    kept->doubtful = true;
}

static void cancel(const GPtrArray *some)
{
    uint64_t credits = total(some, false);
    uint64_t debits = total(some, true);
    uint64_t left = credits - MIN(credits, debits);
    bool creation = false;

    if (!left) {
        take(some, false, credits);
        take(some, true, credits);
        return;
    }
    if (!debits)
        return;
    /* Every program means to release what it creates, so a retain is the likelier oversight. */
    FOR_EACH(struct calls, calls, some) {
        uint64_t taken = calls->creation ? MIN(debits, calls->count) : 0;
        creation |= calls->creation;
        calls->count -= taken;
        debits -= taken;
    }
    if (debits) {
        keep_one_for_all(some, left, creation);
        return;
    }
    take(some, true, UINT64_MAX);
    /* A caller may yet release the remaining retain, which would leave the creation unmatched. */
    FOR_EACH(struct calls, calls, some)
        calls->creation |= creation && calls->count == left;
}

static int by_count(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const struct calls *)SORTED(a))->count,
                   ((const struct calls *)SORTED(b))->count);
}

/* A retain and a release that ran equally often most likely belong together. */
static void cancel_alike_first(GPtrArray *some)
{
    g_autoptr(GPtrArray) alike = g_ptr_array_new();

    g_ptr_array_sort(some, by_count);
    for (guint i = 0; i < some->len; i++) {
        g_ptr_array_add(alike, some->pdata[i]);
        if (i + 1 == some->len || by_count(&some->pdata[i], &some->pdata[i + 1])) {
            cancel(alike);
            g_ptr_array_set_size(alike, 0);
        }
    }
    cancel(some);
}

/* Within one function, calls that are made in the same way are cancelled first. */
enum round { ROUND_OWN_WRAPPED, ROUND_CALLEES, ROUND_OWN, ROUND_ALL, ROUND_COUNT };

static bool takes_part(const struct calls *calls, enum round round, guint depth)
{
    bool own = calls->path->len <= depth + 1;

    /* A tail call has lost its frames, so it may have come from any of the function's callees. */
    if (!calls->wrapped && calls->path->len <= depth)
        return round == ROUND_ALL;
    switch (round) {
    case ROUND_OWN_WRAPPED:
        return own && calls->wrapped;
    case ROUND_CALLEES:
        return !own;
    case ROUND_OWN:
        return own || calls->creation;
    default:
        return true;
    }
}

/* A release in another thread may balance either the creation or a retain. */
static void note_rivals_of_creation(struct calls **calls, guint count)
{
    const struct calls *creation = NULL;
    bool released = false;

    for (guint i = 0; i < count; i++)
        if (calls[i]->creation && calls[i]->count && !calls[i]->retains->len)
            creation = calls[i];
    for (guint i = 0; creation && i < count; i++)
        released |= calls[i]->debit && calls[i]->count == creation->count &&
                    calls[i]->root != creation->root;
    for (guint i = 0; released && i < count; i++)
        calls[i]->or_creation = calls[i]->retains->len && calls[i]->count == creation->count;
}

/* Cancels within one subtree. `calls` are sorted by path, and share the first `depth` steps. */
static void settle(struct calls **calls, guint count, guint depth)
{
    g_autoptr(GPtrArray) some = g_ptr_array_new();

    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && step_of(calls[end], depth) == step_of(calls[first], depth))
            end++;
        if (end - first > 1 && step_of(calls[first], depth))
            settle(calls + first, end - first, depth + 1);
    }
    if (!depth)
        note_rivals_of_creation(calls, count);
    for (enum round round = 0; round < ROUND_COUNT; round++) {
        g_ptr_array_set_size(some, 0);
        for (guint i = 0; i < count; i++)
            if (calls[i]->count && takes_part(calls[i], round, depth))
                g_ptr_array_add(some, calls[i]);
        cancel_alike_first(some);
    }
}

/* If bindings created the object and their own calls balance, the leak is in the other calls. */
static void cancel_bindings_own(const GPtrArray *all)
{
    g_autoptr(GPtrArray) wrapped = g_ptr_array_new();

    FOR_EACH(struct calls, calls, all)
        if (calls->wrapped)
            g_ptr_array_add(wrapped, calls);
    if (((const struct calls *)all->pdata[0])->wrapped &&
        total(wrapped, false) == total(wrapped, true))
        cancel(wrapped);
}

static bool has_several_lines(const GPtrArray *frames)
{
    FOR_EACH(const struct frame, frame, frames)
        if (frame_place(frame) != frame_place(frames->pdata[0]))
            return true;
    return false;
}

/*
 * A C++ handle class is right to retain when it is copied, so the line that made the copy is
 * reported instead of the retain. If that statement also created the object, the copy only takes
 * over the creation's reference.
 */
static void add_unmatched(const struct judgement *objects, const struct frame *site,
                          const struct stack *stack, struct references *references)
{
    struct view view = view_of_call(objects, stack);
    int copy = line_of_copy(objects->policy->classifier, &view);

    if (copy >= 0 &&
        stack_shared_callers(stack, objects->objects->stack) >= stack->depth - (unsigned)copy) {
        g_ptr_array_add(references->handed_on, (void *)stack);
        return;
    }
    references->has_copy |= copy >= 0;
    g_ptr_array_add(references->unmatched, (void *)(copy < 0 ? site : stack->frames[copy]));
    g_ptr_array_add(references->unmatched_stacks, (void *)stack);
}

void balance_references(const struct judgement *objects, struct references *references)
{
    const struct object_record *record = objects->objects;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(calls_free);
    const struct frame *site = NULL;

    if (!record->retains->len) {
        references->creation_unmatched = true;
        return;
    }
    add_calls(all, objects, record->stack, record->count, &site)->creation = true;
    for (guint i = 0; i < record->retains->len; i++) {
        const struct reference_count *retain =
            &g_array_index(record->retains, struct reference_count, i);
        struct calls *calls = add_calls(all, objects, retain->stack, retain->calls, &site);
        references->uncounted |= !retain->calls;
        if (site) {
            g_ptr_array_add(calls->retains, (void *)site);
            g_ptr_array_add(calls->stacks, (void *)retain->stack);
            g_ptr_array_add(references->retains, (void *)site);
        }
    }
    for (guint i = 0; i < record->releases->len; i++) {
        const struct reference_count *release =
            &g_array_index(record->releases, struct reference_count, i);
        add_calls(all, objects, release->stack, release->calls, &site)->debit = true;
    }
    if (references->uncounted)
        return;
    cancel_bindings_own(all);
    g_ptr_array_sort(all, by_path);
    settle((struct calls **)all->pdata, all->len, 0);
    FOR_EACH(const struct calls, calls, all) {
        if (calls->debit || !calls->count)
            continue;
        for (guint i = 0; i < calls->retains->len; i++)
            add_unmatched(objects, calls->retains->pdata[i], calls->stacks->pdata[i], references);
        references->creation_unmatched |= !calls->retains->len || calls->or_creation;
        references->doubtful |=
            calls->or_creation || (calls->doubtful && has_several_lines(calls->retains));
    }
}

static void keep_distinct_lines(GPtrArray *frames)
{
    g_autoptr(GHashTable) seen = keyed_new(NULL);
    guint kept = 0;

    g_ptr_array_sort(frames, frame_order);
    for (guint i = 0; i < frames->len; i++)
        if (keyed_put(seen, frame_exact_place(frames->pdata[i]), NULL))
            frames->pdata[kept++] = frames->pdata[i];
    g_ptr_array_set_size(frames, (gint)kept);
}

void balance_conclude(struct references *references)
{
    keep_distinct_lines(references->retains);
    keep_distinct_lines(references->unmatched);
}

bool balance_blames_creation(const struct judgement *objects)
{
    struct references references = references_new();

    balance_references(objects, &references);
    bool is_creation = references_blame_creation(&references);
    references_clear(&references);
    return is_creation;
}
