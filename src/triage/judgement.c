/* SPDX-License-Identifier: MIT */
#include "triage/judgement.h"

#include "triage/bindings.h"
#include "util/hash.h"
#include "util/keyed.h"

const struct policy *policy_for(const struct triage *triage, const struct run *run)
{
    uint64_t key = run_settings_key(run);

    return g_hash_table_lookup(triage->policies, &key);
}

struct judgement *judgement_add(const struct triage *triage, struct judgement model,
                                const struct stack *call)
{
    struct judgement *judgement = g_memdup2(&model, sizeof model);

    judgement->policy =
        policy_for(triage, model.crashed ? model.crashed->run : model.tracking->run);
    judgement->view = classifier_view_call(judgement->policy->classifier, call);
    judgement->bindings = triage->bindings;
    judgement->site = view_of_call(judgement, call).site;
    g_ptr_array_add(triage->all, judgement);
    return judgement;
}

void judgement_free(void *judgement)
{
    g_clear_pointer(&((struct judgement *)judgement)->launches, g_ptr_array_unref);
    g_free(judgement);
}

struct judgement *hub_at(const struct triage *triage, uint64_t key, enum verdict verdict)
{
    struct judgement *hub = keyed_get(triage->hubs, key);

    if (!hub)
        keyed_put(triage->hubs, key,
                  hub = g_memdup2(&(struct judgement){.verdict = verdict}, sizeof *hub));
    hub->verdict = MIN(hub->verdict, verdict);
    return hub;
}

uint64_t key_of_command(const struct frame *site, const char *variant)
{
    return hash_text(frame_place(site), variant);
}

void show_stack(const struct judgement *judgement, const struct stack *stack)
{
    finding_set_stack(judgement->finding, classifier_own(judgement->policy->classifier, stack));
}

void show_related(const struct judgement *judgement, enum relation relation, const char *text,
                  const struct stack *stack)
{
    finding_add_context(judgement->finding, relation, text,
                        classifier_own(judgement->policy->classifier, stack));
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
