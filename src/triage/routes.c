/* SPDX-License-Identifier: MIT */
/* Records each finding's routes, and its aspects (what went wrong), for reports and baselines. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

/* The most frames in a route, which must reach from a helper's line out to the site. */
#define LONGEST_ROUTE 48
#define RETAIN_CALLERS 2
#define PAIR_CALLERS 1

static int index_of_line(const struct stack *stack, const struct frame *line)
{
    for (unsigned i = 0; stack && line && i < stack->depth; i++)
        if (stack->frames[i]->place == line->place)
            return (int)i;
    return -1;
}

static bool has_line(const struct frame *const *frames, unsigned count, const struct frame *line)
{
    while (count--)
        if (frames[count]->place == line->place)
            return true;
    return false;
}

/*
 * Adds the stack's route to the member's finding. Returns false if the stack does not pass through
 * the line where routes start. `known` holds the routes so far.
 */
static bool add_route(GHashTable *known, const struct judgement *member, const struct stack *stack,
                      struct route part)
{
    struct classifier *classifier = member->policy->classifier;
    struct finding *finding = member->finding;
    const struct frame *made_at = finding->identity.made_at;
    int start = index_of_line(stack, member->diagnostic ? member->site
                                     : made_at          ? made_at
                                                        : finding->site);

    if (start < 0)
        return false;
    const struct ownership *owners = classifier_resolve(classifier, stack);
    const struct frame *frames[LONGEST_ROUTE] = {stack->frames[start]};
    uint64_t key = hash_number((uintptr_t)finding, frames[0]->place);
    unsigned depth = 1;
    unsigned site = made_at ? LONGEST_ROUTE : 0;

    for (unsigned i = (unsigned)start + 1;
         i < stack->depth && depth < MIN(site + 1 + ROUTE_CALLERS, LONGEST_ROUTE); i++) {
        const struct frame *frame = stack->frames[i];
        /* How deep a recursion went does not make another route. */
        if (owners[i].role != ROLE_USER || (owners[i].traits & TRAIT_WRAPPER) ||
            (frames[0]->line && !frame->line && (owners[i].traits & TRAIT_INSTALLED)) ||
            has_line(frames, depth, frame))
            continue;
        if (finding->site && frame->place == finding->site->place)
            site = depth;
        key = hash_number(key, frame_exact_place(frame));
        frames[depth++] = frame;
    }
    struct route *route = keyed_get(known, key);
    if (!route) {
        route = g_new(struct route, 1);
        *route = (struct route){.stack = stack_intern(frames, depth),
                                .site = MIN(site, depth - 1),
                                .self_contained = true};
        keyed_put(known, key, route);
        g_ptr_array_add(finding->identity.routes, route);
    }
    route->count += part.count;
    route->size = MAX(route->size, part.size);
    route->self_contained &= part.self_contained;
    return true;
}

/* Whether the function that misused a block also had it allocated, within the same call. */
static bool misuses_own_block(const struct judgement *judgement)
{
    const struct record *record = judgement->record;
    const struct detail *block = record_detail(record, DETAIL_ALLOCATED);
    int site = judgement->view.site_index;

    if (!block || !block->stack || site < 0 || judgement->view.site != judgement->site)
        return false;
    unsigned callers = record->stack->depth - (unsigned)site - 1;
    return callers < block->stack->depth &&
           stack_shared_callers(record->stack, block->stack) >= callers &&
           block->stack->frames[block->stack->depth - callers - 1]->function ==
               judgement->site->function;
}

/* The site of an error may be where its block was allocated, or its value came from. */
static void add_record_route(GHashTable *known, const struct judgement *judgement)
{
    const struct record *record = judgement->record;
    const struct route part = {.count = record->tally.count,
                               .size = record->tally.bytes / MAX(record->tally.count, 1),
                               .self_contained = misuses_own_block(judgement)};
    bool found = false;

    for (unsigned i = 0; !found && i <= record->detail_count; i++)
        found = add_route(known, judgement, i ? record->details[i - 1].stack : record->stack, part);
}

/* The aspect for a retain. It names the callers too, since the retain may be in a helper. */
static const char *describe_retain(struct classifier *classifier, const struct stack *stack)
{
    int site = classifier_view_call(classifier, stack).site_index;
    const struct ownership *owners = classifier_resolve(classifier, stack);
    g_autoptr(GString) text = g_string_new("retain");

    for (int i = site, taken = 0; i >= 0 && i < (int)stack->depth && taken <= RETAIN_CALLERS; i++)
        if (stack->frames[i]->plain_name && owners[i].role == ROLE_USER &&
            !(owners[i].traits & TRAIT_WRAPPER))
            g_string_append_printf(text, " %s %s", taken++ ? "from" : "in",
                                   stack->frames[i]->plain_name);
    return intern(text->str);
}

/*
 * A lost C++ object is one finding, so its aspects count the lines that made each type of handle.
 */
static void add_holding(GHashTable *known, const struct judgement *handles)
{
    const char *name = handles->objects->type;
    uint64_t type = hash_text((uintptr_t)handles->finding, name);
    unsigned lines = GPOINTER_TO_UINT(keyed_get(known, type)) + 1;

    if (!keyed_put(known, hash_number(type, frame_place(handles->view.site)), NULL))
        return;
    keyed_put(known, type, GUINT_TO_POINTER(lines));
    g_ptr_array_add(handles->finding->identity.aspects,
                    (void *)intern_printf(ASPECT_HOLDS "%s %u", name, lines));
}

