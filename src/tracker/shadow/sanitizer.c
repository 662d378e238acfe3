/* SPDX-License-Identifier: MIT */
#include "tracker/shadow/sanitizer.h"

#include "tracker/base/key.h"
#include "tracker/log/alert.h"
#include "tracker/log/log.h"
#include "tracker/stack/backtrace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/*
 * Values in AddressSanitizer's shadow: the least that means poisoned, and the one that
 * __asan_poison_memory_region() writes.
 */
#define FIRST_POISON 0x80
#define USER_POISON 0xf7

#define LONGEST_LINE 400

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
OPTIONAL void __lsan_do_leak_check(void);
OPTIONAL int __lsan_do_recoverable_leak_check(void);
OPTIONAL void __ubsan_get_current_report_data(const char **kind, const char **message,
                                              const char **file, unsigned *line, unsigned *column,
                                              char **address);
EXPORTED void __ubsan_on_report(void);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/*
 * ASan's or LSan's runtime. Its functions are looked up in its own library, since GCC's UBSan is a
 * second runtime with functions of the same names.
 */
static struct {
    struct library library;
    void (*set_report_path)(const char *path);
    void (*set_report_fd)(void *fd);
    void (*print_line)(const char *text);
} runtime;

static char log_prefix[PATH_MAX - sizeof ".4294967295"];
static void (*explain_error)(uintptr_t address);

/* ---- Keeping the reports in the log. */

/* Returns a descriptor that appends to this process's log, or -1. */
static int open_log(void)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s.%u", log_prefix, (unsigned)getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static void reclaim_reports(void)
{
    if (!runtime.set_report_path || !runtime.set_report_fd)
        return;
    /*
     * Forked children use the path. This process uses a descriptor, as the runtime truncates a file
     * that it opens.
     */
    runtime.set_report_path(log_prefix);
    int fd = open_log();
    if (fd >= 0)
        runtime.set_report_fd(as_pointer((uint64_t)fd));
}

/*
 * If the program, or another runtime, has sent the reports elsewhere: redirects them to the log,
 * appends `missed` to the log, and returns true. The runtime cannot be asked where it writes, so
 * the test is whether an empty line that it prints reaches the log.
 */
static bool reclaim_if_diverted(const char *missed)
{
    int fd = runtime.print_line ? open_log() : -1;

    if (fd < 0)
        return false;
    off_t size = lseek(fd, 0, SEEK_END);
    runtime.print_line("");
    bool diverted = lseek(fd, 0, SEEK_END) == size;
    if (diverted && write(fd, missed, strlen(missed)) < 0)
        log_flag(TRACK_OVERFLOWED);
    close(fd);
    if (diverted)
        reclaim_reports();
    return diverted;
}

void sanitizer_exit(void)
{
    /*
     * A runtime inside the executable may have checked for leaks before the tracker's destructor.
     */
    if (reclaim_if_diverted("") && !*runtime.library.name && __lsan_do_recoverable_leak_check)
        __lsan_do_recoverable_leak_check();
}

static void on_report(const char *report)
{
    int program_errno = errno;

    reclaim_if_diverted(report);
    if (explain_error)
        explain_error((uintptr_t)__asan_get_report_address());
    if (mode.is_debugged)
        vgcl_debug_stop();
    errno = program_errno;
}

/*
 * TRACK_EXIT_OPTIONS make the sanitizer abort at a fatal error, as its usual exit status would also
 * fail the program for any leak. This callback exits with the usual status instead.
 */
static void on_death(void)
{
    log_flag(TRACK_DIED);
    _exit(TRACK_SANITIZER_STATUS);
}

static void watch_for_death(const struct library *library)
{
    void (*set_callback)(void (*)(void)) =
        as_pointer(library_symbol(library, "__sanitizer_set_death_callback", NULL));

    if (set_callback)
        set_callback(on_death);
}

static void log_undefined_behaviour(void)
{
    const char *kind = NULL;
    const char *message = "";
    const char *file = "<unknown>";
    unsigned line = 0;
    unsigned column = 0;
    char *address = NULL;
    char text[LONGEST_LINE / 4 * 3];

    if (__ubsan_get_current_report_data)
        __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    const char *slash = strrchr(file, '/');
    snprintf(text, sizeof text, "%s:%u:%u: runtime error: %s", slash ? slash + 1 : file, line,
             column, message);
    sanitizer_print(TRACK_UNDEFINED_MARKER, text);
}

