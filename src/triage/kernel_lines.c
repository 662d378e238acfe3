/* SPDX-License-Identifier: MIT */
/* The faults that rewritten kernels recorded. The lines that one fix would mend are one finding. */
#include "triage/judgement.h"

#include "tracker/rewrite_format.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

#include <string.h>

#define MOST_OTHERS 4

static uint64_t key_of_line(const struct frame *site, const char *quote)
{
    return hash_text(frame_place(site), quote);
}

static uint64_t key_of_own_line(const struct diagnostic *diagnostic)
{
    return key_of_line(diagnostic->access.site, diagnostic->access.quote);
}

/* A buffer is the same in every kernel. Local memory is one kernel's. */
static uint64_t key_of_memory(const struct diagnostic *diagnostic)
{
    if (diagnostic->created->depth)
        return hash_number((uintptr_t)diagnostic->created, diagnostic->buffer_size);
    return hash_text(hash_text((uint64_t)diagnostic->number, diagnostic->text),
                     diagnostic->access.array);
}

static bool is_race(const struct diagnostic *diagnostic)
{
    return diagnostic->access.other.site && diagnostic->access.other.verb;
}

static bool lacks_barrier(const struct diagnostic *diagnostic)
{
    return is_race(diagnostic) && (diagnostic->diagnosis == DIAGNOSIS_LOCAL_RACE ||
                                   diagnostic->diagnosis == DIAGNOSIS_GLOBAL_RACE);
}

/* Names a kernel's line by its function and its text, so that changes of spacing do not matter. */
static const char *name_line(const struct kernel_access *access)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (const char *at = access->quote ? access->quote : ""; *at; at++)
        if (!g_ascii_isspace(*at))
            g_string_append_c(text, *at);
    return intern_printf("%s %s", access->site->function, text->str);
}

/* Whether a race shows within a work-group or between two is chance, so both have one aspect. */
static const char *aspect_of(const struct diagnostic *diagnostic)
{
    const struct diagnosis_row *row = diagnosis_row(diagnostic->diagnosis);

    return intern_printf("%s by %s of %d %s",
                         is_race(diagnostic) && !row->is_guess ? "race" : row->name,
                         diagnostic->text, diagnostic->number,
                         diagnostic->access.array ? diagnostic->access.array : "");
}

/* Lower is nearer to the cause. */
static int rank(const struct diagnostic *diagnostic)
{
    if (diagnosis_row(diagnostic->diagnosis)->is_guess)
        return 5;
    if (diagnostic->diagnosis == DIAGNOSIS_UNWRITTEN_READ)
        return 4;
    if (is_race(diagnostic))
        return lacks_barrier(diagnostic) ? 3 : 2;
    return diagnostic->diagnosis != DIAGNOSIS_DIVERGENCE;
}

/* Work-items race to fill a launch's report, so its faults come in no fixed order. */
static int by_content(gconstpointer left, gconstpointer right)
{
    const struct diagnostic *a = ((const struct judgement *)SORTED(left))->diagnostic;
    const struct diagnostic *b = ((const struct judgement *)SORTED(right))->diagnostic;

    ORDER_BY(COMPARE(rank(a), rank(b)));
    ORDER_BY(rank(a) > 1 ? frame_compare(a->access.site, b->access.site) : 0);
    ORDER_BY(COMPARE(b->access.writes, a->access.writes));
    ORDER_BY(g_strcmp0(aspect_of(a), aspect_of(b)));
    ORDER_BY(frame_compare(a->access.site, b->access.site));
    ORDER_BY(frame_compare(a->access.other.site, b->access.other.site));
    ORDER_BY(g_strcmp0(a->access.other.verb, b->access.other.verb));
    ORDER_BY(stack_compare(a->stack, b->stack));
    ORDER_BY(stack_compare(a->created, b->created));
    return COMPARE(a->access.element, b->access.element);
}

GPtrArray *list_kernel_lines(const GPtrArray *judgements)
{
    GPtrArray *lines = g_ptr_array_new();

    FOR_EACH(struct judgement, judgement, judgements)
        if (judgement->diagnostic && judgement->diagnostic->access.site)
            g_ptr_array_add(lines, judgement);
    g_ptr_array_sort(lines, by_content);
    return lines;
}

/* ---- Relating */

/*
 * This function and the next two return a description of the waiver that declares a race
 * deliberate, or NULL if there is none.
 */
static const char *find_comment(const struct frame *site, const char *quote)
{
    return quote && strstr(quote, REWRITE_RACE_COMMENT)
               ? intern_printf("the comment at %s:%u", site->file, site->line)
               : NULL;
}

static const char *find_rule(const struct judgement *race, const struct frame *site)
{
    g_autoptr(GPtrArray) globs =
        rules_facts(classifier_rules(race->policy->classifier), FACT_DELIBERATE_RACE);
    g_autofree char *place = g_strdup_printf("%s:%u", race->diagnostic->text, site->line);

    FOR_EACH(const char, glob, globs)
        if (g_pattern_match_simple(glob, place))
            return intern_printf("deliberate-race %s", glob);
    return NULL;
}

