/* SPDX-License-Identifier: MIT */
#include "launch/runtime.h"

#include "util/pattern.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY(letters) "(^|[/: ])lib(" letters "san|clang_rt\\." letters "san[\\w-]*)\\.so"

static enum runtime runtime_in_libraries(const char *names)
{
    if (!names || !strstr(names, "san"))
        return RUNTIME_NONE;
    return pattern_found(LIBRARY("[al]"), names)   ? RUNTIME_MEMORY
           : pattern_found(LIBRARY("[tm]"), names) ? RUNTIME_OTHER
                                                   : RUNTIME_NONE;
}

static enum runtime runtime_in_symbol(const char *name)
{
    static const char *const memory[] = {"__asan_init", "__lsan_init", NULL};
    static const char *const others[] = {"__tsan_init", "__msan_init", NULL};

    return !name                           ? RUNTIME_NONE
           : g_strv_contains(memory, name) ? RUNTIME_MEMORY
           : g_strv_contains(others, name) ? RUNTIME_OTHER
                                           : RUNTIME_NONE;
}

/*
 * A stripped, statically linked runtime still has its messages. The text is in two parts, or vgcl's
 * own executable would match.
 */
static bool has_runtimes_words(const Elf_Data *data)
{
    g_autofree char *words = g_strconcat("Shadow bytes around", " the buggy address", NULL);

    return data->d_buf && memmem(data->d_buf, data->d_size, words, strlen(words));
}

static enum runtime runtime_in_section(Elf *elf, Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    enum runtime found = RUNTIME_NONE;
    GElf_Shdr header;
    GElf_Sym symbol;
    GElf_Dyn entry;

    if (!data || !gelf_getshdr(section, &header))
        return RUNTIME_NONE;
    if (header.sh_type == SHT_PROGBITS &&
        (header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC)
        return has_runtimes_words(data) ? RUNTIME_MEMORY : RUNTIME_NONE;
    for (int i = 0; !found && header.sh_type == SHT_DYNAMIC && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED)
            found = runtime_in_libraries(elf_strptr(elf, header.sh_link, entry.d_un.d_val));
    for (int i = 0; !found && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) &&
                    gelf_getsym(data, i, &symbol);
         i++)
        if (symbol.st_shndx != SHN_UNDEF)
            found = runtime_in_symbol(elf_strptr(elf, header.sh_link, symbol.st_name));
    return found;
}

static bool has_soname(Elf *elf, const GElf_Phdr *dynamic)
{
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;

    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_SONAME)
            return true;
    return false;
}

/* The dynamic loader, which can be run directly, has no interpreter either, but has a soname. */
static bool is_static(Elf *elf)
{
    GElf_Phdr header;
    int count = 0;

    for (; gelf_getphdr(elf, count, &header); count++)
        if (header.p_type == PT_INTERP || (header.p_type == PT_DYNAMIC && has_soname(elf, &header)))
            return false;
    return count > 0;
}

enum runtime runtime_of(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    enum runtime found = runtime_in_libraries(g_getenv("LD_PRELOAD"));

    if (fd < 0)
        return found;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    for (Elf_Scn *section = NULL; elf && !found && (section = elf_nextscn(elf, section));)
        found = runtime_in_section(elf, section);
    if (!found && is_static(elf))
        found = RUNTIME_STATIC;
    elf_end(elf);
    close(fd);
    return found;
}
