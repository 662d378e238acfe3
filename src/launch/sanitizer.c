/* SPDX-License-Identifier: MIT */
#include "launch/sanitizer.h"

#include "launch/backend.h"
#include "launch/environment.h"
#include "model/process.h"
#include "tracker/log_format.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/pattern.h"
#include "util/source.h"

#include <fcntl.h>
#include <gelf.h>
#include <signal.h>

#define RUNTIME_PATTERN "(^|[/: ])lib([al]san|clang_rt\\.[al]san[\\w-]*)\\.so"

/* A runtime that is linked statically shows by its symbols, and any other by its library's name. */
static bool names_a_runtime(const Elf_Data *strings)
{
    static const char *const names[] = {"__asan_init", "__lsan_init", "libasan.so", "liblsan.so"};

    for (size_t i = 0; strings && strings->d_buf && i < G_N_ELEMENTS(names); i++)
        if (memmem(strings->d_buf, strings->d_size, names[i], strlen(names[i])))
            return true;
    return false;
}

static bool links_a_runtime(Elf *elf)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_STRTAB &&
            names_a_runtime(elf_getdata(section, NULL)))
            return true;
    return false;
}

bool sanitizer_is_in(const char *program)
{
    const char *preloaded = g_getenv("LD_PRELOAD");
    g_autofree char *path = g_find_program_in_path(program);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool found = preloaded && pattern_found(RUNTIME_PATTERN, preloaded);

    if (fd < 0)
        return found;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    found |= elf && links_a_runtime(elf);
    elf_end(elf);
    close(fd);
    return found;
}

static bool user_has_set(char **environment, const char *option)
{
    g_autofree char *name = g_strndup(option, strcspn(option, "=") + 1);
    const char *asan = g_environ_getenv(environment, "ASAN_OPTIONS");
    const char *lsan = g_environ_getenv(environment, "LSAN_OPTIONS");

    return (asan && strstr(asan, name)) || (lsan && strstr(lsan, name));
}

char **sanitizer_adjust_environment(char **environment, const char *directory)
{
    static const char *const defaults[] = {
        "fast_unwind_on_malloc=0", /* drivers keep no frame pointers */
        "malloc_context_size=100",
        "protect_shadow_gap=0", /* NVIDIA's driver maps its memory there */
        "halt_on_error=0",      /* a driver's error is no reason to stop */
        "suppress_equal_pcs=0", /* nor to hide the next that memcpy() finds */
        "allow_addr2line=1",    /* for Clang's runtime without llvm-symbolizer */
    };
    const char *quote = strchr(directory, '"') ? "'" : "\"";
    g_autoptr(GString) options = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (!user_has_set(environment, defaults[i]))
            g_string_append_printf(options, "%s:", defaults[i]);
    g_string_append_printf(options, "%s:log_path=%s%s/" TRACK_SANITIZER_LOG "%s",
                           TRACK_SANITIZER_OPTIONS, quote, directory, quote);
    /* AddressSanitizer reads both, and the second wins. */
    environment = environment_append(environment, "ASAN_OPTIONS", options->str);
    return environment_append(environment, "LSAN_OPTIONS", options->str);
}

/* Clang's UndefinedBehaviorSanitizer shares the log. Returns whether the process was aborted. */
static bool relay(const char *path)
{
    struct source *source = source_open(path, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    bool aborted = false;

    for (size_t length; source && (length = source_peek_line(source, line));
         source_consume(source, length)) {
        if (strstr(line->str, ": runtime error: "))
            diag("%s", line->str);
        aborted |= g_str_has_suffix(line->str, "==ABORTING");
    }
    if (source)
        source_close(source, NULL);
    return aborted;
}

void sanitizer_conclude(const struct run *run, struct launch_result *result)
{
    g_autoptr(GPtrArray) logs = directory_list(run->directory, TRACK_SANITIZER_LOG ".", "", NULL);
    g_autofree char *programs = g_strdup_printf(".%" G_GUINT64_FORMAT, run->pid);

    FOR_EACH(const char, path, logs)
        if (relay(path) && g_str_has_suffix(path, programs) && result->signal == SIGABRT)
            *result = (struct launch_result){0};
}

/* Without the tracker, only the environment tells what the sanitizer was asked to do. */
static bool conclude(struct run *run, G_GNUC_UNUSED struct launch_result *result,
                     G_GNUC_UNUSED GError **error)
{
    struct process *program = run->witnessed->pdata[0];

    if (!track_checks_leaks(g_getenv("LSAN_OPTIONS"),
                            track_checks_leaks(g_getenv("ASAN_OPTIONS"), true)))
        coverage_note(&program->host_memory, GAP_SANITIZER_NO_LEAKS, NULL);
    return true;
}

const struct backend backend_sanitizer = {.sanitizer = true, .conclude = conclude};
