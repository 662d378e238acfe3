/* SPDX-License-Identifier: MIT */
#include "tracker/host/watch.h"

#include "tracker/api/process.h"
#include "tracker/base/key.h"
#include "tracker/base/table.h"
#include "tracker/log/log.h"

#include <malloc.h>
#include <sys/uio.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

/*
 * Memcheck takes an aligned load that is partly marked for one
 * of undefined bytes, with no error.
 */
#define WIDEST_LOAD ((uintptr_t)32)

#define SMALLEST_WITH_SPOT (3 * WIDEST_LOAD)
#define HEAD_BYTES 2048
#define TAIL_BYTES 1024
#define MIDDLE_STRIP_BYTES 64
#define LARGEST_STACK ((uintptr_t)8 << 20)

/* So many commands from one stack get marks, and after that one in so many. */
#define MARKED_AT_FIRST 32
#define MARKED_ONE_IN 64

struct use {
    uint64_t key;
    uint64_t count;
};

static struct table uses;

static uintptr_t align_down(uintptr_t address, uintptr_t alignment)
{
    return address & ~(alignment - 1);
}

/* Reads through the kernel, since the memory may have been unmapped. */
static bool sum_of(const struct watch *watch, uint64_t *sum)
{
    static unsigned char copy[1 << 16];

    size_t total = (process.under_valgrind || !process.guard) && watch->size > MOST_MARKED_BYTES
                       ? MOST_MARKED_BYTES
                       : watch->size;

    *sum = 0;
    for (size_t done = 0, size; done < total; done += size) {
        size = total - done < sizeof copy ? total - done : sizeof copy;
        const struct iovec to = {copy, size};
        const struct iovec from = {as_pointer(watch_start(watch) + done), size};
        if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != (ssize_t)size)
            return false;
        *sum = key_add_bytes(*sum, copy, size);
        if (process.shadowed)
            __builtin_memset(copy, 0, size);
    }
    return true;
}

static bool has_turn(log_id stack)
{
    struct use *use = table_insert(&uses, key_of(stack));

    return use && (use->count++ < MARKED_AT_FIRST || use->count % MARKED_ONE_IN == 0);
}

static void add_strip(struct watch *watch, uintptr_t start, uintptr_t end)
{
    if (start < end)
        watch->strips[watch->strip_count++] =
            (struct strip){start - watch_start(watch), end - start};
}

/* A spot next to a small range is in the same block, or Memcheck's red zone would be there. */
static bool find_spot_outside(struct watch *watch)
{
    if (is_addressable(watch_start(watch) + watch->size))
        watch->spot = (intptr_t)watch->size;
    else if (!watch->on_stack && is_addressable(watch_start(watch) - 1))
        watch->spot = -1;
    return watch->spot != 0;
}

/* Memcheck answers this for any pointer, with 0 unless a live block starts there. */
static bool is_live_block(const struct watch *watch)
{
    return malloc_usable_size(as_pointer(watch_start(watch))) == watch->size;
}

static void plan_strips(struct watch *watch)
{
    uintptr_t base = watch_start(watch);
    uintptr_t start = base;
    uintptr_t end = base + watch->size;

    /* The program may load a source's edge along with what lies next to it, at any alignment. */
    if (watch->kind == WATCH_SOURCE && is_addressable(start - 1))
        start = align_down(start + 2 * WIDEST_LOAD - 2, WIDEST_LOAD);
    if (watch->kind == WATCH_SOURCE && is_addressable(end))
        end = align_down(end, WIDEST_LOAD);
    if (watch->size < SMALLEST_WITH_SPOT) {
        watch->is_block = !is_addressable(base - 1) && !is_addressable(base + watch->size) &&
                          is_live_block(watch);
        if (start < end && (watch->is_block || find_spot_outside(watch)))
            add_strip(watch, start, end);
        return;
    }
    bool whole = watch->size <= MOST_MARKED_BYTES;
    uintptr_t spot = align_down(base + (whole ? watch->size / 8 * 5 : HEAD_BYTES), WIDEST_LOAD);
    uintptr_t tail = whole ? spot + WIDEST_LOAD : align_down(end - TAIL_BYTES, WIDEST_LOAD);
    uintptr_t step = (tail - spot) / (MOST_STRIPS - 1);

    watch->spot = (intptr_t)(spot - base);
    add_strip(watch, start, spot);
    for (unsigned i = 1; !whole && i < MOST_STRIPS - 1; i++) {
        uintptr_t at = align_down(spot + i * step, WIDEST_LOAD);
        add_strip(watch, at, at + MIDDLE_STRIP_BYTES);
    }
    add_strip(watch, tail, end);
}

static void mark(struct watch *watch)
{
    static const char *const names[] = {
        [WATCH_SOURCE] = TRACK_SOURCE_BLOCK,
        [WATCH_DESTINATION] = TRACK_DESTINATION_BLOCK,
        [WATCH_UNMAPPED] = TRACK_UNMAPPED_BLOCK,
    };
    unsigned char *bits = watch->saved_bits;

    for (const struct strip *strip = watch->strips; strip < watch->strips + watch->strip_count;
         strip++) {
        (void)VALGRIND_GET_VBITS(watch_start(watch) + strip->offset, bits, strip->size);
        VALGRIND_MAKE_MEM_NOACCESS(watch_start(watch) + strip->offset, strip->size);
        bits += strip->size;
    }
    /* Memcheck's errors will give this name and this call's stack. */
    if (watch->strip_count)
        watch->block = VALGRIND_CREATE_BLOCK(watch_start(watch), watch->size, names[watch->kind]);
}

