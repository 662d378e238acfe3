/* SPDX-License-Identifier: MIT */
/* Finds reads of bytes that nothing has written. The shadow has 1 for a written byte, or else 0. */
#if VGCL_UNWRITTEN

#define VGCL_WORD_WRITTEN 0x01010101U

/* The offset of the first byte with this value, or else `size`. */
VGCL_RARE ulong vgcl_find_byte(__global const uchar *bytes, ulong size, uint value)
{
    ulong at = 0;

#pragma unroll 1
    while (at < size && bytes[at] != value)
        at++;
    return at;
}

/* `from` is null for bytes that are all written. */
VGCL_RARE void vgcl_set_bytes(__global uchar *to, __global const uchar *from, ulong size)
{
#pragma unroll 1
    for (ulong at = 0; at < size; at++)
        to[at] = from ? from[at] : 1;
}

/* Whether the bytes are a few aligned words. For a constant size, loops over those unroll fully. */
VGCL_INLINE bool vgcl_is_few_words(__global const uchar *bytes, ulong size)
{
    return size <= 64 && !((size | (size_t)bytes) & 3);
}

VGCL_INLINE bool vgcl_is_plainly_written(__global const uchar *bytes, ulong size)
{
    uint all = VGCL_WORD_WRITTEN;

    if (size <= 2)
        return bytes[0] & bytes[size - 1];
    if (!vgcl_is_few_words(bytes, size))
        return false;
#pragma unroll
    for (uint at = 0; at < 16; at++)
        if (at < size / 4)
            all &= ((__global const uint *)bytes)[at];
    return all == VGCL_WORD_WRITTEN;
}

/*
 * Checks a read. `needs_all` is false for a structure, which may have padding or unused members:
 * the read is then a fault only if no byte is written.
 */
VGCL_INLINE void vgcl_use(__private vgcl_work *vgcl, vgcl_place place, ulong offset, ulong size,
                          bool needs_all, uint site)
{
    __global const uchar *bytes = place.range.shadow.written + place.offset + offset;

    if (!place.range.shadow.written ||
        __builtin_expect(vgcl_is_plainly_written(bytes, needs_all ? size : 1), 1))
        return;
    ulong at = vgcl_find_byte(bytes, size, !needs_all);
    if (needs_all == (at < size))
        vgcl_note_at(vgcl, place, offset + (needs_all ? at : 0), site, VGCL_PROBLEM_UNWRITTEN);
}

VGCL_INLINE void vgcl_set(vgcl_place place, ulong offset, ulong size)
{
    __global uchar *bytes = place.range.shadow.written + place.offset + offset;

    if (!place.range.shadow.written)
        return;
    if (size <= 2) {
        bytes[0] = bytes[size - 1] = 1;
    } else if (vgcl_is_few_words(bytes, size)) {
#pragma unroll
        for (uint at = 0; at < 16; at++)
            if (at < size / 4)
                ((__global uint *)bytes)[at] = VGCL_WORD_WRITTEN;
    } else {
        vgcl_set_bytes(bytes, 0, size);
    }
}

/*
 * Copies a structure's shadow. A wholly unwritten source has been reported already, so its copy
 * counts as written.
 */
VGCL_INLINE void vgcl_carry(vgcl_place to, vgcl_place from, ulong size)
{
    __global const uchar *source = from.range.shadow.written + from.offset;

    if (!to.range.shadow.written)
        return;
    if (from.range.shadow.written && !vgcl_is_plainly_written(source, size) &&
        vgcl_find_byte(source, size, 1) < size)
        vgcl_set_bytes(to.range.shadow.written + to.offset, source, size);
    else
        vgcl_set(to, 0, size);
}

/*
 * Which bytes of a private structure were unwritten in the memory that it was read from. Each bit
 * of `unwritten` stands for a byte or, in a structure of over 64 bytes, for a run of bytes that are
 * all unwritten.
 */
typedef struct {
    ulong unwritten, size, distance, region;
} vgcl_origin;

#define VGCL_RUN(size) (((size) + 63) / 64)

VGCL_RARE ulong vgcl_find_unwritten(__global const uchar *bytes, ulong size)
{
    ulong written = 0;

#pragma unroll 1
    for (ulong at = 0; at < size; at++)
        written |= (ulong)bytes[at] << at / VGCL_RUN(size);
    return written ? ~written : 0;
}

VGCL_INLINE void vgcl_keep_origin(__private vgcl_origin *kept, vgcl_place place, ulong size)
{
    __global const uchar *bytes = place.range.shadow.written + place.offset;
    vgcl_origin origin = {0, place.range.size, place.offset - place.range.skew, place.range.region};

    if (place.range.shadow.written && !vgcl_is_plainly_written(bytes, size))
        origin.unwritten = vgcl_find_unwritten(bytes, size);
    *kept = origin;
}

VGCL_INLINE ulong vgcl_runs(ulong offset, ulong size, ulong whole)
{
    return ~0UL << offset / VGCL_RUN(whole) & ~0UL >> (63 - (offset + size - 1) / VGCL_RUN(whole));
}

VGCL_INLINE void vgcl_use_member(__private vgcl_work *vgcl, vgcl_origin origin, ulong offset,
                                 ulong size, ulong whole, uint site)
{
    if (origin.unwritten & vgcl_runs(offset, size, whole))
        vgcl_note(vgcl, site, site, VGCL_PROBLEM_UNWRITTEN, (uint)origin.region, origin.size,
                  origin.distance + offset);
}

VGCL_RARE void vgcl_unset_runs(__global uchar *bytes, ulong unwritten, ulong size)
{
#pragma unroll 1
    for (ulong at = 0; at < size; at++)
        bytes[at] = ~unwritten >> at / VGCL_RUN(size) & 1;
}

#define VGCL_CARRY_ORIGIN(to, name, size)             \
    if (name.unwritten && to.range.shadow.written) \
        vgcl_unset_runs(to.range.shadow.written + to.offset, name.unwritten, size);
#define VGCL_LOSE_ORIGIN(name, runs, site) \
    if (name.unwritten & (runs))           \
        vgcl_note(vgcl, site, site, VGCL_PROBLEM_NO_ORIGIN, 0, 0, 0);
#define VGCL_USE(place, offset, size, needs_all, site) vgcl_use(vgcl, place, offset, size, needs_all, site);
#define VGCL_SET(place, offset, size) vgcl_set(place, offset, size);
#define VGCL_CARRY(to, from, size) vgcl_carry(to, from, size);
#define VGCL_ORIGIN(name) vgcl_origin name; name.unwritten = name.size = name.distance = name.region = 0;
#define VGCL_KEEP_ORIGIN(name, place, size) vgcl_keep_origin(&name, place, size);
#define VGCL_USE_MEMBER(name, offset, size, whole, site) \
    vgcl_use_member(vgcl, name, offset, size, whole, site);
#define VGCL_SET_MEMBER(name, offset, size, whole) name.unwritten &= ~vgcl_runs(offset, size, whole);

#else
#define VGCL_USE(place, offset, size, needs_all, site)
#define VGCL_SET(place, offset, size)
#define VGCL_CARRY(to, from, size)
#define VGCL_ORIGIN(name)
#define VGCL_CARRY_ORIGIN(to, name, size)
#define VGCL_LOSE_ORIGIN(name, runs, site)
#define VGCL_KEEP_ORIGIN(name, place, size)
#define VGCL_USE_MEMBER(name, offset, size, whole, site)
#define VGCL_SET_MEMBER(name, offset, size, whole)
#endif
