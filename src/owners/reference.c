/* SPDX-License-Identifier: MIT */
#include "owners/reference.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/text.h"

/* How much of the driver's part of a stack is left when Valgrind cuts it at its default depth. */
#define CUT_SIGNATURE_FRAMES 8

struct reference *reference_new(void)
{
    struct reference *reference = g_new0(struct reference, 1);
    reference->signatures = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    reference->vendors = g_ptr_array_new();
    return reference;
}

void reference_free(struct reference *reference)
{
    if (!reference)
        return;
    g_hash_table_unref(reference->signatures);
    g_ptr_array_unref(reference->vendors);
    g_free(reference);
}

/*
 * Hashes the driver's frames, up to the program's call. The loader and the system are left out, as
 * they differ between tracked and plain runs. Calibrations store these, so they must not change.
 */
static uint64_t signature(struct classifier *classifier, const struct record *record,
                          const struct view *view, unsigned most_frames)
{
    const struct ownership *owners = classifier_resolve(classifier, record->stack);
    unsigned end = view->entry < 0 ? record->stack->depth : (unsigned)view->entry;
    bool kept = record->leak == LEAK_POSSIBLE || record->leak == LEAK_REACHABLE;
    uint64_t hash = hash_text(most_frames, kept           ? "kept"
                                           : record->leak ? "lost"
                                                          : record->kind_name);
    unsigned frames = 0;

    for (unsigned i = 0; i < end && frames < most_frames; i++) {
        const struct frame *frame = record->stack->frames[i];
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

void reference_add_signature(struct reference *reference, uint64_t signature)
{
    g_hash_table_add(reference->signatures, g_memdup2(&signature, sizeof signature));
}

void reference_learn(struct reference *reference, struct classifier *classifier,
                     const struct log *log)
{
    FOR_EACH(const struct record, record, log->records) {
        struct view view = classifier_view(classifier, record->stack);
        if (view.role != ROLE_VENDOR || record->fault == FAULT_CRASH ||
            record_marked_memory(record))
            continue;
        array_add_once(reference->vendors, view.vendor);
        reference_add_signature(reference, signature(classifier, record, &view, G_MAXUINT));
        reference_add_signature(reference,
                                signature(classifier, record, &view, CUT_SIGNATURE_FRAMES));
    }
}

bool reference_covers_vendor(const struct reference *reference, const char *vendor)
{
    return reference && g_ptr_array_find(reference->vendors, vendor, NULL);
}

bool reference_has(const struct reference *reference, struct classifier *classifier,
                   const struct record *record, const struct view *view)
{
    if (!reference_covers_vendor(reference, view->vendor))
        return false;
    bool cut = view->cut && view->entry < 0;
    uint64_t wanted = signature(classifier, record, view, cut ? CUT_SIGNATURE_FRAMES : G_MAXUINT);
    return g_hash_table_contains(reference->signatures, &wanted);
}
