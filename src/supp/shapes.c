/* SPDX-License-Identifier: MIT */
#include "supp/shapes.h"

#include "model/symbol.h"
#include "supp/portable.h"
#include "supp/set.h"
#include "util/text.h"

#include <string.h>

#define NOT_DEFINITE (LEAK_INDIRECT | LEAK_POSSIBLE | LEAK_REACHABLE)
#define ANY_FRAME "obj:*"

struct draft {
    struct classifier *classifier;
    const struct shape_request *request;
    const struct frame *const *frames;
    struct view view;
    struct ownership *owners;
    int visible; /* frames within the request's depth */
    int end;     /* index past the last visible frame that is not the program's */
    GArray *shapes;

    GString *lines;
    unsigned line_count;
};

static void add_line(struct draft *draft, const char *line)
{
    g_string_append_printf(draft->lines, "%s\n", line);
    draft->line_count++;
}

/* Whether a rule can name the frame's function. An inlined call has no frame without debug info. */
static bool is_named(const struct draft *draft, int at)
{
    const struct frame *frame = draft->frames[at];
    bool inlined = at + 1 < (int)draft->view.stack->depth && draft->frames[at + 1] != frame &&
                   draft->frames[at + 1]->ip == frame->ip;

    return frame->symbol && !inlined && !strchr(frame->symbol, '\n');
}

static bool is_valgrinds(const struct frame *frame)
{
    return frame->object && g_str_has_prefix(text_base_name(frame->object), "vgpreload_");
}

/* A statically linked runtime lies in the program's own object, which no rule may name. */
static bool is_linked_in(const struct draft *draft, int at)
{
    const char *object = draft->frames[at]->object;
    struct rules *rules = classifier_rules(draft->classifier);

    return object && rules_match(rules, draft->frames[at]).family &&
           !rules_match_object(rules, object).role;
}

static const char *object_line(const struct draft *draft, int at)
{
    const struct frame *frame = draft->frames[at];

    if (frame->object && !strchr(frame->object, '\n') && !is_linked_in(draft, at))
        return portable_object(frame->object);
    return is_named(draft, at) ? portable_function(frame->symbol) : ANY_FRAME;
}

static const char *function_line(const struct draft *draft, int at)
{
    return is_named(draft, at) ? portable_function(draft->frames[at]->symbol)
                               : object_line(draft, at);
}