void watch_begin(struct watch *watch)
{
    bool has_content = watch->kind == WATCH_SOURCE && !watch->others_may_write;

    watch->on_stack = watch_start(watch) - (uintptr_t)__builtin_frame_address(0) < LARGEST_STACK;
    watch->spot = 0;
    watch->is_block = false;
    watch->strip_count = 0;
    bool marks = process.under_valgrind && watch->kind != WATCH_BACKING && has_turn(watch->stack);
    watch->summed = has_content &&
                    (!process.under_valgrind || marks || watch->size < SMALLEST_WITH_SPOT) &&
                    sum_of(watch, &watch->sum);
    watch->active = watch->summed || process.shadowed;
    if (marks) {
        plan_strips(watch);
        mark(watch);
    }
}

/* Freeing the memory, or reusing a stack frame, wipes out the marks or the spot. */
static bool is_intact(const struct watch *watch, bool spot_is_marked)
{
    for (unsigned i = 0; i < watch->strip_count; i++)
        if (is_addressable(watch_start(watch) + watch->strips[i].offset))
            return false;
    if (watch->is_block)
        return is_live_block(watch);
    return spot_is_marked || is_addressable(watch_start(watch) + (uintptr_t)watch->spot);
}

/* Memcheck does not follow what is written to marked memory, so that is taken to be defined. */
static void unmark(const struct watch *watch)
{
    const unsigned char *bits = watch->saved_bits;

    for (const struct strip *strip = watch->strips; strip < watch->strips + watch->strip_count;
         strip++) {
        VALGRIND_MAKE_MEM_DEFINED(watch_start(watch) + strip->offset, strip->size);
        if (watch->kind != WATCH_DESTINATION && !watch->others_may_write)
            (void)VALGRIND_SET_VBITS(watch_start(watch) + strip->offset, bits, strip->size);
        bits += strip->size;
    }
}

/* Returns whether the memory is still there. */
static bool stop(struct watch *watch, bool spot_is_marked)
{
    bool intact = !process.shadowed || is_intact(watch, spot_is_marked);

    if (watch->strip_count)
        (void)VALGRIND_DISCARD(watch->block);
    if (intact)
        unmark(watch);
    watch->active = false;
    return intact;
}

void watch_drop(struct watch *watch, bool spot_is_marked)
{
    if (watch->active)
        stop(watch, spot_is_marked);
}

static log_id count(enum track_measure measure, log_id stack, log_id created)
{
    log_id counter =
        log_counter((struct track_subject){.measure = measure, .stack = stack, .created = created});

    log_count(counter, 1, 0);
    return counter;
}

/* Memcheck merges errors whose top frames agree, so each report needs a function of its own. */
#define EACH_PROBE(f) \
    f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15)
#define DEFINE_PROBE(n)                                                                         \
    static void probe_##n(uintptr_t address)                                                    \
    {                                                                                           \
        VALGRIND_DO_CLIENT_REQUEST_STMT(VG_USERREQ__CHECK_MEM_IS_ADDRESSABLE, address, 1, n, 0, \
                                        0);                                                     \
    }
#define NAME_PROBE(n) probe_##n,
EACH_PROBE(DEFINE_PROBE)

void watch_report_gone(enum watch_kind kind, uintptr_t start, log_id stack, log_id created)
{
    static void (*const probes[])(uintptr_t) = {EACH_PROBE(NAME_PROBE)};
    static unsigned probes_used;
    log_id counter =
        count(kind == WATCH_BACKING ? TRACK_BACKING_GONE : TRACK_HOST_MEMORY_GONE, stack, created);

    if (process.under_asan && counter && !is_addressable(start))
        shadow_report_to_sanitizer(start, stack, counter);
    if (!process.under_valgrind || !counter ||
        ((struct track_counter *)log_content(counter))->count > 1 ||
        probes_used == LENGTH(probes) || is_addressable(start))
        return;
    VALGRIND_ENABLE_ERROR_REPORTING;
    VALGRIND_PRINTF(TRACK_ERROR_MARKER "%u\n", counter);
    probes[probes_used++](start);
    VALGRIND_DISABLE_ERROR_REPORTING;
}

void watch_end(struct watch *watch, bool spot_is_marked)
{
    uint64_t sum = 0;

    if (!watch->active)
        return;
    bool intact = stop(watch, spot_is_marked);
    if (watch->kind == WATCH_UNMAPPED)
        return;
    if (!intact || (watch->summed && !sum_of(watch, &sum)))
        watch_report_gone(watch->kind, watch_start(watch), watch->stack, watch->created);
    else if (watch->summed && sum != watch->sum)
        count(TRACK_SOURCE_CHANGED, watch->stack, 0);
}

void watch_reset(void)
{
    uses = (struct table){.slot_size = sizeof(struct use)};
}
