/* SPDX-License-Identifier: MIT */
#include "triage/bindings.h"

#include "model/symbol.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

#include <string.h>

#define MOST_LAYERS 4
#define MOST_COMPARED 64
#define SHORTEST_NAMESPACE 3

/* The index of the next frame outwards that could be a site, or -1. */
static int next_own_frame(struct classifier *classifier, const struct stack *stack, int index)
{
    const struct ownership *owners = classifier_resolve(classifier, stack);
    const struct frame *inner = stack->frames[index];

    while (++index < (int)stack->depth)
        if (owners[index].role == ROLE_USER && !(owners[index].traits & TRAIT_WRAPPER) &&
            (stack->frames[index]->line || !inner->line))
            return index;
    return -1;
}

/* ---- Bindings: one call site that reaches different entry points for different callers. */

/* A line of C may have several calls, but each has its own instruction. */
static uint64_t key_of_call(const struct frame *frame)
{
    return hash_number(frame_exact_place(frame), frame->script ? 0 : frame->ip & 0xfff);
}

static int skip_bindings(GHashTable *bindings, struct classifier *classifier,
                         const struct view *view)
{
    int site = view->site_index;

    for (int next; site >= 0 && g_hash_table_size(bindings) &&
                   keyed_get(bindings, key_of_call(view->stack->frames[site])) &&
                   (next = next_own_frame(classifier, view->stack, site)) >= 0;)
        site = next;
    return site;
}

/* A set of OpenCL entry points is a bit mask. Each name hashes to a bit in one of these ranges. */
#define RELEASING UINT64_C(0xffff)
#define ENQUEUING (RELEASING << 16)
#define CREATING (~(RELEASING | ENQUEUING)) /* and all other entry points */

static uint64_t set_of(const char *api)
{
    uint64_t hash = hash_text(0, api);

    if (!api)
        return UINT64_MAX;
    return UINT64_C(1) << (g_str_has_prefix(api, "clRelease")   ? hash % 16
                           : g_str_has_prefix(api, "clEnqueue") ? 16 + hash % 16
                                                                : 32 + hash % 32);
}

/* A node in the tree of call sites, which grows outwards from the OpenCL call through callers. */
struct call {
    uint64_t line;
    uint64_t apis;
    const struct call *inner;
    GPtrArray *callers; /* of struct call */
};

static void call_free(void *call)
{
    g_ptr_array_unref(((struct call *)call)->callers);
    g_free(call);
}

/* A site that calls a known wrapper may reach any entry point, so it is no sign of a binding. */
static bool calls_directly(struct classifier *classifier, const struct view *view)
{
    const struct ownership *owners = classifier_resolve(classifier, view->stack);

    for (int i = 0; i < view->site_index; i++)
        if (owners[i].traits & TRAIT_WRAPPER)
            return false;
    return view->site_index >= 0;
}

/* `called` is the set of entry points that the stack may have called. */
static void add_call(GHashTable *calls, struct classifier *classifier, const struct stack *stack,
                     uint64_t called)
{
    struct view view = classifier_view_call(classifier, stack);
    int at = calls_directly(classifier, &view) ? view.site_index : -1;
    struct call *inner = NULL;

    for (unsigned layer = 0; at >= 0 && layer <= MOST_LAYERS; layer++) {
        uint64_t line = key_of_call(stack->frames[at]);
        uint64_t key = hash_number(line, (uintptr_t)inner);
        struct call *call = keyed_get(calls, key);
        if (!call) {
            call = g_memdup2(&(struct call){line, 0, inner, g_ptr_array_new()}, sizeof *call);
            keyed_put(calls, key, call);
            if (inner)
                g_ptr_array_add(inner->callers, call);
        }
        call->apis |= called;
        inner = call;
        at = next_own_frame(classifier, stack, at);
    }
}

