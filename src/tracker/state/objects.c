/* SPDX-License-Identifier: MIT */
#include "tracker/state/objects.h"

#include "tracker/base/lock.h"
#include "tracker/base/table.h"
#include "tracker/state/ledger.h"

#include <stdalign.h>
#include <string.h>

/* Objects are spread over shards by their keys, so that threads seldom wait for each other. */
#define SHARD_BITS 6

/* How many released handles a shard remembers, so that a later use can be recognised. */
#define REMEMBERED 512

/* The longest chain of holders to follow, such as from an event to its queue to its context. */
#define LONGEST_CHAIN 4

/* Identifies one object, since the driver may reuse a handle for others. */
struct identity {
    uint64_t key;
    uint32_t serial; /* 0 if the tracker does not know the object */
};

struct object {
    uint64_t key;
    uint64_t bytes;
    uint64_t call;         /* the creating call's number among the calls from `created` */
    struct charge *charge; /* its own or its parent's, while the object is alive; or NULL */
    log_id holding;        /* of its own charge */
    uint32_t serial;
    uint32_t references;
    uint32_t callbacks; /* the number of running callbacks that were given the object */
    log_id live;        /* its TRACK_LIVE counter */
    log_id created;
    log_id released;
    log_id first_tally;
    uint8_t type;
    uint8_t deferred; /* the DEFERRED bits, or 0 */
    bool foreign;     /* its creation was not seen, so it may have uncounted references */
    bool revived;     /* a query returned it after its last release, and it was retained */
    bool reported;    /* a mistake was reported; later ones follow from it, and are not */
    bool remembered;  /* its key is in the shard's ring */
};

/*
 * One object's share of a counter of retains or releases. `key` is made from the object's key and
 * the counter.
 */
struct tally {
    uint64_t key;
    int64_t calls;
    log_id next; /* the counter of the object's next tally */
};

/*
 * The *holders* of a released object are the objects whose queries returned it. Two are kept: the
 * oldest that is still usable, and the latest.
 */
struct holders {
    uint64_t key;
    struct identity oldest;
    struct identity latest;
};

static struct shard {
    alignas(64) struct quick_lock lock;
    uint32_t last_serial;
    unsigned next_in_ring;
    struct table objects;
    struct table tallies;
    struct table holders;
} shards[1 << SHARD_BITS];

static bool has_dated_leaks;

static uint64_t rings[1 << SHARD_BITS][REMEMBERED];

/*
 * Nearly every call names a context or a queue, and threads share those. So each thread caches the
 * last that it found alive. The end of any context or queue invalidates every thread's cache.
 */
static alignas(64) unsigned shared_endings;
static PER_THREAD uint64_t last_found_alive;

static bool is_widely_shared(enum object_type type)
{
    return type == TYPE_CONTEXT || type == TYPE_QUEUE;
}

/*
 * Handles of all types share the driver's heap, so a new object replaces any with the same handle.
 * Only pointers to shared memory have keys of their own.
 */
static uint64_t key_for(struct handle handle)
{
    bool memory = handle.type == TYPE_SVM || handle.type == TYPE_USM || handle.type == TYPE_ARM_SVM;
    return key_add(key_of(memory), handle.value);
}

static struct shard *lock_shard(uint64_t key)
{
    struct shard *shard = &shards[key >> (64 - SHARD_BITS)];

    return lock_or_flag(&shard->lock) ? shard : NULL;
}

/* Returns NULL with nothing locked, or the object with *shard locked. */
static struct object *lock_object(struct handle handle, struct shard **shard)
{
    uint64_t key = key_for(handle);

    *shard = handle.value ? lock_shard(key) : NULL;
    if (!*shard)
        return NULL;
    struct object *object = table_find(&(*shard)->objects, key);
    if (object && object->type == handle.type)
        return object;
    quick_unlock(&(*shard)->lock);
    return NULL;
}

static void *insert(struct table *table, uint64_t key)
{
    void *slot = table_insert(table, key);

    if (!slot)
        log_flag(TRACK_OVERFLOWED);
    return slot;
}

static void add_to_tally(struct shard *shard, struct object *object, enum track_measure measure,
                         log_id stack, int64_t calls)
{
    log_id counter = log_counter((struct track_subject){.measure = measure,
                                                        .object_type = object->type,
                                                        .stack = stack,
                                                        .created = object->created});
    uint64_t key = key_add(object->key, counter);
    struct tally *tally = counter ? table_find(&shard->tallies, key) : NULL;

    if (!tally && counter && calls > 0 && (tally = insert(&shard->tallies, key))) {
        tally->next = object->first_tally;
        object->first_tally = counter;
    }
    if (tally) {
        tally->calls += calls;
        log_count(counter, calls, 0);
    }
}

