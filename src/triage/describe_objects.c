/* SPDX-License-Identifier: MIT */
/* Describes a finding about objects that the tracker saw. */
#include "triage/objects.h"

#include "model/object_type.h"
#include "triage/balance.h"
#include "triage/bindings.h"
#include "triage/trend.h"
#include "util/array.h"
#include "util/keyed.h"
#include "util/text.h"

#define MOST_RETAIN_STACKS 3
#define GIVEN_UP "The program had already given up its last reference."

static const struct outcome_words {
    enum kind kind;
    const char *predicate;
    const char *reason;
    const char *advice;
} outcome_words[] = {
    [OUTCOME_UNRELEASED] = {KIND_UNRELEASED_OBJECT, "never released",
                            "The program still held a reference when it exited.", NULL},
    [OUTCOME_LIVE] = {KIND_LIVE_OBJECT, "alive",
                      "The program had not reached its end, so these are not leaks.", NULL},
    [OUTCOME_PILED_UP] = {KIND_OBJECT_GROWTH, "piled up",
                          "More and more of these were alive for as long as the program ran.",
                          "release each as soon as it is no longer needed"},
    [OUTCOME_OVER_RELEASED] = {KIND_OVER_RELEASE, "released once too often", GIVEN_UP,
                               "remove one release, or retain the handle where it is copied"},
    [OUTCOME_USED_AFTER_RELEASE] = {KIND_USE_AFTER_RELEASE, "used after the last release", GIVEN_UP,
                                    "release the object only after its last use"},
};

/* The objects of one line, or of all a finding's lines. */
struct sum {
    const struct judgement *first;
    uint64_t count;
    uint64_t bytes;
    uint64_t released; /* objects from the same lines that were released */
};

static const struct object_words *words_of(const struct object_record *record)
{
    return object_type_words(object_type_named(record->type));
}

static bool is_never_unmapped(const struct object_record *record)
{
    return outcome_of(record) == OUTCOME_UNRELEASED &&
           object_type_named(record->type) == TYPE_MAPPING;
}

static const char *summarise(const struct sum *sum)
{
    const struct object_record *record = sum->first->objects;
    uint64_t total = sum->count + (outcome_of(record) == OUTCOME_UNRELEASED ? sum->released : 0);
    g_autoptr(GString) text = g_string_new(NULL);

    if (total > sum->count)
        g_string_printf(text, "%s of ", text_count(sum->count).text);
    g_string_append_printf(
        text, "%s %s%s %s", text_count(total).text, words_of(record)->noun, text_plural(total),
        is_never_unmapped(record) ? "never unmapped" : outcome_words[outcome_of(record)].predicate);
    if (sum->bytes)
        g_string_append_printf(text, " (%s)", text_size(sum->bytes).text);
    return intern(text->str);
}

/* A runtime may run the program on stacks that cannot be unwound, or in code that has no lines. */
static bool hides_callers(const struct judgement *member)
{
    const struct view *view = &member->view;
    bool ends_in_script = view->stack->depth && view->stack->frames[view->stack->depth - 1]->script;

    return (view->cut && !ends_in_script &&
            (int)view->stack->depth - member->blame.index <= ROUTE_CALLERS) ||
           (view->interpreter && member->site && !member->site->line);
}

static void add_member(struct sum *sum, const struct judgement *member)
{
    const struct object_record *record = member->objects;
    struct finding *finding = member->finding;
    struct growth *growth = &finding->growth;
    struct trend trend = trend_of_objects(record->samples);
    bool has_piled_up = outcome_of(record) == OUTCOME_PILED_UP;

    g_ptr_array_add(finding->evidence.objects, (void *)record);
    sum->count += has_piled_up ? trend.peak : record->count;
    sum->bytes += has_piled_up ? record->most_bytes : record->bytes;
    if (trend.per_minute > growth->per_minute) {
        g_array_set_size(growth->samples, 0);
        g_array_append_vals(growth->samples, record->samples->data, record->samples->len);
    }
    growth->per_minute += trend.per_minute;
    finding->identity.is_cut |= hides_callers(member);
    growth->ended &= has_piled_up && record->tracking->exited;
}

