/* SPDX-License-Identifier: MIT */
#include "tracker/shadow/sanitizer.h"

#include "tracker/base/key.h"
#include "tracker/log/log.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* In AddressSanitizer's shadow: the least value of memory that is off limits, and the program's. */
#define FIRST_POISON 0x80
#define USER_POISON 0xf7

#define LONGEST_LINE 160

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL void *__asan_region_is_poisoned(void *start, size_t size);
OPTIONAL void __asan_report_load1_noabort(uintptr_t address);
OPTIONAL void __asan_poison_memory_region(const volatile void *start, size_t size);
OPTIONAL void __asan_unpoison_memory_region(const volatile void *start, size_t size);
OPTIONAL void __asan_get_shadow_mapping(size_t *scale, size_t *offset);
OPTIONAL void __asan_set_error_report_callback(void (*callback)(const char *report));
OPTIONAL void *__asan_get_report_address(void);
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
static void (*explain_error)(uintptr_t address);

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

unsigned sanitizer_find(const char *directory)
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

void sanitizer_reclaim_reports(void)
{
    const char *now = __sanitizer_get_report_path ? __sanitizer_get_report_path() : path;

    if (!now || strncmp(now, path, strlen(path)) != 0)
        __sanitizer_set_report_path(path);
}

uintptr_t sanitizer_find_fault(struct range range)
{
    return (uintptr_t)__asan_region_is_poisoned(as_pointer(range.start), range_size(range));
}

bool sanitizer_poison(struct range range)
{
    __asan_poison_memory_region(as_pointer(range.start), range_size(range));
    return sanitizer_find_fault(range_at(range.end - 1, 1));
}

void sanitizer_unpoison(struct range range)
{
    __asan_unpoison_memory_region(as_pointer(range.start), range_size(range));
}

bool sanitizer_has_reclaimed(uintptr_t address)
{
    size_t scale;
    size_t offset;

    /* This also tells an address that has no shadow. */
    if (!sanitizer_find_fault(range_at(address, 1)))
        return false;
    __asan_get_shadow_mapping(&scale, &offset);
    unsigned char value = *(const unsigned char *)as_pointer((address >> scale) + offset);
    return value >= FIRST_POISON && value != USER_POISON;
}

static void on_report(const char *report)
{
    (void)report;
    explain_error((uintptr_t)__asan_get_report_address());
}

void sanitizer_explain_errors(void (*explain)(uintptr_t address))
{
    if (!explain_error) {
        explain_error = explain;
        __asan_set_error_report_callback(on_report);
    }
}

void sanitizer_print(const char *prefix, const char *text)
{
    char line[LONGEST_LINE];

    snprintf(line, sizeof line, "==%ld==%s%s", (long)getpid(), prefix, text);
    __sanitizer_report_error_summary(line);
}

void sanitizer_report(uintptr_t address, log_id stack, log_id counter)
{
    uint64_t key = key_add(key_add(key_of(TRACK_THREAD), stack), counter);
    char number[sizeof "4294967295"];

    if (!__asan_report_load1_noabort || log_find(key) || !log_name(key, stack))
        return;
    snprintf(number, sizeof number, "%u", counter);
    sanitizer_print(TRACK_ERROR_MARKER, number);
    __asan_report_load1_noabort(address);
    /* As a tail call, that would leave no frame of the tracker's. */
    __asm__ volatile("");
}
