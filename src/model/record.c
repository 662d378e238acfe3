/* SPDX-License-Identifier: MIT */
#include "model/record.h"

#include "util/array.h"

#include <string.h>

struct record *record_new(void)
{
    return g_new0(struct record, 1);
}

void record_free(struct record *record)
{
    if (!record)
        return;
    for (unsigned i = 0; i < record->detail_count; i++)
        g_free(record->details[i].text);
    g_free(record->details);
    g_free(record->what);
    g_free(record);
}

const struct process *record_process(const struct record *record)
{
    return record->processes->process;
}

/* Valgrind 3.26 also calls BadSize "UnsafeZeroSize", a name that earlier releases refuse. */
static bool has_renamed_bad_size(const struct record *record)
{
    for (const struct process_list *at = record->processes; at; at = at->rest)
        if (!at->process->memcheck.version || strverscmp(at->process->memcheck.version, "3.26") < 0)
            return false;
    return true;
}

const char *record_kind_line(const struct record *record)
{
    const char *kind = record->rule_kind;

    if (strcmp(kind, "BadSize") == 0 && has_renamed_bad_size(record))
        kind = "UnsafeZeroSize";
    return intern_printf("%s:%s", g_str_has_prefix(kind, "Fd") ? "CoreError" : "Memcheck", kind);
}

guint record_hash(gconstpointer key)
{
    const struct record *record = key;
    guint hash = g_direct_hash(record->stack) * 31 + g_direct_hash(record->kind_name);

    hash = hash * 31 + g_direct_hash(record->rule_kind) + g_direct_hash(record->rule_extra);
    for (unsigned i = 0; i < record->detail_count; i++)
        hash = hash * 31 + g_direct_hash(record->details[i].stack);
    return hash;
}

gboolean record_alike(gconstpointer a, gconstpointer b)
{
    return record_compare(a, b) == 0;
}

int record_compare(const struct record *a, const struct record *b)
{
    ORDER_BY(COMPARE(a->leak, b->leak));
    ORDER_BY(g_strcmp0(a->kind_name, b->kind_name));
    ORDER_BY(stack_compare(a->stack, b->stack));
    ORDER_BY(g_strcmp0(a->rule_kind, b->rule_kind));
    ORDER_BY(g_strcmp0(a->rule_extra, b->rule_extra));
    ORDER_BY(COMPARE(a->fault, b->fault));
    ORDER_BY(COMPARE(a->diagnostic, b->diagnostic));
    ORDER_BY(COMPARE(a->detail_count, b->detail_count));
    for (unsigned i = 0; i < a->detail_count; i++) {
        ORDER_BY(COMPARE(a->details[i].role, b->details[i].role));
        ORDER_BY(COMPARE(a->details[i].diagnostic, b->details[i].diagnostic));
        ORDER_BY(stack_compare(a->details[i].stack, b->details[i].stack));
    }
    return COMPARE(a->circumstances, b->circumstances);
}

static bool choose_text(char **kept, char **other)
{
    if (g_strcmp0(*other, *kept) >= 0)
        return false;
    char *displaced = *kept;
    *kept = *other;
    *other = displaced;
    return true;
}

void record_choose_texts(struct record *kept, struct record *other)
{
    choose_text(&kept->what, &other->what);
    for (unsigned i = 0; i < kept->detail_count; i++)
        if (choose_text(&kept->details[i].text, &other->details[i].text))
            kept->details[i].position = other->details[i].position;
}

const struct detail *record_detail(const struct record *record, enum detail_role role)
{
    for (unsigned i = 0; i < record->detail_count; i++)
        if (record->details[i].role == role)
            return &record->details[i];
    return NULL;
}

bool record_has_origin(const struct record *record)
{
    return record_detail(record, DETAIL_HEAP_ORIGIN) || record_detail(record, DETAIL_STACK_ORIGIN);
}

const struct detail *record_marked_memory(const struct record *record)
{
    for (unsigned i = 0; record->fault == FAULT_ACCESS && i < record->detail_count; i++)
        if (record->details[i].role >= DETAIL_SOURCE_IN_FLIGHT)
            return &record->details[i];
    return NULL;
}

uint64_t record_bytes(const struct record *record)
{
    bool are_listed = record_process(record)->memcheck.lists_indirect_losses;

    return record->tally.bytes + (are_listed ? 0 : record->tally.indirect_bytes);
}

void tally_add(struct tally *sum, const struct tally *part)
{
    sum->records += part->records;
    sum->count += part->count;
    sum->bytes += part->bytes;
    sum->indirect_bytes += part->indirect_bytes;
}

static const char *const leak_names[] = {"definite", "indirect", "possible", "reachable"};

const char *leak_kind_name(enum leak_kind kind)
{
    return leak_names[g_bit_nth_lsf(kind, -1) & 3];
}

enum leak_kind leak_kind_parse(const char *name)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(leak_names); i++)
        if (strcmp(name, leak_names[i]) == 0)
            return (enum leak_kind)(1U << i);
    return LEAK_NONE;
}
