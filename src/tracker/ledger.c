/* SPDX-License-Identifier: MIT */
#include "tracker/ledger.h"

#include "tracker/table.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

struct index_slot {
    uint64_t key;
    uint64_t offset;
};

static char directory[PATH_MAX];
static struct sockaddr_un alarm_address = {.sun_family = AF_UNIX};

static struct {
    char path[PATH_MAX + 64];
    char *chunks[TRACK_MAX_CHUNKS];
    unsigned chunk_count;
    uint32_t used; /* of the last chunk */
    bool failed;
} file;

static struct table entries = {.slot_size = sizeof(struct index_slot)};

bool ledger_configure(void)
{
    const char *value = secure_getenv(TRACK_DIRECTORY_VARIABLE);

    if (!value || strlen(value) >= sizeof directory)
        return false;
    memcpy(directory, value, strlen(value) + 1);
    value = secure_getenv(TRACK_ALARM_VARIABLE);
    snprintf(alarm_address.sun_path + 1, sizeof alarm_address.sun_path - 1, "%s",
             value ? value : "");
    return true;
}

static struct track_header *header(void)
{
    return (void *)file.chunks[0];
}

static void *entry_at(uint64_t offset)
{
    return offset ? file.chunks[offset / TRACK_CHUNK_SIZE] + offset % TRACK_CHUNK_SIZE : NULL;
}

/* No descriptor stays open, as the program may count or close them. */
static bool add_chunk(int fd)
{
    off_t start = (off_t)file.chunk_count * TRACK_CHUNK_SIZE;
    void *chunk = MAP_FAILED;

    if (fd < 0)
        return false;
    /* Reserving the space now turns a full disk into an error here instead of SIGBUS later. */
    if (file.chunk_count < TRACK_MAX_CHUNKS && posix_fallocate(fd, start, TRACK_CHUNK_SIZE) == 0)
        chunk = mmap(NULL, TRACK_CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, start);
    close(fd);
    if (chunk == MAP_FAILED)
        return false;
    file.chunks[file.chunk_count++] = chunk;
    file.used = 0;
    return true;
}

/* `command` starts out zeroed. */
static void read_command(char *command, size_t size)
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, command, size - 1);

    for (ssize_t i = 0; i < length - 1; i++)
        if (!command[i])
            command[i] = ' ';
    if (fd >= 0)
        close(fd);
}

static void raise_alarm(int error)
{
    struct track_alarm alarm;
    size_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(alarm_address.sun_path + 1);

    memset(&alarm, 0, sizeof alarm);
    alarm.pid = (uint64_t)getpid();
    alarm.error = error;
    read_command(alarm.command, sizeof alarm.command);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    sendto(fd, &alarm, sizeof alarm, MSG_DONTWAIT, (struct sockaddr *)&alarm_address,
           (socklen_t)length);
    close(fd);
}

static void write_header(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    *header() = (struct track_header){
        .magic = TRACK_MAGIC,
        .version = TRACK_VERSION,
        .flags = RUNNING_ON_VALGRIND ? TRACK_UNDER_VALGRIND : 0,
        .pid = (uint64_t)getpid(),
        .parent_pid = (uint64_t)getppid(),
        .started = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
    };
    read_command(header()->command, sizeof header()->command);
    VALGRIND_PRINTF(TRACK_MARKER "%s\n", strrchr(file.path, '/') + 1);
}

static bool open_log(void)
{
    if (file.chunk_count || file.failed)
        return file.chunk_count > 0;
    /* A process keeps its pid across exec, so the pid alone does not make a name. */
    snprintf(file.path, sizeof file.path, "%s/tracker.%ld.XXXXXX" TRACK_SUFFIX, directory,
             (long)getpid());
    if (!add_chunk(mkostemps(file.path, sizeof TRACK_SUFFIX - 1, O_CLOEXEC))) {
        raise_alarm(errno);
        file.failed = true;
        return false;
    }
    write_header();
    file.used = sizeof(struct track_header);
    return true;
}

void ledger_flag(enum track_flag flags)
{
    if (open_log())
        header()->flags |= flags;
}

void ledger_note_extension(const char *name)
{
    ledger_flag(TRACK_BLIND);
    if (ledger_is_open() && !*header()->extension)
        snprintf(header()->extension, sizeof header()->extension, "%s", name);
}

bool ledger_is_open(void)
{
    return file.chunk_count > 0;
}

static uint32_t find(uint64_t key)
{
    const struct index_slot *slot = table_find(&entries, key);
    return slot ? (uint32_t)slot->offset : 0;
}