/* A script's objects may be released on any line, so only faulty releases are added. */
static void add_calls(GHashTable *calls, struct classifier *classifier,
                      const struct tracking *tracking)
{
    FOR_EACH(const struct object_record, record, tracking->objects) {
        add_call(calls, classifier, record->stack, set_of(record->api));
        if (record->created)
            add_call(calls, classifier, record->created, CREATING | ENQUEUING);
    }
    for (guint i = 0; i < tracking->diagnostics->len; i++) {
        const struct diagnostic *each = &g_array_index(tracking->diagnostics, struct diagnostic, i);
        add_call(calls, classifier, each->stack, set_of(each->api));
        add_call(calls, classifier, each->created, CREATING);
    }
}

static bool has_disjoint_callers(const struct call *call)
{
    for (guint i = 0; i < MIN(call->callers->len, MOST_COMPARED); i++)
        FOR_EACH(const struct call, other, call->callers)
            if (!(other->apis & ((const struct call *)call->callers->pdata[i])->apis))
                return true;
    return false;
}

void find_bindings(const struct triage *triage)
{
    g_autoptr(GHashTable) calls = keyed_new(call_free);

    FOR_EACH(const struct run, run, triage->log->runs)
        FOR_EACH(const struct tracking, tracking, run->trackings)
            add_calls(calls, policy_for(triage, run)->classifier, tracking);
    g_autoptr(GList) all = g_hash_table_get_values(calls);
    for (const GList *at = all; at; at = at->next)
        for (const struct call *call = has_disjoint_callers(at->data) ? at->data : NULL; call;
             call = call->inner)
            keyed_put(triage->bindings, call->line, triage);
}

/* ---- Header-only libraries: in a directory named after the namespace, with the caller outside. */

static bool is_in_header(const struct frame *frame)
{
    static const char *const extensions[] = {".h",   ".hh",  ".hpp", ".hxx", ".h++",
                                             ".inl", ".ipp", ".tcc", ".tpp", NULL};
    const char *extension = frame->file ? strrchr(frame->file, '.') : NULL;

    return extension && g_strv_contains(extensions, extension);
}

static char *canonical_path(const struct frame *frame)
{
    g_autofree char *path = frame_path(frame);

    return g_canonicalize_filename(path ? path : "", "/");
}

static bool lies_under(const struct frame *frame, const char *directory)
{
    g_autofree char *path = canonical_path(frame);

    return g_str_has_prefix(path, directory);
}

/* A symbol does not tell a namespace from a class, but by convention namespaces are lower-case. */
static bool is_namespace(const char *scope)
{
    return scope && g_ascii_islower(*scope) && strlen(scope) >= SHORTEST_NAMESPACE;
}

/*
 * Returns the path, ending in a slash, of the outermost directory whose name starts with the
 * frame's namespace; or NULL. The caller frees it.
 */
static char *directory_of_library(const struct frame *frame)
{
    g_autofree char *name = symbol_outer_scope(frame->function);
    g_autofree char *path = canonical_path(frame);

    for (const char *at = path + 1, *end; is_namespace(name) && (end = strchr(at, '/'));
         at = end + 1)
        if (g_ascii_strncasecmp(at, name, strlen(name)) == 0)
            return g_strndup(path, (gsize)(end + 1 - path));
    return NULL;
}

static int skip_header_library(struct classifier *classifier, const struct stack *stack, int site)
{
    g_autofree char *directory = NULL;
    int at = site;

    for (; at >= 0 && is_in_header(stack->frames[at]); at = next_own_frame(classifier, stack, at)) {
        directory = directory ? directory : directory_of_library(stack->frames[at]);
        if (directory && !lies_under(stack->frames[at], directory))
            break;
    }
    return directory && at >= 0 && lies_under(stack->frames[site], directory) &&
                   !lies_under(stack->frames[at], directory)
               ? at
               : site;
}

bool is_in_binding(const struct judgement *judgement, const struct frame *frame)
{
    return keyed_get(judgement->bindings, key_of_call(frame)) != NULL;
}

struct view view_of_call(const struct judgement *judgement, const struct stack *call)
{
    struct classifier *classifier = judgement->policy->classifier;
    struct view view = classifier_view_call(classifier, call);
    int site = skip_header_library(classifier, call,
                                   skip_bindings(judgement->bindings, classifier, &view));

    if (site != view.site_index)
        view.site = call->frames[view.site_index = site];
    return view;
}
