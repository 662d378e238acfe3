/* SPDX-License-Identifier: MIT */
#include "model/finding.h"

#include "model/source_line.h"
#include "util/array.h"

static void context_clear(void *context)
{
    g_array_unref(((struct context *)context)->stack);
}

struct references references_new(void)
{
    return (struct references){.retains = g_ptr_array_new(),
                               .unmatched = g_ptr_array_new(),
                               .unmatched_stacks = g_ptr_array_new(),
                               .handed_on = g_ptr_array_new()};
}

void references_clear(struct references *references)
{
    g_clear_pointer(&references->retains, g_ptr_array_unref);
    g_clear_pointer(&references->unmatched, g_ptr_array_unref);
    g_clear_pointer(&references->unmatched_stacks, g_ptr_array_unref);
    g_clear_pointer(&references->handed_on, g_ptr_array_unref);
}

bool references_blame_creation(const struct references *references)
{
    return references->creation_unmatched || references->handed_on->len;
}

const struct frame *references_sure_retain(const struct references *references)
{
    return references->unmatched->len && !references->doubtful &&
                   !references_blame_creation(references)
               ? references->unmatched->pdata[0]
               : NULL;
}

struct finding *finding_new(void)
{
    struct finding *finding = g_new0(struct finding, 1);
    finding->listed = true;
    finding->evidence.stack = g_array_new(FALSE, FALSE, sizeof(struct owned_frame));
    finding->evidence.contexts = g_array_new(FALSE, FALSE, sizeof(struct context));
    g_array_set_clear_func(finding->evidence.contexts, context_clear);
    finding->references = references_new();
    finding->evidence.records = g_ptr_array_new();
    finding->evidence.objects = g_ptr_array_new();
    finding->evidence.trackings = g_ptr_array_new();
    finding->growth.samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    finding->identity.aspects = g_ptr_array_new();
    finding->identity.routes = g_ptr_array_new_with_free_func(g_free);
    finding->held.sites = g_ptr_array_new();
    return finding;
}

void finding_free(struct finding *finding)
{
    if (!finding)
        return;
    g_array_unref(finding->evidence.stack);
    g_array_unref(finding->evidence.contexts);
    references_clear(&finding->references);
    g_ptr_array_unref(finding->evidence.records);
    g_ptr_array_unref(finding->evidence.objects);
    g_ptr_array_unref(finding->evidence.trackings);
    g_array_unref(finding->growth.samples);
    g_ptr_array_unref(finding->identity.aspects);
    g_ptr_array_unref(finding->identity.routes);
    g_ptr_array_unref(finding->held.sites);
    g_free(finding);
}

void finding_add_context(struct finding *finding, enum relation relation, const char *text,
                         GArray *stack)
{
    struct context context = {relation, intern(text), stack};
    g_array_append_val(finding->evidence.contexts, context);
}

const struct frame *context_site(const struct context *context)
{
    const struct frame *site = NULL;

    for (guint i = 0; i < context->stack->len; i++) {
        const struct owned_frame *owned = &g_array_index(context->stack, struct owned_frame, i);
        if (owned->owner != OWNER_USER || owned->wrapper)
            continue;
        if (owned->frame->line)
            return owned->frame;
        site = site ? site : owned->frame;
    }
    return site;
}

enum relation relation_of_detail(const struct detail *detail)
{
    switch (detail->role) {
    case DETAIL_ALLOCATED:
        return RELATION_ALLOCATION;
    case DETAIL_FREED:
        return RELATION_FREE;
    case DETAIL_HEAP_ORIGIN:
    case DETAIL_STACK_ORIGIN:
        return RELATION_ORIGIN;
    default:
        return RELATION_MEMORY;
    }
}

const char *relation_name(enum relation relation)
{
    static const char *const names[] = {
        [RELATION_ACCESS] = "access",
        [RELATION_ALLOCATION] = "allocation",
        [RELATION_ALTERNATIVE] = "alternative",
        [RELATION_CALLER] = "caller",
        [RELATION_COMMAND] = "command",
        [RELATION_CREATION] = "creation",
        [RELATION_FREE] = "free",
        [RELATION_KERNEL_LINE] = "kernel-line",
        [RELATION_MAP] = "map",
        [RELATION_MEMORY] = "memory",
        [RELATION_ORIGIN] = "origin",
        [RELATION_QUEUE] = "queue",
        [RELATION_RELEASE] = "release",
        [RELATION_RETAIN] = "retain",
        [RELATION_UNMAP] = "unmap",
    };

    return names[relation];
}