/*
 * UBSan calls this before each message. GCC's UBSan initialises itself only at its first message,
 * and then sets the other runtime's report path instead of its own.
 */
void __ubsan_on_report(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    int program_errno = errno;
    struct library ubsan;

    if (runtime.print_line && !library_contains(&runtime.library, caller) &&
        library_at(caller, &ubsan)) {
        reclaim_reports();
        watch_for_death(&ubsan);
        log_undefined_behaviour();
    }
    errno = program_errno;
}

/* ---- Finding the runtime. */

/*
 * Guesses from the options, for a process that never reaches the leak check. For any other process,
 * the sanitizer's log shows whether the check ran.
 */
static bool is_meant_to_check_leaks(void)
{
    static const char name[] = "detect_leaks=";
    const char *const sources[] = {__asan_default_options ? __asan_default_options() : NULL,
                                   __lsan_default_options ? __lsan_default_options() : NULL,
                                   getenv("ASAN_OPTIONS"), getenv("LSAN_OPTIONS")};
    bool checks = true;

    for (size_t i = 0; i < LENGTH(sources); i++)
        for (const char *at = sources[i]; at && (at = strstr(at, name));) {
            at += strlen(name);
            checks = !strchr("0fn", *at);
        }
    return checks;
}

static bool is_executable(const struct library *library, const void *unused)
{
    (void)unused;
    return !*library->name;
}

static void *runtime_function(const char *name)
{
    return as_pointer(library_symbol(&runtime.library, name, NULL));
}

unsigned sanitizer_find(const char *directory, bool expected)
{
    uintptr_t sign = __asan_region_is_poisoned ? (uintptr_t)__asan_region_is_poisoned
                                               : (uintptr_t)__lsan_do_leak_check;

    if (sign ? !library_at(sign, &runtime.library)
             : !expected || !library_search(is_executable, NULL, &runtime.library))
        return 0;
    backtrace_speed_up(&runtime.library);
    runtime.print_line = runtime_function("__sanitizer_report_error_summary");
    if ((size_t)snprintf(log_prefix, sizeof log_prefix, "%s/" TRACK_SANITIZER_LOG, directory) <
        sizeof log_prefix) {
        runtime.set_report_path = runtime_function("__sanitizer_set_report_path");
        runtime.set_report_fd = runtime_function("__sanitizer_set_report_fd");
    }
    if (!sign)
        return 0;
    /* A child, such as a test, may have been given sanitizer options that replace vgcl's. */
    if (runtime.set_report_path)
        runtime.set_report_path(log_prefix);
    if (__asan_set_error_report_callback)
        __asan_set_error_report_callback(on_report);
    watch_for_death(&runtime.library);
    return (__asan_region_is_poisoned ? TRACK_UNDER_ASAN : 0U) |
           (__lsan_do_leak_check && is_meant_to_check_leaks() ? TRACK_UNDER_LSAN : 0U);
}

/* ---- Asking and telling AddressSanitizer. */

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

    /* This test also catches an address that has no shadow. */
    if (!sanitizer_find_fault(range_at(address, 1)))
        return false;
    __asan_get_shadow_mapping(&scale, &offset);
    unsigned char value = *(const unsigned char *)as_pointer((address >> scale) + offset);
    return value >= FIRST_POISON && value != USER_POISON;
}

void sanitizer_explain_errors(void (*explain)(uintptr_t address))
{
    if (!explain_error) {
        explain_error = explain;
        /* The program may have set a callback of its own since the start. */
        __asan_set_error_report_callback(on_report);
    }
}

void sanitizer_print(const char *prefix, const char *text)
{
    char line[LONGEST_LINE];

    snprintf(line, sizeof line, "==%ld==%s%s", (long)getpid(), prefix, text);
    if (runtime.print_line)
        runtime.print_line(line);
}

void sanitizer_report(uintptr_t address, log_id stack, log_id counter)
{
    uint64_t key = key_add(key_add(key_of(TRACK_THREAD), stack), counter);
    char number[sizeof "4294967295"];

    if (!__asan_report_load1_noabort || log_find(key) || !log_index_entry(key, stack))
        return;
    snprintf(number, sizeof number, "%u", counter);
    sanitizer_print(TRACK_ERROR_MARKER, number);
    __asan_report_load1_noabort(address);
    /* Prevents a tail call, which would leave no frame of the tracker's in the report. */
    __asm__ volatile("");
}
