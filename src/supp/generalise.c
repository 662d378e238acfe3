/* SPDX-License-Identifier: MIT */
#include "supp/generalise.h"

#include "supp/apply.h"
#include "supp/parse.h"
#include "supp/record_index.h"
#include "supp/shapes.h"
#include "util/array.h"
#include "util/text.h"

#include <string.h>

/* Common values of --num-callers. A rule should work at the smallest that it can. */
static const unsigned depths[] = {DEFAULT_CALLERS, 50, 100, MOST_CALLERS};

/* One record, as Valgrind would see it at one depth. */
struct item {
    struct shape_request request;
    const char *vendor;
    const char *api;
    bool like_an_object;             /* the driver keeps an unreleased object in just this way */
    bool of_own_work;                /* the driver's start-up or compiler allocated it */
    unsigned covers;                 /* how many chosen rules match it */
    struct record *as_possibly_lost; /* owned; set only by add_possibly_lost_form() */
};

struct candidate {
    struct shape shape;
    const struct supp_rule *rule;
    GPtrArray *items;
    const char *name;
    guint order;   /* position among the proposed shapes */
    unsigned gain; /* at most this many of its items are still uncovered */
};

struct generaliser {
    struct classifier *classifier;
    const struct generalise_options *options;
    struct supp_set *parsed;
    GPtrArray *noise;  /* of struct item, at full depth */
    GPtrArray *items;  /* `noise`, plus its truncated and possibly lost forms */
    GArray *protected; /* of struct supp_target: the records that no rule may match */
    struct record_index *item_index;
    struct record_index *protected_index;
    struct record_index *object_index; /* of the noise that is like an object */
    GHashTable *tried;                 /* the set of rule bodies already considered */
    GPtrArray *chosen;                 /* of struct candidate */
};

static void item_free(void *data)
{
    g_free(((struct item *)data)->as_possibly_lost);
    g_free(data);
}

static void candidate_free(void *data)
{
    struct candidate *candidate = data;
    g_ptr_array_unref(candidate->items);
    g_free(candidate);
}

/* Returns new targets for the items, each cut to `callers`, or to its own depth if that is 0. */
static GArray *targets_of(const GPtrArray *items, unsigned callers)
{
    GArray *targets = supp_targets_new();

    FOR_EACH(const struct item, item, items)
        supp_targets_add(targets, item->request.record, item->request.stack,
                         callers ? callers : item->request.callers);
    return targets;
}

/*
 * A frame without an object in a text log could match any obj: line. The user's frames are in no
 * driver, so this gives them a placeholder object.
 */
static const struct stack *with_program_named(struct classifier *classifier,
                                              const struct stack *stack)
{
    const struct ownership *owners = classifier_resolve(classifier, stack);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();

    for (unsigned i = 0; i < stack->depth; i++) {
        struct frame frame = *stack->frames[i];
        if (!frame.object && owners[i].role == ROLE_USER)
            frame.object = "(the program)";
        g_ptr_array_add(frames, (void *)frame_intern(&frame));
    }
    return stack_intern((void *)frames->pdata, frames->len);
}

/* A program that was stopped cannot show whether a block that its driver lost is an object. */
static bool is_unsettled(const struct record *record, const struct view *view)
{
    return record->leak == LEAK_DEFINITE && view->role == ROLE_VENDOR &&
           process_was_stopped(record_process(record)) && !view_makes_no_object(view) &&
           !view_is_drivers_own_work(view);
}

bool supp_is_noise(const struct finding *finding, const struct record *record,
                   const struct view *view, bool clean)
{
    enum verdict verdict = (finding->holder ? finding->holder : finding)->verdict;

    if (verdict == VERDICT_SUSPECT || (verdict == VERDICT_VENDOR && is_unsettled(record, view)))
        return clean;
    return verdict == VERDICT_VENDOR || verdict == VERDICT_SYSTEM;
}

static void add_record(struct generaliser *g, const struct finding *finding,
                       const struct record *record)
{
    const struct generalise_options *options = g->options;
    struct view view = classifier_view(g->classifier, record->stack);
    struct item item = {
        .request = {record, supp_plain_stack(g->classifier, record->stack), MOST_CALLERS,
                    options->clean, options->portable},
        .vendor = finding->vendor ? finding->vendor : "system",
        .api = view.api,
        .like_an_object = record->leak && (view.actor_traits & TRAIT_KEEPS_OBJECTS) &&
                          !(view.actor_traits & TRAIT_COMPILER) &&
                          !(view.leaf_traits & TRAIT_INTERNAL),
        .of_own_work = view_is_drivers_own_work(&view) && !(view.leaf_traits & TRAIT_INTERNAL),
    };

    if (record->suppressed_by || record->fault == FAULT_CRASH)
        return;
    if (!supp_is_noise(finding, record, &view, options->clean)) {
        const struct stack *stack = with_program_named(g->classifier, item.request.stack);
        supp_targets_add(g->protected, record, stack, MOST_CALLERS);
        supp_targets_add(g->protected, record, stack, DEFAULT_CALLERS);
    } else {
        g_ptr_array_add(g->noise, g_memdup2(&item, sizeof item));
    }
}

