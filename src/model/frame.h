/* SPDX-License-Identifier: MIT */
/*
 * Strings, frames and stacks. All are interned in one pool for the whole process, so equal values
 * have equal addresses and memory follows the distinct stacks. Nothing here is freed by its user,
 * and every function but pool_clear() may be called from any thread.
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
    uint64_t offset;      /* of a frame with no line, as addr2line takes it; 0 if unknown */
    unsigned line;
    bool script; /* an interpreter's account of its own stack, not machine code */

    unsigned index;         /* dense, for side tables */
    const char *function;   /* demangled */
    const char *plain_name; /* the function without scope or parameters */
    uint64_t place;         /* see frame_place() */
    const char *symbol;     /* what fun: lines are matched against, if known */
};

struct stack {
    unsigned depth;
    const struct frame *frames[]; /* innermost first */
};

/* Returns the pool's copy of a string; NULL for NULL. */
const char *intern(const char *text);
const char *intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Reads the fields up to `script`. Their strings need not be interned. */
const struct frame *frame_intern(const struct frame *fields);
const struct stack *stack_intern(const struct frame *const *frames, unsigned depth);

/* Whether a frame has a name whose mangled form is still unknown, and how to supply it. */
bool frame_lacks_symbol(const struct frame *frame);
void frame_learn_symbol(const struct frame *frame, const char *symbol);

/* Whether its address is one where Valgrind, or Linux on x86-64, puts a program but no library. */
bool frame_is_in_executable(const struct frame *frame);

/* Orders by content, so results do not depend on the order of reading. NULL comes first. */
int frame_compare(const struct frame *a, const struct frame *b);
int frame_order(gconstpointer a, gconstpointer b); /* the same, for g_ptr_array_sort() */
int stack_compare(const struct stack *a, const struct stack *b);

/* How many frames two stacks share at their outer ends. */
unsigned stack_shared_callers(const struct stack *a, const struct stack *b);

/* Adds a frame to a hash of its callers. Stacks that share those frames get the same hash. */
uint64_t frame_hash_under(uint64_t callers, const struct frame *frame);

/* The same for every frame of one source line or, with no line numbers, of one instruction. */
uint64_t frame_place(const struct frame *frame);

/*
 * Without lines, instructions that are whole pages apart have one place, since Memcheck gives no
 * offsets. This tells them apart among frames that have offsets, as the tracker's do.
 */
uint64_t frame_exact_place(const struct frame *frame);

/* The source file with its directory, for g_free(); NULL if the frame has no file. */
char *frame_path(const struct frame *frame);

/* "file:line" or, failing that, the object's name and any offset, for g_free(). The frame may be
 * NULL. */
char *frame_location(const struct frame *frame);

/* How many frames Valgrind would show with --num-callers=`callers`: inlined ones are free. */
unsigned stack_depth_within(const struct frame *const *frames, unsigned depth, unsigned callers);

/* Counts memory that readers keep outside the pool, and tells how much they hold in all. */
void pool_charge(size_t bytes);
size_t pool_size(void);

/* Frees everything that was interned. */
void pool_clear(void);

#endif