static void trace_objects(GHashTable *known, const struct judgement *judgement)
{
    const struct object_record *record = judgement->objects;
    struct classifier *classifier = judgement->policy->classifier;
    struct finding *finding = judgement->finding;
    const struct references *references = &finding->references;

    add_route(known, judgement, record->stack,
              (struct route){.count = record->count,
                             .size = record->bytes / MAX(record->count, 1),
                             .self_contained = judgement->blame.self_contained});
    if (judgement->edge.reason == EDGE_HANDLE_IN_LOST_OBJECT)
        add_holding(known, judgement);
    if (record->kernel)
        g_ptr_array_add(
            finding->identity.aspects,
            (void *)intern_printf(ASPECT_ARGUMENT "%d of %s", record->argument, record->kernel));
    if (record != finding->evidence.objects->pdata[0])
        return;
    FOR_EACH(const struct stack, stack, references->handed_on)
        g_ptr_array_add(finding->identity.aspects, (void *)describe_retain(classifier, stack));
    if (!(references->unmatched->len + references->handed_on->len) ||
        references->creation_unmatched)
        g_ptr_array_add(finding->identity.aspects, (void *)intern(finding->kind_name));
    if (references->unmatched->len)
        FOR_EACH(const struct stack, stack, references->unmatched_stacks)
            g_ptr_array_add(finding->identity.aspects, (void *)describe_retain(classifier, stack));
}

/* A key for the call's line and those of its nearest callers. */
static uint64_t key_of_call(const struct judgement *judgement, const struct stack *stack)
{
    int site = classifier_view_call(judgement->policy->classifier, stack).site_index;
    uint64_t key = 0;

    for (int i = site; i >= 0 && i < (int)stack->depth && i <= site + PAIR_CALLERS; i++)
        key = hash_number(key, frame_place(stack->frames[i]));
    return key;
}

/* Many pairs of calls may be one finding, so its aspects count the pairs of each sort. */
static void add_pair(GHashTable *known, const struct judgement *pair)
{
    const struct diagnostic *diagnostic = pair->diagnostic;
    const char *name = intern_printf("%s with %s", participant_name(&diagnostic->own),
                                     participant_name(&diagnostic->other));
    uint64_t sort = hash_text((uintptr_t)pair->finding, name);
    uint64_t key = hash_number(hash_number(sort, key_of_call(pair, diagnostic->stack)),
                               key_of_call(pair, diagnostic->other_stack));
    unsigned pairs = GPOINTER_TO_UINT(keyed_get(known, sort)) + 1;

    if (!keyed_put(known, key, NULL))
        return;
    keyed_put(known, sort, GUINT_TO_POINTER(pairs));
    g_ptr_array_add(pair->finding->identity.aspects, (void *)intern_printf("%s %u", name, pairs));
}

/* Only pairs, failed calls and diagnostics about a kernel have routes in baselines. */
static void trace_diagnostic(GHashTable *known, const struct judgement *judgement)
{
    const struct diagnostic *diagnostic = judgement->diagnostic;

    if (diagnostic->other_stack)
        add_pair(known, judgement);
    else if (diagnostic->diagnosis == DIAGNOSIS_CALL_FAILED)
        g_ptr_array_add(judgement->finding->identity.aspects,
                        (void *)intern_printf("status %d", (int)diagnostic->number));
    else if (!judgement->finding->kernel)
        return;
    add_route(known, judgement, diagnostic->stack, (struct route){.count = diagnostic->count});
}

/*
 * Returns the record's aspect, or NULL. Leaks and uninitialised values have none, because their
 * kind varies with the heap and the compiler.
 */
static const char *aspect_of(const struct record *record)
{
    const struct detail *freed = record_detail(record, DETAIL_FREED);

    if ((record->fault != FAULT_ACCESS && record->fault != FAULT_FREE) ||
        record->kind == KIND_CLIENT_CHECK)
        return NULL;
    return intern_printf("%s%s", record->kind_name,
                         freed && freed->position == POSITION_INSIDE ? ASPECT_FREED : "");
}

static void trace(GHashTable *known, struct finding *finding, const GPtrArray *members)
{
    struct identity *identity = &finding->identity;

    FOR_EACH(const struct judgement, member, members) {
        if (member->diagnostic)
            trace_diagnostic(known, member);
        if (member->objects && finding->evidence.objects->len)
            trace_objects(known, member);
        if (!member->record || is_duplicate_evidence(member))
            continue;
        add_record_route(known, member);
        if (aspect_of(member->record))
            g_ptr_array_add(identity->aspects, (void *)aspect_of(member->record));
    }
    /*
     * Records that only repeat a fault depend on timing, so they give routes only as a last resort.
     */
    if (!identity->routes->len)
        FOR_EACH(const struct judgement, member, members)
            if (member->record)
                add_record_route(known, member);
    g_ptr_array_sort(identity->routes, route_order);
    array_sort_distinct(identity->aspects);
}

void trace_routes(const struct triage *triage)
{
    g_autoptr(GHashTable) known = keyed_new(NULL);
    const GPtrArray *lists[] = {triage->report->findings, triage->report->live};

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        FOR_EACH(struct finding, finding, lists[i])
            if (finding_selected(finding, VERDICTS_OF_THE_USER))
                trace(known, finding, members_of(triage, finding));
}