/* Returns a new array of struct sum, one for each line, in the members' order. */
static GPtrArray *sum_lines(const GPtrArray *members)
{
    GPtrArray *sums = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_line = keyed_new(NULL);

    FOR_EACH(const struct judgement, member, members) {
        if (!member->objects)
            continue;
        struct sum *sum = keyed_get(by_line, key_of_line(member));
        if (!sum) {
            sum = g_memdup2(&(struct sum){member, .released = member->blame.released}, sizeof *sum);
            keyed_put(by_line, key_of_line(member), sum);
            g_ptr_array_add(sums, sum);
        }
        add_member(sum, member);
    }
    return sums;
}

/* An interpreter frees what is left at its exit, when no line of the script is running. */
static bool is_called_by_interpreter(const struct judgement *lead)
{
    const struct stack *stack = lead->objects->stack;
    const struct ownership *owners = classifier_resolve(lead->policy->classifier, stack);
    unsigned at = 0;

    while (at < stack->depth && owners[at].role != ROLE_USER && owners[at].role != ROLE_RUNTIME)
        at++;
    return at < stack->depth && owners[at].role == ROLE_RUNTIME && lead->site && !lead->site->line;
}

static void describe_misuse(const struct judgement *lead)
{
    const struct object_record *record = lead->objects;
    struct finding *finding = lead->finding;
    const struct frame *created = view_of_call(lead, record->created).site;

    finding->identity.fault_class = CLASS_ACCESS;
    finding->identity.callee = NULL;
    if (record->uncertain)
        finding->reason = "The handle was released, unless an untracked extension has reused it.";
    if (record->kernel) {
        finding->kernel = record->kernel;
        finding->argument = (struct argument){true, record->argument, NULL};
        finding->summary = intern_printf("%s, as argument %d of kernel %s", finding->summary,
                                         record->argument, record->kernel);
        finding->advice = "set the argument again, or release the object only after its last use";
    }
    show_related(lead, RELATION_RELEASE, "last released", record->released);
    show_related(lead, RELATION_CREATION, "created", record->created);
    if (!is_called_by_interpreter(lead) || !created || !created->line)
        return;
    finding->site = created;
    finding->reason = intern_printf(
        "%s The interpreter gave no line for this call, so this is where the object was created.",
        finding->reason);
}

static void describe_leak(const struct judgement *lead)
{
    const struct blame *blame = &lead->blame;
    struct finding *finding = lead->finding;
    const struct references *references = &finding->references;
    const char *release = words_of(lead->objects)->release;

    finding->advice = intern_printf("call %s once for each", release);
    if (blame->release) {
        show_related(lead, RELATION_RELEASE, "others from this line were released", blame->release);
        finding->advice = intern_printf("find the path that skips %s, such as an early return%s",
                                        release, blame->helper ? " here or in the helper" : "");
    } else if (blame->helper) {
        finding->advice = "release what this call makes, as the helper's other callers do; if it "
                          "failed, the helper has to";
        finding->reason =
            "Other objects from the same helper are released outside it, so its callers own them.";
    }
    if (references->has_copy)
        finding->advice = "destroy the copy of the handle's holder, or else make that class "
                          "release its handle when it is destroyed or assigned to";
    else if (references->unmatched->len && !references_blame_creation(references))
        finding->advice = intern_printf("call %s for the retain too, or remove it", release);
    else if (references->unmatched->len || references->uncounted)
        finding->advice =
            intern_printf("call %s once for the creation and once for each retain", release);

    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    FOR_EACH(const struct stack, stack, references->unmatched_stacks)
        if (shown->len < MOST_RETAIN_STACKS)
            array_add_once(shown, stack);
    FOR_EACH(const struct stack, stack, shown)
        show_related(lead, RELATION_RETAIN, "retained", stack);
}