/* Frees the object's tallies. Their calls stay in the counters if the program still holds it. */
static void drop_tallies(struct shard *shard, struct object *object)
{
    while (object->first_tally) {
        struct tally *tally =
            table_find(&shard->tallies, key_add(object->key, object->first_tally));
        if (!object->references)
            log_count(object->first_tally, -tally->calls, 0);
        object->first_tally = tally->next;
        table_remove(&shard->tallies, tally);
    }
}

static void drop_history(struct shard *shard, struct object *object)
{
    struct holders *holders = shard->holders.used ? table_find(&shard->holders, object->key) : NULL;

    if (holders)
        table_remove(&shard->holders, holders);
    drop_tallies(shard, object);
}

static void begin_life(struct object *object, log_id stack)
{
    object->references = 1;
    object->created = stack;
    object->call = log_calls(stack);
    object->live = log_live_counter(object->type, stack, object->bytes);
    log_count(object->live, 1, object->bytes);
}

static void drop_charge(struct object *object)
{
    ledger_drop(object->charge);
    object->charge = NULL;
}

static void add_object(struct shard *shard, struct handle handle, uint64_t bytes, log_id stack,
                       bool foreign, unsigned deferred)
{
    struct object *object = insert(&shard->objects, key_for(handle));

    if (!object)
        return;
    /* Creating a device's default queue again returns the same queue, and so counts as a retain. */
    if (object->references && object->type == TYPE_QUEUE && handle.type == TYPE_QUEUE) {
        object->references++;
        add_to_tally(shard, object, TRACK_RETAINS, stack, 1);
        return;
    }
    drop_history(shard, object);
    drop_charge(object);
    shard->last_serial = shard->last_serial % UINT32_MAX + 1;
    *object = (struct object){.key = object->key,
                              .bytes = bytes,
                              .serial = shard->last_serial,
                              .type = (uint8_t)handle.type,
                              .deferred = (uint8_t)deferred,
                              .foreign = foreign,
                              .remembered = object->remembered};
    begin_life(object, stack);
}

static void create(struct handle handle, uint64_t bytes, log_id stack, bool foreign,
                   unsigned deferred)
{
    struct shard *shard = handle.value ? lock_shard(key_for(handle)) : NULL;

    if (shard) {
        add_object(shard, handle, bytes, stack, foreign, deferred);
        quick_unlock(&shard->lock);
    }
}

void objects_create(struct handle handle, uint64_t bytes, log_id stack)
{
    create(handle, bytes, stack, false, 0);
}

void objects_create_deferred(struct handle handle, uint64_t bytes, log_id stack, unsigned traits)
{
    create(handle, bytes, stack, false, traits);
}

bool objects_take_deferred(uintptr_t handle, struct deferred_buffer *buffer)
{
    struct shard *shard;
    struct object *object = lock_object((struct handle){TYPE_MEM, handle}, &shard);

    if (!object)
        return false;
    *buffer = (struct deferred_buffer){object->bytes, object->created, object->references,
                                       object->deferred};
    if (object->references)
        object->deferred = 0;
    quick_unlock(&shard->lock);
    return buffer->references && buffer->traits;
}

/*
 * Adds a released object to the shard's ring, and evicts the oldest. This may move objects in the
 * table.
 */
static void remember(struct shard *shard, struct object *object)
{
    if (object->remembered)
        return;
    uint64_t *place = &rings[shard - shards][shard->next_in_ring++ % REMEMBERED];
    struct object *oldest = *place ? table_find(&shard->objects, *place) : NULL;

    *place = object->key;
    if (oldest)
        oldest->remembered = false;
    object->remembered = true;
    if (oldest && oldest != object && !oldest->references) {
        drop_history(shard, oldest);
        table_remove(&shard->objects, oldest);
    }
}

static void report(struct object *object, struct track_subject mistake)
{
    if (object->reported || object->foreign)
        return;
    object->reported = true;
    mistake.object_type = object->type;
    mistake.created = object->created;
    mistake.released = object->released;
    log_count_fault(mistake, log_calls(mistake.stack));
}

static bool needs_holder(const struct object *object)
{
    return !object->references && !object->callbacks && !object->foreign;
}

