/* SPDX-License-Identifier: MIT */
/* The executable and the shared libraries as they lie in memory. Nothing here calls dlopen(). */
#ifndef VGCL_TRACKER_STACK_LIBRARY_H
#define VGCL_TRACKER_STACK_LIBRARY_H

#include "tracker/base/base.h"

#include <link.h>

/* Valid for as long as the library stays loaded. */
struct library {
    const char *name; /* as it was opened; empty for the executable */
    uintptr_t bias;
    const ElfW(Phdr) * segments;
    unsigned segment_count;
};

typedef bool library_test(const struct library *library, const void *data);

/* Finds the first library, in the order of loading, that passes the test. `found` may be NULL. */
bool library_search(library_test *test, const void *data, struct library *found);
bool library_at(uintptr_t address, struct library *found);

bool library_contains(const struct library *library, uintptr_t address);

/* Whether these bytes can be read. */
bool library_has_data(const struct library *library, uintptr_t address, size_t size);

bool library_is_tracker(const struct library *library);

/* Whether `library` lists `other` as a direct dependency (DT_NEEDED). */
bool library_needs(const struct library *library, const struct library *other);

/* Whether the library is the executable or one of its dependencies, and so is never unloaded. */
bool library_is_permanent(const struct library *library);

/* The address of a symbol that the library itself exports, or 0. `size` may be NULL. */
uintptr_t library_symbol(const struct library *library, const char *name, size_t *size);

/* A symbol that a library imports. */
struct import {
    const char *name;
    uintptr_t slot;    /* where the library keeps the address */
    uintptr_t address; /* the address that the slot holds now */
};

typedef void import_visitor(const struct library *importer, const struct import *import,
                            void *data);
void library_each_import(const struct library *library, import_visitor *visit, void *data);

/* Redirects the library's calls of the import `name` to `function`. Returns whether it could. */
bool library_redirect(const struct library *library, const char *name, uintptr_t function);

/* Points *id at the build id and returns its length, or returns 0 if there is none. */
size_t library_build_id(const struct library *library, const unsigned char **id);

/* A number, never 0, that changes whenever a library is loaded or unloaded. */
uintptr_t library_generation(void);

void library_before_fork(void);
void library_after_fork(bool in_child);

#endif
