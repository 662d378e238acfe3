/* SPDX-License-Identifier: MIT */
/* Mapped regions. Each map needs an unmap of its own, and an unmap ends the latest one. */
#include "tracker/api/process.h"
#include "tracker/base/lock.h"
#include "tracker/base/table.h"
#include "tracker/checks/check.h"
#include "tracker/checks/objects.h"
#include "tracker/host/sharing.h"
#include "tracker/log/log.h"

#define MOST_SEARCHED 256
#define IMAGE_REGION 5

/* The maps of one pointer have its key with 1, 2 and so on added. The first knows their number. */
struct mapping {
    uint64_t key;
    uint64_t bytes;
    uint64_t sure_bytes; /* of an image, a byte for each pixel of its first row */
    uintptr_t flipped_start;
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

static void map(const struct call *call, uint64_t buffer, uintptr_t start)
{
    uint64_t region = key_add(buffer, start);
    uint32_t total = total_of(region) + 1;
    struct mapping *mapping = table_insert(&mappings, key_add(region, total));

    if (!mapping) {
        log_flag(TRACK_OVERFLOWED);
        return;
    }
    mapping->flipped_start = ~start;
    mapping->bytes = call_argument(call, ROLE_SIZE);
    mapping->sure_bytes = call_id(call) == ENTRY_clEnqueueMapImage && call->arguments[IMAGE_REGION]
                              ? call_element(call, IMAGE_REGION, 0)
                              : mapping->bytes;
    mapping->live = log_live_counter(TYPE_MAPPING, call->stack, mapping->bytes);
    log_count(mapping->live, 1, mapping->bytes);
    set_total(region, total);
}

/* Maps of one buffer, or of it and its sub-buffers, may share memory. An image's has no size. */
static bool is_still_mapped(uintptr_t start, uint64_t bytes)
{
    if (mappings.used > MOST_SEARCHED)
        return true;
    for (const struct mapping *other = NULL; (other = table_next(&mappings, other));)
        if (~other->flipped_start < start + bytes &&
            (!other->bytes || start < ~other->flipped_start + other->bytes))
            return true;
    return false;
}

/* Returns how many bytes it surely had; 0 if there is none. */
static uint64_t unmap(const struct call *call, uint64_t region)
{
    uint32_t total = total_of(region);
    struct mapping *mapping = total ? table_find(&mappings, key_add(region, total)) : NULL;

    if (!mapping)
        return 0;
    log_end(mapping->live, 1, mapping->bytes, call->stack);
    uint64_t bytes = mapping->sure_bytes;
    table_remove(&mappings, mapping);
    set_total(region, total - 1);
    return bytes;
}

static void commit_unmap(struct call *call, uint64_t buffer)
{
    uintptr_t start = (uintptr_t)call_argument(call, ROLE_UNMAPPED);
    uint64_t bytes = unmap(call, key_add(buffer, start));

    if (bytes && process.under_valgrind && !is_still_mapped(start, bytes))
        call->unmapped_size = (size_t)bytes;
}

static void commit(struct call *call)
{
    uint64_t buffer = key_of(call_argument(call, ROLE_MAPPED_BUFFER));

    call->unmapped_size = 0;
    if (!quick_lock(&lock)) {
        log_flag(TRACK_INTERRUPTED);
        return;
    }
    if (call->entry->roles & ROLE_BIT(ROLE_UNMAPPED))
        commit_unmap(call, buffer);
    else if (call->entry->result.role == ROLE_MAPPED)
        map(call, buffer, (uintptr_t)call->result);
    else
        map(call, buffer, (uintptr_t)call_argument(call, ROLE_MAPPED));
    quick_unlock(&lock);
}

/* Shared memory is mapped without a buffer. */
static uint64_t shared_region(uintptr_t start)
{
    return key_add(key_of(0), start);
}

static uintptr_t find_mapped_within(uintptr_t start, uint64_t bytes)
{
    if (total_of(shared_region(start)))
        return start;
    for (const struct mapping *other = NULL;
         mappings.used <= MOST_SEARCHED && (other = table_next(&mappings, other));)
        if (~other->flipped_start - start < bytes && total_of(shared_region(~other->flipped_start)))
            return ~other->flipped_start;
    return 0;
}

static void unmap_block(const struct call *call, unsigned position, uintptr_t start)
{
    uint64_t bytes =
        objects_describe((struct handle){call->entry->parameters[position].type, start}).bytes;

    if (!quick_lock(&lock)) {
        log_flag(TRACK_INTERRUPTED);
        return;
    }
    for (uintptr_t mapped; (mapped = find_mapped_within(start, bytes));)
        unmap(call, shared_region(mapped));
    quick_unlock(&lock);
}

/* Khronos's own C++ bindings free a block while it is mapped. */
static void begin_free(struct call *call)
{
    unsigned one = call_position(call, ROLE_RELEASED);
    unsigned list = call_position(call, ROLE_RELEASED_LIST);

    if (one < call->entry->count)
        unmap_block(call, one, (uintptr_t)call->arguments[one]);
    for (size_t i = 0; list < call->entry->count && i < call_list_length(call, list); i++)
        unmap_block(call, list, call_element(call, list, i));
}

static bool has_shared_memory(enum entry_id id)
{
    for (unsigned i = 0; i < entry_points[id].count; i++)
        if (is_shared_memory(entry_points[id].parameters[i].type))
            return true;
    return false;
}

void mappings_reset(void)
{
    lock = (struct quick_lock){0};
    mappings = (struct table){.slot_size = sizeof(struct mapping)};
}

const struct stage mappings_stage = {
    .roles = ROLE_BIT(ROLE_MAPPED) | ROLE_BIT(ROLE_UNMAPPED),
    .commit = commit,
};

const struct stage freed_mappings_stage = {
    .roles = ROLE_BIT(ROLE_RELEASED) | ROLE_BIT(ROLE_RELEASED_LIST),
    .wants = has_shared_memory,
    .begin = begin_free,
};
