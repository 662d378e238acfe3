/* SPDX-License-Identifier: MIT */
/* The faults that rewritten kernels recorded. Each line of a kernel is one finding. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

#define MOST_OTHERS 4

uint64_t key_of_kernel_line(const struct diagnostic *diagnostic)
{
    return hash_text(frame_place(diagnostic->access.site), diagnostic->access.quote);
}

/* The same while only the line's layout changes. */
static const char *name_line(const struct kernel_access *access)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (const char *at = access->quote ? access->quote : ""; *at; at++)
        if (!g_ascii_isspace(*at))
            g_string_append_c(text, *at);
    return intern_printf("%s %s", access->site->function, text->str);
}

static const char *aspect_of(const struct diagnostic *diagnostic)
{
    return intern_printf("%s by %s of %d %s", diagnosis_row(diagnostic->diagnosis)->name,
                         diagnostic->text, diagnostic->number,
                         diagnostic->access.array ? diagnostic->access.array : "");
}

/* Work-items race for the slots of a report, so the order of its faults is luck. */
static int by_content(gconstpointer left, gconstpointer right)
{
    const struct diagnostic *a = ((const struct judgement *)SORTED(left))->diagnostic;
    const struct diagnostic *b = ((const struct judgement *)SORTED(right))->diagnostic;

    ORDER_BY(COMPARE(b->access.writes, a->access.writes));
    ORDER_BY(g_strcmp0(aspect_of(a), aspect_of(b)));
    ORDER_BY(stack_compare(a->stack, b->stack));
    ORDER_BY(stack_compare(a->created, b->created));
    return COMPARE(a->access.element, b->access.element);
}

static void show_others(const GPtrArray *members)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);

    FOR_EACH(const struct judgement, member, members) {
        const char *aspect = aspect_of(member->diagnostic);
        if (!g_hash_table_add(shown, (void *)aspect))
            continue;
        g_ptr_array_add(member->finding->identity.aspects, (void *)aspect);
        if (member != members->pdata[0] && g_hash_table_size(shown) <= 1 + MOST_OTHERS)
            finding_add_context(member->finding, RELATION_ACCESS,
                                intern_printf("and %s", diagnostic_sentence(member->diagnostic)),
                                g_array_new(FALSE, FALSE, sizeof(struct owned_frame)));
    }
}

void describe_kernel_line(const struct triage *triage, const struct judgement *any)
{
    struct finding *finding = any->finding;
    g_autoptr(GPtrArray) members = g_ptr_array_new();

    FOR_EACH(struct judgement, member, members_of(triage, finding))
        if (member->diagnostic && member->diagnostic->access.site)
            g_ptr_array_add(members, member);
    g_ptr_array_sort(members, by_content);
    const struct judgement *lead = members->pdata[0];
    const struct diagnostic *diagnostic = lead->diagnostic;

    describe_diagnosis(finding, diagnostic);
    finding->kernel = diagnostic->text;
    finding->in_kernel =
        (struct kernel_line){diagnostic->access.site, diagnostic->access.quote,
                             kernel_access_extent(diagnostic), diagnostic->access.writes};
    if (diagnostic->number >= 0)
        finding->argument = (struct argument){true, diagnostic->number, diagnostic->argument_name};
    finding->site = lead->site;
    finding->identity.callee = name_line(&diagnostic->access);
    FOR_EACH(const struct judgement, member, members)
        if (aspect_of(member->diagnostic) == aspect_of(diagnostic))
            finding->tally.count += member->diagnostic->count;
    show_stack(lead, diagnostic->stack);
    /* The size is that of the member, if the access was to one. */
    if (diagnostic->access.array || diagnostic->access.axis)
        show_buffer(lead, &(struct diagnostic){.created = diagnostic->created});
    else
        show_buffer(lead, diagnostic);
    show_others(members);
}

static void join_cause(GHashTable *firsts, uint64_t key, struct finding *finding,
                       const char *reason)
{
    struct finding *first = keyed_get(firsts, key);

    if (!first)
        keyed_put(firsts, key, finding);
    else if (first != finding && !finding->cause.key)
        finding->cause = first->cause =
            (struct cause){.key = first->cause.key ? first->cause.key : first,
                           .reason = first->cause.key ? first->cause.reason : reason};
}

void find_causes_in_kernels(const struct triage *triage)
{
    g_autoptr(GHashTable) firsts = keyed_new(NULL);
    g_autoptr(GPtrArray) overruns = g_ptr_array_new();

    FOR_EACH(struct judgement, judgement, triage->all)
        if (judgement->diagnostic && judgement->diagnostic->diagnosis == DIAGNOSIS_ACCESS_AFTER)
            g_ptr_array_add(overruns, judgement);
    g_ptr_array_sort(overruns, by_content);
    FOR_EACH(const struct judgement, judgement, overruns) {
        const struct diagnostic *overrun = judgement->diagnostic;
        const struct kernel_access *access = &overrun->access;
        uint64_t items = hash_text((uintptr_t)overrun->stack, overrun->text);
        for (size_t i = 0; i < 3; i++)
            items = hash_number(items, access->first_item[i]);
        if (!overrun->created->depth || access->array)
            continue;
        join_cause(firsts, hash_number((uintptr_t)overrun->created, access->farthest),
                   judgement->finding, "they overrun one buffer, which is probably too short");
        if (access->first_item[0] || access->first_item[1] || access->first_item[2])
            join_cause(
                firsts, hash_number(items, access->items), judgement->finding,
                "the same work-items make them, which probably lack one test of their index");
    }
}
