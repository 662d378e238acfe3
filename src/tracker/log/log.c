/* SPDX-License-Identifier: MIT */
#include "tracker/log/log.h"

#include "tracker/base/lock.h"

#include <limits.h>
#include <string.h>

struct index log_index;

void log_flag(enum track_flag flag)
{
    struct track_header *header = log_file_header();

    if (header && !(header->flags & flag))
        __atomic_fetch_or(&header->flags, flag, __ATOMIC_RELAXED);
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

log_id log_name(uint64_t key, log_id id)
{
    main_lock();
    if (id && !index_set(&log_index, key, id))
        log_flag(TRACK_OVERFLOWED);
    main_unlock();
    return id;
}

static inline log_id intern_padded(enum track_entry_type type, const void *content, size_t size,
                                   size_t zeros)
{
    uint64_t key = key_add_bytes(key_of(TRACK_ENTRY_TYPES + type), content, size);
    log_id id = log_find(key);

    if (id)
        return id;
    main_lock();
    id = log_find(key);
    if (!id)
        id = log_name(key, append_padded(type, content, size, zeros));
    main_unlock();
    return id;
}

log_id log_intern(enum track_entry_type type, const void *content, size_t size)
{
    return intern_padded(type, content, size, 0);
}

log_id log_text(const char *text)
{
    return intern_padded(TRACK_TEXT, text, strnlen(text, PATH_MAX), 1);
}

log_id log_counter(struct track_subject subject)
{
    return intern_padded(TRACK_COUNTER, &subject, sizeof subject,
                         sizeof(struct track_counter) - sizeof subject);
}

void log_forget(void)
{
    log_file_disown();
    log_index = (struct index){0};
}
