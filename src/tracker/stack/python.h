/* SPDX-License-Identifier: MIT */
/* The frames of a Python script, from the CPython that the process happens to have. */
#ifndef VGCL_TRACKER_STACK_PYTHON_H
#define VGCL_TRACKER_STACK_PYTHON_H

#include "tracker/log/log.h"
#include "tracker/stack/library.h"

enum python_part {
    PYTHON_NONE,
    PYTHON_LIBRARY,   /* the file that holds the interpreter, which may be the user's program */
    PYTHON_EVALUATOR, /* the function that runs the script */
};

/* The caller holds the main lock. */
enum python_part python_part_at(const struct library *library, uintptr_t address);

/*
 * Stores this thread's frames, innermost first, and returns their number. If a script is running
 * and the interpreter will not tell where, the one frame says that.
 */
unsigned python_frames(log_id *frames, unsigned room, enum python_part reached);

#endif
