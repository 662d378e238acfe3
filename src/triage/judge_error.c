/* SPDX-License-Identifier: MIT */
/* Verdicts on errors and crashes, from all of a record's stacks. */
#include "triage/judgement.h"

#include "util/array.h"

#include <string.h>

/*
 * A driver checks and copies its arguments near the entry point;
 * deeper, it works on its own data.
 */
#define ARGUMENT_DEPTH 5

/* What a record's details say about the memory involved. */
struct memory_history {
    const struct detail *detail; /* the detail that decides, or NULL */
    struct view view;            /* of its stack */
    bool programs;               /* the memory is the program's */
};

static struct memory_history read_history(const struct judgement *judgement)
{
    const struct record *record = judgement->record;
    static const enum detail_role weightiest_first[] = {DETAIL_HEAP_ORIGIN, DETAIL_STACK_ORIGIN,
                                                        DETAIL_FREED, DETAIL_ALLOCATED};
    struct memory_history history = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(weightiest_first); i++) {
        const struct detail *detail = record_detail(record, weightiest_first[i]);
        if (!detail || !detail->stack)
            continue;
        struct view view = classifier_view(judgement->policy->classifier, detail->stack);
        bool programs = (view.role == ROLE_USER || view.role == ROLE_RUNTIME) &&
                        !(view.leaf_traits & TRAIT_INTERNAL);
        if (!history.detail || programs)
            history = (struct memory_history){detail, view, programs};
        /* An origin is decisive. A block that others freed may be the program's allocation. */
        if (programs || detail->role != DETAIL_FREED)
            break;
    }
    return history;
}

static bool is_origin(const struct memory_history *history)
{
    return history->detail && (history->detail->role == DETAIL_HEAP_ORIGIN ||
                               history->detail->role == DETAIL_STACK_ORIGIN);
}

/* One bad block causes errors at many places in a driver, so the block's line is the one to fix. */
static void blame_block(struct judgement *judgement, const struct memory_history *history)
{
    enum detail_role role = history->detail->role;

    /* A stack origin names only a function, and a wrong free is wrong where it is called. */
    if (!judgement->site || (role != DETAIL_STACK_ORIGIN && judgement->record->fault != FAULT_FREE))
        judgement->site = history->view.site;
    if (judgement->record->fault == FAULT_UNINIT)
        set_verdict(judgement, VERDICT_USER,
                    "A library read a value that your code left uninitialised.",
                    "initialise the value before passing it on");
    else if (role == DETAIL_FREED)
        set_verdict(judgement, VERDICT_USER, "A library touched a block that your code had freed.",
                    "keep the block until every command that uses it has finished");
    else
        set_verdict(judgement, VERDICT_USER, "A library misused a block that your code allocated.",
                    "check the block's size against the size passed along with it");
}

static bool same_call(const struct view *a, const struct view *b)
{
    if (a->entry < 0 || b->entry < 0)
        return false;
    unsigned a_left = a->stack->depth - (unsigned)a->entry;
    unsigned b_left = b->stack->depth - (unsigned)b->entry;
    return memcmp(&a->stack->frames[a->entry], &b->stack->frames[b->entry],
                  MIN(a_left, b_left) * sizeof(void *)) == 0;
}

/* Whether the block was freed in a callback that the faulting call itself had run. */
static bool is_freed_in_its_callback(const struct judgement *judgement, const struct view *freed)
{
    const struct ownership *owners =
        classifier_resolve(judgement->policy->classifier, freed->stack);
    struct view outer = *freed;

    for (outer.entry++; outer.entry < (int)freed->stack->depth; outer.entry++)
        if (owners[outer.entry - 1].role == ROLE_VENDOR ||
            owners[outer.entry - 1].role == ROLE_TRACKER)
            if (same_call(&judgement->view, &outer))
                return true;
    return false;
}

/*
 * Whether the block was allocated, freed and used within one call by the program. No handle is that
 * short-lived.
 */
static bool lived_within_call(const struct judgement *judgement, const struct view *freed)
{
    const struct detail *made = record_detail(judgement->record, DETAIL_ALLOCATED);

    if (!made || !made->stack || !same_call(&judgement->view, freed))
        return false;
    struct view maker = classifier_view(judgement->policy->classifier, made->stack);
    return same_call(&maker, freed);
}

