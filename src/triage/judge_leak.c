/* SPDX-License-Identifier: MIT */
/* Verdicts on loss records, each taken alone. Later stages find what holds what. */
#include "triage/judgement.h"

#define TRACK_ADVICE \
    "release the object that this call creates, or settle it with 'vgcl run', which tracks them"

static void blame_user(struct judgement *judgement)
{
    switch (judgement->record->leak) {
    case LEAK_DEFINITE:
        set_verdict(judgement, VERDICT_USER,
                    "Your code allocated this memory, and nothing points to it.",
                    "free it before its last pointer is lost");
        break;
    case LEAK_INDIRECT:
        set_verdict(judgement, VERDICT_USER,
                    "Your code allocated this memory, and only lost blocks point to it.",
                    "free it along with the block that points to it");
        break;
    case LEAK_POSSIBLE:
        set_verdict(judgement, VERDICT_USER,
                    "Your code allocated this memory, and nothing points to its start.",
                    "free it, or keep a pointer to its start");
        break;
    default:
        set_verdict(judgement, VERDICT_USER,
                    "Your code allocated this memory, and still had it at exit.",
                    "free it before exit, if that matters");
    }
}

/* Why a lost block in the driver cannot be an object that the program failed to release, or NULL.
 */
static const char *why_no_object(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    if (view->actor_traits & TRAIT_STARTUP)
        return "The driver allocated this while starting up.";
    if (view->actor_traits & TRAIT_COMPILER)
        return "The driver's kernel compiler allocated this.";
    if (view->entry < 0 && !view->cut)
        return "One of the driver's own threads allocated this.";
    if (is_known_noise(judgement))
        return "A correct program leaves the same in this driver.";
    if (judgement->record->leak != LEAK_DEFINITE)
        return "The driver allocated this, and may still point to it.";
    if ((view->leaf_traits & (TRAIT_INTERNAL | TRAIT_STRING)) ||
        (view->api && !(view->api_traits & TRAIT_CREATES)))
        return "The driver lost this, and it is not an OpenCL object.";
    if (view->tracked && process_released_all(record_process(judgement->record)))
        return "The driver lost this, though the program released every object.";
    return NULL;
}

static void judge_in_driver(struct judgement *judgement)
{
    const char *reason = why_no_object(judgement);

    if (reason)
        set_verdict(judgement, VERDICT_VENDOR, reason, NULL);
    else if (judgement->view.entry >= 0)
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "The driver lost memory under this call, as it does when an object is not released.",
            TRACK_ADVICE);
    else
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "The driver lost this memory, and the stack is too short to show for which call.",
            "rerun Valgrind with --num-callers=50");
}

void judge_leak(struct judgement *judgement)
{
    const struct view *view = &judgement->view;
    bool definite = judgement->record->leak == LEAK_DEFINITE;
    bool internal = view->leaf_traits & TRAIT_INTERNAL;

    if (view->role == ROLE_VENDOR || view->role == ROLE_KERNEL)
        judge_in_driver(judgement);
    else if (view->role == ROLE_USER && !internal)
        blame_user(judgement);
    else if (view->role == ROLE_RUNTIME && definite && view->entry >= 0 && !internal &&
             !(view->actor_traits & TRAIT_INTERNAL))
        set_verdict(judgement, VERDICT_USER,
                    "A library allocated this for your code, which lost it.",
                    "free it with that library's matching function");
    else if (view->role == ROLE_RUNTIME)
        set_verdict(judgement, VERDICT_SYSTEM, "A language runtime allocated this for itself.",
                    NULL);
    else if (view->role == ROLE_SYSTEM && definite && view->cut && !internal)
        set_verdict(judgement, VERDICT_SUSPECT,
                    "The stack does not show whose code allocated this.",
                    "rerun Valgrind with --num-callers=50 --keep-debuginfo=yes");
    else
        set_verdict(judgement, VERDICT_SYSTEM,
                    "The C library or the dynamic loader allocated this for itself.", NULL);
    judgement->unjudged = definite && view->cut && view->entry < 0 && view->role != ROLE_RUNTIME &&
                          !(view->actor_traits & TRAIT_STARTUP) && !internal;
}
