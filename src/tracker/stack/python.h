/* SPDX-License-Identifier: MIT */
/* Reads the frames of a Python script from the CPython that the process has loaded. */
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
 * Stores this thread's Python frames, innermost first, and returns their number. `reached` is how
 * far the native stack led into the interpreter. If a script is running but its frames cannot be
 * read, stores one TRACK_UNTOLD frame.
 */
unsigned python_frames(log_id *frames, unsigned room, enum python_part reached);

#endif
