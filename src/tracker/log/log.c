/* SPDX-License-Identifier: MIT */
#include "tracker/log/log.h"

#include "tracker/base/lock.h"
#include "tracker/log/alert.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_MESSAGE 256

struct index log_index;

void log_flag(unsigned flags)
{
    struct track_header *header = log_file_header();

    if (header && (flags & ~header->flags))
        __atomic_fetch_or(&header->flags, flags, __ATOMIC_RELAXED);
}

static log_id append_padded(enum track_entry_type type, const void *content, size_t size,
                            size_t zeros)
{
    uint32_t whole = (uint32_t)(sizeof(struct track_entry) + size + zeros + 7) & ~7U;

    main_lock();
    log_id id = log_file_reserve(whole);
    if (id) {
        memcpy(log_content(id), content, size);
        log_file_at(id)->type = type;
        __atomic_store_n(&log_file_at(id)->size, whole, __ATOMIC_RELEASE);
    } else {
        log_flag(TRACK_OVERFLOWED);
    }
    main_unlock();
    return id;
}

log_id log_append(enum track_entry_type type, const void *content, size_t size)
{
    return append_padded(type, content, size, 0);
}

log_id log_index_entry(uint64_t key, log_id id)
{
    main_lock();
    if (id && !index_set(&log_index, key, id))
        log_flag(TRACK_OVERFLOWED);
    main_unlock();
    return id;
}

static log_id add_once(uint64_t key, enum track_entry_type type, const void *content, size_t size,
                       size_t zeros)
{
    main_lock();
    log_id id = log_find(key);
    if (!id)
        id = log_index_entry(key, append_padded(type, content, size, zeros));
    main_unlock();
    return id;
}

log_id log_append_once(uint64_t key, enum track_entry_type type, const void *content, size_t size)
{
    return add_once(key, type, content, size, 0);
}

static log_id intern_padded(enum track_entry_type type, const void *content, size_t size,
                            size_t zeros)
{
    uint64_t key = key_add_bytes(key_of(TRACK_ENTRY_TYPES + type), content, size);
    log_id id = log_find(key);

    return id ? id : add_once(key, type, content, size, zeros);
}

log_id log_intern(enum track_entry_type type, const void *content, size_t size)
{
    return intern_padded(type, content, size, 0);
}

log_id log_text(const char *text)
{
    return intern_padded(TRACK_TEXT, text, strnlen(text, PATH_MAX), 1);
}

log_id log_printf(const char *format, ...)
{
    char text[LONGEST_MESSAGE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return log_text(text);
}

log_id log_counter(struct track_subject subject)
{
    uint64_t key = key_add(key_of(TRACK_COUNTER), (uint64_t)subject.created << 32 | subject.stack);

    key = key_add(key,
                  (uint64_t)subject.released << 32 | subject.measure << 16 | subject.object_type);
    if (subject.limit)
        key = key_add(key, subject.limit);
    if (subject.detail || subject.number)
        key = key_add(key, (uint64_t)(uint32_t)subject.number << 32 | subject.detail);
    log_id id = log_find(key);
    if (id)
        return id;
    alert_note_counter(subject.measure);
    return add_once(key, TRACK_COUNTER, &(struct track_counter){.subject = subject},
                    sizeof(struct track_counter), 0);
}

log_id log_live_counter(enum object_type type, log_id stack, uint64_t bytes)
{
    uint64_t key =
        key_add(key_add(key_of(TRACK_COUNTER), stack), (uint64_t)TRACK_LIVE << 16 | type);
    log_id id = log_find(key);

    if (id)
        return id;
    struct track_counter counter = {
        .subject = {.measure = TRACK_LIVE, .object_type = type, .stack = stack},
        .usual_bytes = bytes,
    };
    return add_once(key, TRACK_COUNTER, &counter, sizeof counter, 0);
}

void log_set_example(log_id id, const struct track_example *example)
{
    struct track_counter *counter = id ? log_content(id) : NULL;

    if (counter && counter->example)
        *(struct track_example *)log_content(counter->example) = *example;
    else if (counter)
        counter->example = log_append(TRACK_EXAMPLE, example, sizeof *example);
}

log_id log_note_first_call(log_id id, uint64_t call)
{
    struct track_counter *counter = id ? log_content(id) : NULL;

    if (counter && (!counter->first_call || call < counter->first_call))
        counter->first_call = call;
    return id;
}

log_id log_count_fault(struct track_subject subject, uint64_t call)
{
    log_id counter = log_note_first_call(log_counter(subject), call);

    log_count(counter, 1, 0);
    return counter;
}

void log_end(log_id live, int64_t count, uint64_t bytes_each, log_id stack)
{
    if (!live)
        return;
    struct track_counter *counter = log_content(live);
    __atomic_fetch_add(&counter->ended, (uint64_t)count, __ATOMIC_RELAXED);
    if (bytes_each != counter->usual_bytes)
        __atomic_fetch_sub(&counter->bytes, (uint64_t)count * (bytes_each - counter->usual_bytes),
                           __ATOMIC_RELAXED);
    if (__atomic_load_n(&counter->last_release, __ATOMIC_RELAXED) == stack)
        return;
    __atomic_store_n(&counter->last_release, stack, __ATOMIC_RELAXED);
    log_counter((struct track_subject){.measure = TRACK_LAST_RELEASE,
                                       .object_type = counter->subject.object_type,
                                       .stack = stack,
                                       .created = counter->subject.stack});
}

void log_forget(void)
{
    log_file_disown();
    log_index = (struct index){0};
}
