/* SPDX-License-Identifier: MIT */
/* Demangles and dissects function names. Results are for g_free(), and any argument may be NULL. */
#ifndef VGCL_MODEL_SYMBOL_H
#define VGCL_MODEL_SYMBOL_H

#include <stdbool.h>

/* Returns the demangled C++ or Rust name, or NULL if `name` is not mangled. */
char *symbol_demangle(const char *name);

/* Whether a name has been demangled, so that a suppression's fun: line would not match it. */
bool symbol_looks_demangled(const char *name);

/*
 * The function's own name, without scope, template arguments, parameters or clone suffix. That is
 * all that Valgrind shows of an inlined function, so it survives a change of optimisation level.
 */
char *symbol_plain_name(const char *function);

/* Returns the name with its scope, up to its parameter list; or NULL if it has no such list. */
char *symbol_without_parameters(const char *function);

/* Whether a demangled name, which may be NULL, is that of a C++ constructor. */
bool symbol_is_constructor(const char *function);

/* Whether the function is a copy constructor, an assignment operator or Rust's clone(). */
bool symbol_is_copier(const char *function);

/* The outermost namespace or class in a function's name; NULL if it has none. */
char *symbol_outer_scope(const char *function);

#endif
