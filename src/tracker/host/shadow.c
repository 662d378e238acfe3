/* SPDX-License-Identifier: MIT */
#include "tracker/host/shadow.h"

#include "tracker/api/process.h"
#include "tracker/base/key.h"
#include "tracker/log/log.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <valgrind/memcheck.h>

/* What VALGRIND_GET_VBITS() returns for memory that is not all addressable. */
#define NOT_ADDRESSABLE 3

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL void *__asan_region_is_poisoned(void *start, size_t size);
OPTIONAL void __asan_report_load1_noabort(uintptr_t address);
OPTIONAL const char *__asan_default_options(void);
OPTIONAL const char *__lsan_default_options(void);
OPTIONAL int __lsan_is_turned_off(void);
OPTIONAL void __lsan_do_leak_check(void);
OPTIONAL void __sanitizer_set_report_path(const char *path);
OPTIONAL const char *__sanitizer_get_report_path(void);
OPTIONAL void __sanitizer_set_death_callback(void (*callback)(void));
OPTIONAL void __sanitizer_report_error_summary(const char *text);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static char path[PATH_MAX];

/* In the order in which the runtime reads them. */
static bool checks_leaks(void)
{
    bool checks =
        track_checks_leaks(__asan_default_options ? __asan_default_options() : NULL, true);

    checks = track_checks_leaks(__lsan_default_options ? __lsan_default_options() : NULL, checks);
    checks = track_checks_leaks(getenv("LSAN_OPTIONS"),
                                track_checks_leaks(getenv("ASAN_OPTIONS"), checks));
    return checks && __lsan_do_leak_check && !(__lsan_is_turned_off && __lsan_is_turned_off());
}

/* The options make it abort, as its usual status would also fail the program for any leak. */
static void on_death(void)
{
    log_flag(TRACK_DIED);
    _exit(TRACK_SANITIZER_STATUS);
}

unsigned shadow_find_sanitizers(const char *directory)
{
    unsigned flags = (__asan_region_is_poisoned ? TRACK_UNDER_ASAN : 0U) |
                     (checks_leaks() ? TRACK_UNDER_LSAN : 0U);

    /* A test may have been given options of its own, without vgcl's. */
    if (flags && __sanitizer_set_report_path &&
        (size_t)snprintf(path, sizeof path, "%s/" TRACK_SANITIZER_LOG, directory) < sizeof path)
        __sanitizer_set_report_path(path);
    if (flags && __sanitizer_set_death_callback)
        __sanitizer_set_death_callback(on_death);
    return flags;
}

void shadow_reclaim_reports(void)
{
    const char *now = __sanitizer_get_report_path ? __sanitizer_get_report_path() : path;

    if (!now || strncmp(now, path, strlen(path)) != 0)
        __sanitizer_set_report_path(path);
}

bool is_addressable(uintptr_t address)
{
    unsigned char bits;

    if (process.under_asan)
        return !shadow_find_fault(address, 1);
    return VALGRIND_GET_VBITS(address, &bits, 1) != NOT_ADDRESSABLE;
}

uintptr_t shadow_find_fault(uintptr_t start, size_t size)
{
    if (process.under_asan)
        return (uintptr_t)__asan_region_is_poisoned(as_pointer(start), size);
    return VALGRIND_CHECK_MEM_IS_ADDRESSABLE(start, size);
}

void shadow_report_to_sanitizer(uintptr_t address, log_id stack, log_id counter)
{
    uint64_t key = key_add(key_add(key_of(TRACK_THREAD), stack), counter);
    char marker[sizeof TRACK_ERROR_MARKER + 48];

    if (!__asan_report_load1_noabort || log_find(key) || !log_name(key, stack))
        return;
    snprintf(marker, sizeof marker, "==%ld==" TRACK_ERROR_MARKER "%u", (long)getpid(), counter);
    __sanitizer_report_error_summary(marker);
    __asan_report_load1_noabort(address);
    /* As a tail call, that would leave no frame of the tracker's. */
    __asm__ volatile("");
}
