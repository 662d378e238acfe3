/* SPDX-License-Identifier: MIT */
#include "triage/helpers.h"

#include "triage/balance.h"
#include "triage/bindings.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

/* Helpers are not nested deeper than this. */
#define LONGEST_CHAIN 32

/* The line that created an object and its callers, as far as those are the user's own code. */
struct chain {
    unsigned length;
    int indices[LONGEST_CHAIN];   /* into the stack */
    uint64_t keys[LONGEST_CHAIN]; /* hashes of the object type and the lines up to each level */
};

/* Bits that say where a release happened, relative to one function of a chain. */
enum whereabouts {
    INSIDE = 1,
    AS_IT_RETURNS = 2, /* by a tail call, or by an interpreter that clears its variables */
    OUTSIDE = 4,       /* within one of its callers */
    ELSEWHERE = 8,     /* within none of them, as in another thread */
    EARLIER = 16,      /* inside, but on a line above the creation, so perhaps in a later call */
};

/*
 * How the objects were released that came through one prefix of a chain: a line, and the lines
 * further in.
 */
struct release_stats {
    uint64_t key;
    uint64_t released;
    const struct stack *release;
    unsigned own;     /* whereabouts, for this line's function */
    unsigned callees; /* likewise, for the function that this line calls */
    unsigned callers; /* how many lines called this line's function */
};

struct helpers {
    GHashTable *passages;  /* a set of struct release_stats, hashed by `key` */
    GHashTable *functions; /* a function at one level of chains -> its passages */
};

struct helpers *helpers_new(void)
{
    return g_memdup2(&(struct helpers){keyed_new(NULL), keyed_lists_new()}, sizeof(struct helpers));
}

void helpers_free(struct helpers *helpers)
{
    g_hash_table_unref(helpers->passages);
    g_hash_table_unref(helpers->functions);
    g_free(helpers);
}

static struct chain chain_of(struct classifier *classifier, const struct stack *stack,
                             const char *type)
{
    int site = classifier_view_call(classifier, stack).site_index;
    const struct ownership *owners = classifier_resolve(classifier, stack);
    uint64_t key = hash_text(0, type);
    struct chain chain = {0};

    for (int i = site; i >= 0 && i < (int)stack->depth && chain.length < LONGEST_CHAIN; i++) {
        const struct frame *first = stack->frames[site];
        if (i > site &&
            ((owners[i].traits & TRAIT_WRAPPER) || (first->script && !stack->frames[i]->script)))
            continue;
        if (i > site && (owners[i].role != ROLE_USER || (first->line && !stack->frames[i]->line)))
            break;
        key = hash_number(key, frame_exact_place(stack->frames[i]));
        chain.indices[chain.length] = i;
        chain.keys[chain.length++] = key;
    }
    return chain;
}

/* The whereabouts of a release within the function of `created`'s frame `index`; 0 if outside. */
static unsigned whereabouts_at(const struct stack *created, int index, const struct stack *release)
{
    const struct frame *own = created->frames[index];
    const struct frame *caller =
        index + 1 < (int)created->depth ? created->frames[index + 1] : NULL;
    unsigned found = 0;

    for (unsigned i = 0; i < release->depth; i++) {
        const struct frame *frame = release->frames[i];
        if (own->function && frame->function == own->function && frame->file == own->file)
            return frame->line < own->line ? EARLIER : INSIDE;
        if (frame == caller)
            found = own->function ? AS_IT_RETURNS : INSIDE;
    }
    return found;
}

static void add_whereabouts(const struct chain *chain, const struct stack *created,
                            const struct stack *release, unsigned *whereabouts)
{
    unsigned owner = 0;
    unsigned found = 0;

    while (owner < chain->length &&
           !(found = whereabouts_at(created, chain->indices[owner], release)))
        owner++;
    for (unsigned level = 0; level < chain->length; level++)
        whereabouts[level] |= !found ? ELSEWHERE : level < owner ? OUTSIDE : found;
}

/* A driver may run a callback within the call that sets it, or later on a thread of its own. */
static bool is_in_callback(struct classifier *classifier, const struct stack *release)
{
    const struct ownership *owners = classifier_resolve(classifier, release);

    for (unsigned i = 0; i < release->depth; i++)
        if (owners[i].role == ROLE_VENDOR && !owners[i].loader && !owners[i].family)
            return true;
    return false;
}

static uint64_t key_of_function(const struct frame *frame, unsigned level)
{
    return hash_text(hash_text(hash_text(level, frame->object), frame->file), frame->function);
}

