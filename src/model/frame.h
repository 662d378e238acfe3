/* SPDX-License-Identifier: MIT */
/*
 * Strings, frames and stacks. All are interned in one pool for the whole process, so equal values
 * have equal addresses and memory grows only with the distinct stacks. Callers free nothing that is
 * interned. Every function but intern_clear() may be called from any thread.
 */
#ifndef VGCL_MODEL_FRAME_H
#define VGCL_MODEL_FRAME_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Any string may be NULL, where the log does not say. */
struct frame {
    uint64_t ip;
    const char *object;
    const char *name; /* as the log has it: mangled or not */
    const char *dir;
    const char *file;
    const char *build_id; /* of the object, in hexadecimal; only with `offset` */
    uint64_t offset;      /* only with no line: address for addr2line; 0 if unknown */
    unsigned line;
    bool script; /* a source line rather than machine code: of a script, a kernel or Go */

    unsigned index;         /* numbers the frames from 0, for side tables */
    const char *function;   /* demangled */
    const char *plain_name; /* the function without scope or parameters */
    uint64_t place;         /* see frame_place() */
    const char *symbol;     /* the mangled name that a suppression's fun: line matches, if known */
};

struct stack {
    unsigned depth;
    const struct frame *frames[]; /* innermost first */
};

/* Returns the pool's copy of a string; NULL for NULL. */
const char *intern(const char *text);
const char *intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Interns a frame made of the fields from `ip` to `script`. Their strings need not be interned. */
const struct frame *frame_intern(const struct frame *fields);
const struct stack *stack_intern(const struct frame *const *frames, unsigned depth);

/* Whether a frame has a name whose mangled form is unknown. frame_learn_symbol() supplies it. */
bool frame_lacks_symbol(const struct frame *frame);
void frame_learn_symbol(const struct frame *frame, const char *symbol);

/* Whether the frame's address is where Valgrind, or Linux on x86-64, loads only executables. */
bool frame_is_in_executable(const struct frame *frame);

/* Orders by content, so results do not depend on the order of reading. NULL comes first. */
int frame_compare(const struct frame *a, const struct frame *b);
int frame_order(gconstpointer a, gconstpointer b); /* the same, for g_ptr_array_sort() */
int stack_compare(const struct stack *a, const struct stack *b);

/* How many frames two stacks share at their outer ends. */
unsigned stack_shared_callers(const struct stack *a, const struct stack *b);

/* Folds a frame into the hash of its callers. Stacks with the same outer frames hash alike. */
uint64_t frame_hash_under(uint64_t callers, const struct frame *frame);

/*
 * Returns a hash that is equal for all frames of one source line or, with no line numbers, of one
 * instruction. Returns 0 for NULL.
 */
uint64_t frame_place(const struct frame *frame);

/*
 * Like frame_place(), but also hashes the frame's offset if it has one, as the tracker's frames do.
 * Memcheck gives no offsets, so without line numbers frame_place() cannot tell apart instructions
 * that are whole pages apart.
 */
uint64_t frame_exact_place(const struct frame *frame);

/* The source file with its directory, for g_free(); NULL if the frame has no file. */
char *frame_path(const struct frame *frame);

/* "file:line" or, failing that, the object's name and any offset, for g_free(). The frame may be
 * NULL. */
char *frame_location(const struct frame *frame);

/* How many frames Valgrind would show with --num-callers=`callers`, which excludes inlined ones. */
unsigned stack_depth_within(const struct frame *const *frames, unsigned depth, unsigned callers);

/*
 * intern_charge() accounts for memory that readers keep outside the pool. intern_size() returns the
 * bytes charged plus the pool's own.
 */
void intern_charge(size_t bytes);
size_t intern_size(void);

/* Frees everything that was interned. */
void intern_clear(void);

#endif