void finding_add_crash(struct finding *finding, const char *signal)
{
    if (!finding->evidence.crashed)
        finding->summary =
            intern_printf("%s, then a crash by %s", finding->summary, signal ? signal : "a signal");
    finding->evidence.crashed = true;
}

void finding_set_kind(struct finding *finding, enum kind kind)
{
    finding->kind = kind;
    finding->kind_name = kind_name(kind);
}

void finding_set_stack(struct finding *finding, GArray *stack)
{
    g_array_unref(finding->evidence.stack);
    finding->evidence.stack = stack;
}

bool finding_selected(const struct finding *finding, unsigned verdicts)
{
    return finding->listed && (verdicts & VERDICT_BIT(finding->verdict));
}

bool finding_is_misuse(const struct finding *finding)
{
    return finding->kind == KIND_OVER_RELEASE || finding->kind == KIND_USE_AFTER_RELEASE;
}

bool finding_is_of_memory(const struct finding *finding)
{
    return finding->object_type || finding->kind == KIND_LEAK;
}

const struct frame *finding_lead(const struct finding *finding)
{
    const struct frame *retain = references_sure_retain(&finding->references);

    if (finding->in_kernel.site)
        return finding->in_kernel.site;
    return retain ? retain : finding->site;
}

char *finding_quote(const struct finding *finding)
{
    return finding->in_kernel.site ? g_strdup(finding->in_kernel.quote)
                                   : source_line(finding_lead(finding));
}

uint64_t finding_repeats(const struct finding *finding)
{
    uint64_t most = 0;

    FOR_EACH(const struct object_record, objects, finding->evidence.objects)
        most = MAX(most, objects->count);
    FOR_EACH(const struct record, record, finding->evidence.records)
        most = finding->object_type ? most : MAX(most, record->tally.count);
    return most;
}

unsigned finding_line(const struct finding *finding)
{
    return finding->site ? finding->site->line : 0;
}

static bool has_doubled(uint64_t before, uint64_t now, uint64_t least_gain)
{
    return before && now / 2 >= before && now - before >= least_gain;
}

bool finding_has_outgrown_baseline(const struct finding *finding)
{
    const struct tally *before = &finding->waiver.before;

    return finding->waiver.accepted && (has_doubled(before->count, finding->tally.count, 3) ||
                                        has_doubled(before->bytes, finding->tally.bytes, 64 << 10));
}

uint64_t finding_settings_key(const struct finding *finding)
{
    uint64_t in_all = UINT64_MAX;
    uint64_t in_any = 0;

    FOR_EACH(const struct record, record, finding->evidence.records) {
        in_all &= run_settings_key(record_process(record)->run);
        in_any |= run_settings_key(record_process(record)->run);
    }
    FOR_EACH(const struct object_record, objects, finding->evidence.objects) {
        in_all &= run_settings_key(objects->tracking->run);
        in_any |= run_settings_key(objects->tracking->run);
    }
    FOR_EACH(const struct tracking, tracking, finding->evidence.trackings) {
        in_all &= run_settings_key(tracking->run);
        in_any |= run_settings_key(tracking->run);
    }
    return in_all == in_any ? in_all : 0;
}

int finding_order(gconstpointer left, gconstpointer right)
{
    const struct finding *a = SORTED(left);
    const struct finding *b = SORTED(right);

    ORDER_BY(COMPARE(a->verdict, b->verdict));
    ORDER_BY(COMPARE(finding_is_of_memory(a), finding_is_of_memory(b)));
    if (a->verdict > VERDICT_SUSPECT)
        ORDER_BY(COMPARE(b->tally.bytes, a->tally.bytes));
    ORDER_BY(frame_compare(a->site, b->site));
    ORDER_BY(frame_compare(a->in_kernel.site, b->in_kernel.site));
    ORDER_BY(g_strcmp0(a->kind_name, b->kind_name));
    ORDER_BY(g_strcmp0(a->object_type, b->object_type));
    return COMPARE(a->identity.id, b->identity.id);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"user",   "suspect", "held",
                                        "vendor", "system",  "suppressed"};
    return names[verdict];
}

enum verdict verdict_parse(const char *name)
{
    enum verdict verdict = VERDICT_USER;

    while (verdict < VERDICT_COUNT && g_strcmp0(name, verdict_name(verdict)) != 0)
        verdict++;
    return verdict;
}

const char *owner_name(enum owner owner)
{
    static const char *const names[] = {"user", "vendor", "system"};
    return names[owner];
}

const char *change_name(enum change change)
{
    static const char *const names[] = {NULL, "new", "grown", "fixed"};
    return names[change];
}
