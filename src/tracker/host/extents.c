/* SPDX-License-Identifier: MIT */
/*
 * Under Valgrind or AddressSanitizer: that the memory which a call was given is all there. A driver
 * pads a block of shared memory, so where that ends is known only from the call that made it.
 */
#include "tracker/api/process.h"
#include "tracker/base/lock.h"
#include "tracker/base/table.h"
#include "tracker/checks/check.h"
#include "tracker/checks/objects.h"
#include "tracker/host/in_flight.h"
#include "tracker/host/sharing.h"

/* Among more blocks than this, one is found only by its start. */
#define MOST_SEARCHED 256

/* Of what a driver allocates. */
#define LEAST_ALIGNMENT 64

/* The parameters of a call that fills memory. */
enum { FILLED = 1, PATTERN, PATTERN_SIZE };

struct block {
    uint64_t key;
    uint64_t context_key;
    uintptr_t flipped_start;
    size_t size;
};

static struct quick_lock lock;
static struct table blocks;

static void add_block(uintptr_t context, uintptr_t start, size_t size)
{
    if (!quick_lock(&lock))
        return;
    struct block *block = table_insert(&blocks, key_of(start));
    if (block)
        *block = (struct block){block->key, key_of(context), ~start, size};
    quick_unlock(&lock);
}

static void remove_block(uintptr_t start)
{
    if (!quick_lock(&lock))
        return;
    struct block *block = table_find(&blocks, key_of(start));
    if (block)
        table_remove(&blocks, block);
    quick_unlock(&lock);
}

static bool is_of_context(const void *block, uint64_t context_key)
{
    return ((const struct block *)block)->context_key == context_key;
}

static void remove_blocks_of(uintptr_t context)
{
    if (!quick_lock(&lock))
        return;
    table_remove_if(&blocks, is_of_context, key_of(context));
    quick_unlock(&lock);
}

/* A block's end counts as in it, unless other memory of the driver's could start there. */
static bool reaches(const struct block *block, uintptr_t address)
{
    uintptr_t offset = address - ~block->flipped_start;

    return offset < block->size || (offset == block->size && address % LEAST_ALIGNMENT);
}

/* Its size is 0 if there is none. */
static struct block block_around(uintptr_t address)
{
    if (!__atomic_load_n(&blocks.used, __ATOMIC_RELAXED) || !quick_lock(&lock))
        return (struct block){0};
    const struct block *found = table_find(&blocks, key_of(address));
    if (!found && blocks.used <= MOST_SEARCHED)
        do
            found = table_next(&blocks, found);
        while (found && !reaches(found, address));
    struct block block = found ? *found : (struct block){0};
    quick_unlock(&lock);
    return block;
}

static void require_addressable(struct call *call, uintptr_t start, size_t size)
{
    if (start && size && shadow_find_fault(start, size))
        call->shortage = (struct shortage){start, size, false};
}

static void require_within_block(struct call *call, uintptr_t start, size_t size)
{
    struct block block = block_around(start);
    uintptr_t end = ~block.flipped_start + block.size;

    if (block.size && size > end - start)
        call->shortage = (struct shortage){end, size - (end - start), true};
}

static void require_range(struct call *call, enum role role)
{
    struct range range = range_of(call, role);

    if (range.size && shadow_find_fault(range.start, range.size)) {
        /* Another thread may have given it to a command of its own since this one was enqueued. */
        if (call->entry->result.role != ROLE_NEW)
            in_flight_stop_watching(range.start, range.size);
        require_addressable(call, range.start, range.size);
    }
    /* The host need not be able to address a block. */
    if (!range.size && call_argument(call, role))
        range = (struct range){(uintptr_t)call_argument(call, role),
                               (size_t)call_argument(call, ROLE_SIZE), 0};
    require_within_block(call, range.start, range.size);
}

static bool fills_by_pointer(enum entry_id id)
{
    return id == ENTRY_clEnqueueSVMMemFill || id == ENTRY_clEnqueueSVMMemFillARM ||
           id == ENTRY_clEnqueueMemFillINTEL || id == ENTRY_clEnqueueMemsetINTEL;
}

static bool has_pattern(enum entry_id id)
{
    return id == ENTRY_clEnqueueFillBuffer || id == ENTRY_clEnqueueFillImage ||
           (fills_by_pointer(id) && id != ENTRY_clEnqueueMemsetINTEL);
}

/* The driver copies these at once, so unlike a transfer's memory they cannot be in flight. */
static void require_value(struct call *call)
{
    enum entry_id id = call_id(call);

    /* The colour of a depth image is one float. */
    if (has_pattern(id))
        require_addressable(call, (uintptr_t)call->arguments[PATTERN],
                            id == ENTRY_clEnqueueFillImage ? sizeof(float)
                                                           : (size_t)call->arguments[PATTERN_SIZE]);
    else
        require_addressable(call, (uintptr_t)call_argument(call, ROLE_ARGUMENT),
                            (size_t)call_argument(call, ROLE_SIZE));
}

/* Before the call, as another thread may be given the same address at once. */
static void begin(struct call *call)
{
    unsigned list = call_position(call, ROLE_RELEASED_LIST);
    uintptr_t released = (uintptr_t)call_argument(call, ROLE_RELEASED);

    for (size_t i = 0; list < call->entry->count && i < call_list_length(call, list); i++)
        remove_block(call_element(call, list, i));
    if (released)
        remove_block(released);
    /* A context may take its blocks with it. */
    if (call_id(call) == ENTRY_clReleaseContext &&
        !objects_describe((struct handle){TYPE_CONTEXT, released}).alive)
        remove_blocks_of(released);
}

static void commit(struct call *call)
{
    size_t size = (size_t)call_argument(call, ROLE_SIZE);

    if (is_shared_memory(call->entry->result.type))
        add_block((uintptr_t)call->arguments[0], (uintptr_t)call->result, size);
    if (fills_by_pointer(call_id(call)))
        require_within_block(call, (uintptr_t)call->arguments[FILLED], size);
    for (enum role role = ROLE_HOST_SOURCE; role <= ROLE_HOST_DESTINATION; role++)
        if (call_argument(call, role))
            require_range(call, role);
    require_value(call);
}

void extents_reset(void)
{
    lock = (struct quick_lock){0};
    blocks = (struct table){.slot_size = sizeof(struct block)};
}

static bool wants(enum entry_id id)
{
    const struct entry_point *entry = &entry_points[id];
    const uint32_t memory =
        ROLE_BIT(ROLE_HOST_SOURCE) | ROLE_BIT(ROLE_HOST_DESTINATION) | ROLE_BIT(ROLE_ARGUMENT);
    bool wanted = (entry->roles & memory) || has_pattern(id) || fills_by_pointer(id) ||
                  is_shared_memory(entry->result.type) || id == ENTRY_clReleaseContext;

    for (unsigned i = 0; i < entry->count; i++)
        wanted |= is_shared_memory(entry->parameters[i].type);
    return wanted && process.shadowed;
}

const struct stage extents_stage = {.roles = ~0U, .wants = wants, .begin = begin, .commit = commit};