/*
 * Whether the program may use the object, itself or through a holder. Call with no shard locked, as
 * this locks several in turn.
 */
static bool is_usable(struct identity identity, unsigned chain)
{
    struct shard *shard = identity.serial && chain ? lock_shard(identity.key) : NULL;

    if (!shard)
        return identity.key != 0;
    const struct object *object = table_find(&shard->objects, identity.key);
    const struct holders *found = table_find(&shard->holders, identity.key);
    struct holders holders = found ? *found : (struct holders){0};
    bool same = object && object->serial == identity.serial;
    bool usable = same && !needs_holder(object);
    quick_unlock(&shard->lock);

    return usable ||
           (same && (is_usable(holders.oldest, chain - 1) || is_usable(holders.latest, chain - 1)));
}

static uint64_t sighting_of(struct handle handle)
{
    return key_add(key_for(handle), __atomic_load_n(&shared_endings, __ATOMIC_ACQUIRE));
}

__attribute__((noinline)) void objects_use_as_argument(struct handle handle, log_id stack,
                                                       log_id kernel, uint32_t index)
{
    uint64_t sighting = sighting_of(handle);
    struct shard *shard;
    struct object *object = lock_object(handle, &shard);

    if (!object)
        return;
    if (object->references && is_widely_shared(handle.type))
        last_found_alive = sighting;
    struct identity identity = {object->key, object->serial};
    bool doubtful = needs_holder(object) && !object->reported;
    quick_unlock(&shard->lock);

    if (doubtful && !is_usable(identity, LONGEST_CHAIN) && (object = lock_object(handle, &shard))) {
        if (object->serial == identity.serial)
            report(object, (struct track_subject){.measure = TRACK_USED_AFTER_RELEASE,
                                                  .stack = stack,
                                                  .detail = kernel,
                                                  .number = (int32_t)index});
        quick_unlock(&shard->lock);
    }
}

void objects_use(struct handle handle, log_id stack)
{
    if (sighting_of(handle) != last_found_alive)
        objects_use_as_argument(handle, stack, 0, 0);
}

void objects_retain(struct handle handle, log_id stack)
{
    struct shard *shard;
    struct object *object = lock_object(handle, &shard);

    if (!object) {
        /* Retaining a root device does nothing. */
        if (shard && handle.type != TYPE_DEVICE)
            create(handle, 0, stack, true, 0);
        return;
    }
    if (object->references) {
        object->references++;
        add_to_tally(shard, object, TRACK_RETAINS, stack, 1);
    } else if (!object->reported) {
        drop_tallies(shard, object);
        object->revived = true;
        begin_life(object, stack);
    }
    quick_unlock(&shard->lock);
}

/* A destructor may release an object after objects_note_first_leaks(). */
static void undate(const struct object *object)
{
    struct track_counter *live = object->live ? log_content(object->live) : NULL;

    if (live && live->first_call == object->call)
        live->first_call = 0;
}

struct release objects_release(struct handle handle, log_id stack)
{
    struct shard *shard;
    struct object *object = lock_object(handle, &shard);
    struct release release = {0};

    if (!object)
        return release;
    release.is_deferred = object->deferred;
    if (!object->references) {
        report(object, (struct track_subject){.measure = TRACK_OVER_RELEASED, .stack = stack});
    } else if (--object->references) {
        add_to_tally(shard, object, TRACK_RELEASES, stack, 1);
    } else {
        log_end(object->live, 1, object->bytes, stack);
        drop_charge(object);
        if (has_dated_leaks)
            undate(object);
        if (is_widely_shared(handle.type))
            __atomic_fetch_add(&shared_endings, 1, __ATOMIC_RELEASE);
        object->released = stack;
        release.must_confirm = object->first_tally != 0;
        remember(shard, object);
    }
    quick_unlock(&shard->lock);
    return release;
}

void objects_confirm_release(struct handle handle)
{
    struct shard *shard;
    struct object *object = lock_object(handle, &shard);

    if (!object)
        return;
    if (!object->references)
        drop_tallies(shard, object);
    quick_unlock(&shard->lock);
}

void objects_undo_release(struct handle handle, log_id stack)
{
    struct shard *shard;
    struct object *object = lock_object(handle, &shard);

    if (!object)
        return;
    if (object->references) {
        object->references++;
        add_to_tally(shard, object, TRACK_RELEASES, stack, -1);
    } else if (!object->reported && object->released == stack) {
        object->references = 1;
        log_end(object->live, -1, object->bytes, stack);
        object->charge = ledger_charge(object->holding, object->bytes);
    }
    quick_unlock(&shard->lock);
}

