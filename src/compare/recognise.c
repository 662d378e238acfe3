/* SPDX-License-Identifier: MIT */
/*
 * An id's ordinal shifts when a function gains or loses a site, so findings are not matched by id.
 */
#include "compare/recognise.h"

#include "compare/identity.h"
#include "compare/match.h"
#include "model/source_line.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

#include <string.h>

bool is_users(const struct finding *finding)
{
    return finding_selected(finding, VERDICTS_OF_THE_USER) || finding->waiver.accepted;
}

static bool conflict(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

/* ---- What went wrong */

static bool has_aspect(const struct finding *finding, const char *aspect)
{
    return g_ptr_array_find(finding->identity.aspects, aspect, NULL);
}

static bool have_comparable_aspects(const struct finding *a, const struct finding *b)
{
    return a->identity.aspects->len && b->identity.aspects->len &&
           !a->object_type == !b->object_type;
}

static bool share_no_aspect(const struct finding *a, const struct finding *b)
{
    FOR_EACH(const char, aspect, a->identity.aspects)
        if (has_aspect(b, aspect))
            return false;
    return have_comparable_aspects(a, b);
}

static bool has_aspect_like(const struct finding *finding, const char *prefix)
{
    FOR_EACH(const char, aspect, finding->identity.aspects)
        if (g_str_has_prefix(aspect, prefix))
            return true;
    return false;
}

/*
 * Whether the old finding would list such an aspect if it had one. Older versions of vgcl, and runs
 * with fewer checks, omit the aspects with these prefixes.
 */
static bool would_list(const struct finding *old, const char *aspect)
{
    static const char *const prefixes[] = {ASPECT_HOLDS, ASPECT_ARGUMENT};

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(aspect, prefixes[i]))
            return has_aspect_like(old, prefixes[i]);
    return true;
}

bool has_new_aspect(const struct finding *old, const struct finding *new)
{
    FOR_EACH(const char, aspect, new->identity.aspects)
        if (have_comparable_aspects(old, new) && !has_aspect(old, aspect) &&
            would_list(old, aspect))
            return true;
    return false;
}

/* ---- Anchors on the site */

/* Bits that say what two findings of one group must have in common to be paired. */
enum { BY_GROUP = 0, BY_LINE = 1, BY_SIZE = 2, BY_SOURCE = 4, BY_INSTRUCTION = 8 };

static uint64_t block_size(const struct finding *finding)
{
    return finding->tally.count ? finding->tally.bytes / finding->tally.count : 0;
}

static uint64_t key_of_site(const void *thing, G_GNUC_UNUSED bool is_old, unsigned by)
{
    const struct finding *finding = thing;
    const struct frame *site = finding->site;
    uint64_t mark = by & BY_SOURCE ? finding->identity.source_hash
                    : by & BY_SIZE ? block_size(finding)
                                   : 1;

    if (by & BY_INSTRUCTION)
        mark = site && site->build_id ? hash_text(site->offset, site->build_id) : 0;
    return mark && !finding->match.partner ? hash_number(hash_number(finding->identity.group, mark),
                                                         by & BY_LINE ? finding_line(finding) : 0)
                                           : 0;
}

/*
 * Whether the two findings are at different places. Fixing a fault leaves its line as it was, so
 * while the file still has the old line, the new site is not an edit of that line.
 */
static bool is_another_place(const struct finding *old, const struct finding *new)
{
    const struct frame *a = old->site;
    const struct frame *b = new->site;
    uint64_t before = old->identity.source_hash;
    uint64_t now = new->identity.source_hash;

    if (a && b && a->build_id && a->build_id == b->build_id)
        return a->offset != b->offset;
    return finding_line(old) != finding_line(new) &&
           (conflict(old->api, new->api) ||
            (before && now && before != now && source_file_has_line(b, before)));
}

static bool pair_sites(void *older, void *newer, unsigned by)
{
    struct finding *old = older;
    struct finding *new = newer;
    bool comparable = block_size(old) && block_size(new) &&
                      !old->object_type == !new->object_type && !conflict(old->vendor, new->vendor);

    /* With sizes that differ, and no line in common, one site was fixed and another broken. */
    if (conflict(old->object_type, new->object_type) ||
        (old->object_type && new->object_type && old->kind != new->kind) ||
        conflict(old->kernel, new->kernel) || share_no_aspect(old, new) ||
        (old->verdict <= VERDICT_SUSPECT && is_another_place(old, new)) ||
        (by & BY_SIZE && !comparable) || (by == BY_GROUP && comparable))
        return false;
    old->match.partner = new;
    new->match.partner = old;
    return true;
}

static const struct anchor site_anchors[] = {
    {key_of_site, pair_sites, BY_INSTRUCTION}, {key_of_site, pair_sites, BY_SOURCE | BY_LINE},
    {key_of_site, pair_sites, BY_SOURCE},      {key_of_site, pair_sites, BY_SIZE | BY_LINE},
    {key_of_site, pair_sites, BY_SIZE},        {key_of_site, pair_sites, BY_LINE},
    {key_of_site, pair_sites, BY_GROUP},
};

/* ---- Anchors on the plain site: where a run with less information put the fault */

static uint64_t key_of_plain_site(const void *thing, bool is_old, unsigned by)
{
    const struct finding *finding = thing;

    if (finding->match.partner || !is_users(finding) || (!is_old && !finding->identity.plain_site))
        return 0;
    return origin_key(is_old ? identity_of_site(finding)
                             : identity_of_line(finding, finding->identity.plain_site),
                      by == BY_SOURCE);
}

