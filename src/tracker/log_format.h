/* SPDX-License-Identifier: MIT */
/*
 * The format of the tracker's log, the file in which each process keeps its counts for vgcl.
 *
 * The log is mapped into the program and updated in place, so it is current when the program is
 * killed, can be read while the program runs, and grows with the call stacks rather than with the
 * calls. It is a series of chunks. The first chunk starts with the header. Entries follow, never
 * crossing a chunk's end, until an entry of size 0. An entry is a struct track_entry and then its
 * type's structure, and refers to earlier entries by their offset in the file. Numbers are in the
 * machine's byte order, since a finished run is converted to JSON.
 */
#ifndef VGCL_TRACKER_LOG_FORMAT_H
#define VGCL_TRACKER_LOG_FORMAT_H

#include "model/object_type.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define TRACK_LIBRARY "libvgcl-track.so"
#define TRACK_DIRECTORY_VARIABLE "VGCL_TRACK_DIR"
/* Printed into Memcheck's log with the name of the tracker's log, so that vgcl can join them. */
#define TRACK_MARKER "vgcl: tracker log "
/*
 * Names an abstract datagram socket. A process that cannot write its log sends a struct track_alarm
 * there, which works whatever user it has become.
 */
#define TRACK_ALARM_VARIABLE "VGCL_TRACK_ALARM"
/* Printed into Memcheck's log, with a pid and a path, when that process starts that program. */
#define TRACK_EXEC_MARKER "vgcl: exec "
/* The name of a Memcheck log in the same directory is this prefix, the pid and ".xml". */
#define TRACK_MEMCHECK_PREFIX "memcheck."
/* The name of a sanitizer's log is this prefix, a dot and the pid. */
#define TRACK_SANITIZER_LOG "sanitizer"
/*
 * Sanitizer options that make its reports readable to vgcl. The deep stacks are also needed because
 * LeakSanitizer ignores a block whose allocation stack has only one frame.
 */
#define TRACK_REPORT_OPTIONS                                              \
    "malloc_context_size=250:print_summary=1:color=never:log_exe_name=0:" \
    "stack_trace_format='    #%n %p %F %S (%m+%o)'"
/* Options that keep a sanitizer from failing the program for the driver's leaks. */
#define TRACK_EXIT_OPTIONS "exitcode=0:abort_on_error=1"
/*
 * All the options for a sanitizer. The first three let it be loaded after the tracker, make it log
 * its leak check, and make it poison the heap.
 */
#define TRACK_SANITIZER_OPTIONS                                                \
    "verify_asan_link_order=0:log_threads=1:poison_heap=1:" TRACK_EXIT_OPTIONS \
    ":" TRACK_REPORT_OPTIONS
/* In a sanitizer's log, precedes a copy of each message that GCC's UBSan wrote elsewhere. */
#define TRACK_UNDEFINED_MARKER "vgcl: UBSan said: "
/* The exit status after a fatal sanitizer error, as it would be without TRACK_EXIT_OPTIONS. */
#define TRACK_SANITIZER_STATUS 1
/*
 * A comma-separated list. Each word is a check's name, TRACK_OFF and a check's name, or one of the
 * words defined after TRACK_OFF.
 */
#define TRACK_CHECKS_VARIABLE "VGCL_TRACK_CHECKS"
#define TRACK_OFF "no-"
#define TRACK_ALWAYS_LOG "always-log"
#define TRACK_AWAIT "await=" /* followed by the start of a `releases-late` library's name */
#define TRACK_LONGEST_CHECKS 1024
/* The size of the margin (redzone) on each side of a guarded buffer, in bytes. */
#define TRACK_GUARD_MARGIN 4096
/* Printed with a counter's id before a Memcheck or ASan error that belongs to the counter. */
#define TRACK_ERROR_MARKER "vgcl: the next error is of counter "
/* The names by which Memcheck describes host memory that the program must not touch for now. */
#define TRACK_SOURCE_BLOCK "source of a transfer in flight"
#define TRACK_DESTINATION_BLOCK "destination of a transfer in flight"
#define TRACK_UNMAPPED_BLOCK "region that was unmapped"
/* Each of those names is followed by this text and the id of a TRACK_MARKED counter. */
#define TRACK_BLOCK_COUNTER ", counter "
/* Printed, with the range's name, after an AddressSanitizer error in such a range. */
#define TRACK_BLOCK_MARKER "vgcl: that address is inside a "
#define TRACK_SUFFIX ".live"
#define TRACK_MAGIC "vgcltrk"
#define TRACK_VERSION 8
#define TRACK_CHUNK_SIZE (256U << 10)
#define TRACK_MAX_CHUNKS 4096
#define TRACK_MAX_DEPTH 128