/* The driver freed the block, but perhaps because the program told it to. */
static void judge_stale_block(struct judgement *judgement, const struct view *freed)
{
    const struct view *view = &judgement->view;
    bool by_release = freed->entry >= 0 && (!freed->api || (freed->api_traits & TRAIT_RELEASES));

    if (view_is_drivers_own_work(freed) || (view->entry < 0 && !by_release) ||
        (view->tracked && lived_within_call(judgement, freed)))
        return;
    if (by_release && view->entry >= 0 && !view->in_loader &&
        is_freed_in_its_callback(judgement, freed)) {
        set_verdict(judgement, VERDICT_SUSPECT,
                    "The driver ran your callback, and then used the object that it had released. "
                    "That may be the driver's bug.",
                    "keep a reference of your own until this call has returned");
        return;
    }
    if (by_release && view->entry >= 0 && (view->in_loader || !same_call(view, freed))) {
        set_verdict(judgement, VERDICT_USER,
                    view->family ? "The driver used an object that your code had destroyed."
                                 : "An OpenCL call used an object that your code had released.",
                    "release the object only after its last use, and only once");
        return;
    }
    if (!judgement->site)
        judgement->site = freed->site;
    set_verdict(judgement, VERDICT_SUSPECT,
                "The driver used freed memory, as it would for a stale handle.",
                view->family || freed->family
                    ? "destroy each object once, and only when no command uses it"
                    : "run the program with 'vgcl run', which tracks every handle");
}

/* Whether one API accessed another's memory, such as a mapped GL buffer given to OpenCL. */
static bool crosses_apis(const struct judgement *judgement, const struct memory_history *history)
{
    const struct view *view = &judgement->view;
    const struct view *block = &history->view;

    return judgement->record->fault == FAULT_ACCESS && history->detail &&
           block->role == ROLE_VENDOR && block->entry >= 0 && !view_is_drivers_own_work(block) &&
           !view_is_drivers_own_work(view) &&
           (view->family ? !block->family && view->entry >= 0 : block->family != NULL);
}

/*
 * The tracker does not check the arguments of other APIs, which may pass them on to the C library.
 */
static bool is_unchecked_argument(const struct judgement *judgement,
                                  const struct memory_history *history)
{
    const struct record *record = judgement->record;
    const struct view *view = &judgement->view;

    if (!view->family || view->entry < 0 || view_is_drivers_own_work(view))
        return false;
    if (record->fault == FAULT_FREE)
        return !history->detail;
    return g_strcmp0(record->rule_kind, "Overlap") == 0 ||
           g_strcmp0(record->rule_kind, "FishyValue") == 0;
}

static const char *advice_without_origin(const struct record *record)
{
    const struct process *process = record_process(record);

    if (process->memcheck.origins)
        return "check that the call's arguments are initialised";
    return process->run ? "run it again with --origins" : "rerun Valgrind with --track-origins=yes";
}

/* Whether a pasted or truncated log lacks the lines that say whose memory the address is in. */
static bool lacks_owner(const struct record *record, const struct memory_history *history)
{
    if ((record->fault != FAULT_ACCESS && record->fault != FAULT_FREE) ||
        record_detail(record, DETAIL_WILD_ADDRESS) || record_detail(record, DETAIL_STACK_ADDRESS) ||
        record_marked_memory(record))
        return false;
    return !history->detail || (history->view.role == ROLE_SYSTEM && history->view.cut &&
                                !(history->view.leaf_traits & TRAIT_INTERNAL));
}

/*
 * The tracker has checked what a creating call copies from the program, so a read just past some
 * block of the heap is from the driver's own data.
 */
static bool overruns_own_copy(const struct judgement *judgement)
{
    const struct detail *address = record_detail(judgement->record, DETAIL_WILD_ADDRESS);
    const struct view *view = &judgement->view;

    return address && address->position == POSITION_AFTER && view->tracked &&
           judgement->record->kind == KIND_INVALID_READ &&
           (view->api_traits & (TRAIT_CREATES | TRAIT_ENQUEUES)) == TRAIT_CREATES;
}

