/* SPDX-License-Identifier: MIT */
/* Mapped regions. Each map needs an unmap of its own, and an unmap ends the latest one. */
#include "tracker/base/lock.h"
#include "tracker/base/table.h"
#include "tracker/checks/check.h"
#include "tracker/log/log.h"

/* The maps of one pointer have its key with 1, 2 and so on added. The first knows their number. */
struct mapping {
    uint64_t key;
    uint64_t bytes;
    log_id live; /* its counter */
    uint32_t total;
};

static struct quick_lock lock;
static struct table mappings;

static uint32_t total_of(uint64_t region)
{
    const struct mapping *first = table_find(&mappings, key_add(region, 1));
    return first ? first->total : 0;
}

static void set_total(uint64_t region, uint32_t total)
{
    struct mapping *first = table_find(&mappings, key_add(region, 1));

    if (first)
        first->total = total;
}

static void map(const struct call *call, uint64_t region)
{
    uint32_t total = total_of(region) + 1;
    struct mapping *mapping = table_insert(&mappings, key_add(region, total));

    if (!mapping) {
        log_flag(TRACK_OVERFLOWED);
        return;
    }
    mapping->bytes = call_argument(call, ROLE_SIZE);
    mapping->live = log_counter((struct track_subject){
        .measure = TRACK_LIVE, .object_type = TYPE_MAPPING, .stack = call->stack});
    log_count(mapping->live, 1, mapping->bytes);
    set_total(region, total);
}

static void unmap(uint64_t region)
{
    uint32_t total = total_of(region);
    struct mapping *mapping = total ? table_find(&mappings, key_add(region, total)) : NULL;

    if (!mapping)
        return;
    log_count(mapping->live, -1, mapping->bytes);
    table_remove(&mappings, mapping);
    set_total(region, total - 1);
}

static void commit(struct call *call)
{
    uint64_t buffer = key_of(call_argument(call, ROLE_MAPPED_BUFFER));

    if (!quick_lock(&lock)) {
        log_flag(TRACK_INTERRUPTED);
        return;
    }
    if (call->entry->roles & ROLE_BIT(ROLE_UNMAPPED))
        unmap(key_add(buffer, call_argument(call, ROLE_UNMAPPED)));
    else if (call->entry->result.role == ROLE_MAPPED)
        map(call, key_add(buffer, call->result));
    else
        map(call, key_add(buffer, call_argument(call, ROLE_MAPPED)));
    quick_unlock(&lock);
}

void mappings_reset(void)
{
    lock = (struct quick_lock){0};
    mappings = (struct table){.slot_size = sizeof(struct mapping)};
}

const struct check mappings_check = {
    .roles = ROLE_BIT(ROLE_MAPPED) | ROLE_BIT(ROLE_UNMAPPED),
    .commit = commit,
};