/*
 * Adds a copy of the item as possibly lost, which Valgrind shows by default. Another run may have
 * it so: a stray value may point into a lost block, or a stale pointer to the start of a reachable
 * block may be overwritten.
 */
static void add_possibly_lost_form(struct generaliser *g, struct item item)
{
    item.as_possibly_lost = g_memdup2(item.request.record, sizeof *item.as_possibly_lost);
    item.as_possibly_lost->leak = LEAK_POSSIBLE;
    item.request.record = item.as_possibly_lost;
    item.request.callers = DEFAULT_CALLERS;
    item.request.is_hypothetical = true;
    g_ptr_array_add(g->items, g_memdup2(&item, sizeof item));
}

static void add_item(struct generaliser *g, struct item *whole)
{
    enum leak_kind leak = whole->request.record->leak;
    struct item cut = *whole;

    g_ptr_array_add(g->noise, whole);
    g_ptr_array_add(g->items, whole);
    /* What Valgrind shows by default must also be covered at its default depth. */
    cut.request.callers = depths[leak == LEAK_REACHABLE || leak == LEAK_INDIRECT];
    if (cut.request.stack->depth > cut.request.callers)
        g_ptr_array_add(g->items, g_memdup2(&cut, sizeof cut));
    if (leak && leak != LEAK_POSSIBLE && whole->of_own_work)
        add_possibly_lost_form(g, *whole);
}

/* Makes items of the noise, less what the existing rules cover. */
static void make_items(struct generaliser *g)
{
    const struct supp_set *existing = g->options->existing;
    g_autoptr(GPtrArray) all = g->noise;
    g_autoptr(GArray) targets = targets_of(all, 0);
    g_autofree const struct supp_rule **covering =
        existing ? supp_first_matches(existing->rules, targets, DOUBT_IS_MISS) : NULL;

    g->noise = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        if (covering && covering[i])
            g_free(all->pdata[i]);
        else
            add_item(g, all->pdata[i]);
    }
}

static void make_indexes(struct generaliser *g)
{
    g_autoptr(GArray) items = targets_of(g->items, 0);
    g_autoptr(GArray) objects = supp_targets_new();

    FOR_EACH(const struct item, item, g->noise)
        if (item->like_an_object)
            supp_targets_add(objects, item->request.record, item->request.stack, MOST_CALLERS);
    g->item_index = record_index_new(items);
    g->protected_index = record_index_new(g->protected);
    g->object_index = record_index_new(objects);
}

/*
 * glibc's ld.so reads a little past a short RUNPATH, and whether Memcheck reports that depends on
 * where the string lies in the heap. The tracker shifts the heap, so a plain run may show the error
 * although the tracked run did not.
 */
static void add_runpath_overread(struct generaliser *g, struct record *record)
{
    const struct frame *frames[] = {
        frame_intern(&(struct frame){.ip = 1, .object = "/ld-linux.so", .name = "strncmp"}),
        frame_intern(&(struct frame){.ip = 2, .object = "/ld-linux.so", .name = "is_dst"}),
    };

    *record = (struct record){.kind = KIND_INVALID_READ,
                              .kind_name = intern(kind_name(KIND_INVALID_READ)),
                              .rule_kind = intern("Addr8"),
                              .fault = FAULT_ACCESS,
                              .stack = stack_intern(frames, G_N_ELEMENTS(frames))};
    add_record(g, &(struct finding){.verdict = VERDICT_VENDOR, .vendor = intern("loader")}, record);
}

/* Parses the shape's text, so that the safety check sees the rule as Valgrind will read it. */
static const struct supp_rule *parse_shape(struct generaliser *g, const struct shape *shape)
{
    g_autofree char *text = g_strdup_printf("{\nname\n%s}\n", shape->body);
    guint before = g->parsed->rules->len;

    supp_read_text(g->parsed, "generated", text, strlen(text));
    return g->parsed->rules->len == before + 1 ? g->parsed->rules->pdata[before] : NULL;
}

