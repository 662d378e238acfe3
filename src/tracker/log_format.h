/* SPDX-License-Identifier: MIT */
/*
 * The file in which the tracker keeps its counts, one for each process.
 *
 * It is mapped into the program and updated in place, so it is current when the program is killed,
 * can be read while it runs, and grows with the call stacks rather than with the calls. It is a
 * series of chunks. The first starts with the header; entries follow, never crossing a chunk's
 * end, until one of size 0. Entries refer to earlier ones by their offset in the file, and 0 means
 * none. Numbers are in the machine's byte order: a finished run is converted to JSON.
 */
#ifndef VGCL_TRACKER_LOG_FORMAT_H
#define VGCL_TRACKER_LOG_FORMAT_H

#include <stdint.h>

#define TRACK_DIRECTORY_VARIABLE "VGCL_TRACK_DIR"
/* Under Valgrind a process prints this and its log's name, so that the two logs can be joined. */
#define TRACK_MARKER "vgcl: tracker log "
/*
 * Names an abstract datagram socket. A process that cannot write its log sends a struct track_alarm
 * there, which works whatever user it has become.
 */
#define TRACK_ALARM_VARIABLE "VGCL_TRACK_ALARM"
#define TRACK_SUFFIX ".live"
#define TRACK_MAGIC "vgcltrk"
#define TRACK_VERSION 2
#define TRACK_CHUNK_SIZE (256U << 10)
#define TRACK_MAX_CHUNKS 400
#define TRACK_MAX_DEPTH 64

enum track_flag {
    TRACK_ATTACHED = 1, /* it saw an OpenCL call */
    TRACK_EXITED = 2,
    TRACK_OVERFLOWED = 4, /* out of memory or disk, so counts are missing */
    TRACK_BLIND = 8,      /* the program fetched an unknown extension that may create objects */
    TRACK_UNDER_VALGRIND = 16,
    TRACK_LOADER_REOPENED = 32,
};

struct track_header {
    char magic[8];
    uint32_t version;
    uint32_t flags;
    uint64_t pid;
    uint64_t parent_pid;
    uint64_t started;    /* CLOCK_MONOTONIC, in nanoseconds */
    char command[1024];  /* the arguments, with spaces between them */
    char extension[128]; /* for TRACK_BLIND */
};

struct track_alarm {
    uint64_t pid;
    int32_t error; /* an errno */
    char command[1024];
};

enum track_entry_type { TRACK_MODULE = 1, TRACK_SITE, TRACK_COUNTER, TRACK_DRIVER };

struct track_entry {
    uint32_t size; /* with this head, a multiple of 8; written last */
    uint32_t type;
};

struct track_module {
    struct track_entry entry;
    uint64_t file_size; /* these two tell whether the file has been rebuilt since */
    int64_t modified;
    uint64_t bias;
    char path[];
};

struct track_site {
    struct track_entry entry;
    char api[48];
    struct track_frame {
        uint64_t pc;
        uint64_t module;
    } frames[];
};

enum track_object_type {
    TRACK_NO_OBJECT,
    TRACK_CONTEXT,
    TRACK_QUEUE,
    TRACK_MEM,
    TRACK_SAMPLER,
    TRACK_PROGRAM,
    TRACK_KERNEL,
    TRACK_EVENT,
    TRACK_DEVICE,
    TRACK_SVM,
    TRACK_USM,
    TRACK_MAPPING,
    TRACK_OBJECT_TYPES,
};

enum track_measure {
    TRACK_LIVE,     /* live objects created at `site` */
    TRACK_RETAINED, /* live objects created at `created` and retained at `site` */
    TRACK_OVER_RELEASED,
    TRACK_USED_AFTER_RELEASE,
    TRACK_MEASURES,
};

struct track_counter {
    struct track_entry entry;
    struct track_subject {
        uint16_t measure;
        uint16_t object_type;
        uint32_t site;
        uint32_t created;
        uint32_t released;
    } subject;
    uint64_t count;
    uint64_t bytes;
};

struct track_driver {
    struct track_entry entry;
    uint64_t module;
    char platform[128];
    char version[128];
};

#endif
