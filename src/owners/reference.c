/* SPDX-License-Identifier: MIT */
#include "owners/reference.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/text.h"

/* How many of the driver's frames are left when Valgrind truncates a stack at its default depth. */
#define CUT_SIGNATURE_FRAMES 8

struct reference_index {
    GHashTable *examples; /* a set of struct example */
    struct signatures signatures;
    guint hashed; /* number of examples that `signatures` covers */

    /* The rules that version 1 hashes were made with. Loaded on first use. */
    struct rules *old_rules;
    struct classifier *old_classifier;
};

static struct signatures signatures_new(void)
{
    return (struct signatures){g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                               g_ptr_array_new()};
}

static void signatures_clear(struct signatures *signatures)
{
    g_hash_table_unref(signatures->hashes);
    g_ptr_array_unref(signatures->vendors);
}

void signatures_add(struct signatures *signatures, uint64_t hash)
{
    g_hash_table_add(signatures->hashes, g_memdup2(&hash, sizeof hash));
}

static guint example_hash(const void *example)
{
    return g_direct_hash(((const struct example *)example)->stack);
}

static gboolean example_equal(const void *left, const void *right)
{
    const struct example *a = left;
    const struct example *b = right;

    return a->sort == b->sort && a->stack == b->stack;
}

struct reference *reference_new(void)
{
    struct reference *reference = g_new0(struct reference, 1);

    reference->examples = g_array_new(FALSE, FALSE, sizeof(struct example));
    reference->of_version_1 = signatures_new();
    reference->index = g_new0(struct reference_index, 1);
    reference->index->examples = g_hash_table_new_full(example_hash, example_equal, g_free, NULL);
    reference->index->signatures = signatures_new();
    return reference;
}

void reference_free(struct reference *reference)
{
    if (!reference)
        return;
    classifier_free(reference->index->old_classifier);
    rules_free(reference->index->old_rules);
    signatures_clear(&reference->index->signatures);
    g_hash_table_unref(reference->index->examples);
    g_free(reference->index);
    signatures_clear(&reference->of_version_1);
    g_array_unref(reference->examples);
    g_free(reference);
}

static const char *sort_of(const struct record *record)
{
    if (record->leak == LEAK_POSSIBLE || record->leak == LEAK_REACHABLE)
        return "kept";
    return record->leak ? "lost" : record->kind_name;
}

void reference_add_example(struct reference *reference, struct example example)
{
    if (g_hash_table_add(reference->index->examples, g_memdup2(&example, sizeof example)))
        g_array_append_val(reference->examples, example);
}

void reference_learn(struct reference *reference, const struct log *log)
{
    FOR_EACH(const struct record, record, log->records)
        if (record->fault != FAULT_CRASH && !record_marked_memory(record))
            reference_add_example(reference,
                                  (struct example){intern(sort_of(record)), record->stack});
}

/*
 * Hashes the driver's frames, up to the program's call. The loader and the system are left out, as
 * they differ between tracked and plain runs. Version 1 files store these hashes, so the method
 * must not change.
 */
static uint64_t signature(struct classifier *classifier, const char *sort, const struct view *view,
                          unsigned most_frames)
{
    const struct ownership *owners = classifier_resolve(classifier, view->stack);
    unsigned end = view->entry < 0 ? view->stack->depth : (unsigned)view->entry;
    uint64_t hash = hash_text(most_frames, sort);
    unsigned frames = 0;

    for (unsigned i = 0; i < end && frames < most_frames; i++) {
        const struct frame *frame = view->stack->frames[i];
        if (owners[i].role != ROLE_VENDOR || (owners[i].loader && !view->in_loader))
            continue;
        /* A text log shows no object beside a line number. */
        hash = frame->line ? hash_text(hash, text_base_name(frame->file))
                           : hash_text(hash, text_base_name(frame->object));
        hash = hash_number(hash, frame->line ? frame->line : frame->ip & 0xfff);
        frames++;
    }
    return hash;
}

static void hash_new_examples(const struct reference *reference, struct classifier *classifier)
{
    struct reference_index *index = reference->index;

    for (; index->hashed < reference->examples->len; index->hashed++) {
        const struct example *example =
            &g_array_index(reference->examples, struct example, index->hashed);
        struct view view = classifier_view(classifier, example->stack);
        if (view.role != ROLE_VENDOR)
            continue;
        array_add_once(index->signatures.vendors, view.vendor);
        signatures_add(&index->signatures, signature(classifier, example->sort, &view, G_MAXUINT));
        signatures_add(&index->signatures,
                       signature(classifier, example->sort, &view, CUT_SIGNATURE_FRAMES));
    }
}

static enum reference_answer look_up(const struct signatures *signatures,
                                     struct classifier *classifier, const struct record *record,
                                     const struct view *view)
{
    if (!g_ptr_array_find(signatures->vendors, view->vendor, NULL))
        return REFERENCE_SILENT;
    bool cut = view->cut && view->entry < 0;
    uint64_t wanted =
        signature(classifier, sort_of(record), view, cut ? CUT_SIGNATURE_FRAMES : G_MAXUINT);
    return g_hash_table_contains(signatures->hashes, &wanted) ? REFERENCE_HAS : REFERENCE_LACKS;
}

static enum reference_answer look_up_in_version_1(const struct reference *reference,
                                                  struct classifier *classifier,
                                                  const struct record *record)
{
    struct reference_index *index = reference->index;

    if (!reference->of_version_1.vendors->len)
        return REFERENCE_SILENT;
    if (!index->old_rules) {
        index->old_rules = rules_new_of_version_1(classifier_rules(classifier));
        index->old_classifier = classifier_new_like(classifier, index->old_rules);
    }
    struct view view = classifier_view(index->old_classifier, record->stack);
    return look_up(&reference->of_version_1, index->old_classifier, record, &view);
}

enum reference_answer reference_look_up(struct reference *reference, struct classifier *classifier,
                                        const struct record *record, const struct view *view)
{
    hash_new_examples(reference, classifier);
    enum reference_answer answer = look_up(&reference->index->signatures, classifier, record, view);
    enum reference_answer old = look_up_in_version_1(reference, classifier, record);

    return MAX(answer, old);
}
