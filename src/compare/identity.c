/* SPDX-License-Identifier: MIT */
#include "compare/identity.h"

#include "compare/candidates.h"
#include "model/source_line.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

#include <string.h>

static uint64_t group_of(const struct finding *finding)
{
    const struct frame *site = finding->site;
    const char *function = site ? site->plain_name : NULL;
    uint64_t hash = hash_text(ID_VERSION, finding->identity.fault_class);

    hash = hash_text(hash, site ? text_base_name(site->file ? site->file : site->object) : NULL);
    return hash_text(hash_text(hash, function), finding->identity.callee);
}

static unsigned line_of(const struct finding *finding)
{
    return finding->site ? finding->site->line : 0;
}

static int by_group_and_line(gconstpointer left, gconstpointer right)
{
    const struct finding *a = SORTED(left);
    const struct finding *b = SORTED(right);

    ORDER_BY(COMPARE(a->identity.group, b->identity.group));
    ORDER_BY(COMPARE(line_of(a), line_of(b)));
    return finding_order(left, right);
}

static struct origin origin_at(const struct finding *finding, const struct frame *line)
{
    struct finding there = {.site = line, .identity = finding->identity};

    return (struct origin){group_of(&there), source_line_hash(line), line_of(&there)};
}

static void assign(GPtrArray *findings)
{
    uint64_t ordinal = 0;
    uint64_t group = 0;

    FOR_EACH(struct finding, finding, findings)
        finding->identity.group = group_of(finding);
    g_ptr_array_sort(findings, by_group_and_line);
    FOR_EACH(struct finding, finding, findings) {
        ordinal = finding->identity.group == group ? ordinal + 1 : 0;
        group = finding->identity.group;
        finding->identity.id = hash_number(group, ordinal);
        finding->identity.source_hash = source_line_hash(finding->site);
        if (finding->identity.made_at)
            finding->identity.origin = origin_at(finding, finding->identity.made_at);
        FOR_EACH(struct route, route, finding->identity.routes)
            if (route->stack->depth > 1)
                route->source_hash = source_line_hash(route->stack->frames[1]);
    }
}

void identity_assign(struct report *report)
{
    assign(report->findings);
    assign(report->live);
}