/* The function name of a placeholder frame, for a script whose own frames could not be read. */
#define TRACK_UNTOLD(language) "(a " language " script; the interpreter did not tell where)"

/* An entry's offset in the log; 0 for none. */
typedef uint32_t log_id;

enum check {
#define CHECK(id, ...) CHECK_##id,
#include "tracker/checks.def"
    CHECK_COUNT,
};

#define CHECK_BIT(check) (1U << (check))

/* What --check=all turns on. A call that fails may be no fault, so `calls` has to be named. */
#define CHECKS_OF_ALL ((CHECK_BIT(CHECK_COUNT) - 1) & ~CHECK_BIT(CHECK_CALLS))

/* The checks that rewrite kernels. Those that need shadow memory also turn on `bounds`. */
#define CHECKS_WITH_SHADOWS (CHECK_BIT(CHECK_UNWRITTEN) | CHECK_BIT(CHECK_RACES))
#define CHECKS_OF_KERNELS (CHECK_BIT(CHECK_BOUNDS) | CHECKS_WITH_SHADOWS)

/* The checks that the user turned on and off, as bits. The others keep their defaults. */
struct check_choices {
    unsigned on;
    unsigned off;
};

/* The bits of the checks that run in a process, given whether Memcheck or ASan watches it. */
static inline unsigned track_checks_in_force(struct check_choices choices, bool has_shadow)
{
    enum { OFF, ON, WITH_SHADOW, WITH_SHADOW_OR_GUARD };
    const bool is_default[] = {false, true, has_shadow,
                               has_shadow || (choices.on & CHECK_BIT(CHECK_GUARD))};
    unsigned checks = choices.on;

#define CHECK(id, name, by_default, ...) \
    checks |= is_default[by_default] ? CHECK_BIT(CHECK_##id) : 0;
#include "tracker/checks.def"
    checks &= ~choices.off & ~CHECK_BIT(CHECK_HOST);
    if (choices.off & CHECK_BIT(CHECK_BOUNDS))
        checks &= ~CHECKS_OF_KERNELS;
    if (checks & CHECKS_OF_KERNELS)
        checks |= CHECK_BIT(CHECK_BOUNDS);
    return has_shadow ? checks | CHECK_BIT(CHECK_HOST) : checks;
}

enum track_flag {
    TRACK_ATTACHED = 1, /* the tracker saw an OpenCL call */
    TRACK_EXITED = 2,
    TRACK_OVERFLOWED = 4,  /* out of memory, disk or wrappers, so counts are missing */
    TRACK_INTERRUPTED = 8, /* a signal handler kept a call from being counted */
    TRACK_UNDER_VALGRIND = 16,
    TRACK_UNDER_ASAN = 32,
    TRACK_UNDER_LSAN = 64, /* alone or within AddressSanitizer, and its options leave it on */
    TRACK_DIED = 128,      /* a sanitizer ended the process */
};

struct track_header {
    char magic[8];
    uint32_t version;
    uint32_t flags;
    uint64_t pid;
    uint64_t parent_pid;
    uint64_t started;   /* CLOCK_MONOTONIC, in nanoseconds */
    char command[1024]; /* the arguments, with spaces between them */
};

struct track_alarm {
    uint64_t pid;
    int32_t error; /* an errno, or 0 if `command` is a program that the tracker cannot enter */
    char command[1024];
};

enum track_entry_type {
    TRACK_TEXT = 1, /* a string */
    TRACK_MODULE,
    TRACK_NATIVE_FRAME,
    TRACK_SCRIPT_FRAME,
    TRACK_STACK,
    TRACK_COUNTER,
    TRACK_THREAD,
    TRACK_DRIVER,
    TRACK_LOADER,
    TRACK_EXAMPLE,
    TRACK_SIGNATURE, /* only the tracker reads it */
    TRACK_KERNEL_ACCESS,
    TRACK_POOL, /* see ledger_format.h, also for TRACK_HOLDING */
    TRACK_HOLDING,
    TRACK_ENTRY_TYPES,
};

struct track_entry {
    uint32_t size; /* including this header, a multiple of 8; written last */
    uint32_t type;
};

struct track_module {
    uint64_t bias;
    uint64_t file_size; /* without a build id, size and time show whether the file was replaced */
    uint64_t modified;
    log_id path;
    uint32_t build_id_size;
    uint8_t build_id[64];
};

struct track_native_frame {
    uint64_t address;
    log_id module;
    uint32_t unused;
};

struct track_script_frame {
    log_id file;
    log_id function;
    uint32_t line;
    log_id inlined_in;
};

/* A call stack. The ids of its `depth` frames follow, innermost first. */
struct track_stack {
    log_id api;
    uint32_t depth;
    uint64_t calls;
};

/* What a counter counts. The names in backquotes are members of struct track_subject. */
enum track_measure {
    TRACK_LIVE,         /* objects that `stack` created */
    TRACK_RETAINS,      /* retains by `stack` of live objects created at `created` */
    TRACK_RELEASES,     /* the same for releases */
    TRACK_LAST_RELEASE, /* `stack` destroyed an object created at `created`; has no count */

    /* The rest count how often `stack` made a mistake, or had a diagnosis of checks.def. */
    TRACK_OVER_RELEASED,
    TRACK_USED_AFTER_RELEASE, /* for a launch, as argument `number` of the kernel named `detail` */
    TRACK_UNKNOWN_EXTENSION,  /* `detail` is the function's name */

#define DIAGNOSIS(id, name) TRACK_##id,
#include "tracker/checks.def"
    TRACK_MEASURES,
};

#define TRACK_FIRST_DIAGNOSIS (TRACK_UNKNOWN_EXTENSION + 1)

struct track_counter {
    /* The counter's identity: there is one counter for each distinct subject. */
    struct track_subject {
        uint32_t measure;
        uint32_t object_type;
        log_id stack;
        log_id created;
        union {
            log_id released;
            /* A second call's stack, a kernel's access, or a miss's reason (a text). */
            log_id other;
        };
        log_id detail; /* a text */
        int32_t number;
        uint32_t limit;
    } subject;
    uint64_t count;
    uint64_t bytes;       /* the total, less `usual_bytes` for each one counted, modulo 2^64 */
    uint64_t usual_bytes; /* counting an object of this size needs no update of `bytes` */

    /*
     * For TRACK_LIVE: the number of objects destroyed. These are not subtracted from `count`, so
     * that a release, like a creation, is one atomic update.
     */
    uint64_t ended;
    log_id last_release; /* the latest releasing stack; saves a TRACK_LAST_RELEASE look-up */

    log_id example;
    uint64_t first_call; /* the number, from 1, of the stack's first call at fault; or 0 */
};

/*
 * The details of one occurrence of what a counter counts. They are not part of the counter's
 * identity, so that the log does not grow with the sizes that a program uses.
 */
struct track_example {
    uint64_t buffer_size;
    log_id argument_name;
    log_id explanation; /* of a failed call */

    /* For a fault between two calls: the affected bytes of the buffer, and what each call does. */
    uint64_t offset;
    uint64_t size;
    struct track_party {
        log_id use; /* a verb */
        log_id kernel;
        log_id argument_name;
        uint32_t argument;
        log_id queue; /* the stack that created the call's queue */
        uint32_t queue_number;
    } own, other;
    log_id cause; /* the counter of an earlier fault that the same wait would mend, or 0 */
    uint32_t unused;

    /*
     * For a kernel's access: the work-items at fault. `offset` is then the nearest distance, as in
     * struct rewrite_entry, and `size` is the access's width.
     */
    struct {
        uint64_t farthest;
        uint64_t first[3];
        uint64_t other[3]; /* for a race: the work-item that raced with `first` */
        uint32_t count;
        uint32_t dimensions;
    } items;
};

/*
 * What a line of a kernel did to one array. The first five members are texts. See also struct
 * rewrite_site.
 */
struct track_kernel_access {
    log_id file;
    log_id function;
    log_id quote;
    log_id array;
    log_id verb;
    /* The other access of a race, or the condition that keeps some work-items from a barrier. */
    log_id other;
    uint32_t line;
    uint32_t element;
    uint32_t axis;
    uint32_t writes;
};

/*
 * The number of live objects. A log that is read while it is being written may show an object's
 * release before its creation.
 */
static inline uint64_t track_alive(const struct track_counter *counter)
{
    return counter->count > counter->ended ? counter->count - counter->ended : 0;
}

struct track_thread {
    log_id open_call; /* the stack of the OpenCL call that the thread is in, or 0 */
};

struct track_driver {
    log_id module;
    log_id platform;
    log_id version;
};

/* A library that has acted as an OpenCL loader. Each deed has an entry of its own. */
struct track_loader {
    log_id module;
    uint32_t deed;
};

enum track_deed {
    TRACK_OPENED_DRIVER, /* it opened a driver outside any call that the tracker saw */
    TRACK_WATCHED,       /* the tracker intercepts its functions */
    TRACK_BYPASSED,      /* some library calls its functions directly, past the tracker */
    TRACK_LAYERED,       /* it loaded the tracker as a layer, which sees every call */
};

/* Whether the program is setuid, setgid or has capabilities, so that LD_PRELOAD is ignored. */
static inline bool track_gains_privileges(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static inline uint64_t track_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#endif