/* `releases` may be NULL. */
static void learn(struct helpers *helpers, struct classifier *classifier, const struct chain *chain,
                  const struct stack *created, const GPtrArray *releases, uint64_t ended)
{
    unsigned whereabouts[LONGEST_CHAIN] = {0};
    struct release_stats *inner = NULL;

    for (guint i = 0; releases && i < releases->len; i++)
        if (!is_in_callback(classifier, releases->pdata[i]))
            add_whereabouts(chain, created, releases->pdata[i], whereabouts);
    for (unsigned level = 0; level < chain->length; level++) {
        struct release_stats *passage = keyed_get(helpers->passages, chain->keys[level]);
        if (!passage) {
            uint64_t function = key_of_function(created->frames[chain->indices[level]], level);
            passage = g_new0(struct release_stats, 1);
            passage->key = chain->keys[level];
            g_hash_table_add(helpers->passages, passage);
            keyed_append(helpers->functions, function, passage);
            passage->release = ended ? releases->pdata[0] : NULL;
            if (inner)
                inner->callers++;
        }
        passage->released += ended;
        passage->own |= whereabouts[level];
        passage->callees |= level ? whereabouts[level - 1] : 0;
        inner = passage;
    }
}

void helpers_learn(struct helpers *helpers, struct classifier *classifier,
                   const struct object_record *record)
{
    if (!record->ended || !record->last_releases->len)
        return;
    struct chain chain = chain_of(classifier, record->stack, record->type);

    learn(helpers, classifier, &chain, record->stack, record->last_releases, record->ended);
}

void helpers_learn_allocation(struct helpers *helpers, struct classifier *classifier,
                              const struct stack *stack, const GPtrArray *releases)
{
    struct chain chain = chain_of(classifier, stack, NULL);

    learn(helpers, classifier, &chain, stack, releases, 0);
}

/*
 * Whether the function of `line` is a helper. `call` is the passage of its caller on the leak's
 * stack, or NULL if there is none.
 */
static bool is_helper(const struct release_stats *line, const struct release_stats *call)
{
    /* A function may hand its objects to some callers, and keep them for others. */
    if (call && !(call->callees & (OUTSIDE | ELSEWHERE)))
        return false;
    /* If no function of the chain releases, blame moves out only to tell callers apart. */
    return (line->own & OUTSIDE) || ((line->own & ELSEWHERE) && line->callers > (call ? 1 : 0));
}

/*
 * Returns the first level of the chain that is outside both bindings and installed libraries'
 * scripts or, failing that, the first outside bindings.
 */
static unsigned first_own_level(const struct helpers *helpers, const struct judgement *judgement,
                                const struct stack *stack, const struct chain *chain)
{
    int site = view_of_call(judgement, stack).site_index;
    unsigned first = 0;

    for (; first + 1 < chain->length && chain->indices[first] < site; first++) {
        const struct release_stats *line = keyed_get(helpers->passages, chain->keys[first]);
        /* A function in a header that releases its own objects is their owner, so stop there. */
        if (line && line->own == INSIDE &&
            !is_in_binding(judgement, stack->frames[chain->indices[first]]))
            break;
    }
    for (unsigned level = first; level < chain->length; level++) {
        const struct frame *frame = stack->frames[chain->indices[level]];
        if (!frame->script ||
            !(classifier_frame(judgement->policy->classifier, frame).traits & TRAIT_INSTALLED))
            return level;
    }
    return first;
}

struct blame helpers_blame(const struct helpers *helpers, const struct judgement *judgement)
{
    struct chain chain = chain_of(judgement->policy->classifier, judgement->objects->stack,
                                  judgement->objects->type);
    unsigned first = first_own_level(helpers, judgement, judgement->objects->stack, &chain);
    unsigned level = first;
    const struct release_stats *line =
        chain.length ? keyed_get(helpers->passages, chain.keys[level]) : NULL;

    const struct release_stats *call = NULL;

    while (line && level + 1 < chain.length) {
        call = keyed_get(helpers->passages, chain.keys[level + 1]);
        if (!is_helper(line, call) || (level == first && !balance_blames_creation(judgement)))
            break;
        line = call;
        level++;
    }
    return (struct blame){
        .index = chain.length ? chain.indices[level] : -1,
        .helper = level > first,
        .self_contained = line && call && call != line && call->callees == INSIDE,
        .released = line ? line->released : 0,
        .release = line ? line->release : NULL,
    };
}

/*
 * The function to change is one that frees its own memory, or that allocates on several lines. Any
 * other function with several callers only passes their requests on.
 */
const struct frame *helpers_find_requester(const struct helpers *helpers,
                                           const struct judgement *caller,
                                           const struct stack *stack)
{
    struct chain chain = chain_of(caller->policy->classifier, stack, NULL);
    unsigned requester = first_own_level(helpers, caller, stack, &chain);

    if (!chain.length)
        return view_of_call(caller, stack).site;
    for (unsigned level = requester; level + 1 < chain.length; level++) {
        const struct release_stats *line = keyed_get(helpers->passages, chain.keys[level]);
        uint64_t function = key_of_function(stack->frames[chain.indices[level]], level);
        if ((line->own && !(line->own & (OUTSIDE | ELSEWHERE))) ||
            keyed_list(helpers->functions, function)->len > 1)
            break;
        if (line->callers > 1)
            requester = level + 1;
    }
    return stack->frames[chain.indices[requester]];
}