/* A word for a rule's name. */
static const char *word_for(const struct frame *frame, bool function)
{
    g_autofree char *word = function && frame->function ? symbol_plain_name(frame->function)
                            : frame->object             ? g_strdup(text_base_name(frame->object))
                                                        : g_strdup("code");
    word[strcspn(word, ".@")] = '\0';
    for (char *dash = word; (dash = strchr(dash, '-')); dash++)
        if (g_ascii_isdigit(dash[1]))
            *dash = '\0';
    return intern(g_strcanon(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_+-", '_'));
}

static struct shape *propose(struct draft *draft, unsigned leak_kinds, const char *topic,
                             const char *word, const char *reason)
{
    const struct record *record = draft->request->record;
    g_autoptr(GString) body = g_string_new(NULL);
    const char *separator = "match-leak-kinds: ";

    g_string_printf(body, "%s\n", record_kind_line(record));
    if (record->rule_extra)
        g_string_append_printf(body, "%s\n", record->rule_extra);
    for (unsigned kind = 1; record->leak && leak_kinds != LEAK_ALL && kind <= leak_kinds;
         kind <<= 1) {
        if (!(leak_kinds & kind))
            continue;
        g_string_append_printf(body, "%s%s", separator, leak_kind_name(kind));
        separator = ",";
    }
    g_string_append_printf(body, "%s%s", *separator == ',' ? "\n" : "", draft->lines->str);

    struct shape shape = {intern(body->str), intern_printf("%s-%s", topic, word), reason, NULL,
                          draft->view.family != NULL};
    g_array_append_val(draft->shapes, shape);
    return &g_array_index(draft->shapes, struct shape, draft->shapes->len - 1);
}

static void restart(struct draft *draft)
{
    g_string_truncate(draft->lines, 0);
    draft->line_count = 0;
}

/* The outermost visible frame of the driver that has a name and this trait, or -1. */
static int find_anchor(const struct draft *draft, unsigned trait, unsigned unless)
{
    for (int at = draft->end; at-- > MAX(draft->view.actor, 0);)
        if (draft->owners[at].role == ROLE_VENDOR && (draft->owners[at].traits & trait) &&
            !(draft->owners[at].traits & unless) && is_named(draft, at))
            return at;
    return -1;
}

/* Widens a C++ name to its outermost namespace that the rules still call a compiler. */
static const char *compiler_line(struct draft *draft, int at, const char **word)
{
    const char *symbol = draft->frames[at]->symbol;
    g_autoptr(GString) scope = g_string_new(NULL);

    for (const char *p = g_str_has_prefix(symbol, "_ZN") ? symbol + 3 : ""; g_ascii_isdigit(*p);) {
        size_t length = text_read_number(&p);
        if (length > strlen(p))
            break;
        g_autofree char *part = g_strndup(p, length);
        g_string_append_printf(scope, "%s::", part);
        p += length;
        const struct frame *probe = frame_intern(&(struct frame){.name = scope->str, .object = ""});
        if (classifier_frame(draft->classifier, probe).traits & TRAIT_COMPILER) {
            g_autofree char *prefix = g_strdup_printf("%.*s*", (int)(p - symbol), symbol);
            *word = intern(part);
            return portable_function(prefix);
        }
    }
    *word = word_for(draft->frames[at], true);
    return function_line(draft, at);
}

static void propose_compiler(struct draft *draft)
{
    /* clBuildProgram itself is no anchor: it may run the user's callback. */
    int anchor = find_anchor(draft, TRAIT_COMPILER, TRAIT_API);
    int driver = anchor + 1;
    const char *word = NULL;

    /* Naming the driver further out keeps the rule off the user's own use of LLVM. */
    while (anchor >= 0 && driver < draft->end &&
           (!draft->frames[driver]->object ||
            classifier_frame(draft->classifier, draft->frames[driver]).role != ROLE_VENDOR))
        driver++;
    if (anchor < 0 || driver >= draft->end)
        return;
    restart(draft);
    add_line(draft, "...");
    add_line(draft, compiler_line(draft, anchor, &word));
    add_line(draft, "...");
    add_line(draft, object_line(draft, driver));
    propose(draft, LEAK_ALL, "compiler", word, "the kernel compiler's memory");
}

static void propose_for_system_work(struct draft *draft)
{
    const struct record *record = draft->request->record;
    int leaf = (draft->view.actor < 0 ? draft->visible : draft->view.actor) - 1;

    restart(draft);
    if (record->leak == LEAK_REACHABLE && draft->visible > 1 && is_valgrinds(draft->frames[0]) &&
        object_line(draft, 1) == portable_object("ld-")) {
        add_line(draft, object_line(draft, 0));
        add_line(draft, object_line(draft, 1));
        propose(draft, LEAK_REACHABLE, "kept-by", "ld.so", "the dynamic loader's own tables");
    } else if (draft->view.role != ROLE_USER && draft->view.actor > 0 &&
               leaf + 1 < draft->visible && (draft->owners[leaf].traits & TRAIT_INTERNAL) &&
               is_named(draft, leaf) && strcmp(object_line(draft, leaf + 1), ANY_FRAME) != 0) {
        add_line(draft, "...");
        add_line(draft, function_line(draft, leaf));
        add_line(draft, object_line(draft, leaf + 1));
        propose(draft, record->leak == LEAK_DEFINITE ? LEAK_ALL : NOT_DEFINITE, "via",
                word_for(draft->frames[leaf], true), "the C library's memory for one of its calls");
    }
}

/* A library's constructors keep memory along many paths, and chance decides which are reported. */
static void propose_for_constructors(struct draft *draft)
{
    int actor = draft->view.actor;
    int loader = actor + 1;

    if (!draft->request->is_hypothetical || actor < 1 || draft->view.role != ROLE_VENDOR ||
        !draft->frames[actor]->object)
        return;
    while (loader < draft->end &&
           !(draft->owners[loader].role == ROLE_SYSTEM &&
             (draft->owners[loader].traits & TRAIT_STARTUP) && is_named(draft, loader)))
        loader++;
    if (loader >= draft->end)
        return;
    restart(draft);
    add_line(draft, "...");
    add_line(draft, object_line(draft, actor));
    add_line(draft, "...");
    add_line(draft, function_line(draft, loader));
    propose(draft, LEAK_POSSIBLE, "start-up", word_for(draft->frames[actor], false),
            "allocated while the library is loaded, before the program has any object");
}

static void propose_anchored(struct draft *draft)
{
    int startup = find_anchor(draft, TRAIT_STARTUP, 0);

    if (startup >= 0) {
        add_line(draft, "...");
        add_line(draft, function_line(draft, startup));
        struct shape *shape =
            propose(draft, LEAK_ALL, "start-up", word_for(draft->frames[startup], true),
                    "allocated while starting up, before the program has any object");
        shape->owner = draft->owners[startup].name;
    }
    propose_compiler(draft);
    propose_for_constructors(draft);
    propose_for_system_work(draft);
}

static void propose_broad(struct draft *draft)
{
    enum leak_kind leak = draft->request->record->leak;
    int actor = draft->view.actor;

    if (leak == LEAK_DEFINITE || actor < 1 || actor >= draft->end || !draft->frames[actor]->object)
        return;
    bool compiler =
        classifier_frame(draft->classifier,
                         frame_intern(&(struct frame){.object = draft->frames[actor]->object}))
            .traits &
        TRAIT_COMPILER;
    /* In such a driver, an unreleased object shows only as reachable memory. */
    if ((draft->view.actor_traits & TRAIT_KEEPS_OBJECTS) && !compiler)
        return;
    /* An unreleased object may be possibly lost, so only real noise justifies hiding that kind. */
    if (draft->request->is_hypothetical && !compiler)
        return;
    /* An unreleased object that a lost object points to is only indirectly lost. */
    if ((leak == LEAK_INDIRECT && draft->view.role == ROLE_VENDOR && !compiler) ||
        strcmp(object_line(draft, actor - 1), ANY_FRAME) == 0 ||
        strcmp(object_line(draft, actor), ANY_FRAME) == 0)
        return;

    add_line(draft, "...");
    add_line(draft, object_line(draft, actor - 1));
    add_line(draft, object_line(draft, actor));
    const char *word =
        is_linked_in(draft, actor) ? "runtime" : word_for(draft->frames[actor], false);
    if (!is_valgrinds(draft->frames[actor - 1]))
        word = intern_printf("%s-via-%s", word, word_for(draft->frames[actor - 1], false));
    const char *reason = "memory that the library keeps; what it definitely loses still shows";
    /* Whether a stray pointer happens to point into a block changes from run to run. */
    propose(draft, compiler ? NOT_DEFINITE : leak | LEAK_REACHABLE, "kept-by", word, reason);
    propose(draft, leak, "kept-by", word, reason);
}

/* Whether a fault of the user's, in the same call, would have the very same stack. */
static bool may_pass_for_a_fault(const struct draft *draft, bool distinctive)
{
    const struct record *record = draft->request->record;
    const struct view *view = &draft->view;

    if (view_is_drivers_own_work(view) || (view->leaf_traits & TRAIT_INTERNAL))
        return false;
    if (record->fault == FAULT_ACCESS && is_valgrinds(draft->frames[0]))
        return true;
    if (draft->request->trusted || view->entry < 0 ||
        (record->leak && view->family && view_makes_no_object(view)))
        return false;
    if (record->fault == FAULT_ACCESS)
        return !distinctive || view->family || (view->api_traits & TRAIT_ENQUEUES);
    return record->leak == LEAK_DEFINITE && !distinctive;
}

static void propose_exact(struct draft *draft)
{
    const struct record *record = draft->request->record;
    const struct view *view = &draft->view;
    /* Two names identify an error. Objects are made by shared code, so a leak needs every name. */
    bool stop_early = !record->leak || (view->leaf_traits & TRAIT_INTERNAL);
    bool kept = record->leak == LEAK_POSSIBLE || record->leak == LEAK_REACHABLE;
    /* A fault of the user's would have these names too. Another API's kept memory is no fault. */
    unsigned commonplace = TRAIT_API | TRAIT_ROOT | (kept ? 0U : TRAIT_NEIGHBOURS_API);
    const struct frame *telling = NULL;
    unsigned names = 0;
    unsigned shown = 0; /* the traits of the rule's frames */
    int at = 0;

    for (; at < draft->end && draft->line_count < DEFAULT_CALLERS && !(stop_early && names == 2);
         at++) {
        bool allocator = is_valgrinds(draft->frames[at]);
        unsigned traits = draft->owners[at].traits;
        shown |= traits;
        add_line(draft,
                 allocator && record->leak ? object_line(draft, at) : function_line(draft, at));
        if (!allocator && is_named(draft, at) && !(traits & commonplace) &&
            (draft->owners[at].role != ROLE_SYSTEM || (traits & (TRAIT_INTERNAL | TRAIT_STRING)))) {
            telling = telling ? telling : draft->frames[at];
            names++;
        }
    }
    bool reaches_program = at == view->entry && at < draft->visible &&
                           (record->leak || draft->line_count < DEFAULT_CALLERS);
    if (draft->request->is_hypothetical && !(shown & (TRAIT_STARTUP | TRAIT_COMPILER)))
        return;
    if (!at || may_pass_for_a_fault(draft, names > 0) ||
        (!names && (view->actor < 0 || view->actor >= at || !draft->frames[view->actor]->object)))
        return;
    if (!names && reaches_program) {
        /* Nameless frames differ only in number, so the program's function has to be named. */
        if (draft->request->portable || !draft->frames[at]->symbol)
            return;
        add_line(draft, portable_function(draft->frames[at]->symbol));
    } else if (!names && (view->actor_traits & TRAIT_KEEPS_OBJECTS) && record->leak &&
               view->entry >= 0) {
        return;
    }
    const char *word = telling ? word_for(telling, true)
                       : reaches_program
                           ? intern_printf("under-%s", word_for(draft->frames[at], true))
                           : word_for(draft->frames[view->actor], false);
    /* A stray pointer into a lost block makes it possibly lost. */
    propose(draft, record->leak == LEAK_DEFINITE ? LEAK_DEFINITE | LEAK_POSSIBLE : record->leak,
            !record->leak ? record->rule_kind
            : kept        ? "kept"
                          : "lost",
            word,
            record->leak ? "its own memory, allocated along this one path"
                         : "its own error, along this one path");
}

/* A rule's extra line takes no wildcards. The text may be NULL. */
static bool is_printable(const char *text)
{
    g_autoptr(GString) visible = g_string_new(NULL);

    text_append_visible(visible, text ? text : "");
    return !text || strcmp(visible->str, text) == 0;
}

void shapes_propose(struct classifier *classifier, const struct shape_request *request,
                    enum shape_tier tier, GArray *shapes)
{
    const struct stack *stack = request->stack;
    struct draft draft = {
        .classifier = classifier,
        .request = request,
        .frames = stack->frames,
        .view = classifier_view(classifier, stack),
        .visible = (int)stack_depth_within(stack->frames, stack->depth, request->callers),
        .shapes = shapes,
    };

    if (!request->record->rule_kind || !stack->depth ||
        !is_printable(request->record->rule_extra) ||
        (tier != TIER_EXACT && !request->record->leak))
        return;
    draft.end = draft.view.entry < 0 ? draft.visible : MIN(draft.visible, draft.view.entry);
    draft.owners =
        g_memdup2(classifier_resolve(classifier, stack), stack->depth * sizeof *draft.owners);
    draft.lines = g_string_new(NULL);
    if (tier == TIER_ANCHORED)
        propose_anchored(&draft);
    else if (tier == TIER_BROAD)
        propose_broad(&draft);
    else
        propose_exact(&draft);
    g_string_free(draft.lines, TRUE);
    g_free(draft.owners);
}
