/* SPDX-License-Identifier: MIT */
#include "tracker/state/snapshot.h"

#include <sys/mman.h>
#include <valgrind/memcheck.h>

void snapshot_arrive(const struct snapshot *snapshot)
{
    VALGRIND_MAKE_MEM_DEFINED(snapshot->bytes, range_size(snapshot->range));
}

/* Scans by words, since Valgrind replaces memchr() with a loop over bytes. */
static uint64_t find(const struct snapshot *snapshot, struct range part, bool is_written)
{
    typedef uint64_t __attribute__((may_alias)) word;
    const word others = is_written ? 0 : UINT64_C(0x0101010101010101);
    uint64_t at = part.start - snapshot->range.start;
    uint64_t end = part.end - snapshot->range.start;

    while (at < end && (snapshot->bytes[at] != 0) != is_written)
        at += at % sizeof(word) == 0 && end - at >= sizeof(word) &&
                      *(const word *)(snapshot->bytes + at) == others
                  ? sizeof(word)
                  : 1;
    return snapshot->range.start + at;
}

struct range snapshot_first_run(const struct snapshot *snapshot, struct range part, bool is_written)
{
    part = range_intersection(part, snapshot->range);
    if (range_is_empty(part))
        return (struct range){0, 0};
    part.start = find(snapshot, part, is_written);
    part.end = find(snapshot, part, !is_written);
    return part;
}

void snapshot_clear(struct snapshot *snapshot)
{
    if (snapshot->bytes)
        munmap(snapshot->bytes, range_size(snapshot->range));
    *snapshot = (struct snapshot){0};
}
