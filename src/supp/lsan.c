/* SPDX-License-Identifier: MIT */
#include "supp/lsan.h"

#include "supp/name_index.h"
#include "supp/portable.h"
#include "util/array.h"
#include "util/text.h"

#include <string.h>

/* In order of preference. The last two would also hide an object that is leaked later. */
enum tier { COMPILER, OWN_WORK, ALLOCATING_FUNCTION, LIBRARY, TIERS };

struct writer {
    struct classifier *classifier;
    struct name_index *protected; /* the functions, objects and files of the user's leaks */
    GHashTable *verdicts;         /* interned pattern -> whether it is safe */
    GHashTable *chosen;           /* interned patterns, including those that the file has */
    bool objects_unknown;         /* a leak of the user's has a driver's frame without its object */
};

static const char *function_pattern(const struct frame *frame)
{
    if (!frame->function || strpbrk(frame->function, "^$"))
        return NULL;
    g_autoptr(GString) visible = g_string_new(NULL);
    text_append_visible(visible, frame->function);
    return strcmp(visible->str, frame->function) == 0 ? intern_printf("^%s$", frame->function)
                                                      : NULL;
}

static const char *object_pattern(const struct frame *frame)
{
    if (!frame->object || !strstr(frame->object, ".so"))
        return NULL;
    /* Such a pattern matches anywhere in a path, and has no '?'. */
    const char *pattern = portable_object(frame->object) + strlen("obj:*");
    return strpbrk(pattern, "?^$") ? NULL
                                   : intern_printf("%.*s", (int)strlen(pattern) - 1, pattern);
}

static bool hides_a_finding(const struct writer *writer, const char *pattern)
{
    bool anchored = *pattern == '^';
    g_autofree char *glob = anchored ? g_strndup(pattern + 1, strlen(pattern) - 2)
                                     : g_strconcat("*", pattern, "*", NULL);
    g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(guint));

    if (strchr(glob, '*'))
        name_index_search(writer->protected, glob, hits);
    else
        name_index_get(writer->protected, glob, hits);
    return hits->len || (!anchored && writer->objects_unknown);
}

static bool is_safe(const struct writer *writer, const char *pattern)
{
    void *safe = NULL;

    if (!g_hash_table_lookup_extended(writer->verdicts, pattern, NULL, &safe)) {
        safe = hides_a_finding(writer, pattern) ? NULL : (void *)pattern;
        g_hash_table_insert(writer->verdicts, (void *)pattern, safe);
    }
    return safe != NULL;
}

static const char *propose(struct classifier *classifier, const struct view *view, int index,
                           enum tier tier)
{
    const struct frame *frame = view->stack->frames[index];
    struct rules *rules = classifier_rules(classifier);
    unsigned own_work = TRAIT_COMPILER | TRAIT_STARTUP;

    switch (tier) {
    case COMPILER:
        return frame->object && (rules_match_object(rules, frame->object).traits & TRAIT_COMPILER)
                   ? object_pattern(frame)
                   : NULL;
    case OWN_WORK:
        return classifier_frame(classifier, frame).traits & own_work ? function_pattern(frame)
                                                                     : NULL;
    case ALLOCATING_FUNCTION:
        return index == view->actor ? function_pattern(frame) : NULL;
    default:
        return index == view->actor ? object_pattern(frame) : NULL;
    }
}

static bool is_covered(const struct writer *writer, const struct stack *stack)
{
    for (unsigned i = 0; i < stack->depth; i++)
        if (g_hash_table_contains(writer->chosen, function_pattern(stack->frames[i])) ||
            g_hash_table_contains(writer->chosen, object_pattern(stack->frames[i])))
            return true;
    return false;
}

/* Adds a safe pattern of this tier for the record to `writer->chosen`. Returns it, or NULL. */
static const char *choose(const struct writer *writer, const struct record *record, enum tier tier)
{
    struct view view = classifier_view(writer->classifier, record->stack);
    int end = view.entry < 0 ? (int)record->stack->depth : view.entry;
    const struct ownership *owners = classifier_resolve(writer->classifier, record->stack);

    for (int i = 0; i < end; i++) {
        const char *pattern =
            owners[i].role == ROLE_VENDOR ? propose(writer->classifier, &view, i, tier) : NULL;
        if (pattern && is_safe(writer, pattern)) {
            g_hash_table_add(writer->chosen, (void *)pattern);
            return pattern;
        }
    }
    return NULL;
}

