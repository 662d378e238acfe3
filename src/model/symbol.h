/* SPDX-License-Identifier: MIT */
/* Function names. Results are for g_free(), and NULL is accepted everywhere. */
#ifndef VGCL_MODEL_SYMBOL_H
#define VGCL_MODEL_SYMBOL_H

#include <stdbool.h>

/* Returns the C++ or Rust name for a mangled one, and NULL for any other. */
char *symbol_demangle(const char *name);

/* Whether a name has been demangled, so that a suppression's fun: line would not match it. */
bool symbol_looks_demangled(const char *name);

/*
 * The function's own name, without scope, template arguments, parameters or clone suffix. That is
 * all that Valgrind shows of an inlined function, so it survives a change of optimisation level.
 */
char *symbol_plain_name(const char *function);

/* With its scope, but without its list of parameters and what follows. NULL if it has no list. */
char *symbol_without_parameters(const char *function);

/* Whether a demangled name, which may be NULL, is that of a C++ constructor. */
bool symbol_is_constructor(const char *function);

/* Whether it is a copy constructor or an assignment operator, or Rust's clone(). */
bool symbol_is_copier(const char *function);

/* The outermost namespace or class in a function's name; NULL if it has none. */
char *symbol_outer_scope(const char *function);

#endif