/* Appends an entry of two parts, the first of which starts with a struct track_entry. */
static uint32_t append(uint64_t key, const void *head, size_t head_size, const void *tail,
                       size_t tail_size)
{
    uint32_t size = (uint32_t)(head_size + tail_size + 7) & ~7U;
    struct index_slot *slot = NULL;

    if (open_log() && !file.failed &&
        (file.used + size <= TRACK_CHUNK_SIZE || add_chunk(open(file.path, O_RDWR | O_CLOEXEC))))
        slot = table_insert(&entries, key);
    if (!slot) {
        ledger_flag(TRACK_OVERFLOWED);
        file.failed = true;
        return 0;
    }
    slot->offset = (file.chunk_count - 1) * TRACK_CHUNK_SIZE + file.used;
    file.used += size;

    struct track_entry *entry = entry_at(slot->offset);
    memcpy(entry, head, head_size);
    if (tail_size)
        memcpy((char *)entry + head_size, tail, tail_size);
    __atomic_store_n(&entry->size, size, __ATOMIC_RELEASE);
    return (uint32_t)slot->offset;
}

static uint32_t add_module(const struct dl_phdr_info *object)
{
    uint64_t key = table_key(TRACK_MODULE, object->dlpi_addr);

    for (const char *c = object->dlpi_name; *c; c++)
        key = table_key(key, (uint64_t)*c);
    uint32_t known = find(key);
    if (known)
        return known;

    char path[PATH_MAX] = "";
    struct stat status = {0};
    bool named = *object->dlpi_name ? realpath(object->dlpi_name, path) != NULL
                                    : readlink("/proc/self/exe", path, sizeof path - 1) > 0;
    if (!named)
        snprintf(path, sizeof path, "%s", object->dlpi_name);
    stat(path, &status);
    struct track_module module = {
        {0, TRACK_MODULE}, (uint64_t)status.st_size, status.st_mtime, object->dlpi_addr};
    return append(key, &module, sizeof module, path, strlen(path) + 1);
}

/* Sets the module of the struct track_frame at `data`. */
static int add_if_containing(struct dl_phdr_info *object, size_t size, void *data)
{
    struct track_frame *frame = data;

    (void)size;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            frame->pc - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            frame->module = add_module(object);
            return 1;
        }
    }
    return 0;
}

static struct track_frame locate(uintptr_t pc)
{
    struct track_frame frame = {pc, 0};
    dl_iterate_phdr(add_if_containing, &frame);
    return frame;
}

uint32_t ledger_site(const char *api, const uintptr_t *pcs, unsigned depth)
{
    uint64_t key = table_key(TRACK_SITE, (uintptr_t)api);

    for (unsigned i = 0; i < depth; i++)
        key = table_key(key, pcs[i]);
    uint32_t known = find(key);
    if (known)
        return known;

    struct track_site site = {.entry.type = TRACK_SITE};
    struct track_frame frames[TRACK_MAX_DEPTH];
    snprintf(site.api, sizeof site.api, "%s", api);
    for (unsigned i = 0; i < depth; i++)
        frames[i] = locate(pcs[i]);
    return append(key, &site, sizeof site, frames, depth * sizeof *frames);
}

struct track_counter *ledger_counter(struct track_subject subject)
{
    uint64_t halves[2];

    memcpy(halves, &subject, sizeof halves);
    uint64_t key = table_key(table_key(TRACK_COUNTER, halves[0]), halves[1]);
    uint32_t offset = find(key);
    if (!offset && subject.site) {
        struct track_counter counter = {.entry.type = TRACK_COUNTER, .subject = subject};
        offset = append(key, &counter, sizeof counter, NULL, 0);
    }
    return entry_at(offset);
}

struct track_driver *ledger_add_driver(uintptr_t code)
{
    uint64_t key = table_key(table_key(TRACK_DRIVER, 0), code);

    if (find(key))
        return NULL;
    struct track_driver driver = {.entry.type = TRACK_DRIVER, .module = locate(code).module};
    return entry_at(append(key, &driver, sizeof driver, NULL, 0));
}

static int is_opencl(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    (void)data;
    return strstr(object->dlpi_name, "OpenCL") != NULL;
}

static int add_any(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    (void)data;
    add_module(object);
    return 0;
}

void ledger_list_objects_if_opencl(void)
{
    if (dl_iterate_phdr(is_opencl, NULL))
        dl_iterate_phdr(add_any, NULL);
}

void ledger_forget(void)
{
    for (unsigned i = 0; i < file.chunk_count; i++)
        munmap(file.chunks[i], TRACK_CHUNK_SIZE);
    memset(&file, 0, sizeof file);
    table_clear(&entries);
}