static bool is_safe(const struct generaliser *g, const struct shape *shape,
                    const struct supp_rule *rule)
{
    /*
     * An OpenCL driver may allocate through another API's library, whose rule would hide objects.
     */
    return !record_index_any(g->protected_index, rule, DOUBT_IS_MATCH) &&
           !(shape->of_other_api && record_index_any(g->object_index, rule, DOUBT_IS_MISS));
}

/* Returns NULL if the shape was tried before, or is not safe. */
static struct candidate *consider(struct generaliser *g, const struct shape *shape, guint order)
{
    const struct supp_rule *rule =
        g_hash_table_add(g->tried, (void *)shape->body) ? parse_shape(g, shape) : NULL;

    if (!rule || !is_safe(g, shape, rule))
        return NULL;
    g_autoptr(GArray) found = record_index_all(g->item_index, rule, DOUBT_IS_MISS);
    struct candidate candidate = {*shape, rule, g_ptr_array_new(), NULL, order, found->len};
    for (guint i = 0; i < found->len; i++)
        g_ptr_array_add(candidate.items, g->items->pdata[g_array_index(found, guint, i)]);
    return g_memdup2(&candidate, sizeof candidate);
}

static unsigned gain_of(const struct candidate *candidate)
{
    unsigned gain = 0;
    FOR_EACH(const struct item, item, candidate->items)
        gain += !item->covers;
    return gain;
}

static int by_promise(gconstpointer left, gconstpointer right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    ORDER_BY(COMPARE(b->gain, a->gain));
    return COMPARE(a->order, b->order);
}

/* Greedy set cover. Gains only fall, so the first candidate is the best if its gain is current. */
static void choose_greedily(struct generaliser *g, GTree *queue)
{
    for (GTreeNode *first; (first = g_tree_node_first(queue));) {
        struct candidate *candidate = g_tree_node_key(first);
        unsigned promised = candidate->gain;
        g_tree_remove(queue, candidate);
        candidate->gain = gain_of(candidate);
        if (!candidate->gain) {
            candidate_free(candidate);
        } else if (candidate->gain < promised) {
            g_tree_insert(queue, candidate, NULL);
        } else {
            FOR_EACH(struct item, item, candidate->items)
                item->covers++;
            g_ptr_array_add(g->chosen, candidate);
        }
    }
}

static void choose_from_tier(struct generaliser *g, enum shape_tier tier)
{
    g_autoptr(GTree) queue = g_tree_new(by_promise);
    g_autoptr(GArray) shapes = g_array_new(FALSE, FALSE, sizeof(struct shape));

    FOR_EACH(const struct item, item, g->items)
        if (!item->covers)
            shapes_propose(g->classifier, &item->request, tier, shapes);
    for (guint i = 0; i < shapes->len; i++) {
        struct candidate *candidate = consider(g, &g_array_index(shapes, struct shape, i), i);
        if (candidate)
            g_tree_insert(queue, candidate, NULL);
    }
    choose_greedily(g, queue);
}

/* A later, broader rule may have taken over all that an earlier one was chosen for. */
static void drop_superseded(struct generaliser *g)
{
    for (guint i = g->chosen->len; i-- > 0;) {
        const struct candidate *candidate = g->chosen->pdata[i];
        bool needed = false;
        FOR_EACH(const struct item, item, candidate->items)
            needed |= item->covers == 1;
        if (needed)
            continue;
        FOR_EACH(struct item, item, candidate->items)
            item->covers--;
        g_ptr_array_remove_index(g->chosen, i);
    }
}

/* The shape's owner if it has one, or else the vendor of most of its items, by majority vote. */
static const char *vendor_of(const struct candidate *candidate)
{
    const char *leader = NULL;
    unsigned lead = 0;

    if (candidate->shape.owner)
        return candidate->shape.owner;

    FOR_EACH(const struct item, item, candidate->items) {
        if (!lead)
            leader = item->vendor;
        lead = strcmp(item->vendor, leader) == 0 ? lead + 1 : lead - 1;
    }
    return leader;
}

static int by_name(gconstpointer left, gconstpointer right)
{
    const struct candidate *a = SORTED(left);
    const struct candidate *b = SORTED(right);

    ORDER_BY(strcmp(a->name, b->name));
    return strcmp(a->shape.body, b->shape.body);
}