static bool conflict(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static bool share_an_aspect(const struct finding *a, const struct finding *b)
{
    FOR_EACH(const char, aspect, a->identity.aspects)
        if (g_ptr_array_find(b->identity.aspects, aspect, NULL))
            return true;
    return false;
}

static bool have_comparable_aspects(const struct finding *a, const struct finding *b)
{
    return a->identity.aspects->len && b->identity.aspects->len &&
           !a->object_type == !b->object_type;
}

static bool lists_holdings(const struct finding *finding)
{
    FOR_EACH(const char, aspect, finding->identity.aspects)
        if (g_str_has_prefix(aspect, ASPECT_HOLDS))
            return true;
    return false;
}

bool identity_has_new_aspect(const struct finding *old, const struct finding *new)
{
    FOR_EACH(const char, aspect, new->identity.aspects)
        if (have_comparable_aspects(old, new) &&
            !g_ptr_array_find(old->identity.aspects, aspect, NULL) &&
            (lists_holdings(old) || !g_str_has_prefix(aspect, ASPECT_HOLDS)))
            return true;
    return new->diff.gained_objects;
}

static uint64_t block_size(const struct finding *finding)
{
    return finding->tally.count ? finding->tally.bytes / finding->tally.count : 0;
}

/* What two findings of one group have in common, the surest first. */
enum likeness {
    INSTRUCTION,
    SOURCE_AND_LINE,
    SOURCE,
    SIZE_AND_LINE,
    SIZE,
    LINE,
    GROUP,
    LIKENESSES
};

/* Equal for findings that are alike in this way. 0 if a finding lacks what it takes. */
static uint64_t key_for(const struct finding *finding, enum likeness likeness)
{
    const struct frame *site = finding->site;

    if (likeness == INSTRUCTION)
        return site && site->build_id
                   ? hash_number(hash_text(finding->identity.group, site->build_id), site->offset)
                   : 0;
    bool by_line = likeness == SOURCE_AND_LINE || likeness == SIZE_AND_LINE || likeness == LINE;
    uint64_t mark = likeness <= SOURCE ? finding->identity.source_hash
                    : likeness <= SIZE ? block_size(finding)
                                       : 1;

    return mark ? hash_number(hash_number(finding->identity.group, mark),
                              by_line ? line_of(finding) : 0)
                : 0;
}

/* A fix leaves the old line as it is, so while the file has that, this is not it reworded. */
static bool is_another_place(const struct finding *old, const struct finding *new)
{
    const struct frame *a = old->site;
    const struct frame *b = new->site;

    if (a && b && a->build_id && a->build_id == b->build_id)
        return a->offset != b->offset;
    if (line_of(old) == line_of(new))
        return false;
    uint64_t before = old->identity.source_hash;
    uint64_t now = new->identity.source_hash;
    return conflict(old->api, new->api) ||
           (before && now && before != now && source_file_has_line(b, before));
}

struct wanted {
    const struct finding *old;
    enum likeness likeness;
};

static bool may_be_the_same(const void *candidate, const void *data)
{
    const struct wanted *wanted = data;
    const struct finding *a = wanted->old;
    const struct finding *b = candidate;
    bool comparable = block_size(a) && block_size(b) && !a->object_type == !b->object_type &&
                      !conflict(a->vendor, b->vendor);

    if (conflict(a->object_type, b->object_type) ||
        (a->object_type && b->object_type && a->kind != b->kind) ||
        (have_comparable_aspects(a, b) && !share_an_aspect(a, b)))
        return false;
    if (a->verdict <= VERDICT_SUSPECT && is_another_place(a, b))
        return false;
    if (wanted->likeness == SIZE_AND_LINE || wanted->likeness == SIZE)
        return comparable;
    /* With neither line nor size in common, one site was fixed and another broken. */
    return wanted->likeness != GROUP || !comparable;
}

static void pair_alike(const GPtrArray *older, const GPtrArray *newer, enum likeness likeness)
{
    g_autoptr(GHashTable) waiting = keyed_new((GDestroyNotify)g_queue_free);

    FOR_EACH(struct finding, new, newer) {
        uint64_t key = new->diff.partner ? 0 : key_for(new, likeness);
        if (key && !keyed_get(waiting, key))
            keyed_put(waiting, key, g_queue_new());
        if (key)
            g_queue_push_tail(keyed_get(waiting, key), new);
    }
    FOR_EACH(struct finding, old, older) {
        GQueue *queue = old->diff.partner ? NULL : keyed_get(waiting, key_for(old, likeness));
        struct finding *new =
            candidates_take(queue, may_be_the_same, &(struct wanted){old, likeness});
        if (new) {
            old->diff.partner = new;
            new->diff.partner = old;
        }
    }
}

static GPtrArray *unpaired_in_order(const GPtrArray *findings)
{
    GPtrArray *sorted = g_ptr_array_sized_new(findings->len);

    FOR_EACH(struct finding, finding, findings) {
        finding->diff.partner = NULL;
        g_ptr_array_add(sorted, finding);
    }
    g_ptr_array_sort(sorted, by_group_and_line);
    return sorted;
}

/* The older run may have had the handles all the same, as an entry on the line that made them. */
static void note_gained_objects(const GPtrArray *older, const GPtrArray *newer, bool tracked)
{
    g_autoptr(GHashTable) unpaired_types = g_hash_table_new(NULL, NULL);

    FOR_EACH(const struct finding, old, older)
        if (!old->diff.partner && old->verdict == VERDICT_USER)
            g_hash_table_add(unpaired_types, (void *)old->object_type);
    FOR_EACH(struct finding, new, newer)
        new->diff.gained_objects = tracked &&new->diff.partner &&
                                   !new->diff.partner->object_type &&lists_holdings(new) &&
                                   !g_hash_table_contains(unpaired_types, new->object_type);
}

void identity_pair(const GPtrArray *older, const GPtrArray *newer, bool older_tracked)
{
    g_autoptr(GPtrArray) old_ones = unpaired_in_order(older);
    g_autoptr(GPtrArray) new_ones = unpaired_in_order(newer);

    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
        pair_alike(old_ones, new_ones, likeness);
    note_gained_objects(older, newer, older_tracked);
}

/* Without their scripts' lines, several leaks were one. It accepts as many objects as it had. */
static bool has_room_for(const struct finding *old, const struct finding *new)
{
    uint64_t taken = old->diff.after.count;

    return !conflict(old->object_type, new->object_type) &&
           (!old->diff.partner ||
            (old->object_type && taken && taken + new->tally.count <= old->tally.count));
}

static void pair_if_room(const GPtrArray *older, struct finding *new)
{
    for (guint i = 0; older && i < MIN(older->len, MOST_CANDIDATES) && !new->diff.partner; i++) {
        struct finding *old = older->pdata[i];
        if (has_room_for(old, new)) {
            old->diff.after.count += new->tally.count;
            old->diff.partner = new;
            new->diff.partner = old;
        }
    }
}

void identity_pair_by_plain_site(const GPtrArray *older, const GPtrArray *newer)
{
    g_autoptr(GHashTable) by_place = keyed_lists_new();

    FOR_EACH(struct finding, old, older) {
        keyed_append(by_place, hash_number(old->identity.group, line_of(old)), old);
        if (old->identity.source_hash)
            keyed_append(by_place, hash_number(old->identity.group, old->identity.source_hash),
                         old);
    }
    FOR_EACH(struct finding, new, newer) {
        if (new->diff.partner || !new->identity.plain_site)
            continue;
        struct origin plain = origin_at(new, new->identity.plain_site);
        if (plain.source_hash)
            pair_if_room(keyed_get(by_place, hash_number(plain.group, plain.source_hash)), new);
        pair_if_room(keyed_get(by_place, hash_number(plain.group, plain.line)), new);
    }
}

bool identity_is_of_uninitialised(const struct finding *finding)
{
    struct finding probe = {.site = finding->site, .identity.fault_class = CLASS_UNINIT};

    return finding->kind == KIND_UNINITIALISED || group_of(&probe) == finding->identity.group;
}
