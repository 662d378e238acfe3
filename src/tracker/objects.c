/* SPDX-License-Identifier: MIT */
#include "tracker/objects.h"

#include "tracker/ledger.h"
#include "tracker/table.h"

/* How many released objects are remembered, so that a later use can be recognised. */
#define GRAVES 16384

struct object {
    uint64_t key;
    uint64_t bytes;
    uint64_t serial; /* tells it from others that have had its handle */
    uint32_t references;
    uint32_t retain_sites; /* how many are in `retains` */
    uint32_t created;
    uint32_t released;
    uint8_t type;
    bool lent;
    bool foreign; /* created out of sight, so it may have references that were not counted */
    bool blamed;  /* one mistake makes every later use wrong too */
};

/* Keyed by an object's serial and a position. */
struct retain {
    uint64_t key;
    uint64_t site;
};

static struct table objects = {.slot_size = sizeof(struct object)};
static struct table retains = {.slot_size = sizeof(struct retain)};
static uint64_t last_serial;

static struct grave {
    uint64_t key;
    uint64_t serial;
} graves[GRAVES];
static unsigned next_grave;

static uint64_t key_of(struct handle handle)
{
    /* Handles of all types share the driver's heap, so a new one displaces any that had its value.
     */
    bool pointer = handle.type == TRACK_SVM || handle.type == TRACK_USM;
    uint64_t space =
        handle.type == TRACK_MAPPING ? table_key(2, handle.parent) : table_key(pointer, 0);
    return table_key(space, handle.value);
}

static struct object *find(struct handle handle)
{
    struct object *object = handle.value ? table_find(&objects, key_of(handle)) : NULL;
    return object && object->type == handle.type ? object : NULL;
}

static void count(const struct object *object, enum track_measure measure, uint32_t site, int step)
{
    struct track_counter *counter = ledger_counter((struct track_subject){
        .measure = (uint16_t)measure,
        .object_type = object->type,
        .site = site,
        .created = measure == TRACK_LIVE ? 0 : object->created,
        .released = measure > TRACK_RETAINED ? object->released : 0,
    });
    if (!counter)
        return;
    counter->count += (uint64_t)step;
    if (measure == TRACK_LIVE)
        counter->bytes += (uint64_t)step * object->bytes;
}

static uint64_t retain_key(const struct object *object, uint32_t position)
{
    return table_key(table_key(0, object->serial), position);
}

static void add_reference(struct object *object, uint32_t site)
{
    object->references++;
    for (uint32_t i = 0; i < object->retain_sites; i++)
        if (((struct retain *)table_find(&retains, retain_key(object, i)))->site == site)
            return;
    struct retain *retain = table_insert(&retains, retain_key(object, object->retain_sites));
    if (retain) {
        retain->site = site;
        object->retain_sites++;
        count(object, TRACK_RETAINED, site, 1);
    }
}

static struct object *begin_life(struct handle handle, uint64_t bytes, uint32_t site)
{
    struct object *object = table_insert(&objects, key_of(handle));

    if (!object) {
        ledger_flag(TRACK_OVERFLOWED);
        return NULL;
    }
    *object = (struct object){.key = object->key,
                              .bytes = bytes,
                              .serial = ++last_serial,
                              .references = 1,
                              .created = site,
                              .type = (uint8_t)handle.type};
    count(object, TRACK_LIVE, site, 1);
    return object;
}

static void drop_retains(struct object *object, bool uncount)
{
    while (object->retain_sites) {
        struct retain *retain = table_find(&retains, retain_key(object, --object->retain_sites));
        if (uncount)
            count(object, TRACK_RETAINED, (uint32_t)retain->site, -1);
        table_remove(&retains, retain);
    }
}

static void end_life(struct object *object, uint32_t site)
{
    count(object, TRACK_LIVE, object->created, -1);
    drop_retains(object, true);
    object->released = site;
    if (object->foreign || object->type == TRACK_MAPPING) {
        table_remove(&objects, object);
        return;
    }

    struct grave oldest = graves[next_grave];
    graves[next_grave] = (struct grave){object->key, object->serial};
    next_grave = (next_grave + 1) % GRAVES;
    struct object *buried = oldest.key ? table_find(&objects, oldest.key) : NULL;
    if (buried && buried->serial == oldest.serial)
        table_remove(&objects, buried);
}

void objects_create(struct handle handle, uint64_t bytes, uint32_t site)
{
    struct object *same = table_find(&objects, key_of(handle));

    if (!handle.value)
        return;
    /* One region may be mapped twice, and a default device queue is shared. */
    if (same && same->references && same->type == handle.type &&
        (handle.type == TRACK_MAPPING || handle.type == TRACK_QUEUE)) {
        add_reference(same, site);
        return;
    }
    /* Otherwise the driver has freed an object that was never released, which stays counted. */
    if (same)
        drop_retains(same, false);
    begin_life(handle, bytes, site);
}

void objects_retain(struct handle handle, uint32_t site)
{
    struct object *object = find(handle);

    if (object && object->references) {
        add_reference(object, site);
        return;
    }
    /* Retaining a root device does nothing. */
    if (!handle.value || (object ? object->blamed : handle.type == TRACK_DEVICE))
        return;
    bool foreign = !object;
    object = begin_life(handle, object ? object->bytes : 0, site);
    if (object) {
        object->foreign = foreign;
        object->lent = true;
    }
}

static void blame(struct object *object, enum track_measure fault, uint32_t site)
{
    if (!object->blamed)
        count(object, fault, site, 1);
    object->blamed = true;
}

void objects_release(struct handle handle, uint32_t site)
{
    struct object *object = find(handle);

    if (object && !object->references)
        blame(object, TRACK_OVER_RELEASED, site);
    else if (object && --object->references == 0)
        end_life(object, site);
}

bool objects_is_stale(struct handle handle)
{
    const struct object *object = find(handle);
    return object && !object->references && !object->lent && !object->blamed;
}

void objects_note_stale_use(struct handle handle, uint32_t site)
{
    blame(find(handle), TRACK_USED_AFTER_RELEASE, site);
}

void objects_lend(struct handle handle)
{
    struct object *object = find(handle);
    if (object)
        object->lent = true;
}

void objects_forget(void)
{
    table_clear(&objects);
    table_clear(&retains);
}
