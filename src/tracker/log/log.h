/* SPDX-License-Identifier: MIT */
/*
 * Adds entries to the log and finds them again, from any thread. If the log has no room, a function
 * returns 0 and sets TRACK_OVERFLOWED.
 */
#ifndef VGCL_TRACKER_LOG_LOG_H
#define VGCL_TRACKER_LOG_LOG_H

#include "tracker/base/index.h"
#include "tracker/base/lock.h"
#include "tracker/log/file.h"

extern INTERNAL struct index log_index;

void log_flag(unsigned flags); /* sets bits of enum track_flag in the header */

/* Like quick_lock(), but on failure the log says that the tracker has missed something. */
static inline bool lock_or_flag(struct quick_lock *lock)
{
    if (quick_lock(lock))
        return true;
    log_flag(TRACK_INTERRUPTED);
    return false;
}

log_id log_append(enum track_entry_type type, const void *content, size_t size);

/* Like log_append(), but reuses an interned entry with equal content. Padding must be zero. */
log_id log_intern(enum track_entry_type type, const void *content, size_t size);
log_id log_text(const char *text);

/* log_text() of a short message, which is cut at 255 bytes. */
__attribute__((format(printf, 1, 2))) log_id log_printf(const char *format, ...);

/* Indexes the entry for log_find(). Build `key` from key_of() the entry's type. Returns `id`. */
log_id log_index_entry(uint64_t key, log_id id);

/* Appends an entry and indexes it by the key, unless another thread has just done so. */
log_id log_append_once(uint64_t key, enum track_entry_type type, const void *content, size_t size);

static inline log_id log_find(uint64_t key)
{
    return (log_id)index_find(&log_index, key);
}

static inline void *log_content(log_id id)
{
    return log_file_at(id) + 1;
}

/* Finds or adds the counter. */
log_id log_counter(struct track_subject subject);

/*
 * Finds or adds the TRACK_LIVE counter of the objects that a stack creates. `bytes` is the size of
 * one object, and becomes a new counter's `usual_bytes`.
 */
log_id log_live_counter(enum object_type type, log_id stack, uint64_t bytes);

/* Sets or replaces the counter's example. Does nothing for counter 0. */
void log_set_example(log_id counter, const struct track_example *example);

/* The counter's example; NULL if it has none, or if `id` is 0. */
static inline const struct track_example *log_example(log_id id)
{
    const struct track_counter *counter = id ? log_content(id) : NULL;

    return counter && counter->example ? log_content(counter->example) : NULL;
}

/* Does nothing for counter 0. */
static inline void log_count(log_id id, int64_t count, uint64_t bytes_each)
{
    if (!id)
        return;
    struct track_counter *counter = log_content(id);
    __atomic_fetch_add(&counter->count, (uint64_t)count, __ATOMIC_RELAXED);
    if (bytes_each != counter->usual_bytes)
        __atomic_fetch_add(&counter->bytes, (uint64_t)count * (bytes_each - counter->usual_bytes),
                           __ATOMIC_RELAXED);
}

/* Counts a call by this stack, which may be 0. */
static inline void log_count_call(log_id stack)
{
    if (stack)
        __atomic_fetch_add(&((struct track_stack *)log_content(stack))->calls, 1, __ATOMIC_RELAXED);
}

/* The number of calls begun from this stack, which is also the number of its latest call. */
static inline uint64_t log_calls(log_id stack)
{
    const struct track_stack *entry = stack ? log_content(stack) : NULL;

    return entry ? __atomic_load_n(&entry->calls, __ATOMIC_RELAXED) : 0;
}

/*
 * Records `call` as the number of the counter's first call at fault, unless an earlier call is
 * recorded. Returns the counter.
 */
log_id log_note_first_call(log_id counter, uint64_t call);

/* Counts a fault in call number `call` of the subject's stack. Returns the counter. */
log_id log_count_fault(struct track_subject subject, uint64_t call);

/*
 * Counts an object's last release, made by `stack`, in its TRACK_LIVE counter. A `count` of -1
 * undoes the release.
 */
void log_end(log_id live, int64_t count, uint64_t bytes_each, log_id stack);

/* Call in a forked child, to detach from the parent's log. */
void log_forget(void);

#endif
