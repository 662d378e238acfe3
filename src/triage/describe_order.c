/* SPDX-License-Identifier: MIT */
/* Describes a finding of the order check: both calls, their queues, the bytes and the fix. */
#include "triage/judgement.h"

#include "triage/bindings.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

#define MOST_OTHERS 6

static bool is_pair(const struct judgement *judgement)
{
    return judgement->diagnostic && judgement->diagnostic->other_stack;
}

/*
 * Lower is better. Sure conflicts beat guesses, and the first conflict is where the wait belongs.
 */
static unsigned rank(const struct diagnostic *diagnostic)
{
    return 2U * diagnosis_row(diagnostic->diagnosis)->is_guess + (diagnostic->cause != 0);
}

static const struct judgement *best_pair(const GPtrArray *members, const struct judgement *best)
{
    FOR_EACH(const struct judgement, member, members)
        if (is_pair(member) && rank(member->diagnostic) < rank(best->diagnostic))
            best = member;
    return best;
}

/* Such as "kernel copy (argument 1, to) in queue 2". */
static const char *describe_call(const struct participant *call)
{
    g_autoptr(GString) text = g_string_new(participant_name(call));

    if (call->kernel)
        g_string_append_printf(text, " (argument %d%s%s)", call->argument,
                               call->argument_name ? ", " : "",
                               call->argument_name ? call->argument_name : "");
    if (call->queue_number)
        g_string_append_printf(text, " in queue %u", call->queue_number);
    return intern(text->str);
}

static const char *describe_bytes(const struct diagnostic *diagnostic)
{
    if (!diagnostic->buffer_size)
        return intern_printf("%s of host memory", text_size(diagnostic->size).text);
    if (diagnostic->size >= diagnostic->buffer_size)
        return intern_printf("all %s", text_size(diagnostic->size).text);
    return intern_printf("bytes %s to %s of %s", text_count(diagnostic->offset).text,
                         text_count(diagnostic->offset + diagnostic->size - 1).text,
                         text_count(diagnostic->buffer_size).text);
}

static bool shares_queue(const struct diagnostic *diagnostic)
{
    return diagnostic->own.queue_number &&
           diagnostic->own.queue_number == diagnostic->other.queue_number;
}

static bool guesses_for_want_of_declaration(const struct participant *call)
{
    return call->kernel && !call->argument_name && g_strcmp0(call->use, "may write") == 0;
}

/* Fills in the advice from checks.def, which speaks only of "the other command". */
static const char *advise(const struct judgement *pair)
{
    const struct diagnostic *diagnostic = pair->diagnostic;
    g_autoptr(GString) advice = g_string_new(diagnosis_row(diagnostic->diagnosis)->advice);
    g_autofree char *location = frame_location(view_of_call(pair, diagnostic->other_stack).site);

    if (shares_queue(diagnostic))
        g_string_replace(advice, "wait list", "wait list, or a barrier between the two", 1);
    g_string_replace(advice, "the other command",
                     intern_printf("%s at %s", participant_name(&diagnostic->other), location), 1);
    if (guesses_for_want_of_declaration(&diagnostic->own) ||
        guesses_for_want_of_declaration(&diagnostic->other))
        g_string_append(
            advice,
            "; the argument's declaration could not be read, so a const counts only once the "
            "program is built with -cl-kernel-arg-info, from source and not from a cached binary");
    return intern(advice->str);
}

static void show_queue(const struct judgement *pair, const struct participant *call)
{
    if (call->queue_number && call->queue->depth)
        show_related(
            pair, RELATION_QUEUE,
            intern_printf("queue %u%s was created", call->queue_number,
                          shares_queue(pair->diagnostic) ? ", which is out of order," : ""),
            call->queue);
}

static void show_pair(const struct judgement *pair)
{
    const struct diagnostic *diagnostic = pair->diagnostic;
    bool is_of_map = diagnostic->diagnosis == DIAGNOSIS_USED_WHILE_MAPPED ||
                     diagnostic->diagnosis == DIAGNOSIS_MAPPED_IF_WRITTEN ||
                     diagnostic->diagnosis == DIAGNOSIS_READ_MAP_WRITTEN;

    show_stack(pair, diagnostic->stack);
    show_related(pair, is_of_map ? RELATION_MAP : RELATION_COMMAND,
                 is_of_map
                     ? "the region was mapped"
                     : intern_printf("the other command is %s", describe_call(&diagnostic->other)),
                 diagnostic->other_stack);
    if (diagnostic->created->depth)
        show_related(pair, RELATION_CREATION,
                     g_strcmp0(diagnostic->text, "a buffer") == 0 ? "the buffer was created"
                                                                  : "the memory was allocated",
                     diagnostic->created);
    show_queue(pair, &diagnostic->own);
    if (!shares_queue(diagnostic))
        show_queue(pair, &diagnostic->other);
}

/* Returns the stack of a member's own evidence, and sets *text to describe it; or returns NULL. */
static const struct stack *what_else(const struct judgement *member, const char **text)
{
    if (member->diagnostic) {
        *text = diagnostic_sentence(member->diagnostic);
        return member->diagnostic->stack;
    }
    if (member->objects) {
        *text = "the region was never unmapped";
        return member->objects->stack;
    }
    if (!member->record || member->record->diagnostic)
        return NULL;
    *text = record_marked_memory(member->record)
                ? "the host used the memory of a transfer in flight"
                : member->record->what;
    return member->record->stack;
}

/* Lists the other members, so that merging them into this finding hides no fault. */
static void show_others(const struct judgement *pair, const GPtrArray *members)
{
    g_autoptr(GHashTable) shown = keyed_new(NULL);
    const char *text = pair->finding->summary;
    unsigned count = 0;

    keyed_put(shown, hash_text(frame_place(pair->site), text), NULL);
    FOR_EACH(const struct judgement, member, members) {
        const struct stack *stack = what_else(member, &text);
        if (stack && keyed_put(shown, hash_text(frame_place(member->site), text), NULL) &&
            count++ < MOST_OTHERS)
            show_related(member, RELATION_ACCESS, intern_printf("also: %s", text), stack);
    }
    if (count > MOST_OTHERS)
        show_related(pair, RELATION_ACCESS,
                     intern_printf("and %u more that the same fix may mend", count - MOST_OTHERS),
                     stack_intern(NULL, 0));
}

void describe_order_fault(const struct triage *triage, const struct judgement *lead)
{
    struct finding *finding = lead->finding;
    const GPtrArray *members = members_of(triage, finding);
    const struct judgement *pair = best_pair(members, lead);
    const struct diagnostic *diagnostic = pair->diagnostic;

    describe_diagnosis(finding, diagnostic);
    finding->site = pair->site;
    finding->identity.plain_site = pair->site != pair->view.site ? pair->view.site : NULL;
    finding->reason =
        diagnostic->own.queue_number
            ? intern_printf("This is %s, and the two meet in %s. %s",
                            describe_call(&diagnostic->own), describe_bytes(diagnostic),
                            finding->reason)
            : intern_printf("This concerns %s. %s", describe_bytes(diagnostic), finding->reason);
    finding->advice = advise(pair);
    FOR_EACH(const struct judgement, member, members)
        if (is_pair(member) && member->site == pair->site)
            finding->tally.count += member->diagnostic->count;
    show_pair(pair);
    show_others(pair, members);
}