/* Deleting the C++ object releases the handles, so its line is the one to fix. */
static void describe_lost_object(const struct judgement *lead, const GPtrArray *sums)
{
    const struct judgement *object = lead->edge.to;
    struct finding *finding = lead->finding;

    finding->site = object->site;
    finding->identity.callee = intern("operator");
    finding->reason = "A C++ object that holds the handle was never deleted.";
    finding->advice = "delete the object that this line allocates";
    show_related(object, RELATION_ALLOCATION, "inside an object allocated", object->record->stack);
    FOR_EACH(const struct sum, sum, sums)
        if (sum->first != lead)
            show_related(sum->first, RELATION_CREATION,
                         intern_printf("and %s, created", summarise(sum)),
                         sum->first->objects->stack);
}

static void describe_own_line(const struct judgement *lead, const GPtrArray *members)
{
    const struct object_record *record = lead->objects;
    struct finding *finding = lead->finding;

    finding->identity.made_at = lead->site != lead->view.site ? lead->view.site : NULL;
    FOR_EACH(const struct judgement, member, members)
        if (member->objects && member->objects->state == OBJECT_ALIVE)
            balance_references(member, &finding->references);
    balance_conclude(&finding->references);
    if (lead->blame.constructs_holder) {
        finding->reason = "A C++ object that holds the handle was never destroyed.";
        finding->advice = "destroy the object that this line constructs, or else make its class "
                          "release what the constructor creates";
        g_ptr_array_set_size(finding->references.retains, 0);
        g_ptr_array_set_size(finding->references.unmatched, 0);
    } else if (outcome_of(record) == OUTCOME_UNRELEASED)
        describe_leak(lead);
    else if (record->released)
        describe_misuse(lead);
    else /* The process was stopped, and may have been about to release any of the retains. */
        g_ptr_array_set_size(finding->references.unmatched, 0);
}

void describe_objects(const struct triage *triage, const struct judgement *lead)
{
    const struct object_record *record = lead->objects;
    const struct outcome_words *words = &outcome_words[outcome_of(record)];
    struct finding *finding = lead->finding;
    bool is_in_object = lead->edge.reason == EDGE_HANDLE_IN_LOST_OBJECT;
    struct sum total = {.first = lead};

    finding->growth.ended = true;
    g_autoptr(GPtrArray) sums = sum_lines(members_of(triage, finding));
    for (guint i = 0; i < (is_in_object ? 1 : sums->len); i++) {
        const struct sum *sum = sums->pdata[i];
        total.count += sum->count;
        total.bytes += sum->bytes;
        total.released += sum->released;
    }
    finding_set_kind(finding, is_never_unmapped(record) ? KIND_UNMAPPED_REGION : words->kind);
    finding->tally = (struct tally){.count = total.count, .bytes = total.bytes};
    finding->released = total.released;
    finding->summary = intern_printf("%s%s", summarise(&total),
                                     finding->growth.ended ? ", and were released in the end" : "");
    finding->reason = words->reason;
    finding->advice = words->advice;
    finding->api = record->api;
    finding->object_type = record->type;
    finding->site = lead->site;
    finding->identity.fault_class = CLASS_LEAK;
    finding->identity.callee = CALLEE_OPENCL;
    finding->identity.plain_site = lead->view.interpreter;
    /*
     * Older baselines have the innermost wrapper as the site if a stack ended in wrappers, as cgo's
     * did.
     */
    if (!lead->view.interpreter && lead->view.entry >= 0 &&
        lead->view.entry != lead->view.site_index)
        finding->identity.plain_site = lead->view.stack->frames[lead->view.entry];
    show_stack(lead, record->stack);
    if (is_in_object)
        describe_lost_object(lead, sums);
    else
        describe_own_line(lead, members_of(triage, finding));
    if (lead->ignore_rule) {
        finding->identity.fault_class = "ignored";
        finding->waiver.ignore_rule = lead->ignore_rule;
        finding->reason = "An ignore rule covers these objects.";
        finding->advice = NULL;
    }
}
