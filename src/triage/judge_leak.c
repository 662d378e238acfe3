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

static bool only_in_crashed_processes(const struct record *record)
{
    for (const struct process_list *at = record->processes; at; at = at->rest)
        if (!at->process->memcheck.crashed)
            return false;
    return true;
}

/* Why a lost block in the driver is no sign of an object that was not released, or NULL. */
static const char *why_no_object(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    if (view->actor_traits & TRAIT_STARTUP)
        return "The driver allocated this while starting up.";
    if (view->actor_traits & TRAIT_COMPILER)
        return view->family ? "The driver's compiler allocated this."
                            : "The driver's kernel compiler allocated this.";
    if (view->entry < 0 && !view->cut)
        return "One of the driver's own threads allocated this.";
    if (is_known_noise(judgement))
        return "A correct program leaves the same in this driver.";
    if (judgement->record->leak != LEAK_DEFINITE)
        return "The driver allocated this, and may still point to it.";
    if ((view->leaf_traits & (TRAIT_INTERNAL | TRAIT_STRING)) || view_makes_no_object(view))
        return view->family ? "The driver lost this, under a call that gives you nothing to free."
                            : "The driver lost this, and it is not an OpenCL object.";
    if (view->tracked && process_released_all(record_process(judgement->record)))
        return "The driver lost this, though the program released every object.";
    /* The crash is reported. After another signal, the tracker lists the objects that are alive. */
    if (only_in_crashed_processes(judgement->record) ||
        (view->tracked && process_was_stopped(record_process(judgement->record))))
        return "The driver lost this, and the program ended before it could release its objects.";
    return NULL;
}

static void judge_in_driver(struct judgement *judgement)
{
    const char *reason = why_no_object(judgement);

    if (reason)
        set_verdict(judgement, VERDICT_VENDOR, reason, NULL);
    else if (judgement->view.entry >= 0 && judgement->view.family)
        set_verdict(judgement, VERDICT_SUSPECT,
                    intern_printf("The %s driver lost memory under this call, as it does when an "
                                  "object is not destroyed.",
                                  judgement->view.family),
                    "destroy or free what this call creates; if you do, give a correct program's "
                    "log as --reference");
    else if (judgement->view.entry >= 0)
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "The driver lost memory under this call, as it does when an object is not released.",
            TRACK_ADVICE);
    else
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "The driver lost this memory, and the stack is too short to show for which call.",
            stack_advice(judgement, "rerun Valgrind with --num-callers=50"));
}

static void judge_in_runtime(struct judgement *judgement)
{
    const struct view *view = &judgement->view;
    bool handed_out = judgement->record->leak == LEAK_DEFINITE &&
                      !((view->leaf_traits | view->actor_traits) & TRAIT_INTERNAL) &&
                      !(view->family && (view->actor_traits & TRAIT_STARTUP));

    if (handed_out && view->entry >= 0)
        set_verdict(judgement, VERDICT_USER,
                    "A library allocated this for your code, which lost it.",
                    "free it with that library's matching function");
    else if (handed_out && view->family && view->cut)
        set_verdict(judgement, VERDICT_SUSPECT,
                    "A library lost this memory, and the stack is too short to show for whom.",
                    stack_advice(judgement, "rerun Valgrind with --num-callers=50"));
    else
        set_verdict(judgement, VERDICT_SYSTEM,
                    view->family ? "A library allocated this for itself."
                                 : "A language runtime allocated this for itself.",
                    NULL);
}

/*
 * Whether a library that was later unloaded allocated the block. That library may have been a
 * driver, or a plug-in of the program's.
 */
static bool is_unloaded_librarys(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    if (!view->unloaded || (view->leaf_traits & (TRAIT_INTERNAL | TRAIT_STARTUP)))
        return false;
    if (view->role == ROLE_USER)
        return judgement->record->leak & judgement->policy->leak_kinds;
    return view->role == ROLE_SYSTEM && judgement->record->leak == LEAK_DEFINITE;
}

void judge_leak(struct judgement *judgement)
{
    const struct view *view = &judgement->view;
    bool definite = judgement->record->leak == LEAK_DEFINITE;
    bool internal = view->leaf_traits & TRAIT_INTERNAL;

    if (view->role == ROLE_VENDOR || view->role == ROLE_KERNEL)
        judge_in_driver(judgement);
    else if (is_unloaded_librarys(judgement))
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "A library that was later unloaded allocated this, and it may be yours or a driver.",
            stack_advice(judgement,
                         "rerun Valgrind with --keep-debuginfo=yes, which names that library"));
    else if (view->role == ROLE_USER && !internal)
        blame_user(judgement);
    else if (view->role == ROLE_RUNTIME)
        judge_in_runtime(judgement);
    else if (view->role == ROLE_SYSTEM && definite && view->cut && !internal)
        set_verdict(
            judgement, VERDICT_SUSPECT, "The stack does not show whose code allocated this.",
            stack_advice(judgement, "rerun Valgrind with --num-callers=50 --keep-debuginfo=yes"));
    else
        set_verdict(judgement, VERDICT_SYSTEM,
                    "The C library or the dynamic loader allocated this for itself.", NULL);
    judgement->unjudged = definite && view->cut && view->entry < 0 && view->role != ROLE_RUNTIME &&
                          !(view->actor_traits & TRAIT_STARTUP) && !internal;
}
