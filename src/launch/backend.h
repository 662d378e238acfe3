/* SPDX-License-Identifier: MIT */
/* What checks host memory, if anything does. launch.c has the table. */
#ifndef VGCL_LAUNCH_BACKEND_H
#define VGCL_LAUNCH_BACKEND_H

#include "launch/launch.h"

/* Any function may be NULL. */
struct backend {
    bool memcheck;
    bool sanitizer;
    bool slow; /* so the terminal is told that it works, and samples would mean nothing */

    /* Finds its tool, or fails. */
    bool (*check)(struct launch *launch, GError **error);

    /* Adds what comes before the program's own arguments. `vgdb_prefix` is NULL without gdb. */
    void (*add_arguments)(const struct launch *launch, const char *directory,
                          const char *vgdb_prefix, GStrvBuilder *argv);

    /* Takes an environment over, and returns it changed. */
    char **(*adjust_environment)(const struct launch *launch, char **environment);

    /* May set *fd, to a descriptor for whose input on_event() is called while the program runs. */
    bool (*watch)(const struct launch *launch, const char *directory, int *fd, GError **error);
    void (*on_event)(const char *directory, int fd);

    /* Notes in the run and the result whether the tool itself failed. Fails if it never started. */
    bool (*conclude)(struct run *run, struct launch_result *result, GError **error);
};

extern const struct backend backend_valgrind, backend_sanitizer;

#endif