static void protect(struct writer *writer, const struct stack *stack)
{
    const struct ownership *owners = classifier_resolve(writer->classifier, stack);

    for (unsigned i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        g_autofree char *path = frame_path(frame);
        const char *names[] = {frame->function, frame->object, intern(path)};
        for (size_t n = 0; n < G_N_ELEMENTS(names); n++)
            if (names[n])
                name_index_add(writer->protected, names[n], 0);
        writer->objects_unknown |= !frame->object && owners[i].role == ROLE_VENDOR;
    }
}

/* Returns a new array of the loss records that are noise, and protects the others. */
static GPtrArray *sort_out(struct writer *writer, const struct report *report, bool clean)
{
    GPtrArray *noise = g_ptr_array_new();

    FOR_EACH(const struct finding, finding, report->findings) {
        FOR_EACH(struct record, record, finding->evidence.records) {
            if (!(record->leak & (LEAK_DEFINITE | LEAK_INDIRECT)) || record->suppressed_by)
                continue;
            struct view view = classifier_view(writer->classifier, record->stack);
            /*
             * An indirect leak's holder is only a guess, and no object holds a compiler's memory.
             */
            if (supp_is_noise(finding, record, &view, clean) ||
                (finding->holder && (view.actor_traits & TRAIT_COMPILER)))
                g_ptr_array_add(noise, record);
            else
                protect(writer, record->stack);
        }
    }
    return noise;
}

static void take_in_existing(const struct writer *writer, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(g_strstrip(*line), "leak:"))
            g_hash_table_add(writer->chosen, (void *)intern(*line + strlen("leak:")));
}

static unsigned write_tier(const struct writer *writer, const GPtrArray *noise, enum tier tier,
                           GString *out)
{
    static const char *const headings[TIERS] = {
        "A kernel compiler, which makes none of the program's objects.",
        "A driver that starts up or compiles.",
        "The driver's functions. These may also hide an unreleased object, which 'vgcl run' would "
        "find.",
        "Whole libraries. These also hide unreleased objects and leaks in callbacks, which 'vgcl "
        "run' would find.",
    };
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();

    FOR_EACH(const struct record, record, noise) {
        const char *pattern =
            is_covered(writer, record->stack) ? NULL : choose(writer, record, tier);
        if (pattern)
            g_ptr_array_add(patterns, (void *)pattern);
    }
    array_sort_texts(patterns);
    if (patterns->len)
        g_string_append_printf(out, "\n# %s\n", headings[tier]);
    FOR_EACH(const char, pattern, patterns)
        g_string_append_printf(out, "leak:%s\n", pattern);
    return patterns->len;
}

struct generalise_result lsan_generalise(const struct report *report, struct classifier *classifier,
                                         const struct generalise_options *options, GString *out)
{
    g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    struct writer writer = {classifier, name_index_new(), verdicts, chosen, false};
    g_autoptr(GPtrArray) noise = sort_out(&writer, report, options->clean);
    struct generalise_result result = {0};

    take_in_existing(&writer, out->str);
    if (!out->len)
        g_string_append(
            out,
            "# LeakSanitizer suppressions for noise that is not the program's, written by vgcl.\n"
            "# Use: "
            "LSAN_OPTIONS=suppressions=FILE:fast_unwind_on_malloc=0:malloc_context_size=100\n");
    for (enum tier tier = 0; tier < (options->clean ? TIERS : ALLOCATING_FUNCTION); tier++)
        result.rules += write_tier(&writer, noise, tier, out);
    FOR_EACH(const struct record, record, noise)
        *(is_covered(&writer, record->stack) ? &result.covered : &result.left) +=
            record->tally.records;
    name_index_free(writer.protected);
    return result;
}
