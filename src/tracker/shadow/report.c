/* SPDX-License-Identifier: MIT */
#include "tracker/shadow/report.h"

#include "tracker/log/log.h"
#include "tracker/shadow/shadow.h"

struct boundary report_raise_boundary(const struct host_overrun *overrun)
{
    struct boundary boundary = {0};

    if (!overrun->is_past_block)
        return boundary;
    boundary.name = VALGRIND_CREATE_BLOCK(overrun->start, overrun->size,
                                          "stretch past the end of shared memory,");
    boundary.was_addressable = shadow_is_addressable(overrun->start);
    if (boundary.was_addressable) {
        (void)VALGRIND_GET_VBITS(overrun->start, &boundary.bits, 1);
        VALGRIND_MAKE_MEM_NOACCESS(overrun->start, 1);
    }
    return boundary;
}

void report_lower_boundary(const struct host_overrun *overrun, struct boundary boundary)
{
    if (overrun->is_past_block)
        (void)VALGRIND_DISCARD(boundary.name);
    if (boundary.was_addressable) {
        VALGRIND_MAKE_MEM_DEFINED(overrun->start, 1);
        (void)VALGRIND_SET_VBITS(overrun->start, &boundary.bits, 1);
    }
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

void report_gone(struct track_subject subject, uint64_t call, uint64_t address)
{
    static void (*const probes[])(uintptr_t) = {EACH_PROBE(NAME_PROBE)};
    static unsigned probes_used;
    log_id counter = log_count_fault(subject, call);

    if (!counter || !mode.shadowed || shadow_is_addressable(address))
        return;
    if (mode.under_asan) {
        sanitizer_report((uintptr_t)address, subject.stack, counter);
    } else if (((struct track_counter *)log_content(counter))->count == 1 &&
               probes_used < LENGTH(probes)) {
        mode_set_quiet(false);
        VALGRIND_PRINTF(TRACK_ERROR_MARKER "%u\n", counter);
        probes[probes_used++]((uintptr_t)address);
        mode_set_quiet(true);
    }
}
