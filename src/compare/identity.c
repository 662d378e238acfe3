/* SPDX-License-Identifier: MIT */
#include "compare/identity.h"

#include "model/source_line.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/text.h"

static uint64_t group_of(const struct finding *finding)
{
    const struct frame *site = finding->site;
    const char *function = site ? site->plain_name : NULL;
    uint64_t hash = hash_text(ID_VERSION, finding->identity.fault_class);

    hash = hash_text(hash, site ? text_base_name(site->file ? site->file : site->object) : NULL);
    return hash_text(hash_text(hash, function), finding->identity.callee);
}

int identity_order(gconstpointer left, gconstpointer right)
{
    const struct finding *a = SORTED(left);
    const struct finding *b = SORTED(right);

    ORDER_BY(COMPARE(a->identity.group, b->identity.group));
    ORDER_BY(COMPARE(finding_line(a), finding_line(b)));
    return finding_order(left, right);
}

struct origin identity_of_site(const struct finding *finding)
{
    return (struct origin){finding->identity.group, finding->identity.source_hash,
                           finding_line(finding)};
}

struct origin identity_of_line(const struct finding *finding, const struct frame *line)
{
    struct finding there = {.site = line, .identity = finding->identity};

    return (struct origin){group_of(&there), source_line_hash(line), finding_line(&there)};
}

uint64_t origin_key(struct origin origin, bool by_source)
{
    if (by_source && !origin.source_hash)
        return 0;
    return hash_number(origin.group, by_source ? origin.source_hash : origin.line);
}

static void assign(GPtrArray *findings)
{
    uint64_t ordinal = 0;
    uint64_t group = 0;

    FOR_EACH(struct finding, finding, findings)
        finding->identity.group = group_of(finding);
    g_ptr_array_sort(findings, identity_order);
    FOR_EACH(struct finding, finding, findings) {
        ordinal = finding->identity.group == group ? ordinal + 1 : 0;
        group = finding->identity.group;
        finding->identity.id = hash_number(group, ordinal);
        finding->identity.source_hash = source_line_hash(finding->site);
        if (finding->identity.made_at)
            finding->identity.origin = identity_of_line(finding, finding->identity.made_at);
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

bool identity_is_of_uninitialised(const struct finding *finding)
{
    struct finding probe = {.site = finding->site, .identity.fault_class = CLASS_UNINIT};

    return finding->kind == KIND_UNINITIALISED || group_of(&probe) == finding->identity.group;
}
