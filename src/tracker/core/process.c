/* SPDX-License-Identifier: MIT */
#include "tracker/core/process.h"

#include "tracker/base/lock.h"
#include "tracker/base/memory.h"
#include "tracker/change/guard/guard.h"
#include "tracker/change/late_releases.h"
#include "tracker/change/owed.h"
#include "tracker/change/schedule.h"
#include "tracker/change/twins/programs.h"
#include "tracker/change/twins/twins.h"
#include "tracker/checks/observer.h"
#include "tracker/core/sole_queue.h"
#include "tracker/shadow/sanitizer.h"
#include "tracker/stack/code.h"
#include "tracker/stack/module.h"
#include "tracker/stack/thread.h"
#include "tracker/state/kernels.h"
#include "tracker/state/objects.h"
#include "tracker/state/store.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/valgrind.h>

static pthread_once_t configured = PTHREAD_ONCE_INIT;
static bool tracked;
static bool started;
static bool exiting;
static bool always_logs;
static unsigned sanitizers; /* bits of enum track_flag */

/*
 * The tables are not locked across a fork, since a signal handler may fork in the middle of a call.
 * Instead the child abandons the state that it inherits. The interrupted call may still resume, so
 * the tables are reset only later, by process_start().
 */
static void after_fork_in_child(void)
{
    int program_errno = errno;

    library_after_fork(true);
    main_lock_after_fork();
    memory_after_fork();
    if (started && !store_is_locked())
        observers_after_fork();
    log_forget();
    code_forget();
    thread_forget();
    mode.attached = started = false;
    mode.forks++;
    errno = program_errno;
}

static void after_fork_in_parent(void)
{
    library_after_fork(false);
}

static bool has_word(const char *words, const char *wanted)
{
    for (size_t length; words && *words; words += length + (words[length] == ',')) {
        length = strcspn(words, ",");
        if (length == strlen(wanted) && strncmp(words, wanted, length) == 0)
            return true;
    }
    return false;
}

static struct check_choices read_choices(const char *words)
{
    struct check_choices choices = {0};

#define CHECK(id, name, ...)                                         \
    choices.on |= has_word(words, name) ? CHECK_BIT(CHECK_##id) : 0; \
    choices.off |= has_word(words, TRACK_OFF name) ? CHECK_BIT(CHECK_##id) : 0;
#include "tracker/checks.def"
    return choices;
}

static void configure(void)
{
    const char *checks = secure_getenv(TRACK_CHECKS_VARIABLE);

    mode.under_valgrind = RUNNING_ON_VALGRIND;
    tracked = log_file_configure();
    always_logs = has_word(checks, TRACK_ALWAYS_LOG);
    if (tracked)
        sanitizers = sanitizer_find(secure_getenv(TRACK_DIRECTORY_VARIABLE), always_logs);
    mode.under_asan = sanitizers & TRACK_UNDER_ASAN;
    mode.shadowed = mode.under_valgrind || mode.under_asan;
    always_logs |= sanitizers != 0;
    late_releases_configure(checks);
    message_configure(secure_getenv(REWRITE_VARIABLE));
    mode.chosen = read_choices(checks).on;
    mode.checks = track_checks_in_force(read_choices(checks), mode.shadowed);
    mode.has_model = mode.checks & ~CHECK_BIT(CHECK_OBJECTS);
    mode.is_guarded = mode_has(CHECK_GUARD) || mode_has(CHECK_BOUNDS);
    mode.is_lean = !(mode.checks &
                     ~(CHECK_BIT(CHECK_OBJECTS) | CHECK_BIT(CHECK_ORDER) | CHECK_BIT(CHECK_CALLS)));
    if (tracked)
        pthread_atfork(library_before_fork, after_fork_in_parent, after_fork_in_child);
}

bool process_is_tracked(void)
{
    pthread_once(&configured, configure);
    return tracked;
}

/*
 * Reads the environment before the program can change it. Another constructor may call OpenCL even
 * sooner.
 */
__attribute__((constructor)) static void on_load(void)
{
    /*
     * A sanitizer that finds nothing writes nothing, so only the tracker's log shows that the
     * sanitizer ran.
     */
    if (process_is_tracked() && always_logs)
        process_start();
}

bool process_start(void)
{
    int program_errno = errno;

    if (!__atomic_load_n(&started, __ATOMIC_ACQUIRE) && process_is_tracked()) {
        main_lock();
        if (!started) {
            objects_reset();
            kernels_reset();
            store_reset();
            order_reset();
            memory_reset();
            observers_reset();
            sole_queue_reset();
            schedule_reset();
            owed_reset();
            guard_reset();
            programs_reset();
            twins_reset();
            log_file_open();
            log_flag(sanitizers);
            if (exiting)
                log_flag(TRACK_EXITED);
            __atomic_store_n(&started, true, __ATOMIC_RELEASE);
        }
        main_unlock();
    }
    errno = program_errno;
    return log_file_header() != NULL;
}

bool process_attach(void)
{
    if (!process_start())
        return false;
    log_flag(TRACK_ATTACHED);
    __atomic_store_n(&mode.attached, true, __ATOMIC_RELEASE);
    return true;
}

static bool is_opencl(const struct library *library, const void *unused)
{
    (void)unused;
    return !library_is_tracker(library) &&
           (library_symbol(library, "clGetExtensionFunctionAddress", NULL) ||
            library_symbol(library, "clIcdGetPlatformIDsKHR", NULL));
}

static bool add_to_log(const struct library *library, const void *unused)
{
    (void)unused;
    module_of(library);
    return false;
}

/*
 * Logs the loaded libraries, so that vgcl can tell that a driver ran even if every call bypassed
 * the tracker.
 */
static void list_libraries(void)
{
    main_lock();
    if (library_search(is_opencl, NULL, NULL) && process_start())
        library_search(add_to_log, NULL, NULL);
    main_unlock();
}

/* The log stays mapped, so releases made by later destructors still count. */
__attribute__((destructor)) static void on_exit_of_process(void)
{
    /* A forked child has only inherited its libraries. */
    if (tracked && !mode.attached && !mode.forks)
        list_libraries();
    if (mode.attached) {
        observers_exit();
        objects_note_first_leaks();
    }
    if (tracked)
        sanitizer_exit();
    exiting = true;
    log_flag(TRACK_EXITED);
}
