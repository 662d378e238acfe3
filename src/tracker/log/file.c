/* SPDX-License-Identifier: MIT */
#include "tracker/log/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

/* Enough for most programs, since one that drops its privileges cannot extend the file later. */
#define FIRST_SIZE (64U << 10)
#define LONGEST_NAME 64

char *log_chunks[TRACK_MAX_CHUNKS];

static char directory[PATH_MAX - LONGEST_NAME];
static struct sockaddr_un alarm_address = {.sun_family = AF_UNIX};

static struct {
    char path[PATH_MAX];
    unsigned chunk_count;
    uint32_t size;
    uint32_t used;
    bool full;
    struct track_header *header;
} file;

bool log_file_configure(void)
{
    const char *path = secure_getenv(TRACK_DIRECTORY_VARIABLE);
    const char *alarm = secure_getenv(TRACK_ALARM_VARIABLE);

    if (alarm && strlen(alarm) < sizeof alarm_address.sun_path - 1)
        memcpy(alarm_address.sun_path + 1, alarm, strlen(alarm));
    if (path && strlen(path) < sizeof directory)
        memcpy(directory, path, strlen(path) + 1);
    return path != NULL;
}

/* Sets errno on failure. Keeps within RLIMIT_FSIZE, or the program would get SIGXFSZ. */
static bool extend(int fd, uint32_t needed)
{
    uint32_t size = needed <= FIRST_SIZE ? FIRST_SIZE : needed + -needed % TRACK_CHUNK_SIZE;
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        size = (uint32_t)limit.rlim_cur;
    if (size < needed || size > TRACK_MAX_CHUNKS * TRACK_CHUNK_SIZE) {
        errno = EFBIG;
        return false;
    }
    /* Reserving the space now turns a full disk into an error here instead of SIGBUS later. */
    errno = posix_fallocate(fd, file.size, size - file.size);
    if (errno)
        return false;
    if (size > file.chunk_count * TRACK_CHUNK_SIZE) {
        void *chunk = mmap(NULL, TRACK_CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                           (off_t)file.chunk_count * TRACK_CHUNK_SIZE);
        if (chunk == MAP_FAILED)
            return false;
        log_chunks[file.chunk_count++] = chunk;
    }
    file.size = size;
    return true;
}

/* No descriptor stays open, as the program may count or close its descriptors. */
static bool extend_and_close(int fd, uint32_t needed)
{
    bool extended = fd >= 0 && extend(fd, needed);
    int error = errno;

    if (fd >= 0)
        close(fd);
    errno = error;
    return extended;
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

static bool raise_alarm(int error, const char *program)
{
    static struct track_alarm alarm;
    size_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(alarm_address.sun_path + 1);

    memset(&alarm, 0, sizeof alarm);
    alarm.pid = (uint64_t)getpid();
    alarm.error = error;
    if (program)
        memcpy(alarm.command, program, strnlen(program, sizeof alarm.command - 1));
    else
        read_command(alarm.command, sizeof alarm.command);
    int fd = alarm_address.sun_path[1] ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0)
        return false;
    ssize_t sent = sendto(fd, &alarm, sizeof alarm, MSG_DONTWAIT, (struct sockaddr *)&alarm_address,
                          (socklen_t)length);
    close(fd);
    return sent > 0;
}

static void write_header(struct track_header *header)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    header->version = TRACK_VERSION;
    header->flags = RUNNING_ON_VALGRIND ? TRACK_UNDER_VALGRIND : 0;
    header->pid = (uint64_t)getpid();
    header->parent_pid = (uint64_t)getppid();
    header->started = track_nanoseconds(now);
    read_command(header->command, sizeof header->command);
    memcpy(header->magic, TRACK_MAGIC, sizeof header->magic);
}

/* Avoids printf(), which needs more stack than a fibre may have. */
static char *put_number(char *out, unsigned number)
{
    if (number >= 10)
        out = put_number(out, number / 10);
    *out = (char)('0' + number % 10);
    return out + 1;
}

void log_file_report_untrackable(const char *program)
{
    raise_alarm(0, program);
}

void log_file_rename_memcheck_log(void)
{
    char old[PATH_MAX];
    char new[PATH_MAX];
    struct timespec now;
    char *end =
        put_number(stpcpy(stpcpy(old, directory), "/" TRACK_MEMCHECK_PREFIX), (unsigned)getpid());

    clock_gettime(CLOCK_MONOTONIC, &now);
    *end = '\0';
    stpcpy(put_number(stpcpy(stpcpy(new, old), "."), (unsigned)(track_nanoseconds(now) / 1000)),
           ".xml");
    stpcpy(end, ".xml");
    rename(old, new);
}

void log_file_open(void)
{
    /* A process keeps its pid across exec, so the pid alone does not make a name. */
    char *end = stpcpy(stpcpy(file.path, directory), "/tracker.");
    stpcpy(put_number(end, (unsigned)getpid()), ".XXXXXX" TRACK_SUFFIX);

    errno = ENAMETOOLONG;
    int fd = *directory ? mkostemps(file.path, sizeof TRACK_SUFFIX - 1, O_CLOEXEC) : -1;
    if (!extend_and_close(fd, sizeof *file.header)) {
        /* If the alarm cannot be sent, the empty file is left to show vgcl the failure. */
        if (raise_alarm(errno, NULL) && fd >= 0)
            unlink(file.path);
        return;
    }
    file.header = (void *)log_chunks[0];
    file.used = sizeof *file.header;
    write_header(file.header);
    VALGRIND_PRINTF(TRACK_MARKER "%s\n", strrchr(file.path, '/') + 1);
}

struct track_header *log_file_header(void)
{
    return file.header;
}

log_id log_file_reserve(uint32_t size)
{
    uint32_t left_in_chunk = TRACK_CHUNK_SIZE - file.used % TRACK_CHUNK_SIZE;
    uint32_t start = size <= left_in_chunk ? file.used : file.used + left_in_chunk;

    if (!file.header || file.full)
        return 0;
    if (start + size > file.size &&
        !extend_and_close(open(file.path, O_RDWR | O_CLOEXEC), start + size)) {
        file.full = true;
        return 0;
    }
    file.used = start + size;
    return start;
}

void log_file_disown(void)
{
    for (unsigned i = 0; i < file.chunk_count; i++)
        (void)mmap(log_chunks[i], TRACK_CHUNK_SIZE, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memset(&file, 0, sizeof file);
}
