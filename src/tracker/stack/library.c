/* SPDX-License-Identifier: MIT */
#include "tracker/stack/library.h"

#include "tracker/base/lock.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/*
 * Held around dl_iterate_phdr() and across fork(). Otherwise a child could inherit the dynamic
 * linker's own lock in the locked state.
 */
static struct quick_lock listing;
static PER_THREAD bool held_for_fork;

void library_before_fork(void)
{
    held_for_fork = quick_lock(&listing);
}

void library_after_fork(bool in_child)
{
    if (held_for_fork || in_child)
        quick_unlock(&listing);
}

struct search {
    library_test *test;
    const void *data;
    struct library *found;
};

static int try_library(struct dl_phdr_info *info, size_t size, void *data)
{
    const struct search *search = data;
    struct library library = {info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};

    (void)size;
    if (!search->test(&library, search->data))
        return 0;
    if (search->found)
        *search->found = library;
    return 1;
}

bool library_search(library_test *test, const void *data, struct library *found)
{
    bool locked = quick_lock(&listing); /* fails if `test` starts a nested search */
    bool passed = dl_iterate_phdr(try_library, &(struct search){test, data, found}) != 0;

    if (locked)
        quick_unlock(&listing);
    return passed;
}

static const ElfW(Phdr) *
    segment_at(const struct library *library, unsigned type, uintptr_t address)
{
    for (unsigned i = 0; i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        if (segment->p_type == type &&
            address - (library->bias + segment->p_vaddr) < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool library_contains(const struct library *library, uintptr_t address)
{
    return segment_at(library, PT_LOAD, address) != NULL;
}

bool library_has_data(const struct library *library, uintptr_t address, size_t size)
{
    const ElfW(Phdr) *segment = segment_at(library, PT_LOAD, address);

    return segment && (segment->p_flags & PF_R) &&
           segment == segment_at(library, PT_LOAD, address + size - 1);
}

static bool contains(const struct library *library, const void *address)
{
    return library_contains(library, (uintptr_t)address);
}

bool library_at(uintptr_t address, struct library *found)
{
    return library_search(contains, as_pointer(address), found);
}

bool library_is_tracker(const struct library *library)
{
    return library_contains(library, (uintptr_t)library_is_tracker);
}

static const ElfW(Dyn) * next_tagged(const ElfW(Dyn) * entry, ElfW(Sxword) tag)
{
    while (entry && entry->d_tag != tag)
        entry = entry->d_tag == DT_NULL ? NULL : entry + 1;
    return entry;
}

static const ElfW(Dyn) * first_tagged(const struct library *library, ElfW(Sxword) tag)
{
    for (unsigned i = 0; i < library->segment_count; i++)
        if (library->segments[i].p_type == PT_DYNAMIC)
            return next_tagged(as_pointer(library->bias + library->segments[i].p_vaddr), tag);
    return NULL;
}

static const void *dynamic_table(const struct library *library, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = first_tagged(library, tag);

    if (!entry)
        return NULL;
    /* The dynamic linker adds the bias only where the section is writable. */
    uintptr_t address = entry->d_un.d_ptr;
    return as_pointer(library_contains(library, address) ? address : address + library->bias);
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool library_needs(const struct library *library, const struct library *other)
{
    const char *strings = dynamic_table(library, DT_STRTAB);
    const char *others_strings = dynamic_table(other, DT_STRTAB);
    const ElfW(Dyn) *soname = others_strings ? first_tagged(other, DT_SONAME) : NULL;
    const char *name = base_name(soname ? others_strings + soname->d_un.d_val : other->name);

    for (const ElfW(Dyn) *need = first_tagged(library, DT_NEEDED); strings && need;
         need = next_tagged(need + 1, DT_NEEDED))
        if (strcmp(base_name(strings + need->d_un.d_val), name) == 0)
            return true;
    return false;
}

static bool is_or_needs(const struct library *library, const void *other)
{
    return library->segments == ((const struct library *)other)->segments ||
           library_needs(library, other);
}

static bool has_same_name(const struct library *library, const void *other)
{
    return strcmp(base_name(library->name), base_name(((const struct library *)other)->name)) == 0;
}

bool library_is_permanent(const struct library *library)
{
    struct library needed = *library;

    while (*needed.name) {
        struct library first;
        /* Of two libraries with one name, the second cannot have been loaded as a dependency. */
        if (!library_search(has_same_name, &needed, &first) || first.segments != needed.segments)
            return false;
        if (!library_search(is_or_needs, &needed, &first) || first.segments == needed.segments)
            return false;
        needed = first;
    }
    return true;
}

struct symbols {
    const ElfW(Sym) * table;
    const char *strings;
};

static bool defines(const struct symbols *symbols, size_t i, const char *name)
{
    return symbols->table[i].st_shndx != SHN_UNDEF &&
           strcmp(symbols->strings + symbols->table[i].st_name, name) == 0;
}

static size_t find_by_gnu_hash(const struct symbols *symbols, const uint32_t *header,
                               const char *name)
{
    uint32_t bucket_count = header[0];
    uint32_t first_hashed = header[1];
    const uint32_t *buckets = (const void *)((const ElfW(Addr) *)(header + 4) + header[2]);
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 5381;

    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i; i++) {
        if (defines(symbols, i, name))
            return i;
        if (chains[i - first_hashed] & 1)
            break;
    }
    return 0;
}

static size_t find_in_order(const struct symbols *symbols, size_t count, const char *name)
{
    for (size_t i = 1; i < count; i++)
        if (defines(symbols, i, name))
            return i;
    return 0;
}

uintptr_t library_symbol(const struct library *library, const char *name, size_t *size)
{
    struct symbols symbols = {dynamic_table(library, DT_SYMTAB), dynamic_table(library, DT_STRTAB)};
    const uint32_t *gnu_hash = dynamic_table(library, DT_GNU_HASH);
    const Elf_Symndx *old_hash = dynamic_table(library, DT_HASH);

    if (!symbols.table || !symbols.strings)
        return 0;
    size_t i = gnu_hash ? find_by_gnu_hash(&symbols, gnu_hash, name)
                        : find_in_order(&symbols, old_hash ? old_hash[1] : 0, name);
    if (size)
        *size = symbols.table[i].st_size;
    return i ? library->bias + symbols.table[i].st_value : 0;
}

static size_t dynamic_value(const struct library *library, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = first_tagged(library, tag);
    return entry ? entry->d_un.d_val : 0;
}

/* Handles both Rel and Rela entries, whose first members are the same. */
static void visit_relocations(const struct library *library, const char *relocations, size_t size,
                              size_t stride, import_visitor *visit, void *data)
{
    struct symbols symbols = {dynamic_table(library, DT_SYMTAB), dynamic_table(library, DT_STRTAB)};

    for (size_t at = 0; symbols.table && symbols.strings && relocations && at < size;
         at += stride) {
        const ElfW(Rel) *relocation = (const void *)(relocations + at);
        size_t i = (size_t)(relocation->r_info >> (sizeof(void *) == 8 ? 32 : 8));
        if (!i || symbols.table[i].st_shndx != SHN_UNDEF)
            continue;
        struct import import = {symbols.strings + symbols.table[i].st_name,
                                library->bias + relocation->r_offset, 0};
        memcpy(&import.address, as_pointer(import.slot), sizeof import.address);
        visit(library, &import, data);
    }
}

void library_each_import(const struct library *library, import_visitor *visit, void *data)
{
    bool addends = dynamic_value(library, DT_PLTREL) == DT_RELA;

    visit_relocations(library, dynamic_table(library, DT_JMPREL),
                      dynamic_value(library, DT_PLTRELSZ),
                      addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel)), visit, data);
    visit_relocations(library, dynamic_table(library, DT_RELA), dynamic_value(library, DT_RELASZ),
                      sizeof(ElfW(Rela)), visit, data);
    visit_relocations(library, dynamic_table(library, DT_REL), dynamic_value(library, DT_RELSZ),
                      sizeof(ElfW(Rel)), visit, data);
}

/* After relocation, the dynamic linker makes the whole pages of PT_GNU_RELRO read-only. */
static bool is_protected(const struct library *library, uintptr_t page, size_t page_size)
{
    return segment_at(library, PT_GNU_RELRO, page + page_size - 1) != NULL;
}

struct redirection {
    const char *name;
    uintptr_t function;
    bool done;
};

static void redirect(const struct library *library, const struct import *import, void *data)
{
    struct redirection *redirection = data;

    if (strcmp(import->name, redirection->name) != 0)
        return;
    const ElfW(Phdr) *segment = segment_at(library, PT_LOAD, import->slot);
    size_t size = (size_t)getpagesize();
    uintptr_t page = import->slot - import->slot % size;
    bool protect = is_protected(library, page, size);

    if (!segment || !(segment->p_flags & PF_W) ||
        (protect && mprotect(as_pointer(page), size, PROT_READ | PROT_WRITE) != 0))
        return;
    __atomic_store_n((uintptr_t *)as_pointer(import->slot), redirection->function,
                     __ATOMIC_RELEASE);
    if (protect)
        mprotect(as_pointer(page), size, PROT_READ);
    redirection->done = true;
}

bool library_redirect(const struct library *library, const char *name, uintptr_t function)
{
    struct redirection redirection = {name, function, false};

    library_each_import(library, redirect, &redirection);
    return redirection.done;
}

static size_t build_id_among(const ElfW(Phdr) * segment, const unsigned char *notes,
                             const unsigned char **id)
{
    size_t alignment = segment->p_align == 8 ? 8 : 4;

    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t start = at + sizeof *note + note->n_namesz;
        start += -start % alignment;
        at = start + note->n_descsz;
        if (at <= segment->p_filesz && note->n_type == NT_GNU_BUILD_ID &&
            note->n_namesz == sizeof "GNU" && memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            *id = notes + start;
            return note->n_descsz;
        }
        at += -at % alignment;
    }
    return 0;
}

size_t library_build_id(const struct library *library, const unsigned char **id)
{
    size_t size = 0;

    for (unsigned i = 0; !size && i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        uintptr_t notes = library->bias + segment->p_vaddr;
        if (segment->p_type == PT_NOTE && library_contains(library, notes))
            size = build_id_among(segment, as_pointer(notes), id);
    }
    return size;
}

static int read_generation(struct dl_phdr_info *info, size_t size, void *generation)
{
    (void)size;
    *(uintptr_t *)generation = (uintptr_t)(info->dlpi_adds + info->dlpi_subs);
    return 1;
}

uintptr_t library_generation(void)
{
    static uintptr_t latest = 1;
    uintptr_t generation = __atomic_load_n(&latest, __ATOMIC_RELAXED);

    /*
     * A signal handler must not wait for the dynamic linker's lock, whose holder it may have
     * interrupted.
     */
    if (quick_lock(&listing)) {
        dl_iterate_phdr(read_generation, &generation);
        __atomic_store_n(&latest, generation, __ATOMIC_RELAXED);
        quick_unlock(&listing);
    }
    return generation;
}
