/* SPDX-License-Identifier: MIT */
#include "compare/identity.h"

#include "model/source_line.h"
#include "model/symbol.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/text.h"

#include <string.h>

static uint64_t group_of(const struct finding *finding)
{
    const struct frame *site = finding->site;
    g_autofree char *function = site ? symbol_plain_name(site->function) : NULL;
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

static uint64_t source_hash_of(const struct finding *finding)
{
    g_autofree char *line = source_line(finding->site);
    char *out = line;

    if (!line)
        return 0;
    for (const char *in = line; *in; in++)
        if (*in != ' ')
            *out++ = *in;
    *out = '\0';
    return hash_text(0, line);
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
        finding->identity.source_hash = source_hash_of(finding);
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

/* How much two findings of one group look like one site: 0 if they cannot be, up to 5. */
static unsigned likeness(const struct finding *a, const struct finding *b)
{
    bool same_line = line_of(a) == line_of(b);
    bool comparable = a->tally.count && b->tally.count && a->tally.bytes && b->tally.bytes &&
                      !a->object_type == !b->object_type && !conflict(a->vendor, b->vendor);
    bool same_size =
        comparable && a->tally.bytes / a->tally.count == b->tally.bytes / b->tally.count;

    if (conflict(a->object_type, b->object_type) ||
        (a->verdict <= VERDICT_SUSPECT && !same_line && conflict(a->api, b->api)))
        return 0;
    if (a->identity.source_hash && a->identity.source_hash == b->identity.source_hash)
        return same_line ? 5 : 4;
    if (same_size)
        return same_line ? 3 : 2;
    /* With neither line nor size in common, one site was fixed and another broken. */
    return same_line || !comparable ? 1 : 0;
}

static void pair_group(const GPtrArray *older, const GPtrArray *newer)
{
    for (unsigned wanted = 5; wanted > 0; wanted--) {
        FOR_EACH(struct finding, old, older) {
            for (guint i = 0; !old->diff.partner && i < newer->len; i++) {
                struct finding *new = newer->pdata[i];
                if (!new->diff.partner && likeness(old, new) == wanted) {
                    old->diff.partner = new;
                    new->diff.partner = old;
                }
            }
        }
    }
}

static GHashTable *by_group(const GPtrArray *findings)
{
    GHashTable *groups =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();

    g_ptr_array_extend(sorted, (GPtrArray *)findings, NULL, NULL);
    g_ptr_array_sort(sorted, by_group_and_line);
    FOR_EACH(struct finding, finding, sorted) {
        GPtrArray *members = g_hash_table_lookup(groups, &finding->identity.group);
        if (!members)
            g_hash_table_insert(groups, &finding->identity.group, members = g_ptr_array_new());
        g_ptr_array_add(members, finding);
        finding->diff.partner = NULL;
    }
    return groups;
}

void identity_pair(const GPtrArray *older, const GPtrArray *newer)
{
    g_autoptr(GHashTable) old_groups = by_group(older);
    g_autoptr(GHashTable) new_groups = by_group(newer);
    GHashTableIter iterator;
    void *group;
    void *members;

    g_hash_table_iter_init(&iterator, old_groups);
    while (g_hash_table_iter_next(&iterator, &group, &members)) {
        const GPtrArray *counterparts = g_hash_table_lookup(new_groups, group);
        if (counterparts)
            pair_group(members, counterparts);
    }
}

/* Without their scripts' lines, several leaks were one. It accepts as many objects as it had. */
static bool has_room_for(const struct finding *old, const struct finding *new)
{
    uint64_t taken = old->diff.after.count;

    return !conflict(old->object_type, new->object_type) &&
           (!old->diff.partner ||
            (old->object_type && taken && taken + new->tally.count <= old->tally.count));
}

void identity_pair_by_plain_site(const GPtrArray *older, const GPtrArray *newer)
{
    FOR_EACH(struct finding, new, newer) {
        if (new->diff.partner || !new->identity.plain_site)
            continue;
        struct finding plain = {.site = new->identity.plain_site, .identity = new->identity};
        uint64_t group = group_of(&plain);
        uint64_t source = source_hash_of(&plain);
        FOR_EACH(struct finding, old, older) {
            if (!new->diff.partner && old->identity.group == group &&has_room_for(old, new) &&
                (line_of(old) == line_of(&plain) ||
                 (source && old->identity.source_hash == source))) {
                old->diff.after.count += new->tally.count;
                old->diff.partner = new;
                new->diff.partner = old;
            }
        }
    }
}

bool identity_is_of_uninitialised(const struct finding *finding)
{
    struct finding probe = {.site = finding->site, .identity.fault_class = CLASS_UNINIT};

    return finding->kind == KIND_UNINITIALISED || group_of(&probe) == finding->identity.group;
}