static void suspect_unknown_memory(struct judgement *judgement)
{
    set_verdict(judgement, VERDICT_SUSPECT,
                "The log does not show whose memory this is, and it may be yours.",
                "give the whole record, with its address and the stack that follows; or check the "
                "call's pointers and sizes");
}

static void judge_in_driver(struct judgement *judgement, const struct memory_history *history)
{
    const struct record *record = judgement->record;
    const struct view *view = &judgement->view;
    bool called = view->entry >= 0;
    bool stray =
        record_detail(record, DETAIL_WILD_ADDRESS) || record_detail(record, DETAIL_STACK_ADDRESS);
    /* A driver that is moving data has only the C library's copying functions inside its frames. */
    bool copying = view->actor > 0 && !record->rule_extra && !(view->leaf_traits & TRAIT_INTERNAL);

    set_verdict(judgement, VERDICT_VENDOR, "The driver's error, in memory that is its own.", NULL);
    if (is_in_kernel(view)) {
        if (!judgement->site && history->detail)
            judgement->site = history->view.site;
        set_verdict(
            judgement, VERDICT_SUSPECT, "The fault is in a compiled kernel, which is your code.",
            "check the kernel's indices against its buffers' sizes; Oclgrind names the line");
        return;
    }
    if (is_known_noise(judgement)) {
        judgement->reason = "A correct program shows the same error in this driver.";
    } else if (record->fault == FAULT_UNINIT) {
        judgement->unjudged = !is_origin(history) && !view_is_drivers_own_work(view);
        if (judgement->unjudged && called && view->actor_depth <= ARGUMENT_DEPTH &&
            !record->rule_extra)
            set_verdict(judgement, VERDICT_SUSPECT,
                        "The driver read an uninitialised value that may be one of your arguments.",
                        advice_without_origin(record));
    } else if (history->detail && history->detail->role == DETAIL_FREED) {
        judge_stale_block(judgement, &history->view);
    } else if (is_unchecked_argument(judgement, history)) {
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "The driver used a bad pointer or size, which may be one that your code gave it.",
            "check the call's pointers and sizes");
    } else if (crosses_apis(judgement, history)) {
        set_verdict(judgement, VERDICT_SUSPECT,
                    "The driver overran memory that belongs to another API.",
                    "check the size of the shared memory against the size passed along with it");
    } else if (record->fault == FAULT_ACCESS && view->family && view->unloaded) {
        set_verdict(judgement, VERDICT_SUSPECT,
                    "The fault is in generated code, such as a shader of yours.",
                    "check the shader's indices, and the counts of the draw or dispatch");
    } else if (record->fault == FAULT_ACCESS && !record->rule_extra &&
               ((stray && (called || copying)) || (called && view->in_loader)) &&
               !(view->actor_traits & TRAIT_STARTUP) &&
               !(copying && overruns_own_copy(judgement))) {
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "The driver followed a bad pointer, which may be one that your code gave it.",
            "check the call's handles and pointers, and that host memory outlives the command");
    } else if (lacks_owner(record, history) && !view_is_drivers_own_work(view)) {
        suspect_unknown_memory(judgement);
    }
}

static void judge_in_runtime(struct judgement *judgement, const struct memory_history *history)
{
    const struct record *record = judgement->record;
    bool direct = judgement->view.entry >= 0 && !(judgement->view.actor_traits & TRAIT_INTERNAL);

    set_verdict(judgement, VERDICT_SYSTEM,
                judgement->view.family ? "A library's error, in memory that is its own."
                                       : "A language runtime's error, in memory that is its own.",
                NULL);
    if (direct && (record->fault != FAULT_UNINIT || (!is_origin(history) && !record->rule_extra)))
        set_verdict(judgement, VERDICT_USER, "The error is in a library call that your code made.",
                    "check the call's arguments");
    else if (judgement->view.family && record->fault != FAULT_UNINIT &&
             !(judgement->view.actor_traits & TRAIT_INTERNAL))
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "A library misused memory, perhaps on something that your code gave it.",
            "check that what you gave it is still alive; --num-callers=50 may show the call");
    else if (!judgement->view.family &&
             (record->fault == FAULT_FREE || record->kind == KIND_INVALID_WRITE))
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "A language runtime damaged memory, as it may when a script passes a bad pointer.",
            "check the pointers and sizes in foreign function calls");
    else if (lacks_owner(record, history) && !(judgement->view.actor_traits & TRAIT_INTERNAL))
        suspect_unknown_memory(judgement);
}

