/* SPDX-License-Identifier: MIT */
/* One `vgcl run`: what was asked for, and all that it learnt besides Memcheck's logs. */
#ifndef VGCL_MODEL_RUN_H
#define VGCL_MODEL_RUN_H

#include "model/tracking.h"

/* Strings are interned. */
struct run {
    const char *directory;
    const char *command;
    uint64_t pid; /* the program's pid; 0 if unknown */
    bool memcheck;
    bool sanitizer; /* the program was built with a sanitizer, which replaces Memcheck */
    bool tracker;
    bool trace_children;
    bool finished;
    struct check_choices checks;
    unsigned named_checks; /* CHECK_BIT()s of the checks in which any miss fails the run */

    GPtrArray *settings;   /* options that affect findings; their paths are inside `directory` */
    uint64_t settings_key; /* hash of the settings and their files; 0 if there are none */

    /* Of struct process, as the launcher saw them: the program first, then processes that were
     * still running or that could not be checked. */
    GPtrArray *witnessed;
    GPtrArray *trackings; /* of struct tracking */
    bool released_all;    /* the tracker saw calls, and no process left an object alive */
    bool tracked_as_one; /* a version 1 saved run, which does not say which process had an object */

    GArray *resident;   /* of struct sample: resident memory in bytes */
    double last_build;  /* when a program object was last seen being made or built, in seconds */
    GHashTable *series; /* until the run finishes: counter name -> GArray of struct sample */
};

struct run *run_new(const char *directory);
void run_free(struct run *run);

/* Takes ownership of an array of struct tracking. */
void run_add_trackings(struct run *run, GPtrArray *trackings);

/* Returns 0 if `run` is NULL. */
uint64_t run_settings_key(const struct run *run);

#endif
