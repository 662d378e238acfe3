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

/* ---- One line for all calls: which function it calls depends on its caller alone. */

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

struct survey {
    const struct triage *triage;
    GHashTable *apis;    /* the name of an entry point -> its number, from 1 */
    GHashTable *callers; /* a line and its caller -> a uint64_t with a bit for each entry point */
    GHashTable *lines;   /* a line -> a list of those */
};

/* A line that calls a known wrapper makes whatever calls that wrapper likes. */
static bool calls_directly(struct classifier *classifier, const struct view *view)
{
    const struct ownership *owners = classifier_resolve(classifier, view->stack);

    for (int i = 0; i < view->site_index; i++)
        if (owners[i].traits & TRAIT_WRAPPER)
            return false;
    return view->site_index >= 0 && view->api;
}

static void add_call(const struct survey *survey, struct classifier *classifier,
                     const struct stack *stack)
{
    struct view view = classifier_view_call(classifier, stack);
    int site = skip_bindings(survey->triage->bindings, classifier, &view);
    int caller = calls_directly(classifier, &view) ? next_own_frame(classifier, stack, site) : -1;

    if (caller < 0)
        return;
    if (!g_hash_table_contains(survey->apis, view.api))
        g_hash_table_insert(survey->apis, (void *)view.api,
                            GUINT_TO_POINTER(g_hash_table_size(survey->apis) + 1));
    uint64_t line = key_of_call(stack->frames[site]);
    uint64_t key = hash_number(line, frame_exact_place(stack->frames[caller]));
    uint64_t *apis = keyed_get(survey->callers, key);
    if (!apis) {
        keyed_put(survey->callers, key, apis = g_new0(uint64_t, 1));
        keyed_append(survey->lines, line, apis);
    }
    *apis |= UINT64_C(1) << GPOINTER_TO_UINT(g_hash_table_lookup(survey->apis, view.api)) % 64;
}

/* A script's objects are released on any line, so only a release that went wrong counts. */
static void add_calls(const struct survey *survey, const struct tracking *tracking)
{
    struct classifier *classifier = policy_for(survey->triage, tracking->run)->classifier;

    FOR_EACH(const struct object_record, record, tracking->objects) {
        add_call(survey, classifier, record->stack);
        if (record->created)
            add_call(survey, classifier, record->created);
    }
    for (guint i = 0; i < tracking->diagnostics->len; i++) {
        const struct diagnostic *each = &g_array_index(tracking->diagnostics, struct diagnostic, i);
        add_call(survey, classifier, each->stack);
        add_call(survey, classifier, each->created);
    }
}

static bool has_disjoint_pair(const GPtrArray *sets)
{
    for (guint i = 0; i < MIN(sets->len, MOST_COMPARED); i++)
        FOR_EACH(const uint64_t, other, sets)
            if (!(*other & *(const uint64_t *)sets->pdata[i]))
                return true;
    return false;
}

/* Returns whether it has found any, whose callers may be the binding's too. */
static bool find_layer(const struct triage *triage)
{
    g_autoptr(GHashTable) apis = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) callers = keyed_new(g_free);
    g_autoptr(GHashTable) lines = keyed_lists_new();
    GHashTableIter iterator;
    void *line;
    void *sets;
    bool found = false;

    FOR_EACH(const struct run, run, triage->log->runs)
        FOR_EACH(const struct tracking, tracking, run->trackings)
            add_calls(&(struct survey){triage, apis, callers, lines}, tracking);
    for (g_hash_table_iter_init(&iterator, lines); g_hash_table_iter_next(&iterator, &line, &sets);)
        if (has_disjoint_pair(sets))
            found |= keyed_put(triage->bindings, *(const uint64_t *)line, triage);
    return found;
}

void find_bindings(const struct triage *triage)
{
    for (unsigned layers = 0; layers < MOST_LAYERS && find_layer(triage); layers++)
        continue;
}

/* ---- A header-only library: its directory is named after its namespace, and lacks its caller. */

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

/* The outermost directory whose name starts like the frame's namespace, with a slash; or NULL. */
static char *directory_of_library(const struct frame *frame)
{
    g_autofree char *name = symbol_outer_scope(frame->function);
    g_autofree char *path = canonical_path(frame);

    for (const char *at = path + 1, *end;
         name && strlen(name) >= SHORTEST_NAMESPACE && (end = strchr(at, '/')); at = end + 1)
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