static void write_rule(const struct candidate *candidate, unsigned namesakes, GString *out)
{
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_auto(GStrv) lines = g_strsplit(candidate->shape.body, "\n", -1);

    FOR_EACH(const struct item, item, candidate->items) {
        array_add_once(kinds, item->request.record->kind_name);
        if (item->api)
            array_add_once(calls, item->api);
    }
    array_sort_texts(kinds);
    array_sort_texts(calls);
    g_string_append_c(out, '\n');
    text_line(out, "# %s: %s.", vendor_of(candidate), candidate->shape.reason);
    g_string_append(out, "# Covered");
    FOR_EACH(const char, kind, kinds)
        text_printf(out, "%s %s", kind == kinds->pdata[0] ? "" : ",", kind);
    FOR_EACH(const char, call, calls)
        text_printf(out, "%s %s", call == calls->pdata[0] ? " under" : ",", call);
    g_string_append(out, ".\n{\n");
    text_printf(out, "   %s", candidate->name);
    if (namesakes)
        g_string_append_printf(out, "-%u", namesakes + 1);
    for (char **line = lines; **line; line++)
        g_string_append_printf(out, "\n   %s", *line);
    g_string_append(out, "\n}\n");
}

static unsigned callers_needed(const struct generaliser *g)
{
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    guint settled = 0; /* so many items are matched at this depth or a lesser one */

    FOR_EACH(const struct candidate, candidate, g->chosen)
        g_ptr_array_add(rules, (void *)candidate->rule);
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(depths); i++) {
        g_autoptr(GArray) targets = targets_of(g->noise, depths[i]);
        g_autofree const struct supp_rule **matching =
            supp_first_matches(rules, targets, DOUBT_IS_MISS);
        while (settled < g->noise->len &&
               (matching[settled] || !((struct item *)g->noise->pdata[settled])->covers))
            settled++;
        if (settled == g->noise->len)
            return depths[i];
    }
    return MOST_CALLERS;
}

static void write_file(const struct generaliser *g, const struct report *report, GString *out)
{
    const struct candidate *previous = NULL;
    unsigned namesakes = 0;

    g_string_append(
        out, "# Valgrind suppressions for noise that is not the program's, written by vgcl.\n");
    for (guint i = 0; i < report->drivers->len; i++) {
        const struct driver *driver = &g_array_index(report->drivers, struct driver, i);
        if (driver->platform && driver->version)
            text_line(out, "# Driver: %s %s", driver->platform, driver->version);
    }
    if (report->valgrind_version)
        text_line(out, "# Made from a run of Valgrind %s.", report->valgrind_version);
    text_line(out, "# Valgrind options that it needs: --keep-debuginfo=yes --num-callers=%u",
              callers_needed(g));

    FOR_EACH(struct candidate, candidate, g->chosen)
        candidate->name = intern_printf("%s-%s", vendor_of(candidate), candidate->shape.name);
    g_ptr_array_sort(g->chosen, by_name);
    FOR_EACH(const struct candidate, candidate, g->chosen) {
        namesakes = previous && previous->name == candidate->name ? namesakes + 1 : 0;
        write_rule(candidate, namesakes, out);
        previous = candidate;
    }
}

static struct generalise_result sum_up(const struct generaliser *g)
{
    struct generalise_result result = {.rules = g->chosen->len};

    FOR_EACH(const struct item, item, g->noise) {
        *(item->covers ? &result.covered : &result.left) += item->request.record->tally.records;
        for (unsigned i = 0; !item->covers && i < item->request.stack->depth; i++)
            result.wanted_symbols |= frame_lacks_symbol(item->request.stack->frames[i]) ||
                                     !item->request.stack->frames[i]->object;
    }
    return result;
}

struct generalise_result supp_generalise(const struct report *report, struct classifier *classifier,
                                         const struct generalise_options *options, GString *out)
{
    struct generaliser g = {
        .classifier = classifier,
        .options = options,
        .parsed = supp_set_new(),
        .noise = g_ptr_array_new(),
        .items = g_ptr_array_new_with_free_func(item_free),
        .protected = supp_targets_new(),
        .tried = g_hash_table_new(NULL, NULL),
        .chosen = g_ptr_array_new_with_free_func(candidate_free),
    };
    struct record overread;

    FOR_EACH(const struct finding, finding, report->findings)
        FOR_EACH(const struct record, record, finding->evidence.records)
            add_record(&g, finding, record);
    if (report->tracked && report->drivers->len)
        add_runpath_overread(&g, &overread);
    make_items(&g);
    make_indexes(&g);
    for (enum shape_tier tier = 0; tier < TIER_COUNT; tier++)
        choose_from_tier(&g, tier);
    drop_superseded(&g);
    write_file(&g, report, out);
    struct generalise_result result = sum_up(&g);

    g_ptr_array_unref(g.chosen);
    g_hash_table_unref(g.tried);
    record_index_free(g.object_index);
    record_index_free(g.protected_index);
    record_index_free(g.item_index);
    g_array_unref(g.protected);
    g_ptr_array_unref(g.items);
    g_ptr_array_unref(g.noise);
    supp_set_free(g.parsed);
    return result;
}
