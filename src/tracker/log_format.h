/* SPDX-License-Identifier: MIT */
/*
 * All that the tracker and vgcl share: the file in which each process keeps its counts.
 *
 * It is mapped into the program and updated in place, so it is current when the program is killed,
 * can be read while it runs, and grows with the call stacks rather than with the calls. It is a
 * series of chunks. The first starts with the header; entries follow, never crossing a chunk's
 * end, until one of size 0. An entry is a struct track_entry and then its type's structure, and
 * refers to earlier ones by their offset in the file. Numbers are in the machine's byte order: a
 * finished run is converted to JSON.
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
/* Under Valgrind a process prints this and its log's name, so that the two logs can be joined. */
#define TRACK_MARKER "vgcl: tracker log "
/*
 * Names an abstract datagram socket. A process that cannot write its log sends a struct track_alarm
 * there, which works whatever user it has become.
 */
#define TRACK_ALARM_VARIABLE "VGCL_TRACK_ALARM"
/* Under Valgrind, this, a pid and a path are printed when that process is to run that program. */
#define TRACK_EXEC_MARKER "vgcl: exec "
/* How Memcheck's logs in the same directory start; the pid and ".xml" follow. */
#define TRACK_MEMCHECK_PREFIX "memcheck."
/* Likewise for a sanitizer's, where a dot and the pid follow. */
#define TRACK_SANITIZER_LOG "sanitizer"
/*
 * Without these a sanitizer would write what vgcl cannot read. LeakSanitizer also passes over a
 * block whose stack has only one frame.
 */
#define TRACK_REPORT_OPTIONS                                              \
    "malloc_context_size=250:print_summary=1:color=never:log_exe_name=0:" \
    "stack_trace_format='    #%n %p %F %S (%m+%o)'"
/* Without these it would fail the program for the driver's leaks. */
#define TRACK_EXIT_OPTIONS "exitcode=0:abort_on_error=1"
/* These let it start after the tracker, log that it looks for leaks, and guard the heap. */
#define TRACK_SANITIZER_OPTIONS                                                \
    "verify_asan_link_order=0:log_threads=1:poison_heap=1:" TRACK_EXIT_OPTIONS \
    ":" TRACK_REPORT_OPTIONS
/* A sanitizer's log has this and a copy of each message that GCC's UBSan wrote elsewhere. */
#define TRACK_UNDEFINED_MARKER "vgcl: UBSan said: "
/* What a process exits with after a fatal error, as it would have without those options. */
#define TRACK_SANITIZER_STATUS 1
/* Words with commas between them: a check's name, with TRACK_OFF before it or not, or these. */
#define TRACK_CHECKS_VARIABLE "VGCL_TRACK_CHECKS"
#define TRACK_OFF "no-"
#define TRACK_ALWAYS_LOG "always-log"
#define TRACK_AWAIT "await=" /* and how a library's name starts */
#define TRACK_LONGEST_CHECKS 1024
/* The bytes on each side of a guarded buffer. */
#define TRACK_GUARD_MARGIN 4096
/* Under either tool, this and a counter's id are printed before an error that belongs to it. */
#define TRACK_ERROR_MARKER "vgcl: the next error is of counter "
/* What Memcheck is told to call the ranges that the program has to leave alone for now. */
#define TRACK_SOURCE_BLOCK "source of a transfer in flight"
#define TRACK_DESTINATION_BLOCK "destination of a transfer in flight"
#define TRACK_UNMAPPED_BLOCK "region that was unmapped"
/* This and the id of a TRACK_MARKED counter follow each of those names. */
#define TRACK_BLOCK_COUNTER ", counter "
/* After an error of AddressSanitizer's in such a range, this and the range's name are printed. */
#define TRACK_BLOCK_MARKER "vgcl: that address is inside a "
#define TRACK_SUFFIX ".live"
#define TRACK_MAGIC "vgcltrk"
#define TRACK_VERSION 8
#define TRACK_CHUNK_SIZE (256U << 10)
#define TRACK_MAX_CHUNKS 4096
#define TRACK_MAX_DEPTH 128

/* The function of a script frame that stands for all that an interpreter would not tell. */
#define TRACK_UNTOLD(language) "(a " language " script; the interpreter did not tell where)"

/* An entry's offset; 0 for none. */
typedef uint32_t log_id;

enum check {
#define CHECK(id, ...) CHECK_##id,
#include "tracker/checks.def"
    CHECK_COUNT,
};

#define CHECK_BIT(check) (1U << (check))

/* What --check=all turns on. A call that fails may be no fault, so `calls` has to be named. */
#define CHECKS_OF_ALL ((CHECK_BIT(CHECK_COUNT) - 1) & ~CHECK_BIT(CHECK_CALLS))