static const char *find_waiver(const struct triage *triage, const struct judgement *race)
{
    const struct kernel_access *access = &race->diagnostic->access;
    const char *waiver = find_comment(access->site, access->quote);

    if (waiver || (waiver = find_comment(access->other.site, access->other.quote)))
        return waiver;
    if ((waiver = find_rule(race, access->site)) || (waiver = find_rule(race, access->other.site)))
        report_note(triage->report, "a race that a rule waives can hide another on the same bytes; "
                                    "one that a comment in the kernel waives cannot");
    return waiver;
}

/*
 * Applies waivers to races, and to reads of unwritten memory: a read that wins a deliberate race
 * may find nothing written yet.
 */
static void waive(const struct triage *triage, const GPtrArray *lines)
{
    g_autoptr(GHashTable) waivers = keyed_new(NULL);

    FOR_EACH(struct judgement, line, lines) {
        const struct diagnostic *own = line->diagnostic;
        uint64_t memory = key_of_memory(own);
        if (!is_race(own) || !(line->ignore_rule = find_waiver(triage, line)))
            continue;
        keyed_put(waivers, hash_number(memory, key_of_own_line(own)), line->ignore_rule);
        keyed_put(waivers,
                  hash_number(memory, key_of_line(own->access.other.site, own->access.other.quote)),
                  line->ignore_rule);
    }
    FOR_EACH(struct judgement, line, lines) {
        const struct diagnostic *own = line->diagnostic;
        if (own->diagnosis != DIAGNOSIS_UNWRITTEN_READ)
            continue;
        line->ignore_rule = find_comment(own->access.site, own->access.quote);
        if (!line->ignore_rule)
            line->ignore_rule =
                keyed_get(waivers, hash_number(key_of_memory(own), key_of_own_line(own)));
    }
}

static unsigned first_line(const struct diagnostic *race)
{
    return MIN(race->access.site->line, race->access.other.site->line);
}

static unsigned last_line(const struct diagnostic *race)
{
    return MAX(race->access.site->line, race->access.other.site->line);
}

static int by_last_line(gconstpointer left, gconstpointer right)
{
    return COMPARE(last_line(SORTED(left)), last_line(SORTED(right)));
}

/* One barrier mends all the races of a function whose lines lie on either side of it. */
static void unite_by_barrier(GHashTable *sets, GPtrArray *races)
{
    g_autoptr(GHashTable) latest = keyed_new(NULL);

    g_ptr_array_sort(races, by_last_line);
    FOR_EACH(const struct diagnostic, race, races) {
        uint64_t function = hash_text(hash_text(0, race->text), race->access.site->function);
        const struct diagnostic *earlier = keyed_get(latest, function);
        if (earlier && first_line(race) < last_line(earlier))
            keyed_unite(sets, key_of_own_line(race), key_of_own_line(earlier));
        else
            keyed_put(latest, function, race);
    }
}

/* A write that was skipped, or that lost a race, leaves its memory unwritten. */
static bool may_leave_unwritten(const struct diagnostic *diagnostic)
{
    return diagnostic->diagnosis == DIAGNOSIS_UNWRITTEN_READ || is_race(diagnostic) ||
           (diagnostic->access.writes && diagnostic->diagnosis != DIAGNOSIS_AGAINST_FLAGS);
}

static void unite_lines(GHashTable *sets, const GPtrArray *lines)
{
    g_autoptr(GHashTable) causes = keyed_new(NULL); /* by memory, or by the kernel that diverges */
    g_autoptr(GPtrArray) races = g_ptr_array_new();

    FOR_EACH(const struct judgement, line, lines) {
        const struct diagnostic *own = line->diagnostic;
        const struct kernel_access *access = &own->access;
        bool is_unwritten = own->diagnosis == DIAGNOSIS_UNWRITTEN_READ;
        const struct diagnostic *cause =
            is_unwritten ? keyed_get(causes, key_of_memory(own)) : NULL;
        if (line->ignore_rule)
            continue;
        /* Ids follow the order of launches, and a later kernel's fault cannot be the cause. */
        if (cause && cause->text != own->text && cause->id > own->id &&
            cause->diagnosis != own->diagnosis)
            cause = NULL;
        if (!cause && (lacks_barrier(own) || (is_unwritten && !own->created->depth)))
            cause = keyed_get(causes, hash_text(0, own->text));
        if (cause)
            keyed_unite(sets, key_of_own_line(own), key_of_own_line(cause));
        if (access->other.site)
            keyed_unite(sets, key_of_own_line(own),
                        key_of_line(access->other.site, access->other.quote));
        if (own->diagnosis == DIAGNOSIS_DIVERGENCE)
            keyed_put(causes, hash_text(0, own->text), own);
        else if (may_leave_unwritten(own) && !keyed_get(causes, key_of_memory(own)))
            keyed_put(causes, key_of_memory(own), own);
        if (lacks_barrier(own) && first_line(own) < last_line(own) &&
            access->site->function == access->other.site->function)
            g_ptr_array_add(races, (void *)own);
    }
    unite_by_barrier(sets, races);
}