static const char *advice_for(const struct record *record)
{
    switch (record->fault) {
    case FAULT_ACCESS:
        return record_detail(record, DETAIL_FREED) ? "free the block only after its last use"
                                                   : "check the pointer, the index and the size";
    case FAULT_UNINIT:
        return "initialise the value before it is used";
    case FAULT_FREE:
        return "free each block once, with the function that matches its allocation";
    default:
        return NULL;
    }
}

static void judge_crash(struct judgement *judgement)
{
    if (judgement->view.role == ROLE_USER)
        set_verdict(judgement, VERDICT_USER, "The program crashed in your code.", NULL);
    else
        set_verdict(judgement, VERDICT_SUSPECT, CRASH_OUTSIDE_REASON, CRASH_OUTSIDE_ADVICE);
}

/* Without the tracker, Memcheck takes memory that a device has written to be uninitialised. */
static bool is_drivers_value(const struct judgement *judgement,
                             const struct memory_history *history)
{
    const struct process *process = record_process(judgement->record);

    return judgement->record->fault == FAULT_UNINIT && is_origin(history) &&
           history->view.role == ROLE_VENDOR && (history->view.family || !process->tracking);
}

void judge_error(struct judgement *judgement)
{
    const struct record *record = judgement->record;
    const struct view *view = &judgement->view;
    struct memory_history history = read_history(judgement);
    bool internal = (view->leaf_traits & TRAIT_INTERNAL) && !history.programs &&
                    !record_detail(record, DETAIL_WILD_ADDRESS) &&
                    (history.detail || record->fault == FAULT_UNINIT);

    if (record->fault == FAULT_CRASH)
        judge_crash(judgement);
    else if (internal)
        set_verdict(judgement, view->role == ROLE_VENDOR ? VERDICT_VENDOR : VERDICT_SYSTEM,
                    "The dynamic loader or the C library did this in its own memory.", NULL);
    else if (view->role == ROLE_USER && is_drivers_value(judgement, &history))
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "The value is from the driver's memory, which a GPU writes out of Memcheck's sight.",
            history.view.family
                ? "check that the device has written it"
                : "run the program with 'vgcl run', which knows what the device has written");
    else if (view->role == ROLE_USER)
        set_verdict(judgement, VERDICT_USER, OBVIOUS_REASON, advice_for(record));
    else if (history.programs && (view->role != ROLE_RUNTIME || history.view.role == ROLE_USER))
        blame_block(judgement, &history);
    else if (is_argument_check(judgement) && record->fault == FAULT_UNINIT)
        set_verdict(judgement, VERDICT_USER, "The call's result depends on this argument.",
                    "initialise the value before passing it on");
    else if (is_argument_check(judgement))
        set_verdict(judgement, VERDICT_USER,
                    "The call's pointer and size are not those of live memory.",
                    "check the pointer and the size");
    else if (view->role == ROLE_RUNTIME)
        judge_in_runtime(judgement, &history);
    else if (view->role != ROLE_SYSTEM)
        judge_in_driver(judgement, &history);
    else if (history.detail && history.view.role == ROLE_VENDOR &&
             view_is_drivers_own_work(&history.view))
        set_verdict(judgement, VERDICT_VENDOR, "The error is in memory that is the driver's own.",
                    NULL);
    else
        set_verdict(
            judgement, VERDICT_SUSPECT, "The stack does not show whose code made this error.",
            stack_advice(
                judgement,
                "build with -g, and rerun Valgrind with --num-callers=50 --keep-debuginfo=yes"));
    judgement->unjudged |= view->cut && view->entry < 0 && judgement->verdict == VERDICT_SUSPECT;
}