/* The entry may have merged several faults on its line, so it accepts as many as it counted. */
static bool pair_plain_sites(void *older, void *newer, G_GNUC_UNUSED unsigned by)
{
    struct finding *old = older;
    struct finding *new = newer;
    uint64_t *taken = &old->match.known.count;
    bool is_trackers = old->object_type || (old->kind == new->kind && !old->tally.records);

    if (conflict(old->object_type, new->object_type) || conflict(old->kernel, new->kernel) ||
        ((*taken || old->object_type) && *taken + new->tally.count > old->tally.count))
        return false;
    *taken += new->tally.count;
    old->match.partner = is_trackers ? NULL : new;
    old->match.is_known = new->match.is_known = true;
    new->match.partner = old;
    new->match.is_doubtful = new->object_type || is_trackers;
    return true;
}

static const struct anchor plain_site_anchors[] = {
    {key_of_plain_site, pair_plain_sites, BY_SOURCE},
    {key_of_plain_site, pair_plain_sites, BY_LINE},
};

/*
 * ---- Entries inside a library, from a run in which no rule named it and it counted as the user's
 */

static uint64_t key_of_library_line(const struct frame *frame, bool leak)
{
    uint64_t key = hash_text(hash_text(leak, frame->plain_name),
                             text_base_name(frame->file ? frame->file : frame->object));

    return hash_number(key, frame->line);
}

static bool shows_as_library(const struct finding *finding, const struct frame *frame)
{
    const GArray *stack = finding->evidence.stack;

    for (guint i = 0; i < stack->len; i++) {
        const struct owned_frame *owned = &g_array_index(stack, struct owned_frame, i);
        if (owned->owner != OWNER_USER && owned->frame->place == frame->place)
            return true;
    }
    return false;
}

/* The old entry on a library's line that the record's stack has inside the site, or NULL. */
static struct finding *entry_within(GHashTable *entries, const struct finding *finding,
                                    const struct record *record)
{
    struct finding *entry = NULL;

    for (unsigned i = 0; !entry && i < record->stack->depth &&
                         record->stack->frames[i]->place != frame_place(finding->site);
         i++)
        if (finding->of_other_api || shows_as_library(finding, record->stack->frames[i]))
            entry = keyed_get(entries, key_of_library_line(record->stack->frames[i], record->leak));
    return entry;
}

static void recognise_within_libraries(const GPtrArray *older, const GPtrArray *newer)
{
    g_autoptr(GHashTable) entries = keyed_new(NULL);

    FOR_EACH(const struct finding, old, older)
        if (is_users(old) && old->site && !old->vendor && !old->object_type && !old->match.partner)
            keyed_put(entries, key_of_library_line(old->site, old->kind == KIND_LEAK), old);
    FOR_EACH(struct finding, new, newer) {
        bool known = g_hash_table_size(entries) && !new->match.is_known &&is_users(new);
        FOR_EACH(const struct record, record, new->evidence.records)
            known = known && entry_within(entries, new, record);
        FOR_EACH(const struct record, record, new->evidence.records)
            if (known)
                entry_within(entries, new, record)->match.is_known = new->match.is_known = true;
    }
}

/* ---- The verdict on a pair */

/*
 * Whether a lost C++ object newly holds handles. The older run may instead list the same handles as
 * an unpaired entry, on the line that created them.
 */
static bool has_gained_objects(const struct finding *new, GHashTable *unpaired_types)
{
    return !new->match.partner->object_type &&has_aspect_like(new, ASPECT_HOLDS) &&
           !g_hash_table_contains(unpaired_types, new->object_type);
}

static void judge_pairs(const GPtrArray *older, const GPtrArray *newer, bool older_tracked)
{
    g_autoptr(GHashTable) unpaired_types = g_hash_table_new(NULL, NULL);

    FOR_EACH(const struct finding, old, older)
        if (!old->match.partner && old->verdict == VERDICT_USER)
            g_hash_table_add(unpaired_types, (void *)old->object_type);
    FOR_EACH(struct finding, new, newer) {
        struct finding *old = new->match.partner;
        if (!old)
            continue;
        new->match.has_changed =
            has_new_aspect(old, new) || (older_tracked && has_gained_objects(new, unpaired_types));
        bool callers_matter = new->identity.routes->len &&
                              (old->identity.routes->len || old->identity.unlisted_routes ||
                               old->kind == KIND_KERNEL_OVERRUN);
        old->match.is_known = new->match.has_changed || !callers_matter;
        new->match.is_known = !new->match.has_changed && !callers_matter;
        /* The tracker counts objects and their sizes, and Memcheck the driver's blocks. */
        if (!old->object_type == !new->object_type)
            new->match.known = old->tally;
    }
}

static GPtrArray *begin_matching(const GPtrArray *findings)
{
    GPtrArray *sorted = g_ptr_array_sized_new(findings->len);

    FOR_EACH(struct finding, finding, findings) {
        finding->match = (struct match){0};
        g_ptr_array_add(sorted, finding);
    }
    g_ptr_array_sort(sorted, identity_order);
    return sorted;
}

void recognise(const GPtrArray *older, const GPtrArray *newer, bool older_tracked)
{
    g_autoptr(GPtrArray) old_ones = begin_matching(older);
    g_autoptr(GPtrArray) new_ones = begin_matching(newer);

    match(old_ones, new_ones, site_anchors, G_N_ELEMENTS(site_anchors));
    judge_pairs(old_ones, new_ones, older_tracked);
    recognise_routes(old_ones, new_ones);
    match(old_ones, new_ones, plain_site_anchors, G_N_ELEMENTS(plain_site_anchors));
    recognise_within_libraries(old_ones, new_ones);
}