/* The checks that rewrite kernels. The first is part of each of the others. */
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
    TRACK_ATTACHED = 1, /* it saw an OpenCL call */
    TRACK_EXITED = 2,
    TRACK_OVERFLOWED = 4,  /* out of memory, disk or wrappers, so counts are missing */
    TRACK_INTERRUPTED = 8, /* a signal handler kept a call from being counted */
    TRACK_UNDER_VALGRIND = 16,
    TRACK_UNDER_ASAN = 32,
    TRACK_UNDER_LSAN = 64, /* alone or as part of AddressSanitizer, and meant to be on */
    TRACK_DIED = 128,      /* the sanitizer ended it */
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
    TRACK_POOL, /* this and the next are in ledger_format.h */
    TRACK_HOLDING,
    TRACK_ENTRY_TYPES,
};

struct track_entry {
    uint32_t size; /* with this head, a multiple of 8; written last */
    uint32_t type;
};

struct track_module {
    uint64_t bias;
    uint64_t file_size; /* with no build id, these two tell whether the file has been replaced */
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

/* Its frames' ids follow, innermost first. */
struct track_stack {
    log_id api;
    uint32_t depth;
    uint64_t calls;
};

enum track_measure {
    TRACK_LIVE,         /* objects that `stack` created */
    TRACK_RETAINS,      /* calls by `stack` on the live objects that `created` created */
    TRACK_RELEASES,     /* likewise */
    TRACK_LAST_RELEASE, /* `stack` has ended an object that `created` created; not counted */

    /* How often `stack` made this mistake. */
    TRACK_OVER_RELEASED,
    TRACK_USED_AFTER_RELEASE, /* at a launch: by the argument `number` of the kernel `detail` */
    TRACK_UNKNOWN_EXTENSION,  /* `detail` is its name */

#define DIAGNOSIS(id, name) TRACK_##id,
#include "tracker/checks.def"
    TRACK_MEASURES,
};

#define TRACK_FIRST_DIAGNOSIS (TRACK_UNKNOWN_EXTENSION + 1)

struct track_counter {
    struct track_subject {
        uint32_t measure;
        uint32_t object_type;
        log_id stack;
        log_id created;
        union {
            log_id released;
            log_id other; /* a second call, a kernel's access, or the text of a miss's reason */
        };
        log_id detail; /* a text */
        int32_t number;
        uint32_t limit;
    } subject;
    uint64_t count;
    uint64_t bytes;       /* in all, less `usual_bytes` for each, modulo 2^64 */
    uint64_t usual_bytes; /* an object of this size costs one atomic update less */

    /* Of TRACK_LIVE, whose `count` only rises, so that a release too is one atomic update. */
    uint64_t ended;
    log_id last_release; /* saves looking up the same TRACK_LAST_RELEASE again */

    log_id example;
    uint64_t first_call; /* which of the stack's calls was first at fault, from 1; or 0 */
};

/*
 * The particulars of one of a counter's occurrences. They tell no counters apart, so that the log
 * does not grow with the sizes that a program uses.
 */
struct track_example {
    uint64_t buffer_size;
    log_id argument_name;
    log_id explanation; /* of a failed call */

    /* Of a fault between two calls: the bytes of the buffer, and what each call does. */
    uint64_t offset;
    uint64_t size;
    struct track_party {
        log_id use; /* a verb */
        log_id kernel;
        log_id argument_name;
        uint32_t argument;
        log_id queue; /* the stack that created it */
        uint32_t queue_number;
    } own, other;
    log_id cause; /* the counter of an earlier fault that the same wait would mend, or 0 */
    uint32_t unused;

    /* Of a kernel's access, for which `offset` is the nearest distance and `size` the width. */
    struct {
        uint64_t farthest;
        uint64_t first[3];
        uint64_t other[3]; /* of a race, whose `first` is then the one that it raced with */
        uint32_t count;
        uint32_t dimensions;
    } items;
};

/* What a line of a kernel did to one array. The first five are texts; see struct rewrite_site. */
struct track_kernel_access {
    log_id file;
    log_id function;
    log_id quote;
    log_id array;
    log_id verb;
    log_id
        other; /* the access that it races with, or the condition that keeps some from a barrier */
    uint32_t line;
    uint32_t element;
    uint32_t axis;
    uint32_t writes;
};

/* A log that is read while it is written may show an object's end before its beginning. */
static inline uint64_t track_alive(const struct track_counter *counter)
{
    return counter->count > counter->ended ? counter->count - counter->ended : 0;
}

struct track_thread {
    log_id open_call; /* the stack of the call that it is in */
};

struct track_driver {
    log_id module;
    log_id platform;
    log_id version;
};

/* A library that has done one of the things that a loader does. */
struct track_loader {
    log_id module;
    uint32_t deed;
};

enum track_deed {
    TRACK_OPENED_DRIVER, /* outside any call that the tracker saw */
    TRACK_WATCHED,       /* the tracker stands before its functions */
    TRACK_BYPASSED,      /* yet some library calls them directly */
    TRACK_LAYERED,       /* it took the tracker as a layer, which sees all */
};

/* The dynamic loader preloads nothing into such a program. */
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
