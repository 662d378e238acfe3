/* SPDX-License-Identifier: MIT */
/* A back end runs the program under Valgrind, with a sanitizer or natively. launch.c lists them. */
#ifndef VGCL_LAUNCH_BACKEND_H
#define VGCL_LAUNCH_BACKEND_H

#include "launch/launch.h"

/* Any function may be NULL. */
struct backend {
    bool memcheck;
    bool sanitizer;
    bool slow; /* print progress on a terminal, and take no samples, which would mislead */

    /* Finds the back end's tool. Returns false with *error set. */
    bool (*check)(struct launch *launch, GError **error);

    /* Adds what comes before the program's own arguments. `vgdb_prefix` is NULL without gdb. */
    void (*add_arguments)(const struct launch *launch, const char *directory,
                          const char *vgdb_prefix, GStrvBuilder *argv);

    /* Takes ownership of an environment, and returns the changed one. */
    char **(*adjust_environment)(const struct launch *launch, char **environment);

    /* May set *fd. While the program runs, on_event() is called whenever *fd is readable. */
    bool (*watch)(const struct launch *launch, const char *directory, int *fd, GError **error);
    void (*on_event)(const char *directory, int fd);

    /* Records in the run and the result if the tool itself failed. Fails if it never started. */
    bool (*conclude)(struct run *run, struct launch_result *result, GError **error);
};

extern const struct backend backend_valgrind, backend_sanitizer;

#endif
