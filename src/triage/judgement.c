/* SPDX-License-Identifier: MIT */
#include "triage/judgement.h"

const struct policy *policy_for(const struct triage *triage, const struct run *run)
{
    uint64_t key = run_settings_key(run);

    return g_hash_table_lookup(triage->policies, &key);
}

struct hazard *hazard_at(const struct triage *triage, const struct frame *site, const char *kernel)
{
    g_autofree char *key =
        g_strdup_printf("%" G_GINT64_MODIFIER "x %s", frame_place(site), kernel ? kernel : "");
    struct hazard *hazard = g_hash_table_lookup(triage->hazards, key);

    if (hazard)
        return hazard;
    hazard = g_new(struct hazard, 1);
    *hazard = (struct hazard){finding_new(), g_ptr_array_new()};
    hazard->finding->verdict = VERDICT_USER;
    hazard->finding->identity.fault_class = CLASS_ACCESS;
    g_hash_table_insert(triage->hazards, g_steal_pointer(&key), hazard);
    g_ptr_array_add(triage->report->findings, hazard->finding);
    return hazard;
}

void hazard_free(void *hazard)
{
    g_ptr_array_unref(((struct hazard *)hazard)->diagnostics);
    g_free(hazard);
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
           judgement->record->kind == KIND_CLIENT_CHECK;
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
    return reference_has(judgement->policy->reference, judgement->policy->classifier,
                         judgement->record, &judgement->view);
}

bool belongs_to_context(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    return is_driver_leak(judgement) && (view->actor_traits & TRAIT_KEEPS_OBJECTS) &&
           !(view->actor_traits & TRAIT_STARTUP) && (!view->under_loader || view->tracked) &&
           !is_forks_leftover(judgement) && !is_known_noise(judgement);
}
