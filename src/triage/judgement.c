/* SPDX-License-Identifier: MIT */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/keyed.h"

const struct policy *policy_for(const struct triage *triage, const struct run *run)
{
    uint64_t key = run_settings_key(run);

    return g_hash_table_lookup(triage->policies, &key);
}

static char *hazard_key(const struct frame *site, const char *variant)
{
    return g_strdup_printf("%" G_GINT64_MODIFIER "x %s", frame_place(site), variant ? variant : "");
}

struct hazard *hazard_find(const struct triage *triage, const struct frame *site,
                           const char *variant)
{
    g_autofree char *key = hazard_key(site, variant);

    return g_hash_table_lookup(triage->hazards, key);
}

struct hazard *hazard_at(const struct triage *triage, const struct frame *site, const char *variant)
{
    struct hazard *hazard = hazard_find(triage, site, variant);

    if (hazard)
        return hazard;
    hazard = g_new0(struct hazard, 1);
    hazard->finding = finding_new();
    hazard->finding->verdict = VERDICT_USER;
    hazard->finding->identity.fault_class = CLASS_ACCESS;
    g_hash_table_insert(triage->hazards, hazard_key(site, variant), hazard);
    g_ptr_array_add(triage->report->findings, hazard->finding);
    return hazard;
}

void merge_into(struct judgement *judgement, struct finding *finding)
{
    judgement->merges_into = finding;
    judgement->verdict = finding->verdict;
}

GPtrArray *diagnostics_near(const struct judgement *judgement)
{
    GPtrArray *near = g_ptr_array_new();

    for (const struct process_list *at = judgement->record->processes; at; at = at->rest) {
        const struct tracking *tracking = at->process->tracking;
        for (guint i = 0; tracking && i < tracking->diagnostics->len; i++)
            g_ptr_array_add(near, &g_array_index(tracking->diagnostics, struct diagnostic, i));
    }
    return near;
}

const struct frame *freed_at(const struct judgement *judgement)
{
    const struct detail *freed = record_detail(judgement->record, DETAIL_FREED);

    return freed && freed->stack ? classifier_view(judgement->policy->classifier, freed->stack).site
                                 : NULL;
}

bool in_one_process(const struct judgement *a, const struct judgement *b)
{
    return process_lists_meet(a->record->processes, b->record->processes);
}

bool is_near_objects(const struct judgement *judgement, const struct object_group *group)
{
    for (const struct process_list *at = judgement->record->processes; at; at = at->rest) {
        const void *key = process_shares_runs_objects(at->process) ? (const void *)at->process->run
                                                                   : at->process->tracking;
        if (g_hash_table_contains(group->origins, key))
            return true;
    }
    return false;
}

bool is_near_tracking(const struct judgement *judgement, const struct tracking *tracking)
{
    for (const struct process_list *at = judgement->record->processes; at; at = at->rest)
        if (process_shares_runs_objects(at->process) ? at->process->run == tracking->run
                                                     : at->process->tracking == tracking)
            return true;
    return false;
}

GHashTable *judgements_by(const struct triage *triage,
                          uint64_t (*key_of)(const struct judgement *judgement))
{
    GHashTable *lists = keyed_lists_new();

    FOR_EACH(const struct judgement, judgement, triage->judgements) {
        uint64_t key = key_of(judgement);
        if (key)
            keyed_append(lists, key, judgement);
    }
    return lists;
}

bool is_forks_leftover(const struct judgement *judgement)
{
    if (!judgement->record->only_in_forks)
        return false;
    for (const struct process_list *at = judgement->record->processes; at; at = at->rest) {
        const struct process *parent = at->process->parent;
        if (parent ? !parent->uses_opencl : process_is_main(at->process))
            return false;
    }
    return true;
}

const char *stack_advice(const struct judgement *judgement, const char *for_valgrind)
{
    return record_process(judgement->record)->memcheck.by_sanitizer ? SANITIZER_STACK_ADVICE
                                                                    : for_valgrind;
}

void set_verdict(struct judgement *judgement, enum verdict verdict, const char *reason,
                 const char *advice)
{
    judgement->verdict = verdict;
    judgement->reason = reason;
    judgement->advice = advice;
}

bool is_argument_check(const struct judgement *judgement)
{
    return judgement->view.tracked && judgement->view.in_loader &&
           judgement->record->kind == KIND_CLIENT_CHECK && !judgement->record->diagnostic;
}

/* Generated code has neither name nor object. */
bool is_in_kernel(const struct view *view)
{
    return view->role == ROLE_KERNEL ||
           (view->role == ROLE_VENDOR && !view->family && !view->stack->frames[0]->object &&
            !view->stack->frames[0]->name);
}

const char *kernel_name(const struct judgement *judgement)
{
    const struct stack *stack = judgement->record->stack;
    const char *name = NULL;

    for (unsigned i = 0; !name && judgement->view.role == ROLE_KERNEL && i < stack->depth; i++)
        name = rules_kernel_name(classifier_rules(judgement->policy->classifier), stack->frames[i]);
    return name;
}

bool is_drivers_own_work(const struct view *view)
{
    return view->actor_traits & (TRAIT_STARTUP | TRAIT_COMPILER);
}

bool is_driver_leak(const struct judgement *judgement)
{
    return judgement->record->leak && judgement->view.role == ROLE_VENDOR &&
           (judgement->verdict == VERDICT_VENDOR || judgement->verdict == VERDICT_SUSPECT);
}

bool is_known_noise(const struct judgement *judgement)
{
    return reference_look_up(judgement->policy->reference, judgement->policy->classifier,
                             judgement->record, &judgement->view) == REFERENCE_HAS;
}

bool belongs_to_context(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    return is_driver_leak(judgement) && (view->actor_traits & TRAIT_KEEPS_OBJECTS) &&
           !(view->actor_traits & TRAIT_STARTUP) && (!view->under_loader || view->tracked) &&
           !is_forks_leftover(judgement) && !is_known_noise(judgement);
}
