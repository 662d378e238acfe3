/* SPDX-License-Identifier: MIT */
#include "tracker/stack/module.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"

/* Static, as the program's stack may be small. */
static char lines[2 * PATH_MAX];

/* The file name in a line of /proc/self/maps, if that line covers the address. */
static char *name_if_covering(char *line, uintptr_t address)
{
    char *rest = line;
    uint64_t start = strtoull(rest, &rest, 16);
    uint64_t end = strtoull(rest + 1, &rest, 16);

    return address >= start && address < end ? strchr(rest, '/') : NULL;
}

/* The kernel's name for the file stays valid after chdir(), and shows if the file was replaced. */
static char *mapped_file(uintptr_t address)
{
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    char *name = NULL;
    size_t kept = 0;
    ssize_t got;

    if (fd < 0)
        return NULL;
    while (!name && (got = read(fd, lines + kept, sizeof lines - kept)) > 0) {
        char *line = lines;
        char *limit = lines + kept + got;
        for (char *end; !name && (end = memchr(line, '\n', (size_t)(limit - line)));
             line = end + 1) {
            *end = '\0';
            name = name_if_covering(line, address);
        }
        kept = (size_t)(limit - line);
        if (!name)
            memmove(lines, line, kept);
    }
    close(fd);
    return name;
}

static bool cut_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text);

    if (length < strlen(suffix) || strcmp(text + length - strlen(suffix), suffix) != 0)
        return false;
    text[length - strlen(suffix)] = '\0';
    return true;
}

static uintptr_t first_address(const struct library *library)
{
    for (unsigned i = 0; i < library->segment_count; i++)
        if (library->segments[i].p_type == PT_LOAD)
            return library->bias + library->segments[i].p_vaddr;
    return 0;
}

static log_id add_module(const struct library *library, struct track_module *module)
{
    char *mapped = mapped_file(first_address(library));
    bool replaced = mapped && cut_suffix(mapped, DELETED);
    const char *path = mapped ? mapped : library->name;
    struct stat status;

    if (!replaced && *path == '/' && stat(path, &status) == 0) {
        module->file_size = (uint64_t)status.st_size;
        module->modified = track_nanoseconds(status.st_mtim);
    }
    module->path = log_text(path);
    return log_intern(TRACK_MODULE, module, sizeof *module);
}

log_id module_of(const struct library *library)
{
    struct track_module module = {.bias = library->bias};
    const unsigned char *id = NULL;
    size_t id_size = library_build_id(library, &id);

    if (id_size && id_size <= sizeof module.build_id) {
        memcpy(module.build_id, id, id_size);
        module.build_id_size = (uint32_t)id_size;
    }

    /*
     * Without a build id, a library cannot be told from another that was loaded at the same address
     * before, so the key includes the generation.
     */
    uint64_t key = key_add(key_of(TRACK_MODULE), library->bias);
    key = key_add_bytes(key, library->name, strlen(library->name));
    key = id_size ? key_add_bytes(key, id, id_size) : key_add(key, library_generation());

    log_id known = log_find(key);
    return known ? known : log_index_entry(key, add_module(library, &module));
}
