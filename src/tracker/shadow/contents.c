/* SPDX-License-Identifier: MIT */
#include "tracker/shadow/contents.h"

#include "tracker/base/memory.h"
#include "tracker/base/mode.h"
#include "tracker/state/store.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#define XXH_INLINE_ALL
#define XXH_NO_STDLIB
#include <xxhash.h>

#define PAGE 4096

/*
 * The saved validity bits of each page, in which 1 means uninitialised. A page that is all
 * initialised has no record.
 */
static struct registry pages;

/* Reads through the kernel, since the memory may have been unmapped. */
static bool hash(struct range range, uint64_t *sum)
{
    static unsigned char copy[1 << 16];

    *sum = 0;
    for (size_t size; (size = range_size(range)); range.start += size) {
        size = size < sizeof copy ? size : sizeof copy;
        const struct iovec to = {copy, size};
        const struct iovec from = {as_pointer(range.start), size};
        if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != (ssize_t)size)
            return false;
        *sum = XXH3_64bits_withSeed(copy, size, *sum);
        /* LeakSanitizer would take pointers in the copy for references. */
        if (mode.under_asan)
            memset(copy, 0, size);
    }
    return true;
}

/*
 * Fletcher's sum. Under Valgrind it takes a fraction of the time of a hash or of a client request,
 * and the result is initialised only if every bit of the range is.
 */
static uint64_t fold(struct range range)
{
    typedef uint64_t __attribute__((may_alias)) word;
    const unsigned char *at = as_pointer(range.start);
    const unsigned char *end = as_pointer(range.end);
    uint64_t sum = 0;
    uint64_t weighted = 0;

    for (; at < end && (uintptr_t)at % sizeof(word); at++)
        weighted += sum += *at;
#pragma GCC unroll 8
    for (size_t words = (size_t)(end - at) / sizeof(word); words; words--, at += sizeof(word))
        weighted += sum += *(const word *)at;
    for (; at < end; at++)
        weighted += sum += *at;
    return sum ^ (weighted << 32 | weighted >> 32);
}

bool contents_sum(struct range range, uint64_t *sum, bool *is_defined)
{
    store_keep_alive();
    *is_defined = true;
    if (!mode.under_valgrind)
        return hash(range, sum);
    *sum = fold(range);
    *is_defined = !VALGRIND_CHECK_MEM_IS_DEFINED(sum, sizeof *sum);
    if (!*is_defined)
        VALGRIND_MAKE_MEM_DEFINED(sum, sizeof *sum);
    /* Hash the sum, as that of a short range may equal a pointer and keep its block reachable. */
    *sum = key_of(*sum);
    return true;
}

struct snapshot contents_initialised(const struct extent *extent)
{
    uint64_t rows = extent_row_count(extent);
    uint64_t row = 0;

    while (row < rows &&
           !VALGRIND_CHECK_MEM_IS_DEFINED(extent_row(extent, row).start, extent->width))
        row++;
    if (row == rows)
        return (struct snapshot){0};
    struct snapshot snapshot = {memory_map(rows * extent->width),
                                range_at(0, rows * extent->width)};
    for (row = 0; snapshot.bytes && row < rows; row++)
        if (VALGRIND_GET_VBITS(extent_row(extent, row).start, snapshot.bytes + row * extent->width,
                               extent->width) != 1)
            snapshot_clear(&snapshot);
    for (uint64_t at = 0; at < snapshot.range.end && snapshot.bytes; at++)
        snapshot.bytes[at] = snapshot.bytes[at] != UINT8_MAX;
    return snapshot;
}

static struct range first_piece(struct range range)
{
    return range_intersection(range, range_at(range.start / PAGE * PAGE, PAGE));
}

static uint64_t page_key(struct range piece)
{
    return key_of(piece.start / PAGE);
}

/* NULL if memory is out. */
static unsigned char *bits_of(struct range piece)
{
    unsigned char *page = registry_get(&pages, page_key(piece));

    if (!page && (page = store_new(PAGE)) && !registry_put(&pages, page_key(piece), page)) {
        store_free(page, PAGE);
        return NULL;
    }
    return page ? page + piece.start % PAGE : NULL;
}

static void forget(struct range piece)
{
    static const unsigned char zeros[PAGE];
    unsigned char *page = registry_get(&pages, page_key(piece));

    if (!page)
        return;
    if (range_size(piece) < PAGE) {
        memset(page + piece.start % PAGE, 0, range_size(piece));
        if (memcmp(page, zeros, PAGE) != 0)
            return;
    }
    registry_put(&pages, page_key(piece), NULL);
    store_free(page, PAGE);
}

#define FOR_EACH_PIECE(piece, whole)                                       \
    for (struct range(piece) = first_piece(whole); !range_is_empty(piece); \
         (piece) = first_piece((struct range){(piece).end, (whole).end}))

void contents_save_bits(struct range range)
{
    FOR_EACH_PIECE(piece, range) {
        unsigned char *bits =
            VALGRIND_CHECK_MEM_IS_DEFINED(piece.start, range_size(piece)) ? bits_of(piece) : NULL;
        if (bits)
            (void)VALGRIND_GET_VBITS(piece.start, bits, range_size(piece));
    }
}

void contents_set_saved_bits(struct range range, bool is_defined)
{
    if (is_defined && !pages.table.used)
        return;
    FOR_EACH_PIECE(piece, range) {
        unsigned char *bits = is_defined ? NULL : bits_of(piece);
        if (bits)
            memset(bits, 0xff, range_size(piece));
        else
            forget(piece);
    }
}

void contents_restore_bits(struct range range)
{
    VALGRIND_MAKE_MEM_DEFINED(range.start, range_size(range));
    if (!pages.table.used)
        return;
    FOR_EACH_PIECE(piece, range) {
        const unsigned char *page = registry_get(&pages, page_key(piece));
        if (page)
            (void)VALGRIND_SET_VBITS(piece.start, page + piece.start % PAGE, range_size(piece));
        forget(piece);
    }
}

void contents_reset(void)
{
    pages = (struct registry){0};
}
