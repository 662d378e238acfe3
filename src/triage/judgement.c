/* SPDX-License-Identifier: MIT */
#include "triage/judgement.h"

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

bool is_known_noise(const struct triage *triage, const struct judgement *judgement)
{
    return reference_has(triage->reference, triage->classifier, judgement->record,
                         &judgement->view);
}

bool belongs_to_context(const struct triage *triage, const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    return is_driver_leak(judgement) && (view->actor_traits & TRAIT_KEEPS_OBJECTS) &&
           !(view->actor_traits & TRAIT_STARTUP) && (!view->under_loader || view->tracked) &&
           !judgement->record->only_in_forks && !is_known_noise(triage, judgement);
}
