/* SPDX-License-Identifier: MIT */
#include "tracker/base/table.h"

#include "tracker/base/memory.h"

#include <string.h>
#include <sys/mman.h>

#define SMALLEST 64

static uint64_t *slot_at(const struct table *table, size_t index)
{
    return (void *)(table->slots + (index & (table->capacity - 1)) * table->slot_size);
}

/* The slot that has the key, or the empty one where it belongs. */
static uint64_t *probe(const struct table *table, uint64_t key)
{
    size_t index = (size_t)key;

    while (*slot_at(table, index) && *slot_at(table, index) != key)
        index++;
    return slot_at(table, index);
}

static bool resize(struct table *table, size_t capacity)
{
    struct table resized = {table->slot_size, capacity, table->used, NULL};

    resized.slots = memory_map(capacity * table->slot_size);
    if (!resized.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (*slot_at(table, i))
            memcpy(probe(&resized, *slot_at(table, i)), slot_at(table, i), table->slot_size);
    table_clear(table);
    *table = resized;
    return true;
}

void *table_find(const struct table *table, uint64_t key)
{
    uint64_t *slot = table->capacity ? probe(table, key) : NULL;
    return slot && *slot ? slot : NULL;
}

void *table_insert(struct table *table, uint64_t key)
{
    uint64_t *slot = table_find(table, key);

    if (slot)
        return slot;
    if (2 * table->used >= table->capacity &&
        !resize(table, table->capacity ? 2 * table->capacity : SMALLEST))
        return NULL;
    slot = probe(table, key);
    *slot = key;
    table->used++;
    return slot;
}

static size_t index_of(const struct table *table, const void *slot)
{
    return (size_t)((const char *)slot - table->slots) / table->slot_size;
}

void *table_next(const struct table *table, const void *slot)
{
    for (size_t i = slot ? index_of(table, slot) + 1 : 0; i < table->capacity; i++)
        if (*slot_at(table, i))
            return slot_at(table, i);
    return NULL;
}

static void vacate(struct table *table, size_t hole)
{
    size_t mask = table->capacity - 1;

    /* Pull back every later entry whose search would otherwise stop at the hole. */
    for (size_t next = hole + 1; *slot_at(table, next); next++) {
        size_t from_home = (next - (size_t)*slot_at(table, next)) & mask;
        if (from_home >= next - hole) {
            memcpy(slot_at(table, hole), slot_at(table, next), table->slot_size);
            hole = next;
        }
    }
    memset(slot_at(table, hole), 0, table->slot_size);
    table->used--;
}

static void shrink(struct table *table)
{
    size_t capacity = table->capacity;

    while (table->used < capacity / 16 && capacity > SMALLEST)
        capacity /= 2;
    if (capacity < table->capacity)
        resize(table, capacity);
}

void table_remove(struct table *table, void *slot)
{
    vacate(table, index_of(table, slot));
    shrink(table);
}

void table_remove_if(struct table *table, bool (*unwanted)(const void *slot, uint64_t argument),
                     uint64_t argument)
{
    for (size_t i = 0; i < table->capacity; i++)
        while (*slot_at(table, i) && unwanted(slot_at(table, i), argument))
            vacate(table, i);
    shrink(table);
}

void table_clear(struct table *table)
{
    if (table->slots)
        munmap(table->slots, table->capacity * table->slot_size);
    *table = (struct table){.slot_size = table->slot_size};
}