void objects_undo_create(struct handle handle)
{
    struct shard *shard;
    struct object *object = lock_object(handle, &shard);

    if (!object)
        return;
    if (object->references)
        log_count(object->live, -1, object->bytes);
    object->references = 0;
    object->foreign = true;
    drop_history(shard, object);
    remember(shard, object);
    quick_unlock(&shard->lock);
}

static struct object_facts describe(struct handle handle, bool is_used)
{
    struct shard *shard;
    const struct object *object = lock_object(handle, &shard);
    struct object_facts facts = {0};

    if (!object)
        return facts;
    facts = (struct object_facts){object->foreign ? 0 : object->serial, object->created,
                                  object->references > 0, object->bytes};
    if (is_used)
        ledger_use(object->charge);
    quick_unlock(&shard->lock);
    return facts;
}

struct object_facts objects_describe(struct handle handle)
{
    return describe(handle, false);
}

struct object_facts objects_use_memory(uintptr_t handle)
{
    return describe((struct handle){TYPE_MEM, handle}, true);
}

void objects_charge(struct handle handle, log_id holding)
{
    struct shard *shard;
    struct object *object = lock_object(handle, &shard);

    if (!object)
        return;
    object->holding = holding;
    object->charge = ledger_charge(holding, object->bytes);
    quick_unlock(&shard->lock);
}

void objects_share_memory(struct handle handle, struct handle parent)
{
    struct shard *shard;
    struct object *object = lock_object(parent, &shard);

    if (!object)
        return;
    struct charge *charge = ledger_hold(object->charge);
    quick_unlock(&shard->lock);
    if ((object = lock_object(handle, &shard))) {
        object->charge = charge;
        quick_unlock(&shard->lock);
    } else {
        ledger_drop(charge);
    }
}

static struct identity identify(struct handle handle)
{
    struct shard *shard;
    const struct object *object = lock_object(handle, &shard);
    struct identity identity = {key_for(handle), object ? object->serial : 0};

    if (object)
        quick_unlock(&shard->lock);
    return identity;
}

void objects_borrow(struct handle handle, struct handle holder)
{
    struct shard *shard;
    const struct object *object = lock_object(handle, &shard);

    if (!object)
        return;
    const struct holders *found = table_find(&shard->holders, object->key);
    struct holders holders = found ? *found : (struct holders){.key = object->key};
    /*
     * A handle queried while the program has its own reference is good only as long as that
     * reference.
     */
    bool matters = !object->references || object->revived;
    quick_unlock(&shard->lock);
    if (!matters)
        return;

    if (!is_usable(holders.oldest, LONGEST_CHAIN))
        holders.oldest = holders.latest;
    holders.latest = identify(holder);
    if (lock_object(handle, &shard)) {
        struct holders *stored = insert(&shard->holders, holders.key);
        if (stored)
            *stored = holders;
        quick_unlock(&shard->lock);
    }
}

static void count_callback(struct handle handle, bool entering)
{
    struct shard *shard;
    struct object *object = lock_object(handle, &shard);

    if (!object)
        return;
    if (entering)
        object->callbacks++;
    else if (object->callbacks)
        object->callbacks--;
    quick_unlock(&shard->lock);
}

void objects_enter_callback(struct handle handle)
{
    count_callback(handle, true);
}

void objects_leave_callback(struct handle handle)
{
    count_callback(handle, false);
}

void objects_note_first_leaks(void)
{
    has_dated_leaks = true;
    for (struct shard *shard = shards; shard < shards + LENGTH(shards); shard++) {
        if (!shard->objects.used || !quick_lock(&shard->lock))
            continue;
        for (const struct object *object = NULL; (object = table_next(&shard->objects, object));)
            if (object->references)
                log_note_first_call(object->live, object->call);
        quick_unlock(&shard->lock);
    }
}

void objects_reset(void)
{
    shared_endings++;
    ledger_reset();
    for (size_t i = 0; i < LENGTH(shards); i++) {
        if (shards[i].next_in_ring)
            memset(rings[i], 0, sizeof rings[i]);
        shards[i] = (struct shard){.objects.slot_size = sizeof(struct object),
                                   .tallies.slot_size = sizeof(struct tally),
                                   .holders.slot_size = sizeof(struct holders)};
    }
}