void relate_kernel_lines(const struct triage *triage)
{
    g_autoptr(GPtrArray) lines = list_kernel_lines(triage->all);
    g_autoptr(GHashTable) sets = keyed_sets_new();

    waive(triage, lines);
    unite_lines(sets, lines);
    FOR_EACH(struct judgement, line, lines) {
        uint64_t key = key_of_own_line(line->diagnostic);
        struct judgement *hub =
            line->ignore_rule
                ? hub_at(triage, hash_text(key, line->ignore_rule), VERDICT_SUPPRESSED)
                : hub_at(triage, keyed_root(sets, key),
                         diagnosis_row(line->diagnostic->diagnosis)->is_guess ? VERDICT_SUSPECT
                                                                              : VERDICT_USER);
        propose_edge(line, (struct edge){EDGE_SAME_LINE, hub, WORDING_KERNEL_LINE});
    }
}

/* ---- Wording */

/* `site` may be NULL. */
static void show_line(struct finding *finding, enum relation relation, const char *text,
                      const struct frame *site)
{
    GArray *stack = g_array_new(FALSE, FALSE, sizeof(struct owned_frame));

    if (site)
        g_array_append_val(stack, ((struct owned_frame){site, OWNER_USER, .kernel = true}));
    finding_add_context(finding, relation, text, stack);
}

/*
 * Shows the other members and adds their aspects, so that a baseline notices a further line. A
 * race's line is left out of its aspect, as which lines show is chance.
 */
static void show_others(const GPtrArray *members)
{
    const struct diagnostic *lead = ((const struct judgement *)members->pdata[0])->diagnostic;
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    bool is_lucky = lead->access.other.site != NULL;

    FOR_EACH(const struct judgement, member, members) {
        const struct diagnostic *own = member->diagnostic;
        bool is_elsewhere = key_of_own_line(own) != key_of_own_line(lead);
        const char *aspect =
            is_elsewhere ? intern_printf("%s in %s", aspect_of(own), name_line(&own->access))
                         : aspect_of(own);
        if ((is_lucky && own->diagnosis == DIAGNOSIS_UNWRITTEN_READ && !own->created->depth) ||
            !g_hash_table_add(shown, (void *)aspect))
            continue;
        if (!is_lucky || own->diagnosis != DIAGNOSIS_UNWRITTEN_READ)
            array_add_once(member->finding->identity.aspects,
                           is_race(own) ? aspect_of(own) : aspect);
        if (own != lead && g_hash_table_size(shown) <= 1 + MOST_OTHERS)
            show_line(member->finding, RELATION_ACCESS,
                      intern_printf("and %s", diagnostic_sentence(own)),
                      is_elsewhere ? own->access.site : NULL);
    }
}

static void show_memory(const struct judgement *lead)
{
    const struct diagnostic *diagnostic = lead->diagnostic;

    /* For an access to a member, the diagnostic has the member's size, so leave the size out. */
    if (diagnostic->access.array || diagnostic->access.axis)
        show_buffer(lead, &(struct diagnostic){.created = diagnostic->created});
    else
        show_buffer(lead, diagnostic);
    if (diagnostic->diagnosis == DIAGNOSIS_UNWRITTEN_READ && diagnostic->explanation)
        show_line(lead->finding, RELATION_MEMORY, diagnostic->explanation, NULL);
}

void describe_kernel_line(const struct triage *triage, const struct judgement *any)
{
    struct finding *finding = any->finding;
    g_autoptr(GPtrArray) members = list_kernel_lines(members_of(triage, finding));
    const struct judgement *lead = members->pdata[0];
    const struct diagnostic *diagnostic = lead->diagnostic;
    const struct kernel_access *access = &diagnostic->access;

    describe_diagnosis(finding, diagnostic);
    finding->kernel = diagnostic->text;
    finding->in_kernel = (struct kernel_line){access->site, access->quote,
                                              kernel_access_extent(diagnostic), access->writes};
    if (diagnostic->number >= 0)
        finding->argument = (struct argument){true, diagnostic->number, diagnostic->argument_name};
    if (is_race(diagnostic) && diagnostic->explanation)
        finding->advice = diagnostic->explanation;
    finding->site = lead->site;
    finding->identity.callee = name_line(access);
    finding->waiver.ignore_rule = lead->ignore_rule;
    if (lead->ignore_rule)
        finding->identity.fault_class = "ignored";
    FOR_EACH(const struct judgement, member, members) {
        const struct diagnostic *own = member->diagnostic;
        if (own->diagnosis == diagnostic->diagnosis && aspect_of(own) == aspect_of(diagnostic) &&
            own->access.site == access->site && own->access.other.site == access->other.site &&
            own->access.verb == access->verb && own->access.other.verb == access->other.verb)
            finding->tally.count += own->count;
    }
    show_stack(lead, diagnostic->stack);
    if (access->other.site)
        show_line(finding, RELATION_KERNEL_LINE, kernel_access_other(diagnostic),
                  access->other.site);
    show_memory(lead);
    show_others(members);
}
